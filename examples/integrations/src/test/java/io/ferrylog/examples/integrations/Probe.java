package io.ferrylog.examples.integrations;

import io.ferrylog.Wal;
import io.ferrylog.WalJmx;
import io.ferrylog.agrona.DirectBufferAppender;
import io.ferrylog.agrona.DirectBufferView;
import io.ferrylog.chronicle.BytesAppender;
import io.ferrylog.chronicle.BytesView;
import java.io.IOException;
import java.nio.file.Path;

/** Uses parts of Ferrylog in a JVM of its own, and prints a line for each. */
final class Probe {
  private Probe() {}

  public static void main(String[] args) throws IOException {
    try (Wal wal = Wal.open(Path.of(args[0]))) {
      for (int i = 1; i < args.length; i++) {
        try {
          System.out.println(args[i] + ": " + use(args[i], wal));
        } catch (IllegalStateException | IndexOutOfBoundsException e) {
          System.out.println(args[i] + ": " + e.getMessage());
        }
      }
    }
  }

  private static Object use(String part, Wal wal) throws IOException {
    return switch (part) {
      case "core" -> core(wal);
      case "agrona" -> Agrona.roundTrip(wal, 0);
      case "agrona-overrun" -> Agrona.roundTrip(wal, 1);
      case "agrona-view" -> new DirectBufferView();
      case "chronicle" -> Chronicle.roundTrip(wal);
      case "chronicle-view" -> new BytesView();
      default -> throw new IllegalArgumentException(part);
    };
  }

  private static byte core(Wal wal) throws IOException {
    WalJmx.register(wal, "probe").close();
    return wal.read(wal.commit(new byte[] {42})).get();
  }

  // These are apart, so that the rest loads without the libraries.

  private static final class Agrona {
    static long roundTrip(Wal wal, int index) throws IOException {
      DirectBufferAppender appender = new DirectBufferAppender(wal);
      long lsn = appender.append(42L, 8, (value, target, unused) -> target.putLong(index, value));
      return new DirectBufferView().of(wal.read(lsn)).getLong(0);
    }
  }

  private static final class Chronicle {
    static String roundTrip(Wal wal) throws IOException {
      BytesAppender appender = new BytesAppender(wal);
      TransferJournal.Transfer transfer = new TransferJournal.Transfer();
      transfer.reference = "42";
      long lsn = appender.appendMarshallable(transfer, 3 * Long.BYTES + 3);
      transfer.reference = "";
      transfer.readMarshallable(new BytesView().of(wal.read(lsn)));
      return transfer.reference;
    }
  }
}
