package io.ferrylog.internal.disk;

import java.io.IOException;
import java.nio.channels.FileChannel;

/** Opens one file or directory for reading, anew at each call. */
@FunctionalInterface
interface ChannelSource {
  FileChannel open() throws IOException;
}
