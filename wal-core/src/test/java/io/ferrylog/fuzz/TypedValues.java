package io.ferrylog.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ferrylog.WalOptions;
import io.ferrylog.internal.runtime.Units;
import java.util.List;
import java.util.Properties;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Feeds any text to the options, and to the parsers of the tool's flags. */
final class TypedValues {
  private static final List<String> KEYS =
      List.of(
          "segmentBytes",
          "maxLogBytes",
          "maxPendingFutures",
          "flushInterval",
          "archiveTimeout",
          "directIo",
          "compression");
  private static final List<Consumer<String>> FLAGS =
      List.of(Units::parseTime, Units::parseHistory, Units::parseLsn);

  private TypedValues() {}

  static Stream<byte[]> seeds() {
    return Stream.of(
            "1.5 GiB",
            "10_000",
            "1m30s",
            "PT0.2S",
            "'auto'",
            "zstd",
            "LSN 4096.",
            "5816ff9381aa8f40",
            "2026-12-25 15:30 +01:00",
            "segmentSize")
        .map(text -> text.getBytes(UTF_8));
  }

  static void run(byte[] input) {
    String text = new String(input, UTF_8);
    FLAGS.forEach(flag -> readOrRefuse(() -> flag.accept(text)));
    KEYS.forEach(key -> readOrRefuse(() -> configure(key, text)));
    readOrRefuse(() -> configure(text, "1"));
  }

  private static void configure(String key, String value) {
    Properties properties = new Properties();
    properties.setProperty(key, value);
    WalOptions.builder().properties(properties);
  }

  /**
   * A subclass, such as {@code NumberFormatException}, would carry the JDK's words and not ours.
   */
  private static void readOrRefuse(Runnable parse) {
    try {
      parse.run();
    } catch (IllegalArgumentException e) {
      if (e.getClass() != IllegalArgumentException.class) {
        throw e;
      }
    }
  }
}
