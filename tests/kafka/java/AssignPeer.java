import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Assignment;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.GroupSubscription;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Subscription;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.consumer.RoundRobinAssignor;
import org.apache.kafka.clients.consumer.StickyAssignor;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.TopicPartition;

/**
 * Times the client's assignors for the benchmarks: {@code AssignPeer LAYOUT}. Each line of input names one, and
 * crates/bench/src/assign.rs reads the answers.
 */
public final class AssignPeer {
  private static final long BUDGET_NS = 2_000_000_000L;
  private static final long MIXER = 0x2545f4914f6cdd1dL;
  private static final Map<String, Supplier<ConsumerPartitionAssignor>> ASSIGNORS = Map.of(
      "range", RangeAssignor::new,
      "roundrobin", RoundRobinAssignor::new,
      "sticky", StickyAssignor::new,
      "cooperative-sticky", CooperativeStickyAssignor::new);

  private AssignPeer() {}

  public static void main(String[] arguments) throws IOException {
    System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "off");
    JsonNode layout = new ObjectMapper().readTree(new File(arguments[0]));
    Cluster cluster = AssignOracle.cluster(layout);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String name = input.readLine(); name != null; name = input.readLine()) {
      Map<String, Subscription> members = new HashMap<>();
      for (JsonNode member : layout.get("members")) {
        members.put(member.get("id").asText(), AssignOracle.subscription(member, ASSIGNORS.get(name).get()));
      }
      time(ASSIGNORS.get(name).get(), cluster, members);
    }
  }

  private static void time(ConsumerPartitionAssignor leader, Cluster cluster, Map<String, Subscription> members) {
    List<Long> times = new ArrayList<>();
    Map<String, Assignment> shares = Map.of();
    System.out.println("begun");
    for (long began = System.nanoTime(); times.size() < 2 || System.nanoTime() - began < BUDGET_NS; ) {
      // An assignor reads the user data to its end.
      members.values().stream().map(Subscription::userData).filter(it -> it != null).forEach(ByteBuffer::rewind);
      long start = System.nanoTime();
      shares = leader.assign(cluster, new GroupSubscription(members)).groupAssignment();
      times.add(System.nanoTime() - start);
      if (times.size() == 1) {
        System.out.println("ended");
      }
    }
    List<Long> warm = times.subList(times.size() / 2, times.size());
    warm.sort(null);
    long count = 0;
    long sum = 0;
    for (Map.Entry<String, Assignment> share : shares.entrySet()) {
      for (TopicPartition it : share.getValue().partitions()) {
        count++;
        long key = (((long) share.getKey().hashCode() << 20) + it.topic().hashCode()) * 31 + it.partition();
        long mixed = key * MIXER;
        sum += (mixed ^ (mixed >> 32)) * MIXER;
      }
    }
    System.out.println(warm.get(warm.size() / 2) + " " + count + " " + sum);
  }
}
