package io.ferrylog.jraft;

import com.alipay.sofa.jraft.entity.EnumOutter.EntryType;
import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.entity.codec.LogEntryCodecFactory;
import com.alipay.sofa.jraft.entity.codec.LogEntryDecoder;
import com.alipay.sofa.jraft.entity.codec.LogEntryEncoder;
import java.io.IOException;

/** The node's codec, with a check that a record is the entry that was asked for. */
final class EntryCodec {
  private final LogEntryEncoder encoder;
  private final LogEntryDecoder decoder;

  EntryCodec(LogEntryCodecFactory factory) {
    this.encoder = factory.encoder();
    this.decoder = factory.decoder();
  }

  static boolean isConfiguration(LogEntry entry) {
    return entry.getType() == EntryType.ENTRY_TYPE_CONFIGURATION;
  }

  EncodedEntry encode(LogEntry entry) {
    return new EncodedEntry(
        entry.getId().getIndex(), isConfiguration(entry), encoder.encode(entry));
  }

  LogEntry decode(byte[] record, long index) throws IOException {
    LogEntry entry;
    try {
      entry = decoder.decode(record);
    } catch (RuntimeException e) {
      throw new IOException("The codec cannot read entry " + index, e);
    }
    if (entry == null || entry.getId().getIndex() != index) {
      String found = entry == null ? "a record that the codec cannot read" : entry.toString();
      throw new IOException("Expected entry " + index + ", not " + found);
    }
    return entry;
  }
}
