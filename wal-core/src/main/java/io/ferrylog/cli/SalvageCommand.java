package io.ferrylog.cli;

import io.ferrylog.Wal;
import io.ferrylog.WalOptions;
import io.ferrylog.WalView;
import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.recovery.Salvage;
import io.ferrylog.internal.stream.StreamCheck;
import io.ferrylog.stream.WalStreams;
import java.io.IOException;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Shows, and on request carries out, what {@link Salvage} does. */
@Command(
    name = "salvage",
    description = "Shows what cutting a damaged log at the damage would drop.")
final class SalvageCommand extends LogCommand {
  @Option(
      names = "--apply",
      description = "Do it: give up every record from the first damage on. Files are set aside.")
  private boolean apply;

  @Option(
      names = "--give-up-old",
      description =
          "Give up the records before the checkpoint instead, and the holds that keep them.")
  private boolean giveUpOld;

  @Override
  public int run(Terminal terminal) throws IOException {
    LogDirectory directory = logDirectory();
    Salvage.Loss loss = giveUpOld ? Salvage.Loss.RELEASED : Salvage.Loss.FROM_THE_DAMAGE_ON;
    Salvage.Plan plan = apply ? Salvage.run(directory, loss) : Salvage.preview(directory, loss);
    String damage = plan.damage();
    if (damage == null && hasBrokenStreams(directory.path())) {
      terminal.line("The records are healthy, but the streams need older ones that the log lacks.");
      return finish(directory.path(), terminal);
    }
    if (damage == null) {
      terminal.line("The log is healthy. Nothing was changed.");
      return Main.OK;
    }
    terminal.line("%s", Escapes.message(damage));
    terminal.line("%s %s", apply ? "Kept" : "Would keep", kept(plan));
    terminal.line(
        "%s %s",
        apply ? "Dropped" : "Would drop", giveUpOld ? "the records before those" : dropped(plan));
    for (String hold : plan.endedHolds()) {
      terminal.line("%s the hold \"%s\"", apply ? "Ended" : "Would end", Escapes.string(hold));
    }
    if (plan.checkpointIsAhead()) {
      terminal.line(
          "The checkpoint lies past the kept records: its data has changes that the log loses.");
    }
    if (!apply && !giveUpOld) {
      offerToGiveUpOld(directory, terminal);
    }
    terminal.line(apply ? "Set aside, as they were:" : "Would set aside, as they are:");
    for (Path file : plan.setAside()) {
      terminal.line("  %s", Escapes.message(file.toString()));
    }
    int status = finish(directory.path(), terminal);
    if (apply && !giveUpOld && plan.formerEndLsn() == 0) {
      terminal.line("If pages carry LSNs, move the log past the highest with: advance --past LSN");
    }
    return status;
  }

  private int finish(Path directory, Terminal terminal) throws IOException {
    if (apply && hasBrokenStreams(directory)) {
      // Small segments, since streams keep a segment's worth of headroom on the disk.
      WalOptions options = WalOptions.builder().segmentBytes(2 << 20).build();
      terminal.line("Old entries, metadata and whole streams may be lost too.");
      for (String name : WalStreams.salvage(directory, options).shortened()) {
        terminal.line("  \"%s\" has lost its oldest entries or its name", Escapes.string(name));
      }
    }
    terminal.line(apply ? "The log opens again." : "Nothing was changed. To do this, add --apply.");
    return apply ? Main.OK : Main.DAMAGED;
  }

  private static boolean hasBrokenStreams(Path directory) throws IOException {
    try (WalView log = Wal.openReadOnly(directory)) {
      return StreamInfo.holdsStreams(directory) && !StreamCheck.areWhole(log);
    }
  }

  /** Says so if a damaged log can be mended at less cost. */
  static void offerToGiveUpOld(LogDirectory directory, Terminal terminal) throws IOException {
    if (Salvage.isWholeAfterReleased(directory)) {
      terminal.line(
          "Nothing that replay needs is damaged, only records that a hold keeps. Release the hold, or use salvage --give-up-old.");
    }
  }

  private static String kept(Salvage.Plan plan) {
    return plan.firstLsn() == plan.endLsn()
        ? "no record"
        : "the records from LSN " + plan.firstLsn() + " to LSN " + plan.endLsn();
  }

  private static String dropped(Salvage.Plan plan) {
    if (plan.formerEndLsn() == 0) {
      return "the checkpoint, the holds and any later record; how far the log reached is unknown";
    }
    return plan.formerEndLsn() <= plan.endLsn()
        ? "no record that is known to have been acknowledged"
        : "the acknowledged records from LSN " + plan.endLsn() + " to LSN " + plan.formerEndLsn();
  }
}
