package io.ferrylog.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UnitsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "64m",
        "64M",
        "64MiB",
        "64 MB",
        "64Mi",
        "64 MIB",
        " 64mb\t",
        "64\u00a0MB",
        "\"64 MB\"",
        "65536k",
        "0.0625 GiB",
        ".0625g",
        "67108864",
        "67108864 B",
        "67,108,864 bytes",
        "67_108_864",
        "67 108 864",
        "67'108'864"
      })
  void aSizeIsReadAsPeopleTypeIt(String text) {
    assertThat(Units.parseBytes(text)).isEqualTo(64 << 20);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "m",
        "-1",
        "1.5",
        "65.536",
        "1,5 GB",
        "1,024 MB",
        "1.024 MB",
        "64 ms",
        "6 4m",
        "1e6",
        "64m # comment",
        "1.2.3k",
        "9223372036854775808",
        "8388608t"
      })
  void aWrongOrAmbiguousSizeIsRefusedAndQuoted(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Units.parseBytes(text))
        .withMessageStartingWith("'" + text + "'");
  }

  @ParameterizedTest
  @CsvSource({
    "200ms, PT0.2S", "200 MS, PT0.2S", "0.125s, PT0.125S", "1.5 seconds, PT1.5S", "2m, PT2M",
    "1m30s, PT90S", "1 h 30 min, PT90M", "1 day, PT24H", "1500µs, PT0.0015S", "PT0.2S, PT0.2S"
  })
  void aDurationIsReadAsPeopleTypeIt(String text, Duration expected) {
    assertThat(Units.parseDuration(text)).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "200", "1m30", "-5s", "5 MB", "1,5 s", "1.500 s", "PT", "999999d"})
  void aDurationWithoutAClearUnitAndNumberIsRefused(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Units.parseDuration(text))
        .withMessageStartingWith("'" + text + "'");
  }

  @ParameterizedTest
  @ValueSource(strings = {"4096", "LSN 4096", "LSN 4096.", "4096,", "lsn=4096", "4,096"})
  void anLsnIsReadAsMessagesPrintIt(String text) {
    assertThat(Units.parseLsn(text)).isEqualTo(4096);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "-1", "4k", "40.96", "0/1000"})
  void anLsnIsNothingButAWholeNumber(String text) {
    assertThatIllegalArgumentException().isThrownBy(() -> Units.parseLsn(text));
  }

  @ParameterizedTest
  @CsvSource({"0, 0 B", "1023, 1023 B", "1536, 1.5 KiB", "67108864, 64 MiB", "4294967296, 4 GiB"})
  void aPrintedSizeCanBeTypedBack(long bytes, String text) {
    assertThat(Units.formatBytes(bytes)).isEqualTo(text);
    assertThat(Units.parseBytes(text)).isEqualTo(bytes);
  }
}
