/**
 * Streams, as a layer over the public {@link io.ferrylog.Wal}.
 *
 * <p>Each change of a stream is one record, a {@link io.ferrylog.internal.stream.Change}, that
 * states its outcome and not a difference. Replaying records over a state that already has some of
 * them therefore ends in the same state, and nothing here ever has to stop all streams at once.
 *
 * <p>The log describes itself from its <em>front</em> on: every stream's head, metadata and entries
 * are in records after it. The {@code Reclaimer} keeps that true when it moves the front. The index
 * that the {@code IndexSaver} writes only shortens the replay, so no space is ever needed for it.
 */
@NullMarked
package io.ferrylog.internal.stream;

import org.jspecify.annotations.NullMarked;
