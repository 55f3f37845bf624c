package io.ferrylog.bench.rounds;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;

/** Where and for how long a case runs. */
public record Setting(Path folder, int rounds, double scale) {
  public static final int ENTRY_BYTES = 128;

  /** One round of a case. */
  public interface Round {
    void play(int number, Figures figures) throws IOException, InterruptedException;
  }

  public long scaled(long amount) {
    return Math.max(1, Math.round((double) amount * scale));
  }

  /** Plays the rounds, after one whose figures are thrown away. */
  public Figures play(Round round) throws IOException, InterruptedException {
    round.play(0, new Figures());
    Figures figures = new Figures();
    for (int number = 1; number <= rounds; number++) {
      round.play(number, figures);
    }
    return figures;
  }

  /** Takes a turn of one contender, and returns its rate. */
  public interface Turn {
    double take() throws IOException, InterruptedException;
  }

  /** Gives each a turn, backward in every other round, and returns and notes their rates. */
  public static Map<String, Double> inTurns(int round, Map<String, Turn> turns, Figures figures)
      throws IOException, InterruptedException {
    Comparator<String> order =
        round % 2 == 0 ? Comparator.naturalOrder() : Comparator.reverseOrder();
    Map<String, Double> rates = new TreeMap<>();
    for (Map.Entry<String, Turn> turn :
        turns.entrySet().stream().sorted(Map.Entry.comparingByKey(order)).toList()) {
      rates.put(turn.getKey(), turn.getValue().take());
    }
    rates.forEach((name, rate) -> figures.add(name + ", a second", rate));
    return rates;
  }
}
