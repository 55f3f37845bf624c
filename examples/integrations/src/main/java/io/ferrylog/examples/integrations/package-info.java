/** Ferrylog with SBE, Chronicle Bytes and Micrometer. */
@NullMarked
package io.ferrylog.examples.integrations;

import org.jspecify.annotations.NullMarked;
