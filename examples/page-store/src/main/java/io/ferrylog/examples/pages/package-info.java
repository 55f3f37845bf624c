/** A transactional page store with undo. Start at {@link io.ferrylog.examples.pages.PageStore}. */
@NullMarked
package io.ferrylog.examples.pages;

import org.jspecify.annotations.NullMarked;
