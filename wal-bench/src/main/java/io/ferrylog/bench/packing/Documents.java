package io.ferrylog.bench.packing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** Records of 4 KiB: lines of JSON with fixed keys and seeded values, cut off at that size. */
final class Documents {
  static final int BYTES = 4096;

  private static final List<String> STATES =
      List.of("open", "paid", "packed", "shipped", "returned");

  private final Random random = new Random(1);
  private final List<byte[]> all = Stream.generate(this::next).limit(1024).toList();

  private byte[] next() {
    StringBuilder text = new StringBuilder();
    while (text.length() < BYTES) {
      text.append("{\"order\":\"").append(new UUID(random.nextLong(), random.nextLong()));
      text.append("\",\"customer\":").append(random.nextInt(100_000));
      text.append(",\"state\":\"").append(STATES.get(random.nextInt(STATES.size())));
      text.append("\",\"items\":[{\"article\":").append(random.nextInt(5000));
      text.append(",\"quantity\":").append(1 + random.nextInt(4));
      text.append(",\"cents\":").append(random.nextInt(20_000));
      text.append("}],\"currency\":\"EUR\",\"gift\":").append(random.nextBoolean()).append("}\n");
    }
    return Arrays.copyOf(text.toString().getBytes(UTF_8), BYTES);
  }

  /** Any thread may call it. */
  byte[] any() {
    return all.get(ThreadLocalRandom.current().nextInt(all.size()));
  }
}
