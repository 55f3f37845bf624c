/**
 * Appends and reads records as Agrona's buffers, which SBE and Aeron use.
 *
 * <p>The application supplies {@code org.agrona:agrona}, and starts the JVM with {@code
 * --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED}, or {@code =org.agrona} on the module
 * path.
 *
 * <p>A target, view or flyweight that is used after its time throws or shows stale bytes. It does
 * not crash the JVM, even once the log has closed, unless it goes round Agrona's checks, or is read
 * just while another thread's encoder asks for the same target's address.
 */
@NullMarked
package io.ferrylog.agrona;

import org.jspecify.annotations.NullMarked;
