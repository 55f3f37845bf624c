/** Ferrylog, an embedded write-ahead log. Start at {@link io.ferrylog.Wal}. */
module io.ferrylog {
  requires static transitive org.jspecify;
  requires jdk.jfr;
  requires jdk.unsupported; // for ExtendedOpenOption.DIRECT alone
  requires org.jctools.core.jdk11;

  exports io.ferrylog;
  exports io.ferrylog.error;
}
