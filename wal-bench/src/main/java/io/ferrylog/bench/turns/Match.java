package io.ferrylog.bench.turns;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Has the variants take turns, one case at a time, with their logs in {@code directory}. */
record Match(List<Variant> variants, Plan plan, Path directory) {
  /** Returns each variant's measured slices, in the order of the rounds. */
  List<List<Slice>> play(Load load) throws IOException, InterruptedException {
    return seatRestAndPlay(load, new ArrayList<>());
  }

  /** Recursive, so that every seat is closed and a failure to close hides no earlier one. */
  private List<List<Slice>> seatRestAndPlay(Load load, List<Seat> seats)
      throws IOException, InterruptedException {
    int next = seats.size();
    if (next == variants.size()) {
      return playRounds(seats);
    }
    try (Seat seat = new Seat(variants.get(next), load, plan, directory.resolve("log-" + next))) {
      seats.add(seat);
      return seatRestAndPlay(load, seats);
    }
  }

  private List<List<Slice>> playRounds(List<Seat> seats) throws IOException, InterruptedException {
    Quiet quiet = new Quiet();
    List<List<Slice>> slices = new ArrayList<>();
    seats.forEach(seat -> slices.add(new ArrayList<>()));
    // The rounds below zero are the warm-up.
    for (int round = -plan.warmUpRounds(); round < plan.rounds; round++) {
      for (int turn = 0; turn < seats.size(); turn++) {
        int index = Math.floorMod(round + turn, seats.size());
        Slice slice = seats.get(index).takeTurn(quiet);
        if (round >= 0) {
          slices.get(index).add(slice);
        }
      }
    }
    return slices;
  }
}
