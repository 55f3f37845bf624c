package io.ferrylog.format.independent;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.ferrylog.format.independent.Layout.Segment;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * The section "Compression and encryption" of docs/format.md.
 *
 * @param libraries the decoders that the JDK lacks, by codec; each is told the length
 */
public record Unpacking(
    List<byte[]> keys, Map<Long, BiFunction<byte[], Integer, byte[]>> libraries) {
  ByteBuffer payload(Segment segment, long lsn, int word, ByteBuffer stored) {
    ByteBuffer header = segment.header();
    ByteBuffer payload = stored;
    if (word < 0) {
      ByteBuffer info = info("ferrylog frames", header).putLong(segment.salt());
      info.putLong(segment.epoch()).put(header.slice(440, 16)).putLong(lsn >> 32);
      byte[] key = hkdf(keyFor(header.slice(464, 16)), bytes(header.slice(480, 32)), info.flip());
      payload = decrypt(key, lsn, word, stored);
    }
    return (word & 1 << 30) == 0 ? payload : decompress(header.getLong(456), payload);
  }

  ByteBuffer checkpoint(ByteBuffer state, ByteBuffer stored) {
    ByteBuffer info = info("ferrylog checkpoint", state).flip();
    byte[] key = hkdf(keyFor(stored.slice(0, 16)), bytes(stored.slice(16, 32)), info);
    return decrypt(key, 0, 0, stored.position(48)).position(8).slice();
  }

  private ByteBuffer decompress(long codec, ByteBuffer payload) {
    int length = payload.order(LITTLE_ENDIAN).getInt();
    if (codec != 1) {
      return ByteBuffer.wrap(libraries.get(codec).apply(bytes(payload), length));
    }
    Inflater inflater = new Inflater(true);
    inflater.setInput(payload);
    try {
      ByteBuffer record = ByteBuffer.allocate(length);
      inflater.inflate(record);
      return record.flip();
    } catch (DataFormatException e) {
      throw new IndependentReader.Refusal(e.toString());
    }
  }

  private byte[] keyFor(ByteBuffer id) {
    for (byte[] key : keys) {
      if (id.equals(
          ByteBuffer.wrap(hkdf(key, new byte[32], US_ASCII.encode("ferrylog key id")), 0, 16))) {
        return key;
      }
    }
    throw new IndependentReader.Refusal("no such key");
  }

  private static ByteBuffer info(String label, ByteBuffer withLogId) {
    return littleEndian(96).put(US_ASCII.encode(label)).put(withLogId.slice(24, 16));
  }

  private static byte[] hkdf(byte[] key, byte[] salt, ByteBuffer info) {
    ByteBuffer firstBlock = ByteBuffer.allocate(info.remaining() + 1).put(info).put((byte) 1);
    return hmac(hmac(salt, key), firstBlock.array());
  }

  private static byte[] hmac(byte[] key, byte[] message) {
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(key, "HmacSHA256"));
      return mac.doFinal(message);
    } catch (GeneralSecurityException e) {
      throw new AssertionError(e);
    }
  }

  private static ByteBuffer decrypt(byte[] key, long lsn, int word, ByteBuffer stored) {
    try {
      Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
      byte[] nonce = littleEndian(12).putLong(lsn).array();
      cipher.init(
          Cipher.DECRYPT_MODE, new SecretKeySpec(key, "AES"), new GCMParameterSpec(128, nonce));
      cipher.updateAAD(littleEndian(4).putInt(word).array());
      return ByteBuffer.wrap(cipher.doFinal(bytes(stored)));
    } catch (GeneralSecurityException e) {
      throw new IndependentReader.Refusal(e.toString());
    }
  }

  private static ByteBuffer littleEndian(int length) {
    return ByteBuffer.allocate(length).order(LITTLE_ENDIAN);
  }

  private static byte[] bytes(ByteBuffer buffer) {
    return ByteBuffer.allocate(buffer.remaining()).put(buffer.duplicate()).array();
  }
}
