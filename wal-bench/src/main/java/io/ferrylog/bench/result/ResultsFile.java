package io.ferrylog.bench.result;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.util.stream.Collectors.joining;

import io.ferrylog.bench.contender.Contender;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Results on disk. Lines are only ever added, one as each trial ends, so a run that is stopped
 * loses nothing and {@code cat} merges two files. Tabs separate the fields:
 *
 * <pre>
 * run    start  description
 * trial  start  case  contender  settings  round  METRIC=value,...  failure
 * </pre>
 */
public record ResultsFile(Path path) {
  public void addRun(String run, String description) throws IOException {
    addLine("run", run, description);
  }

  public void add(Sample sample) throws IOException {
    addLine(
        "trial",
        sample.run(),
        sample.caseName(),
        sample.entry().contender().label(),
        sample.entry().settings(),
        Integer.toString(sample.round()),
        sample.figures().entrySet().stream().map(Object::toString).collect(joining(",")),
        sample.failure());
  }

  private void addLine(String... fields) throws IOException {
    String line =
        Stream.of(fields).map(field -> field.replaceAll("\\s+", " ")).collect(joining("\t"));
    Files.writeString(path, line + "\n", CREATE, APPEND);
  }

  /** All that the file holds, which is nothing if it does not exist. */
  public Results read() throws IOException {
    SortedMap<String, String> runs = new TreeMap<>();
    List<Sample> samples = new ArrayList<>();
    List<String> lines = Files.exists(path) ? Files.readAllLines(path) : List.of();
    for (int i = 0; i < lines.size(); i++) {
      String[] fields = lines.get(i).split("\t", -1);
      try {
        if (fields[0].equals("run") && fields.length == 3) {
          runs.put(fields[1], fields[2]);
        } else if (fields[0].equals("trial") && fields.length == 8) {
          samples.add(parseTrial(fields));
        } else {
          throw new IllegalArgumentException("it is neither a run nor a trial");
        }
      } catch (IllegalArgumentException e) {
        throw new IOException(path + ", line " + (i + 1) + ": " + e.getMessage(), e);
      }
    }
    return new Results(runs, samples);
  }

  private static Sample parseTrial(String[] fields) {
    Map<Metric, Double> figures = new EnumMap<>(Metric.class);
    for (String figure : fields[6].split(",", -1)) {
      int equals = figure.indexOf('=');
      if (equals > 0) {
        figures.put(
            Metric.valueOf(figure.substring(0, equals)),
            Double.parseDouble(figure.substring(equals + 1)));
      }
    }
    Entry entry = new Entry(Contender.labelled(fields[3]), fields[4]);
    return new Sample(fields[1], fields[2], entry, Integer.parseInt(fields[5]), figures, fields[7]);
  }
}
