package io.ferrylog.internal.simulation;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A creation, rename or deletion that has not been synced. It survives whole or not at all.
 *
 * @param from the name that goes away, or null for a creation
 * @param to the name that the node gets, or null for a deletion
 * @param what says to a person what was done
 */
record EntryChange(
    Node node, @Nullable Entry from, @Nullable Entry to, Origin origin, String what) {
  /** A name in a directory, which may itself be renamed. */
  record Entry(Folder folder, String name) {}

  List<Entry> entries() {
    return Stream.of(from, to).filter(Objects::nonNull).toList();
  }

  boolean touches(Set<Entry> names) {
    return names.contains(from) || names.contains(to);
  }

  /** Carries it out on one kind of the directories' entries. */
  void applyTo(Function<Folder, Map<String, Node>> entriesOf) {
    if (from != null) {
      entriesOf.apply(from.folder).remove(from.name);
    }
    if (to != null) {
      entriesOf.apply(to.folder).put(to.name, node);
    }
  }

  /** Returns the same change among the copies of the nodes, as made by a process that has ended. */
  EntryChange among(UnaryOperator<Node> copyOf) {
    return new EntryChange(
        copyOf.apply(node), among(from, copyOf), among(to, copyOf), Origin.FINISHED, what);
  }

  private static @Nullable Entry among(@Nullable Entry entry, UnaryOperator<Node> copyOf) {
    return entry == null ? null : new Entry((Folder) copyOf.apply(entry.folder), entry.name);
  }
}
