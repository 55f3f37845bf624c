package io.ferrylog.examples.raftkv.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.alipay.sofa.jraft.entity.PeerId;
import com.alipay.sofa.jraft.rpc.RpcServer;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class LoopbackTest {
  private static final String LISTENING = "0A";

  @Test
  @EnabledOnOs(OS.LINUX)
  void theKernelShowsTheServerOnLoopbackOnly() throws IOException {
    PeerId self = Loopback.freePeers(1).get(0);
    RpcServer server = Loopback.raftServer(self);
    assertThat(server.init(null)).isTrue();
    try {
      assertThat(addressesListeningOn(self.getPort())).containsOnly("127.0.0.1");
    } finally {
      server.shutdown();
    }
  }

  @Test
  void anotherAddressIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Loopback.raftServer(new PeerId("127.0.0.2", 1)))
        .withMessageContaining("127.0.0.2");
  }

  private static List<String> addressesListeningOn(int port) throws IOException {
    List<String> addresses = new ArrayList<>();
    for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
      for (String socket : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
        String[] columns = socket.trim().split(" +", -1);
        if (columns[3].equals(LISTENING) && columns[1].endsWith(":%04X".formatted(port))) {
          addresses.add(parseAddress(columns[1].substring(0, columns[1].indexOf(':'))));
        }
      }
    }
    return addresses;
  }

  /** The kernel prints an address as 32-bit words in the machine's byte order. */
  private static String parseAddress(String hex) throws IOException {
    byte[] address = new byte[hex.length() / 2];
    ByteBuffer words = ByteBuffer.wrap(address).order(ByteOrder.nativeOrder());
    for (int i = 0; i < hex.length(); i += 8) {
      words.putInt(HexFormat.fromHexDigits(hex, i, i + 8));
    }
    return InetAddress.getByAddress(address).getHostAddress();
  }
}
