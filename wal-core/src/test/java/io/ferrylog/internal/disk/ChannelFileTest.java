package io.ferrylog.internal.disk;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChannelFileTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "No space left on device",
        "Disk quota exceeded",
        "Quota exceeded",
        "Disc quota exceeded",
        "There is not enough space on the disk"
      })
  void fullDiskIsKnownInTheWordsOfEachPlatform(String message) {
    assertThat(ChannelFile.mayMeanNoSpace(message, false)).isTrue();
  }

  @Test
  void otherErrorCountsOnlyWhereItMayBeATranslation() {
    assertThat(ChannelFile.mayMeanNoSpace("Input/output error", false)).isFalse();
    assertThat(ChannelFile.mayMeanNoSpace("Débordement du quota d'espace disque", true)).isTrue();
  }
}
