package io.ferrylog.pekko;

import java.util.ArrayList;
import java.util.List;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.Props;
import org.apache.pekko.persistence.AbstractPersistentActor;
import org.apache.pekko.persistence.RecoveryCompleted;
import org.apache.pekko.persistence.SaveSnapshotSuccess;
import org.apache.pekko.persistence.SnapshotOffer;

/**
 * A persistent actor whose state is its events. It answers a list by persisting it whole, and
 * reports its state after that and after its recovery.
 */
final class Ledger extends AbstractPersistentActor {
  record State(String id, List<Object> events, long lastSequenceNr) {}

  enum Command {
    SNAPSHOT
  }

  private final String id;
  private final ActorRef observer;
  private final List<Object> events = new ArrayList<>();

  private Ledger(String id, ActorRef observer) {
    this.id = id;
    this.observer = observer;
  }

  static ActorRef start(ActorSystem system, String id, ActorRef observer) {
    return system.actorOf(Props.create(Ledger.class, () -> new Ledger(id, observer)));
  }

  @Override
  public String persistenceId() {
    return id;
  }

  @Override
  public Receive createReceiveRecover() {
    return receiveBuilder()
        .match(SnapshotOffer.class, offer -> events.add(offer.snapshot()))
        .match(RecoveryCompleted.class, unused -> report())
        .matchAny(events::add)
        .build();
  }

  @Override
  public Receive createReceive() {
    return receiveBuilder()
        .match(List.class, this::persistWhole)
        .matchEquals(Command.SNAPSHOT, unused -> saveSnapshot("snapshot"))
        .match(SaveSnapshotSuccess.class, unused -> report())
        .build();
  }

  private void persistWhole(List<?> batch) {
    persistAll(List.<Object>copyOf(batch), events::add);
    defer("stored or rejected", unused -> report());
  }

  private void report() {
    observer.tell(new State(id, List.copyOf(events), lastSequenceNr()), getSelf());
  }
}
