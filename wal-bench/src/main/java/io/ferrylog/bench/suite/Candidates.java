package io.ferrylog.bench.suite;

import io.ferrylog.bench.contender.Contender;
import java.util.ArrayList;
import java.util.List;

/** The settings that {@code --search} tries. Each keeps the guarantee that the workload needs. */
final class Candidates {
  private Candidates() {}

  static List<String> of(Contender peer, Workload workload) {
    return workload.isAsync() ? forAppends(peer) : forCommits(peer, workload);
  }

  private static List<String> forAppends(Contender peer) {
    return switch (peer) {
      case ROCKSDB ->
          List.of(
              "manualWalFlush=false",
              "manualWalFlush=true",
              "manualWalFlush=true,adaptiveYield=false",
              "manualWalFlush=true,unorderedWrite=true",
              "manualWalFlush=true,concurrentMemtableWrite=false",
              "manualWalFlush=true,serialize=true");
      case BOOKKEEPER ->
          List.of(
              "syncData=true",
              "syncData=false",
              "syncData=false,writeBuffer=1m,groupBytes=4m",
              "syncData=false,writeBuffer=1m,groupBytes=4m,queueSize=100000",
              "syncData=false,writeBuffer=1m,groupBytes=4m,busyWait=true",
              "syncData=false,writeBuffer=1m,groupBytes=4m,pooledEntries=true");
      case ARTEMIS ->
          List.of(
              "type=mapped",
              "type=mapped,fileBytes=64m",
              "type=mapped,bufferTimeout=3333us",
              "type=nio,bufferTimeout=3333us",
              "type=nio,bufferTimeout=3333us,fileBytes=64m",
              "type=aio,bufferTimeout=500us",
              "type=aio,bufferTimeout=500us,fileBytes=64m");
      case CHRONICLE ->
          List.of(
              "writeBytes=true",
              "writeBytes=false",
              "writeBytes=true,shareAppender=true",
              "writeBytes=false,shareAppender=true",
              "writeBytes=true,shareAppender=true,blockBytes=1g");
      default -> List.of("bufferBytes=4m", "bufferBytes=16m,pieceBytes=1m");
    };
  }

  private static List<String> forCommits(Contender peer, Workload workload) {
    return switch (peer) {
      case ROCKSDB ->
          List.of(
              "adaptiveYield=true",
              "adaptiveYield=false",
              "adaptiveYield=false,concurrentMemtableWrite=false",
              "adaptiveYield=false,pipelinedWrite=true",
              "syncApart=true,manualWalFlush=true");
      case BOOKKEEPER ->
          List.of(
              "flushWhenQueueEmpty=true",
              "flushWhenQueueEmpty=true,alignment=4096",
              "flushWhenQueueEmpty=true,busyWait=true",
              "maxGroupWait=1ms",
              "maxGroupWait=1ms,groupEntries=" + Math.max(1, workload.maxWaiting() / 2 - 1),
              // It flushes when a group has more entries than this.
              "maxGroupWait=1ms,groupEntries=" + Math.max(1, workload.maxWaiting() - 1));
      case ARTEMIS -> artemisCommits(workload.syncMicros());
      default -> List.of("commit=group", "commit=by-lsn");
    };
  }

  /** Artemis's buffer timeout is its commit delay, and the best one goes with the disk's speed. */
  private static List<String> artemisCommits(long syncMicros) {
    List<String> candidates = new ArrayList<>(List.of("type=nio", "type=mapped"));
    long[] timeouts = syncMicros == 0 ? new long[] {4, 100, 400} : new long[] {4, syncMicros + 700};
    for (String type : List.of("nio", "aio", "mapped")) {
      for (long micros : timeouts) {
        candidates.add("type=" + type + ",bufferTimeout=" + micros + "us");
      }
    }
    return candidates;
  }
}
