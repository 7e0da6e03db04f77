import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Assignment;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.GroupSubscription;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Subscription;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.consumer.RoundRobinAssignor;
import org.apache.kafka.clients.consumer.StickyAssignor;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;

/**
 * Asks Kafka's own assignors: {@code AssignOracle client|server}. Each line of input is a layout, as in
 * docs/assignors.md. Each line of output maps an assignor's name to {"assignment": ...} or {"failure": "..."}.
 */
public final class AssignOracle {
  private static final List<Supplier<ConsumerPartitionAssignor>> ASSIGNORS =
      List.of(RangeAssignor::new, RoundRobinAssignor::new, Sticky::new, CooperativeSticky::new);

  private AssignOracle() {}

  public static void main(String[] arguments) throws IOException {
    // The assignors log conflicting claims, and log4j's default is standard output.
    System.setProperty("log4j2.level", "OFF");
    PrintStream output = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    System.setOut(System.err);

    ObjectMapper json = new ObjectMapper();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    Function<JsonNode, Map<String, Object>> oracle =
        arguments[0].equals("server") ? new ServerAssignors()::answers : AssignOracle::answers;
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      output.println(json.writeValueAsString(oracle.apply(json.readTree(line))));
    }
  }

  private static Map<String, Object> answers(JsonNode layout) {
    Cluster cluster = cluster(layout);
    Map<String, Object> answers = new TreeMap<>();
    for (Supplier<ConsumerPartitionAssignor> kind : ASSIGNORS) {
      // The consumer's leader collects them in a HashMap too, and its order settles ties.
      Map<String, Subscription> members = new HashMap<>();
      for (JsonNode member : layout.get("members")) {
        members.put(member.get("id").asText(), subscription(member, kind.get()));
      }
      ConsumerPartitionAssignor leader = kind.get();
      answers.put(leader.name(), answer(leader, cluster, members));
    }
    return answers;
  }

  static Cluster cluster(JsonNode layout) {
    Map<String, Node> brokers = new HashMap<>();
    List<PartitionInfo> partitions = new ArrayList<>();
    for (Map.Entry<String, JsonNode> topic : layout.get("topics").properties()) {
      for (int number = 0; number < topic.getValue().asInt(); number++) {
        List<String> racks = new ArrayList<>();
        layout.path("replica_racks").path(topic.getKey()).path(number).forEach(it -> racks.add(it.textValue()));
        if (racks.isEmpty()) {
          racks.add(null);
        }
        Node[] replicas =
            racks.stream()
                .map(rack -> brokers.computeIfAbsent(rack, it -> new Node(brokers.size(), "broker", 9092, it)))
                .toArray(Node[]::new);
        partitions.add(new PartitionInfo(topic.getKey(), number, replicas[0], replicas, replicas));
      }
    }
    return new Cluster("cluster", brokers.values(), partitions, Set.of(), Set.of());
  }

  /** What the leader reads from this member's JoinGroup. The member's own assignor writes the user data. */
  @SuppressWarnings("removal")
  static Subscription subscription(JsonNode member, ConsumerPartitionAssignor assignor) {
    List<String> topics = new ArrayList<>();
    member.get("topics").forEach(topic -> topics.add(topic.asText()));
    List<TopicPartition> owned = new ArrayList<>();
    for (Map.Entry<String, JsonNode> topic : member.path("owned").properties()) {
      topic.getValue().forEach(number -> owned.add(new TopicPartition(topic.getKey(), number.asInt())));
    }
    int generation = member.path("generation").asInt(-1);
    Optional<String> instanceId = Optional.ofNullable(member.path("instance_id").textValue());
    Optional<String> rack = Optional.ofNullable(member.path("rack").textValue());

    if (generation >= 0 || !owned.isEmpty()) {
      String id = member.get("id").asText();
      assignor.onAssignment(new Assignment(owned), new ConsumerGroupMetadata("group", generation, id, instanceId));
    }
    Subscription sent =
        new Subscription(topics, assignor.subscriptionUserData(new HashSet<>(topics)), owned, generation, rack);
    Subscription read = ConsumerProtocol.deserializeSubscription(ConsumerProtocol.serializeSubscription(sent));
    read.setGroupInstanceId(instanceId);
    return read;
  }

  private static Map<String, Object> answer(
      ConsumerPartitionAssignor leader, Cluster cluster, Map<String, Subscription> members) {
    Map<String, Assignment> shares;
    try {
      shares = leader.assign(cluster, new GroupSubscription(members)).groupAssignment();
    } catch (RuntimeException failure) {
      return Map.of("failure", failure.getClass().getSimpleName());
    }
    Map<String, Map<String, List<Integer>>> assignment = new TreeMap<>();
    shares.forEach((id, share) -> {
      Map<String, List<Integer>> topics = new TreeMap<>();
      share.partitions().forEach(it -> topics.computeIfAbsent(it.topic(), name -> new ArrayList<>()).add(it.partition()));
      topics.values().forEach(numbers -> numbers.sort(null));
      assignment.put(id, topics);
    });
    return Map.of("assignment", assignment);
  }

  private static final class Sticky extends StickyAssignor {
    @Override
    public Map<String, List<TopicPartition>> assignPartitions(
        Map<String, List<PartitionInfo>> topics, Map<String, Subscription> members) {
      return super.assignPartitions(new MeteredTopics(topics, members.size()), members);
    }
  }

  private static final class CooperativeSticky extends CooperativeStickyAssignor {
    @Override
    public Map<String, List<TopicPartition>> assignPartitions(
        Map<String, List<PartitionInfo>> topics, Map<String, Subscription> members) {
      return super.assignPartitions(new MeteredTopics(topics, members.size()), members);
    }
  }

  /**
   * Stops sticky when it goes round in circles, without a clock. For each partition of each sweep,
   * it asks for the number of topics at least once, and at most once for each member.
   */
  private static final class MeteredTopics extends AbstractMap<String, List<PartitionInfo>> {
    private static final int SWEEPS = 200;

    private final Map<String, List<PartitionInfo>> topics;
    private long callsLeft;

    MeteredTopics(Map<String, List<PartitionInfo>> topics, int memberCount) {
      this.topics = topics;
      callsLeft = SWEEPS * (topics.values().stream().mapToLong(List::size).sum() + 1) * (memberCount + 1);
    }

    @Override
    public int size() {
      if (--callsLeft < 0) {
        throw new EndlessLoop();
      }
      return topics.size();
    }

    @Override
    public List<PartitionInfo> get(Object topic) {
      return topics.get(topic);
    }

    @Override
    public Set<Map.Entry<String, List<PartitionInfo>>> entrySet() {
      return topics.entrySet();
    }
  }

  private static final class EndlessLoop extends RuntimeException {
    private static final long serialVersionUID = 1;
  }
}
