package io.ferrylog.internal.commit;

/** When records that nobody waits for are forced: after this long, or this many bytes. */
public record FlushPolicy(long intervalNanos, long afterBytes) {}
