package io.ferrylog.stress;

import java.io.IOException;
import java.io.PrintStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.openjdk.jcstress.JCStress;
import org.openjdk.jcstress.Options;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.infra.Status;
import org.openjdk.jcstress.infra.collectors.DiskReadCollector;
import org.openjdk.jcstress.infra.collectors.InProcessCollector;
import org.openjdk.jcstress.infra.collectors.TestResult;

/**
 * Runs jcstress with the given options, and exits with 0 only if every test ran and passed. Left to
 * itself, jcstress is content with a test that it could not schedule, link or find.
 *
 * <p>Samples run one at a time, so a test's can share a log in a static field. No test has more
 * than two actors, so two processors can run them all. The full report is in the working directory.
 */
public final class StressRun {
  /**
   * One sample at a time, so that samples can share a log; and no actor keeps a processor from the
   * log's own threads.
   */
  private static final String FIXED_OPTIONS =
      "-strideSize 1 -strideCount 1 -spinStyle THREAD_YIELD -af NONE -pth false";

  private static final Path OUTPUT = Path.of("output.txt");

  private StressRun() {}

  public static void main(String[] args) throws Exception {
    Options options =
        new Options(
            Stream.concat(Stream.of(FIXED_OPTIONS.split(" ")), Stream.of(args))
                .toArray(String[]::new));
    if (!options.parse()) {
      System.exit(2);
    }
    SortedSet<String> tests = compiledTests(Pattern.compile(options.getTestFilter()));
    System.out.println(
        "Running " + tests.size() + " jcstress tests; progress is in " + OUTPUT.toAbsolutePath());
    Collection<TestResult> results = run(options);
    boolean passed = !tests.isEmpty();
    for (String test : tests) {
      passed &= report(test, results.stream().filter(r -> r.getName().equals(test)).toList());
    }
    System.exit(passed ? 0 : 1);
  }

  /**
   * Looks at the classes, since jcstress's own list is only as fresh as its processor's last run.
   */
  private static SortedSet<String> compiledTests(Pattern filter)
      throws IOException, URISyntaxException, ClassNotFoundException {
    Path root =
        Path.of(StressRun.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    SortedSet<String> tests = new TreeSet<>();
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : files.filter(file -> file.toString().endsWith(".class")).toList()) {
        String name = root.relativize(file).toString().replaceAll("[/\\\\]", ".");
        Class<?> type =
            Class.forName(
                name.replaceFirst("\\.class$", ""), false, StressRun.class.getClassLoader());
        if (type.isAnnotationPresent(JCStressTest.class)
            && filter.matcher(type.getCanonicalName()).find()) {
          tests.add(type.getCanonicalName());
        }
      }
    }
    return tests;
  }

  private static Collection<TestResult> run(Options options) throws Exception {
    PrintStream console = System.out;
    try (PrintStream output = new PrintStream(Files.newOutputStream(OUTPUT), true, "UTF-8")) {
      System.setOut(output);
      new JCStress(options).run();
    } catch (AssertionError failures) {
      // The results say the same, test by test.
    } finally {
      System.setOut(console);
    }
    InProcessCollector results = new InProcessCollector();
    if (Files.exists(Path.of(options.getResultFile()))) {
      DiskReadCollector file = new DiskReadCollector(options.getResultFile(), results);
      file.dump();
      file.close();
    }
    return results.getTestResults();
  }

  private static boolean report(String test, List<TestResult> forks) {
    Map<String, Long> outcomes = new TreeMap<>();
    List<String> problems = new ArrayList<>();
    if (forks.isEmpty()) {
      problems.add("It never ran. Each actor needs a processor.");
    }
    for (TestResult fork : forks) {
      fork.getStateKeys().forEach(key -> outcomes.merge(key, fork.getCount(key), Long::sum));
      if (fork.status() != Status.NORMAL || fork.isEmpty() || !fork.grading().isPassed) {
        problems.add(
            "A fork ended " + fork.status() + " after " + fork.getTotalCount() + " samples");
        problems.addAll(fork.grading().failureMessages);
        problems.addAll(fork.getMessages());
        problems.addAll(fork.getVmErr());
      }
    }
    System.out.printf(
        Locale.ROOT,
        "%s  %s %s%n",
        problems.isEmpty() ? "passed" : "FAILED",
        test.substring(test.lastIndexOf('.') + 1),
        outcomes);
    problems.forEach(problem -> System.out.println("        " + problem));
    return problems.isEmpty();
  }
}
