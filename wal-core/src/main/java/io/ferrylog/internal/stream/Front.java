package io.ferrylog.internal.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ferrylog.error.WalIncompatibleException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The record that says: all that the streams have is now in records from this LSN on. A log of
 * streams starts with one, and gets one whenever its front moves. So a log that was restored or
 * salvaged can be told from one that is whole.
 *
 * <p>It is stored as its kind, the {@linkplain #putSignature signature}, and the LSN.
 */
public record Front(long lsn) {
  private static final String MAGIC = "streams";
  private static final byte VERSION = 1;

  ByteBuffer encode() {
    ByteBuffer record = ByteBuffer.allocate(32).put(Kind.FRONT.code());
    return Varints.put(putSignature(record), lsn).flip();
  }

  /** Returns null if the record is something else. */
  public static @Nullable Front parse(ByteBuffer record) throws WalIncompatibleException {
    if (Kind.of(record) != Kind.FRONT) {
      return null;
    }
    ByteBuffer rest = record.duplicate().position(record.position() + 1);
    return takeSignature(rest) ? new Front(Varints.get(rest)) : null;
  }

  /** Writes the seven letters and the version that mark a log of streams. */
  static ByteBuffer putSignature(ByteBuffer target) {
    return target.put(MAGIC.getBytes(UTF_8)).put(VERSION);
  }

  /** Reads past a signature, and returns false if there is none. */
  static boolean takeSignature(ByteBuffer source) throws WalIncompatibleException {
    byte[] letters = new byte[MAGIC.length()];
    if (source.remaining() <= letters.length + 1) {
      return false;
    }
    source.get(letters);
    byte version = source.get();
    // A higher byte makes it an application's text, such as "streams-7".
    if (!Arrays.equals(letters, MAGIC.getBytes(UTF_8)) || version < VERSION || version > 8) {
      return false;
    }
    if (version > VERSION) {
      throw new WalIncompatibleException(
          "These streams are in format "
              + version
              + ", of a newer Ferrylog. Use that to open them");
    }
    return true;
  }
}
