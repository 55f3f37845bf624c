package io.ferrylog.bench.packing;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import javax.crypto.Cipher;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;

/** AES-256-GCM on one record, from an array to an array, with no log. For one thread. */
final class BareCipher {
  private final SecretKey key;
  private final Cipher cipher;
  private final ByteBuffer nonce = ByteBuffer.allocate(12);
  private final byte[] plain;
  private final byte[] encrypted;

  BareCipher(SecretKey key, byte[] record) {
    this.key = key;
    this.plain = record.clone();
    this.encrypted = new byte[record.length + 16];
    try {
      this.cipher = Cipher.getInstance("AES/GCM/NoPadding");
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  void encrypt() {
    nonce.putLong(0, nonce.getLong(0) + 1);
    run(Cipher.ENCRYPT_MODE, plain, encrypted);
  }

  /** Decrypts what was last encrypted. */
  void decrypt() {
    run(Cipher.DECRYPT_MODE, encrypted, plain);
  }

  private void run(int mode, byte[] source, byte[] target) {
    try {
      cipher.init(mode, key, new GCMParameterSpec(128, nonce.array()));
      cipher.doFinal(source, 0, source.length, target);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
