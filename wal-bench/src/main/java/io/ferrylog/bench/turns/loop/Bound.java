package io.ferrylog.bench.turns.loop;

/** The limit on what a case's threads may write. Any thread may call it. */
interface Bound {
  /** For a file that does not grow. */
  Bound NONE =
      new Bound() {
        @Override
        public void grew(long bytes) {}

        @Override
        public boolean isFull() {
          return false;
        }
      };

  void grew(long bytes);

  boolean isFull();
}
