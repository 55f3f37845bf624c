package io.ferrylog.bench.packing;

import com.github.luben.zstd.ZstdCompressCtx;
import io.ferrylog.Compression;
import io.ferrylog.WalOptions;
import io.ferrylog.bench.rounds.Callers;
import io.ferrylog.bench.rounds.Figures;
import io.ferrylog.bench.rounds.Setting;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;
import java.util.zip.Deflater;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Factory;

/**
 * Appends {@link Documents} on all cores: compressed, beside the codec alone, and beside a plain
 * log whose records have the compressed size, which is the disk's limit.
 */
final class Compressing {
  private static final String LOG = "compressed log";
  private static final String BARE = "bare codec";
  private static final String DISK = "plain log of the compressed size";
  private static final String ROCKS = "RocksDB";
  private static final String ROCKS_BUFFERED = "RocksDB with manual flush";

  private final Setting setting;
  private final Compression codec;
  private final Documents documents = new Documents();

  Compressing(Setting setting, Compression codec) {
    this.setting = setting;
    this.codec = codec;
  }

  Figures appends() throws IOException, InterruptedException {
    Rates rates = Rates.onAllCores(setting);
    WalOptions options = WalOptions.builder().compression(codec).build();
    byte[] sized = new byte[newCodec().applyAsInt(documents.any())];
    Map<String, Setting.Turn> turns = new HashMap<>();
    turns.put(LOG, () -> rates.onLog(options, wal -> unused -> wal.append(documents.any())));
    turns.put(DISK, () -> rates.onLog(WalOptions.defaults(), wal -> unused -> wal.append(sized)));
    turns.put(BARE, () -> rates.of(this::newBareCall, () -> {}));
    if (codec == Compression.ZSTD) {
      turns.put(ROCKS, () -> CompressedRocksDb.rate(rates, documents, false));
      turns.put(ROCKS_BUFFERED, () -> CompressedRocksDb.rate(rates, documents, true));
    }
    Figures all =
        setting.play((round, figures) -> compare(Setting.inTurns(round, turns, figures), figures));
    all.add("a record's compressed size, bytes", sized.length);
    return all;
  }

  private static void compare(Map<String, Double> rates, Figures figures) {
    ToDoubleFunction<String> rate = name -> Objects.requireNonNull(rates.get(name));
    double own = rate.applyAsDouble(LOG);
    figures.add(
        "compressed / the slower of codec and disk",
        own / Math.min(rate.applyAsDouble(BARE), rate.applyAsDouble(DISK)));
    if (rates.containsKey(ROCKS)) {
      figures.add(
          "compressed / the faster RocksDB",
          own / Math.max(rate.applyAsDouble(ROCKS), rate.applyAsDouble(ROCKS_BUFFERED)));
    }
  }

  private Callers.Call newBareCall() {
    ToIntFunction<byte[]> compress = newCodec();
    return unused -> {
      if (compress.applyAsInt(documents.any()) >= Documents.BYTES) {
        throw new IllegalStateException("A record did not shrink");
      }
    };
  }

  /** Returns what compresses a record as the log does, and gives its size. For one thread. */
  private ToIntFunction<byte[]> newCodec() {
    byte[] target = new byte[2 * Documents.BYTES];
    if (codec == Compression.LZ4) {
      LZ4Compressor lz4 = LZ4Factory.fastestInstance().fastCompressor();
      return record -> lz4.compress(record, target);
    }
    if (codec == Compression.ZSTD) {
      ZstdCompressCtx zstd = new ZstdCompressCtx().setLevel(1);
      return record -> zstd.compress(target, record);
    }
    Deflater deflater = new Deflater(Deflater.BEST_SPEED, true);
    return record -> {
      deflater.reset();
      deflater.setInput(record);
      deflater.finish();
      return deflater.deflate(target);
    };
  }
}
