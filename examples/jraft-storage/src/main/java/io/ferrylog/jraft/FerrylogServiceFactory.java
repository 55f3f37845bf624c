package io.ferrylog.jraft;

import com.alipay.sofa.jraft.core.DefaultJRaftServiceFactory;
import com.alipay.sofa.jraft.option.RaftOptions;
import com.alipay.sofa.jraft.storage.LogStorage;
import io.ferrylog.WalOptions;
import java.nio.file.Path;
import java.util.Objects;

/**
 * Makes a JRaft node keep its log in Ferrylog. Snapshots, the term and the vote stay with JRaft's
 * own storage.
 *
 * <pre>{@code
 * nodeOptions.setServiceFactory(new FerrylogServiceFactory());
 * }</pre>
 *
 * <p>With {@link RaftOptions#isSync()}, which is JRaft's default, an appended entry survives the
 * machine; without it, the process. Truncations and resets are always atomic and durable.
 */
public final class FerrylogServiceFactory extends DefaultJRaftServiceFactory {
  private final WalOptions options;

  /** Opens logs with Ferrylog's defaults. */
  public FerrylogServiceFactory() {
    this(WalOptions.defaults());
  }

  /** Opens logs with these options. */
  public FerrylogServiceFactory(WalOptions options) {
    this.options = Objects.requireNonNull(options, "options");
  }

  /** Returns a storage for the directory {@code uri}, which its {@code init} opens or creates. */
  @Override
  public LogStorage createLogStorage(String uri, RaftOptions raftOptions) {
    if (uri == null || uri.isBlank()) {
      throw new IllegalArgumentException("NodeOptions.logUri must name a directory");
    }
    return new FerrylogStorage(Path.of(uri), options, raftOptions.isSync());
  }
}
