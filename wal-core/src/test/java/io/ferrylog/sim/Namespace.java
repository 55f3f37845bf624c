package io.ferrylog.sim;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;

/**
 * The entries of all directories, by absolute path. Needs the disk's lock.
 *
 * <p>Unsynced changes survive in any combination, except that those to one name keep their order.
 * Otherwise a file could end up with two names, or lose its only one to a rename that never was.
 */
final class Namespace {
  /** Stands in the entries for any directory. */
  private static final Inode DIRECTORY = new Inode();

  /** Stands in a change for a name that goes away. */
  private static final Inode NOTHING = new Inode();

  /** Entries that change together or not at all. */
  private record Change(Map<Path, Inode> entries, Origin origin) {
    void applyTo(Map<Path, Inode> target) {
      entries.forEach(
          (path, inode) -> target.compute(path, (name, old) -> inode == NOTHING ? null : inode));
    }

    boolean touches(Set<Path> names) {
      return !Collections.disjoint(names, entries.keySet());
    }
  }

  private final SortedMap<Path, Inode> visible = new TreeMap<>();
  private final SortedMap<Path, Inode> durable = new TreeMap<>();
  private Deque<Change> unsynced = new ArrayDeque<>();

  static Path absolute(Path path) {
    return path.toAbsolutePath().normalize();
  }

  boolean exists(Path path) {
    return path.getParent() == null || visible.containsKey(path);
  }

  /** Returns the files of all directories, in the order of their paths. */
  List<Inode> files() {
    return visible.values().stream().filter(inode -> inode != DIRECTORY).toList();
  }

  Inode file(Path path) throws IOException {
    if (!exists(path)) {
      throw new NoSuchFileException(path.toString());
    }
    if (isDirectory(visible, path)) {
      throw new FileSystemException(path.toString(), null, "Is a directory");
    }
    return visible.get(path);
  }

  void requireDirectory(Path path) throws IOException {
    if (!exists(path)) {
      throw new NoSuchFileException(path.toString());
    }
    if (!isDirectory(visible, path)) {
      throw new NotDirectoryException(path.toString());
    }
  }

  List<Path> list(Path directory) throws IOException {
    requireDirectory(directory);
    return visible.keySet().stream().filter(path -> directory.equals(path.getParent())).toList();
  }

  Inode fileOrNew(Path path, Origin origin) throws IOException {
    if (!exists(path)) {
      requireDirectory(path.getParent());
      var inode = new Inode();
      inode.named(path);
      change(Map.of(path, inode), origin);
    }
    return file(path);
  }

  void createDirectories(Path path, Origin origin) throws IOException {
    if (!exists(path)) {
      createDirectories(path.getParent(), origin);
      change(Map.of(path, DIRECTORY), origin);
    }
    requireDirectory(path);
  }

  void rename(Path from, Path to, Origin origin) throws IOException {
    Inode inode = file(from);
    if (exists(to) && file(to) == inode) {
      return;
    }
    requireDirectory(to.getParent());
    inode.named(to);
    change(Map.of(from, NOTHING, to, inode), origin);
  }

  void delete(Path path, Origin origin) throws IOException {
    if (exists(path)) {
      change(Map.of(file(path).path(), NOTHING), origin);
    }
  }

  /** Makes the covered changes durable, and with them all earlier changes to the same names. */
  void sync(BiPredicate<Path, Origin> covered) {
    Deque<Change> arriving = new ArrayDeque<>();
    Deque<Change> waiting = new ArrayDeque<>();
    Set<Path> names = new HashSet<>();
    for (var changes = unsynced.descendingIterator(); changes.hasNext(); ) {
      Change change = changes.next();
      Set<Path> paths = change.entries().keySet();
      if (change.touches(names) || paths.stream().anyMatch(p -> covered.test(p, change.origin()))) {
        arriving.addFirst(change);
        names.addAll(paths);
      } else {
        waiting.addFirst(change);
      }
    }
    arriving.forEach(change -> change.applyTo(durable));
    unsynced = waiting;
  }

  Namespace afterKill() {
    Map<Inode, Inode> copies = new HashMap<>();
    copies.put(DIRECTORY, DIRECTORY);
    copies.put(NOTHING, NOTHING);
    UnaryOperator<Inode> copyOf = inode -> copies.computeIfAbsent(inode, Inode::afterKill);
    var copy = new Namespace();
    durable.forEach((path, inode) -> copy.durable.put(path, copyOf.apply(inode)));
    copy.visible.putAll(copy.durable);
    for (Change change : unsynced) {
      Map<Path, Inode> entries = new HashMap<>(change.entries());
      entries.replaceAll((path, inode) -> copyOf.apply(inode));
      copy.change(entries, Origin.FINISHED);
    }
    copy.nameFiles();
    return copy;
  }

  Namespace afterPowerCut(Luck luck) {
    SortedMap<Path, Inode> entries = new TreeMap<>(durable);
    BooleanSupplier survives = luck.nextCoin();
    Set<Path> namesLeftBehind = new HashSet<>();
    for (Change change : unsynced) {
      if (!change.touches(namesLeftBehind) && survives.getAsBoolean()) {
        change.applyTo(entries);
      } else {
        namesLeftBehind.addAll(change.entries().keySet());
      }
    }
    var copy = new Namespace();
    // A directory sorts before all that is in it, so one that is lost takes its whole tree along.
    entries.forEach(
        (path, inode) -> {
          if (isDirectory(copy.durable, path.getParent())) {
            copy.durable.put(
                path, inode == DIRECTORY ? inode : inode.afterPowerCut(luck.nextCoin()));
          }
        });
    copy.visible.putAll(copy.durable);
    copy.nameFiles();
    return copy;
  }

  private void change(Map<Path, Inode> entries, Origin origin) {
    var change = new Change(entries, origin);
    change.applyTo(visible);
    unsynced.add(change);
  }

  private void nameFiles() {
    visible.forEach(
        (path, inode) -> {
          if (inode != DIRECTORY) {
            inode.named(path);
          }
        });
  }

  private static boolean isDirectory(Map<Path, Inode> entries, Path path) {
    return path.getParent() == null || entries.get(path) == DIRECTORY;
  }
}
