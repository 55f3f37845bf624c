/** Ferrylog against JRaft's RocksDB storage. */
@NullMarked
package io.ferrylog.examples.raftkv.bench;

import org.jspecify.annotations.NullMarked;
