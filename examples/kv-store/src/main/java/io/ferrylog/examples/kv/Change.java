package io.ferrylog.examples.kv;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A change to one key, and its form as a record of the log:
 *
 * <pre>
 * int key length | int value length, or -1 to delete | key | value      (text in UTF-8)
 * </pre>
 *
 * There is no checksum, because the log verifies every record that it returns.
 *
 * @param key the key that changes
 * @param value its new value, or null to delete it
 */
public record Change(String key, @Nullable String value) {
  private static final int DELETED = -1;

  /** Refuses text that would come back from the log as something else. */
  public Change {
    requireUnicode("key", key);
    if (value != null) {
      requireUnicode("value", value);
    }
  }

  /** Returns a change that gives a key a value. */
  public static Change put(String key, String value) {
    return new Change(key, Objects.requireNonNull(value, "value"));
  }

  /** Returns a change that removes a key. */
  public static Change delete(String key) {
    return new Change(key, null);
  }

  void applyTo(Map<String, String> entries) {
    if (value == null) {
      entries.remove(key);
    } else {
      entries.put(key, value);
    }
  }

  ByteBuffer encode() {
    byte[] keyBytes = key.getBytes(UTF_8);
    byte[] valueBytes = value == null ? new byte[0] : value.getBytes(UTF_8);
    return ByteBuffer.allocate(2 * Integer.BYTES + keyBytes.length + valueBytes.length)
        .putInt(keyBytes.length)
        .putInt(value == null ? DELETED : valueBytes.length)
        .put(keyBytes)
        .put(valueBytes)
        .flip();
  }

  static Change decode(ByteBuffer record) {
    int keyLength = record.getInt();
    int valueLength = record.getInt();
    String key = readText(record, keyLength);
    return valueLength == DELETED ? delete(key) : put(key, readText(record, valueLength));
  }

  private static String readText(ByteBuffer record, int length) {
    byte[] bytes = new byte[length];
    record.get(bytes);
    return new String(bytes, UTF_8);
  }

  private static void requireUnicode(String what, String text) {
    for (int i = 0; i < text.length(); ) {
      int codePoint = text.codePointAt(i);
      if (codePoint >= Character.MIN_SURROGATE && codePoint <= Character.MAX_SURROGATE) {
        throw new IllegalArgumentException(
            "The "
                + what
                + " has half a surrogate pair at index "
                + i
                + ", which UTF-8 cannot hold");
      }
      i += Character.charCount(codePoint);
    }
  }
}
