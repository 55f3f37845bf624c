package io.ferrylog.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class BenchTest {
  @TempDir Path directory;

  @Test
  void printsARowForEachThreadCountAndLeavesTheLogAsItWas() throws IOException {
    LogFiles.fill(directory);
    Map<Path, ByteBuffer> before = LogFiles.contents(directory);
    List<String> lines =
        Run.of("bench", directory, "--threads=1, 3", "--duration=40 ms", "--record-size=1 KB")
            .succeeded();

    assertThat(lines).hasSize(4).first().asString().contains("1 KiB");
    assertThat(lines.subList(2, 4)).map(row -> numbers(row)[0]).containsExactly(1.0, 3.0);
    double[] row = numbers(lines.get(3));
    assertThat(row[2]).as("commits per force").isPositive().isLessThanOrEqualTo(3);
    assertThat(List.of(row[3], row[4], row[5], row[6])).isSorted().last().isNotEqualTo(0.0);
    assertThat(LogFiles.contents(directory)).isEqualTo(before);
    assertThat(directory).isDirectoryNotContaining("glob:**/ferrylog-bench-*");
  }

  @Test
  void aCommitThatFailsEndsTheRunAndLeavesNothing() {
    Run.of("bench", directory, "--duration=1h", "--option", "maxLogBytes=4k")
        .failed(2, "maxLogBytes");
    assertThat(directory).isEmptyDirectory();
  }

  private static double[] numbers(String row) {
    return Stream.of(row.strip().split(" +")).mapToDouble(Double::parseDouble).toArray();
  }
}
