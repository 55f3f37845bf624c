package io.ferrylog.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.lang.module.ModuleDescriptor;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** Holds the exported packages to the signature in public-api.txt. Additions pass. */
class PublicApiTest {
  private static final Path RECORDED = Path.of("public-api.txt");
  private static final Path CLASSES = Path.of("target", "classes");
  private static final String RECORD_COMMAND =
      "mvn -pl wal-core test -Dtest=PublicApiTest -Dapi.record";

  @Test
  void nothingThatWasRecordedIsChangedOrGone() throws Exception {
    SortedSet<String> current = currentApi();
    List<String> recorded = Files.readAllLines(RECORDED);
    assertThat(recorded.stream().filter(line -> !current.contains(line)))
        .as("Changes that break users' code. If they are meant, delete them from " + RECORDED)
        .isEmpty();

    if (Boolean.getBoolean("api.record")) {
      Files.writeString(RECORDED, String.join("\n", current) + "\n");
    } else {
      assertThat(recorded).as(RECORDED.toString()).isNotEmpty();
      if (current.size() > recorded.size()) {
        System.out.println("The public API has grown. Record that with: " + RECORD_COMMAND);
      }
    }
  }

  @Test
  void noInternalTypeShowsInASignature() throws Exception {
    assertThat(currentApi()).noneMatch(line -> line.contains("io.ferrylog.internal"));
  }

  private static SortedSet<String> currentApi() throws IOException, ClassNotFoundException {
    SortedSet<String> lines = new TreeSet<>();
    for (ModuleDescriptor.Exports exported : module().exports()) {
      Path folder = CLASSES.resolve(exported.source().replace('.', '/'));
      try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "[A-Z]*.class")) {
        for (Path file : files) {
          String name = exported.source() + "." + file.getFileName().toString().split("\\.", 2)[0];
          Class<?> type = Class.forName(name, false, PublicApiTest.class.getClassLoader());
          if (ApiSignature.isVisible(type)) {
            lines.addAll(ApiSignature.of(type));
          }
        }
      }
    }
    return lines;
  }

  private static ModuleDescriptor module() throws IOException {
    try (InputStream descriptor = Files.newInputStream(CLASSES.resolve("module-info.class"))) {
      return ModuleDescriptor.read(descriptor);
    }
  }
}
