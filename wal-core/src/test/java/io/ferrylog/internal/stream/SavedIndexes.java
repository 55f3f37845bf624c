package io.ferrylog.internal.stream;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.Stream;

/** Feeds any bytes to the loading of a saved index. What that accepts must be fit for use. */
public final class SavedIndexes {
  private static final int MAX_LOOKUPS = 200;

  private SavedIndexes() {}

  public static Stream<byte[]> seeds() {
    StreamTable table = new StreamTable();
    StreamState stream = new StreamState("");
    table.apply(stream, Change.head(1, 1, 1, 0, "a"), new Place(4096, 14));
    table.apply(stream, Change.metadata(1, ByteBuffer.allocate(2)), new Place(4110, 12));
    for (int index = 1; index <= 70; index++) {
      table.apply(
          stream, Change.entry(1, index, ByteBuffer.allocate(0)), new Place(5000 + 90 * index, 80));
    }
    table.apply(stream, Change.bounds(1, 3, 70, 1), new Place(20_000, 13));
    ByteBuffer items = ByteBuffer.allocate(1000);
    stream.describe(0, Long.MAX_VALUE).forEach(item -> items.put(item.encode()));
    return Stream.of(Arrays.copyOf(items.array(), items.position()));
  }

  public static void run(byte[] input) {
    StreamTable table = new StreamTable();
    StreamState stream = new StreamState("");
    try {
      IndexChunk chunk = new IndexChunk(0, 0, ByteBuffer.wrap(input));
      for (IndexChunk.Item item = chunk.nextItem(); item != null; item = chunk.nextItem()) {
        table.apply(stream, item.change(), item.place());
      }
    } catch (RuntimeException refused) {
      return; // as Replay does, with a message
    }
    if (stream.isWhole()) {
      long endIndex = Math.min(stream.nextIndex(), stream.firstIndex() + MAX_LOOKUPS);
      for (long index = stream.firstIndex(); index < endIndex; index++) {
        assertThat(stream.find(index)).isNotNull();
      }
      stream.describe(5500, 9000).forEach(IndexChunk.Item::encode);
    }
  }
}
