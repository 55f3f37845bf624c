package io.ferrylog;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import javax.crypto.SecretKey;

/** What {@link Keyring#of} returns. */
final class FixedKeyring implements Keyring {
  private final SecretKey current;
  private final Map<String, SecretKey> byId = new LinkedHashMap<>();

  FixedKeyring(SecretKey current, SecretKey... older) {
    this.current = current;
    byId.put(Keyring.idOf(current), current);
    for (SecretKey key : older) {
      byId.put(Keyring.idOf(key), key);
    }
  }

  @Override
  public SecretKey current() {
    return current;
  }

  @Override
  public Optional<SecretKey> find(String keyId) {
    return Optional.ofNullable(byId.get(keyId));
  }

  @Override
  public String toString() {
    return "Keyring" + byId.keySet();
  }
}
