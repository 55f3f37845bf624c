package io.ferrylog.examples.kv.demo;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.stream.IntStream;

/**
 * What the store's process has acknowledged, in a file that it maps. An update costs no system
 * call, and outlives {@code kill -9}.
 */
final class Scoreboard {
  private static final VarHandle LONGS =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  // Slots from 0 on hold each client's count. These two come after them.
  private static final int FORCES = Orders.CLIENTS;
  private static final int CHECKPOINTS = FORCES + 1;
  private static final int BYTES = (CHECKPOINTS + 1) * Long.BYTES;

  private final ByteBuffer slots;

  private Scoreboard(ByteBuffer slots) {
    this.slots = slots;
  }

  /** For the store's process. */
  static Scoreboard map(Path directory) throws IOException {
    try (FileChannel file = open(directory)) {
      return new Scoreboard(file.map(FileChannel.MapMode.READ_WRITE, 0, BYTES));
    }
  }

  /** Returns a copy, and no mapping, which would keep Windows from deleting the file. */
  static Scoreboard read(Path directory) throws IOException {
    try (FileChannel file = open(directory)) {
      ByteBuffer copy = ByteBuffer.allocateDirect(BYTES);
      file.read(copy, 0);
      return new Scoreboard(copy);
    }
  }

  private static FileChannel open(Path directory) throws IOException {
    return FileChannel.open(directory.resolve("scoreboard"), CREATE, READ, WRITE);
  }

  long acknowledged(int client) {
    return get(client);
  }

  void setAcknowledged(int client, long orders) {
    set(client, orders);
  }

  long commits() {
    return IntStream.range(0, Orders.CLIENTS).mapToLong(this::acknowledged).sum();
  }

  long forces() {
    return get(FORCES);
  }

  void setForces(long forces) {
    set(FORCES, forces);
  }

  long checkpoints() {
    return get(CHECKPOINTS);
  }

  void setCheckpoints(long checkpoints) {
    set(CHECKPOINTS, checkpoints);
  }

  private long get(int slot) {
    return (long) LONGS.getVolatile(slots, slot * Long.BYTES);
  }

  private void set(int slot, long value) {
    LONGS.setVolatile(slots, slot * Long.BYTES, value);
  }
}
