package io.ferrylog;

/**
 * How records are compressed, each by itself and at the codec's fastest level. A log says how its
 * records are stored, so a reader needs no option, but it needs the library.
 */
public enum Compression {
  /** Records are stored as they are. */
  NONE,
  /** The JDK's DEFLATE, which needs no library and is the slowest. */
  DEFLATE,
  /** LZ4, the fastest. It needs {@code at.yawk.lz4:lz4-java}. */
  LZ4,
  /** Zstandard, which compresses best. It needs {@code com.github.luben:zstd-jni}. */
  ZSTD
}
