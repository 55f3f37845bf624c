package io.ferrylog.pekko;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.ferrylog.error.WalFailedException;
import io.ferrylog.pekko.EventStream.Span;
import io.ferrylog.stream.WalStreams;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;
import org.apache.pekko.persistence.AtomicWrite;
import org.apache.pekko.persistence.PersistentRepr;
import org.jspecify.annotations.Nullable;

/**
 * Runs a journal's requests off its actor. No method blocks.
 *
 * <p>A request waits for its persistence id's {@linkplain Turns turn} and for the log to be open,
 * and then runs on a pool. A change keeps the turn until it is durable, so an actor that recovers
 * sees the last write of its earlier incarnation. It keeps no thread meanwhile, so any number of
 * actors can share a force.
 *
 * <p>There are three pools, so that neither appends that wait on a full log nor long replays hold
 * up each other or the deletions that make room. The actors bound the queues: each has one write or
 * recovery under way at a time.
 */
final class EventStore {
  static final int THREADS_PER_POOL = 4;

  /** After so many events, a replay goes to the back of its pool's queue. */
  static final int EVENTS_PER_SLICE = 256;

  /** How long requests that are under way may delay the closing. Later ones fail. */
  private static final long STOP_PATIENCE_SECONDS = 10;

  /** What a request does in its turn. It may block. */
  private interface Work<T extends @Nullable Object> {
    CompletableFuture<T> on(EventStream stream) throws IOException;
  }

  private final LogKeeper log;
  private final EventCodec codec;
  private final Turns turns = new Turns();
  private final ExecutorService writers = pool("write");
  private final ExecutorService replayers = pool("replay");
  private final ExecutorService clerks = pool("clerk");

  EventStore(LogKeeper log, EventCodec codec) {
    this.log = log;
    this.codec = codec;
  }

  /** Returns, once the others are durable, the reason for each write that was rejected. */
  CompletableFuture<Iterable<Optional<Exception>>> write(Iterable<AtomicWrite> writes) {
    List<PendingWrite> all = new ArrayList<>();
    Map<String, List<PendingWrite>> byId = new LinkedHashMap<>();
    for (AtomicWrite write : writes) {
      PendingWrite pending = new PendingWrite(write);
      all.add(pending);
      byId.computeIfAbsent(write.persistenceId(), id -> new ArrayList<>()).add(pending);
    }
    List<CompletableFuture<?>> stored = new ArrayList<>();
    byId.forEach((id, ofId) -> stored.add(run(id, writers, stream -> append(ofId, stream))));
    return Futures.allOf(stored)
        .thenApply(unused -> all.stream().map(PendingWrite::rejection).toList());
  }

  private CompletableFuture<@Nullable Void> append(List<PendingWrite> writes, EventStream stream)
      throws IOException {
    for (PendingWrite write : writes) {
      write.appendTo(stream, codec);
    }
    return stream.syncAsync();
  }

  CompletableFuture<@Nullable Void> deleteTo(String persistenceId, long toSequenceNr) {
    return run(
        persistenceId,
        clerks,
        stream -> {
          stream.deleteTo(toSequenceNr);
          return stream.syncAsync();
        });
  }

  CompletableFuture<Long> highestSequenceNr(String persistenceId) {
    return run(
        persistenceId,
        clerks,
        stream -> {
          stream.awaitDurable();
          return completedFuture(stream.highestSequenceNr());
        });
  }

  CompletableFuture<@Nullable Void> replay(
      String persistenceId,
      long fromSequenceNr,
      long toSequenceNr,
      long max,
      Consumer<PersistentRepr> receiver) {
    return run(
        persistenceId,
        replayers,
        stream ->
            replayInSlices(
                stream,
                stream.find(fromSequenceNr, toSequenceNr, max),
                event -> receiver.accept(codec.deserialize(persistenceId, event))));
  }

  /**
   * Pekko stops an actor that gets no event for 30 s. Were a replay to keep its thread to the end,
   * a few long ones would do that to all the actors whose replays wait behind them.
   */
  private CompletableFuture<@Nullable Void> replayInSlices(
      EventStream stream, Span span, Consumer<StoredEvent> receiver) throws IOException {
    long count = Math.min(span.count(), EVENTS_PER_SLICE);
    stream.read(new Span(span.startIndex(), count), receiver);
    if (count == span.count()) {
      return completedFuture(null);
    }
    return completedFuture(new Span(span.startIndex() + count, span.count() - count))
        .thenComposeAsync(
            rest -> Futures.call(() -> replayInSlices(stream, rest, receiver)), replayers);
  }

  /** Lets the requests that are under way finish, and then gives up the log and the threads. */
  @SuppressWarnings("FutureReturnValueIgnored") // The keeper logs a failure to close.
  void stop() {
    log.closeAfter(turns.allEnded().orTimeout(STOP_PATIENCE_SECONDS, SECONDS))
        .whenComplete(
            (unused, failure) ->
                List.of(writers, replayers, clerks).forEach(ExecutorService::shutdown));
  }

  private <T extends @Nullable Object> CompletableFuture<T> run(
      String persistenceId, ExecutorService pool, Work<T> work) {
    return turns.take(
        persistenceId,
        () -> {
          CompletableFuture<WalStreams> opening = log.streams();
          return opening
              .thenComposeAsync(
                  streams -> Futures.call(() -> work.on(new EventStream(streams, persistenceId))),
                  pool)
              .whenComplete(
                  (value, failure) -> {
                    if (failure != null
                        && Futures.causeOf(failure) instanceof WalFailedException e) {
                      log.replace(opening, e);
                    }
                  });
        });
  }

  private static ExecutorService pool(String job) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            THREADS_PER_POOL,
            THREADS_PER_POOL,
            60,
            SECONDS,
            new LinkedBlockingQueue<>(),
            task -> {
              Thread thread = new Thread(task, "ferrylog-journal-" + job);
              thread.setDaemon(true);
              return thread;
            });
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
