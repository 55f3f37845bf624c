/**
 * Appends and reads records as Agrona's buffers, which SBE and Aeron use.
 *
 * <p>The application supplies {@code org.agrona:agrona}, and starts the JVM with {@code
 * --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED}, or {@code =org.agrona} on the module
 * path.
 */
@NullMarked
package io.ferrylog.agrona;

import org.jspecify.annotations.NullMarked;
