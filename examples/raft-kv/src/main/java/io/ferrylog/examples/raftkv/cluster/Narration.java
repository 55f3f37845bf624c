package io.ferrylog.examples.raftkv.cluster;

/** How the demos tell what they do, and what went wrong. */
final class Narration {
  private Narration() {}

  static void say(String line) {
    System.out.println(line);
  }

  static void step(String line) {
    say("   " + line);
  }

  static void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new IllegalStateException(otherwise);
    }
  }
}
