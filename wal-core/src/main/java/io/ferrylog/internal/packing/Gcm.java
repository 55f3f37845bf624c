package io.ferrylog.internal.packing;

import io.ferrylog.internal.format.Frame;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.GeneralSecurityException;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;

/**
 * The JDK's AES-GCM. The nonce is a number and four zeros, and the associated data is a word, both
 * little-endian. For one thread at a time.
 */
final class Gcm {
  /** The processor's AES instructions are used only after many calls, however long each is. */
  private static final int PIECE_BYTES = 4096;

  private final ByteBuffer nonce = ByteBuffer.allocate(12).order(ByteOrder.LITTLE_ENDIAN);
  private final ByteBuffer associated = ByteBuffer.allocate(4).order(ByteOrder.LITTLE_ENDIAN);
  private final Cipher cipher;

  Gcm() {
    try {
      cipher = Cipher.getInstance("AES/GCM/NoPadding");
    } catch (GeneralSecurityException e) {
      throw unusable(e);
    }
  }

  /** Puts the encrypted bytes, and then the tag, at the start of the target. */
  void encrypt(
      SecretKey key, long number, int word, byte[] source, int offset, int length, byte[] target) {
    try {
      begin(Cipher.ENCRYPT_MODE, key, number, word);
      int done = 0;
      int encrypted = 0;
      for (; length - done > 2 * PIECE_BYTES; done += PIECE_BYTES) {
        encrypted += cipher.update(source, offset + done, PIECE_BYTES, target, encrypted);
      }
      cipher.doFinal(source, offset + done, length - done, target, encrypted);
    } catch (GeneralSecurityException e) {
      throw unusable(e);
    }
  }

  /** Returns false if the tag, which ends the source's length, does not match. */
  boolean decrypt(SecretKey key, long number, int word, byte[] source, int length, byte[] target) {
    try {
      begin(Cipher.DECRYPT_MODE, key, number, word);
      cipher.doFinal(source, 0, length, target, 0);
      return true;
    } catch (AEADBadTagException e) {
      return false;
    } catch (GeneralSecurityException e) {
      throw unusable(e);
    }
  }

  private void begin(int mode, SecretKey key, long number, int word)
      throws GeneralSecurityException {
    int tagBits = Frame.TAG_BYTES * Byte.SIZE;
    cipher.init(mode, key, new GCMParameterSpec(tagBits, nonce.putLong(0, number).array()));
    cipher.updateAAD(associated.putInt(0, word).array());
  }

  private static IllegalStateException unusable(GeneralSecurityException cause) {
    return new IllegalStateException("This JVM cannot run AES-GCM with a key of 256 bits", cause);
  }
}
