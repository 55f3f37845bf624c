package io.ferrylog.pekko;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An event as one entry of a stream. <b>Every later release must read this layout</b>; another one
 * takes another version. Numbers are big-endian.
 *
 * <pre>
 * byte    version, 1
 * long    sequence number              text:   int length, UTF-8
 * long    timestamp in milliseconds    value:  int serializer id, text serializer's manifest,
 * text    writer UUID                          int length, bytes
 * text    event adapter's manifest
 * int     number of tags, and a text for each
 * value   the event
 * value   its metadata, unless the entry ends here
 * </pre>
 *
 * <p>Nothing reads the tags yet. They are kept since they could not be found again for a query.
 */
record StoredEvent(
    long sequenceNr,
    long timestampMillis,
    String writerUuid,
    String manifest,
    List<String> tags,
    Value payload,
    @Nullable Value metadata) {
  private static final byte VERSION = 1;

  /** An object as one of Pekko's serializers wrote it. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared, and a copy would be waste.
  record Value(int serializerId, String manifest, byte[] bytes) {}

  ByteBuffer encode() throws IOException {
    ByteArrayOutputStream entry = new ByteArrayOutputStream(payload.bytes().length + 128);
    DataOutputStream out = new DataOutputStream(entry);
    out.writeByte(VERSION);
    out.writeLong(sequenceNr);
    out.writeLong(timestampMillis);
    writeText(out, writerUuid);
    writeText(out, manifest);
    out.writeInt(tags.size());
    for (String tag : tags) {
      writeText(out, tag);
    }
    writeValue(out, payload);
    if (metadata != null) {
      writeValue(out, metadata);
    }
    return ByteBuffer.wrap(entry.toByteArray());
  }

  /** Throws an {@code IllegalArgumentException} for bytes that {@link #encode} did not write. */
  static StoredEvent decode(ByteBuffer in) {
    try {
      int version = Byte.toUnsignedInt(in.get());
      if (version != VERSION) {
        throw new IllegalArgumentException(
            "its format " + version + " is from a newer journal or from another program");
      }
      StoredEvent event =
          new StoredEvent(
              in.getLong(),
              in.getLong(),
              readText(in),
              readText(in),
              readTags(in),
              readValue(in),
              in.hasRemaining() ? readValue(in) : null);
      if (in.hasRemaining()) {
        throw new IllegalArgumentException("it is too long for an event");
      }
      return event;
    } catch (BufferUnderflowException e) {
      throw new IllegalArgumentException("it is too short for an event", e);
    }
  }

  private static void writeValue(DataOutputStream out, Value value) throws IOException {
    out.writeInt(value.serializerId());
    writeText(out, value.manifest());
    writeBytes(out, value.bytes());
  }

  private static void writeText(DataOutputStream out, String text) throws IOException {
    writeBytes(out, text.getBytes(UTF_8));
  }

  private static void writeBytes(DataOutputStream out, byte[] bytes) throws IOException {
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  private static List<String> readTags(ByteBuffer in) {
    List<String> tags = new ArrayList<>();
    for (int left = readLength(in); left > 0; left--) {
      tags.add(readText(in));
    }
    return tags;
  }

  private static Value readValue(ByteBuffer in) {
    return new Value(in.getInt(), readText(in), readBytes(in));
  }

  private static String readText(ByteBuffer in) {
    return new String(readBytes(in), UTF_8);
  }

  private static byte[] readBytes(ByteBuffer in) {
    byte[] bytes = new byte[readLength(in)];
    in.get(bytes);
    return bytes;
  }

  private static int readLength(ByteBuffer in) {
    int length = in.getInt();
    if (length < 0 || length > in.remaining()) {
      throw new BufferUnderflowException();
    }
    return length;
  }
}
