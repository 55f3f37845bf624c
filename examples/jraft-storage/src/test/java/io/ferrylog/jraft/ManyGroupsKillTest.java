package io.ferrylog.jraft;

import static org.assertj.core.api.Assertions.assertThat;

import com.alipay.sofa.jraft.option.RaftMetaStorageOptions;
import com.alipay.sofa.jraft.storage.LogStorage;
import com.alipay.sofa.jraft.storage.RaftMetaStorage;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** As {@link KillTest}, with groups that change one log at once, and their terms. */
class ManyGroupsKillTest {
  private static final int GROUPS = 8;

  @TempDir Path directory;

  @Test
  void everyGroupKeepsWhatItFinished() throws Exception {
    List<Contents> logs = new ArrayList<>(Collections.nCopies(GROUPS, Contents.emptyAt(1)));
    long[] terms = new long[GROUPS];
    for (int seed = 1; seed <= Integer.getInteger("raft.kills", 2); seed++) {
      byte[] reports = Victim.runAndKill(Writer.class, 300, seed, directory.toString());

      List<Group> groups = Group.openAll(directory);
      for (Group group : groups) {
        Random random = group.random(seed);
        Contents log = logs.get(group.number);
        long term = terms[group.number];
        for (byte report : reports) {
          if (report == group.number) {
            log = Operation.random(log, random).result();
            term++;
          }
        }
        logs.set(group.number, Contents.of(group.log));
        terms[group.number] = group.vote.getTerm();
        String where = "seed " + seed + ", group " + group.number;
        assertThat(logs.get(group.number)).as(where).isIn(Operation.random(log, random).outcomes());
        assertThat(terms[group.number]).as(where).isBetween(term, term + 1);
        group.log.shutdown();
        group.vote.shutdown();
      }
    }
  }

  private record Group(int number, LogStorage log, RaftMetaStorage vote) {
    static List<Group> openAll(Path directory) {
      SharedLogServiceFactory factory =
          new SharedLogServiceFactory(directory.resolve("wal"), Storages.small().build());
      List<Group> groups = new ArrayList<>();
      for (int number = 0; number < GROUPS; number++) {
        Path home = directory.resolve("group-" + number);
        Group group = new Group(number, factory.logStorage(home, true), factory.metaStorage(home));
        Storages.open(group.log);
        assertThat(group.vote.init(new RaftMetaStorageOptions())).isTrue();
        groups.add(group);
      }
      return groups;
    }

    Random random(int seed) {
      return new Random((long) seed * GROUPS + number);
    }
  }

  /** Each group reports its number after an operation and a new term. */
  static final class Writer {
    private Writer() {}

    public static void main(String[] args) {
      Thread.setDefaultUncaughtExceptionHandler(
          (thread, failure) -> {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
          });
      for (Group group : Group.openAll(Path.of(args[1]))) {
        new Thread(() -> write(group, group.random(Integer.parseInt(args[0])))).start();
      }
    }

    private static void write(Group group, Random random) {
      Contents log = Contents.of(group.log);
      do {
        Operation operation = Operation.random(log, random);
        operation.applyTo(group.log);
        log = operation.result();
        assertThat(group.vote.setTerm(group.vote.getTerm() + 1)).isTrue();
      } while (Victim.report(group.number));
      Runtime.getRuntime().halt(1);
    }
  }
}
