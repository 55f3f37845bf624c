package io.ferrylog.examples.pages;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrylog.WalOptions;
import io.ferrylog.error.WalFullException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * Interleaves random transactions on one thread, and keeps a model of what must be in the store.
 */
final class Workload {
  static final int PAGES = 12;
  static final int POOL_PAGES = 3;
  private static final int MAX_OPEN = 3;

  /** An open transaction, and the pages as it sees them. */
  private record Open(Transaction transaction, Map<Integer, ByteBuffer> pages) {}

  private final SplittableRandom random;
  private final List<Open> open = new ArrayList<>();
  private Map<Integer, ByteBuffer> committed = new HashMap<>();

  /** The pages if the commit that was under way at the crash has happened. */
  private Map<Integer, ByteBuffer> inDoubt = committed;

  int commits;
  int refusalsForSpace;

  Workload(long seed) {
    random = new SplittableRandom(seed);
    for (int page = 0; page < PAGES; page++) {
      committed.put(page, ByteBuffer.allocate(PageStore.PAGE_BYTES));
    }
  }

  static WalOptions.Builder options() {
    return WalOptions.builder().segmentBytes(64 << 10).bufferBytes(64 << 10).headroomBytes(100_000);
  }

  /** {@code checkpoints} says whether it takes any before it has to. */
  void run(PageStore store, int steps, boolean checkpoints) throws IOException {
    open.clear();
    for (int step = 0; step < steps; step++) {
      if (open.size() < MAX_OPEN) {
        open.add(new Open(store.begin(), new HashMap<>()));
      }
      Open one = open.get(random.nextInt(open.size()));
      int dice = random.nextInt(20);
      try {
        if (dice < 14) {
          write(one);
        } else if (dice < 17) {
          commit(one);
        } else if (dice < 19) {
          rollBack(one);
        } else if (checkpoints) {
          store.checkpoint();
        }
      } catch (RefusedException e) {
        rollBack(one);
      } catch (WalFullException e) {
        refusalsForSpace++;
        assertThat(dice).as("only a write may be refused for space: %s", e).isLessThan(14);
        makeRoom(store);
      }
    }
  }

  private void write(Open one) throws IOException, RefusedException {
    int page = random.nextInt(PAGES);
    ByteBuffer seen = ByteBuffer.wrap(one.transaction.read(page, 0, PageStore.PAGE_BYTES));
    assertThat(seen.equals(one.pages.getOrDefault(page, committed.get(page))))
        .as("page %d reads as it should", page)
        .isTrue();
    byte[] bytes = new byte[random.nextInt(1500)];
    random.nextBytes(bytes);
    int offset = random.nextInt(PageStore.PAGE_BYTES - bytes.length);
    one.transaction.write(page, offset, bytes);
    one.pages.put(page, seen.put(offset, bytes));
  }

  private void commit(Open one) throws IOException {
    inDoubt = new HashMap<>(committed);
    inDoubt.putAll(one.pages);
    one.transaction.commit();
    committed = inDoubt;
    commits++;
    open.remove(one);
  }

  private void rollBack(Open one) throws IOException {
    try {
      one.transaction.close();
    } catch (WalFullException e) {
      throw new AssertionError("A rollback had no room", e);
    }
    open.remove(one);
  }

  private void makeRoom(PageStore store) throws IOException {
    for (Open one : List.copyOf(open)) {
      rollBack(one);
    }
    store.checkpoint();
  }

  /** Fails unless a store that has just been opened has exactly the committed transactions. */
  void check(PageStore store) throws IOException, RefusedException {
    Map<Integer, ByteBuffer> found = new HashMap<>();
    try (Transaction reader = store.begin()) {
      for (int page = 0; page < PAGES; page++) {
        found.put(page, ByteBuffer.wrap(reader.read(page, 0, PageStore.PAGE_BYTES)));
      }
    }
    assertThat(found.equals(committed) || found.equals(inDoubt))
        .as("the pages are those of the committed transactions")
        .isTrue();
    committed = found;
    inDoubt = found;
  }
}
