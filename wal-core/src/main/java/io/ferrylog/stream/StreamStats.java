package io.ferrylog.stream;

import java.util.Optional;

/** The figures of {@link WalStreams} at about one moment. Immutable. */
public sealed interface StreamStats permits Figures {
  /** {@return how many streams exist} */
  int streams();

  /** {@return how many entries they have} */
  long entries();

  /** {@return how much of the log they need; the rest of what it retains can be reclaimed} */
  long liveBytes();

  /** {@return the name of the stream that keeps the most bytes, unless there is no stream} */
  Optional<String> largestStream();

  /** {@return the {@link WalStream#liveBytes} of that stream, or 0} */
  long largestStreamBytes();

  /** {@return how many bytes were copied to the end of the log to free space, since the opening} */
  long movedBytes();

  /**
   * {@return how often freeing space or saving the index has failed since the opening} Each is
   * tried again later. A damaged entry keeps the log from being freed past it, until it is
   * truncated.
   */
  long upkeepFailures();
}
