package io.ferrylog.cli;

import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.recovery.Salvage;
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

  @Override
  int run(Terminal terminal) throws IOException {
    LogDirectory directory = logDirectory();
    Salvage.Plan plan = apply ? Salvage.run(directory) : Salvage.preview(directory);
    String damage = plan.damage();
    if (damage == null) {
      terminal.line("The log is healthy. Nothing was changed.");
      return Main.OK;
    }
    terminal.line("%s", Escapes.message(damage));
    terminal.line("%s %s", apply ? "Kept" : "Would keep", kept(plan));
    terminal.line("%s %s", apply ? "Dropped" : "Would drop", dropped(plan));
    terminal.line(apply ? "Set aside, as they were:" : "Would set aside, as they are:");
    for (Path file : plan.setAside()) {
      terminal.line("  %s", Escapes.message(file.toString()));
    }
    terminal.line(apply ? "The log opens again." : "Nothing was changed. To do this, add --apply.");
    return apply ? Main.OK : Main.DAMAGED;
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
