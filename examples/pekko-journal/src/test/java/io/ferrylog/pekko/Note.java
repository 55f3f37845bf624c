package io.ferrylog.pekko;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.pekko.serialization.SerializerWithStringManifest;

/** An event with a serializer of its own, which a test can hold up. */
record Note(String text) {
  private static final Map<String, Gate> GATES = new ConcurrentHashMap<>();

  /** Returns a gate that the next thread to write or read this note must pass. */
  Gate holdUpNextUse() {
    Gate gate = new Gate();
    GATES.put(text, gate);
    return gate;
  }

  private Note use() {
    Gate gate = GATES.remove(text);
    if (gate != null) {
      gate.pass();
    }
    return this;
  }

  public static final class Format extends SerializerWithStringManifest {
    @Override
    public int identifier() {
      return 4242;
    }

    @Override
    public String manifest(Object note) {
      return "N";
    }

    @Override
    public byte[] toBinary(Object note) {
      return ((Note) note).use().text().getBytes(UTF_8);
    }

    @Override
    public Object fromBinary(byte[] bytes, String manifest) {
      if (!manifest.equals("N")) {
        throw new IllegalArgumentException("Unknown manifest " + manifest);
      }
      return new Note(new String(bytes, UTF_8)).use();
    }
  }
}
