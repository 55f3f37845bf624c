package io.ferrylog.error;

import java.nio.file.Path;

/** Data that was acknowledged as durable is damaged or missing. No file was changed. */
public final class WalCorruptedException extends WalException {
  private static final long serialVersionUID = 1L;

  /** The file's path as text, which can be serialized. */
  private final String file;

  /** See {@link #offset()}. */
  private final long offset;

  /** See {@link #lsn()}. */
  private final long lsn;

  /**
   * Creates the exception.
   *
   * @param problem what is wrong, without the place
   * @param file the damaged or missing file
   * @param offset where in the file the damaged structure starts
   * @param lsn the first LSN affected, or 0 if that is unknown
   */
  public WalCorruptedException(String problem, Path file, long offset, long lsn) {
    super(
        problem
            + ": "
            + file
            + " at offset "
            + offset
            + (lsn == 0 ? "" : ", LSN " + lsn)
            + ". Restore a backup, or keep the records before the damage: salvage a log, or restore an"
            + " archive only that far",
        null);
    this.file = file.toString();
    this.offset = offset;
    this.lsn = lsn;
  }

  /** {@return the damaged or missing file} */
  public Path file() {
    return Path.of(file);
  }

  /** {@return where in the file the damaged structure starts} */
  public long offset() {
    return offset;
  }

  /** {@return the first LSN affected, or 0 if that is unknown} */
  public long lsn() {
    return lsn;
  }
}
