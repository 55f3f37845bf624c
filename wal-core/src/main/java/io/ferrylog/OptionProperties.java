package io.ferrylog;

import io.ferrylog.internal.runtime.Units;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;

/** Sets options from {@link Properties}. A key is the name of the builder's method. */
final class OptionProperties {
  private static final SortedMap<String, BiConsumer<WalOptions.Builder, String>> SETTERS =
      new TreeMap<>(
          Map.ofEntries(
              setter("segmentBytes", (to, text) -> to.segmentBytes(Units.parseBytes(text))),
              setter("bufferBytes", (to, text) -> to.bufferBytes(Units.parseBytes(text))),
              setter("maxRecordBytes", (to, text) -> to.maxRecordBytes(Units.parseBytes(text))),
              setter("maxLogBytes", (to, text) -> to.maxLogBytes(Units.parseLimit(text))),
              setter("headroomBytes", (to, text) -> to.headroomBytes(Units.parseBytes(text))),
              setter("maxSpareBytes", (to, text) -> to.maxSpareBytes(Units.parseLimit(text))),
              setter("flushInterval", (to, text) -> to.flushInterval(Units.parseDuration(text))),
              setter("flushAfterBytes", (to, text) -> to.flushAfterBytes(Units.parseBytes(text))),
              setter("directIo", (to, text) -> to.chooseDirectIo(Units.parseChoice(text))),
              setter("sharedBuffer", (to, text) -> to.chooseSharedBuffer(Units.parseChoice(text))),
              setter(
                  "archiveTimeout",
                  (to, text) -> to.chooseArchiveTimeout(Units.parseTimeout(text))),
              setter(
                  "compression",
                  (to, text) -> to.compression(Units.parseName(text, Compression.values()))),
              setter("preallocate", (to, text) -> to.choosePreallocate(Units.parseChoice(text))),
              setter(
                  "maxPendingFutures",
                  (to, text) -> to.maxPendingFutures(Units.parseCountLimit(text)))));

  private static final List<String> SET_IN_CODE =
      List.of("threadFactory", "callbackExecutor", "failureListener", "archiver", "encryption");

  /** Properties.load leaves a byte order mark, read as UTF-8 or Latin-1, in the first key. */
  private static final Pattern BYTE_ORDER_MARK = Pattern.compile("^(\uFEFF|ï»¿)");

  /** Reading UTF-8 as Latin-1 also puts this before a no-break space or the µ of µs. */
  private static final Pattern STRAY_LEAD_BYTE = Pattern.compile("Â(?=[\u00A0µ])");

  private final String prefix;
  private final SortedMap<String, String> values = new TreeMap<>();

  OptionProperties(Properties properties, String prefix) {
    this.prefix = prefix.matches(".*\\p{Alnum}") ? prefix + "." : prefix;
    properties.stringPropertyNames().forEach(key -> take(key, properties.getProperty(key)));
    // Those names leave out a number or a boolean that was stored with put.
    properties.forEach((key, value) -> take(key.toString(), value.toString()));
  }

  private static Map.Entry<String, BiConsumer<WalOptions.Builder, String>> setter(
      String key, BiConsumer<WalOptions.Builder, String> setter) {
    return Map.entry(key, setter);
  }

  private void take(String rawKey, String value) {
    if (rawKey.indexOf('\0') >= 0) {
      throw new IllegalArgumentException(
          "The properties were read in the wrong encoding. Save the file as UTF-8, not UTF-16");
    }
    String key = BYTE_ORDER_MARK.matcher(rawKey).replaceFirst("");
    boolean isComment = key.isEmpty() || key.startsWith("#") || key.startsWith("!");
    // A prefix in another case is a slip to be reported, not somebody else's key.
    if (!isComment && key.regionMatches(true, 0, prefix, 0, prefix.length())) {
      values.put(key, STRAY_LEAD_BYTE.matcher(value).replaceAll(""));
    }
  }

  void applyTo(WalOptions.Builder builder) {
    values.forEach(
        (key, value) -> {
          String name = key.substring(prefix.length());
          BiConsumer<WalOptions.Builder, String> setter = SETTERS.get(name);
          if (setter == null || !key.startsWith(prefix)) {
            throw new IllegalArgumentException("Unknown option '" + key + "'. " + advice(name));
          }
          try {
            setter.accept(builder, value);
          } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("Bad value for " + key + ": " + e.getMessage(), e);
          }
        });
  }

  private String advice(String name) {
    if (SET_IN_CODE.contains(name)) {
      return "Set it in code, with WalOptions.Builder." + name;
    }
    int lastPart = name.lastIndexOf('.') + 1;
    if (lastPart > 0 && SETTERS.containsKey(name.substring(lastPart))) {
      return "Did you mean '%s', or to read the keys with the prefix '%s'?"
          .formatted(prefix + name.substring(lastPart), prefix + name.substring(0, lastPart));
    }
    return SETTERS.keySet().stream()
        .filter(option -> distance(name, option) <= option.length() / 3)
        .min(Comparator.comparingInt(option -> distance(name, option)))
        .map(option -> "Did you mean '" + prefix + option + "'?")
        .orElse("The options are " + String.join(", ", SETTERS.keySet()));
  }

  /** Returns the Levenshtein distance between the names' essentials. */
  private static int distance(String name, String option) {
    String from = essentials(name);
    String to = essentials(option);
    int[][] edits = new int[from.length() + 1][to.length() + 1];
    for (int i = 0; i <= from.length(); i++) {
      for (int j = 0; j <= to.length(); j++) {
        if (i == 0 || j == 0) {
          edits[i][j] = i + j;
        } else {
          int replace = edits[i - 1][j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
          edits[i][j] = Math.min(replace, 1 + Math.min(edits[i - 1][j], edits[i][j - 1]));
        }
      }
    }
    return edits[from.length()][to.length()];
  }

  /** Makes segment-size and SEGMENT_BYTES the same as segmentBytes. */
  private static String essentials(String name) {
    return name.toLowerCase(Locale.ROOT).replaceAll("[^a-z]", "").replace("size", "bytes");
  }
}
