/** Compression and encryption beside a plain log, the bare algorithms and RocksDB. */
@NullMarked
package io.ferrylog.bench.packing;

import org.jspecify.annotations.NullMarked;
