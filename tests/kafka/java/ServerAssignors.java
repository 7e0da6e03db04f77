import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.metadata.PartitionRecord;
import org.apache.kafka.common.metadata.TopicRecord;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.internals.LogContext;
import org.apache.kafka.coordinator.common.runtime.CoordinatorMetadataImage;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.common.runtime.KRaftCoordinatorMetadataImage;
import org.apache.kafka.coordinator.group.GroupCoordinatorRecordHelpers;
import org.apache.kafka.coordinator.group.api.assignor.PartitionAssignor;
import org.apache.kafka.coordinator.group.assignor.RangeAssignor;
import org.apache.kafka.coordinator.group.assignor.UniformAssignor;
import org.apache.kafka.coordinator.group.generated.ConsumerGroupTargetAssignmentMemberKey;
import org.apache.kafka.coordinator.group.generated.ConsumerGroupTargetAssignmentMemberValue;
import org.apache.kafka.coordinator.group.modern.Assignment;
import org.apache.kafka.coordinator.group.modern.TargetAssignmentBuilder.ConsumerTargetAssignmentBuilder;
import org.apache.kafka.coordinator.group.modern.consumer.ConsumerGroup;
import org.apache.kafka.coordinator.group.modern.consumer.ConsumerGroupMember;
import org.apache.kafka.image.MetadataDelta;
import org.apache.kafka.image.MetadataImage;
import org.apache.kafka.image.MetadataProvenance;
import org.apache.kafka.timeline.SnapshotRegistry;

/** AssignOracle's way to the broker's assignors, through the coordinator's own group, builder and records. */
final class ServerAssignors {
  private static final String GROUP = "group";

  private final Map<String, Uuid> topicIds = new HashMap<>();
  private final Map<Uuid, String> topicNames = new HashMap<>();
  /** The latest targets of "uniform-carried", whose hash tables still show the order they were filled in. */
  private Map<String, Assignment> carried = Map.of();

  /** "uniform-carried" starts from its own answer to the previous layout, for each member that owns just that. */
  Map<String, Object> answers(JsonNode layout) {
    for (Map.Entry<String, JsonNode> topic : layout.get("topic_ids").properties()) {
      Uuid id = Uuid.fromString(topic.getValue().asText());
      topicIds.put(topic.getKey(), id);
      topicNames.put(id, topic.getKey());
    }
    carried = targets(new UniformAssignor(), layout, carried);
    return Map.of(
        "uniform", answer(targets(new UniformAssignor(), layout, Map.of())),
        "range", answer(targets(new RangeAssignor(), layout, Map.of())),
        "uniform-carried", answer(carried));
  }

  private Map<String, Assignment> targets(PartitionAssignor assignor, JsonNode layout, Map<String, Assignment> earlier) {
    ConsumerGroup group = new ConsumerGroup(new LogContext(), new SnapshotRegistry(new LogContext()), GROUP);
    Map<String, ConsumerGroupMember> members = new LinkedHashMap<>();
    for (JsonNode listed : layout.get("members")) {
      String id = listed.get("id").asText();
      List<String> topics = new ArrayList<>();
      listed.get("topics").forEach(topic -> topics.add(topic.asText()));
      members.put(id, new ConsumerGroupMember.Builder(id)
          .setInstanceId(listed.path("instance_id").textValue())
          .setRackId(listed.path("rack").textValue())
          .setSubscribedTopicNames(topics)
          .build());
      group.updateMember(members.get(id));
      Assignment owned = owned(id, listed);
      group.updateTargetAssignment(id, owned.equals(earlier.get(id)) ? earlier.get(id) : owned);
    }
    ConsumerTargetAssignmentBuilder builder = new ConsumerTargetAssignmentBuilder(GROUP, 1, assignor)
        .withTime(Time.SYSTEM)
        .withMembers(members)
        .withSubscriptionType(group.subscriptionType())
        .withTargetAssignment(group.targetAssignment())
        .withInvertedTargetAssignment(group.invertedTargetAssignment())
        .withMetadataImage(image(layout));
    Map<String, Assignment> targets = new HashMap<>(group.targetAssignment());
    for (CoordinatorRecord record : builder.build().records()) {
      if (record.key() instanceof ConsumerGroupTargetAssignmentMemberKey key) {
        targets.put(key.memberId(), replay(record));
      }
    }
    return targets;
  }

  private Assignment owned(String id, JsonNode member) {
    Map<Uuid, Set<Integer>> owned = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> topic : member.path("owned").properties()) {
      Set<Integer> numbers = new LinkedHashSet<>();
      topic.getValue().forEach(number -> numbers.add(number.asInt()));
      owned.put(topicIds.get(topic.getKey()), numbers);
    }
    return replay(GroupCoordinatorRecordHelpers.newConsumerGroupTargetAssignmentRecord(GROUP, id, owned));
  }

  private static Assignment replay(CoordinatorRecord record) {
    return Assignment.fromRecord((ConsumerGroupTargetAssignmentMemberValue) record.value().message());
  }

  private CoordinatorMetadataImage image(JsonNode layout) {
    MetadataDelta delta = new MetadataDelta.Builder().setImage(MetadataImage.EMPTY).build();
    for (Map.Entry<String, JsonNode> topic : layout.get("topics").properties()) {
      Uuid id = topicIds.get(topic.getKey());
      delta.replay(new TopicRecord().setName(topic.getKey()).setTopicId(id));
      for (int number = 0; number < topic.getValue().asInt(); number++) {
        delta.replay(new PartitionRecord().setTopicId(id).setPartitionId(number));
      }
    }
    return new KRaftCoordinatorMetadataImage(delta.apply(MetadataProvenance.EMPTY));
  }

  private Map<String, Object> answer(Map<String, Assignment> targets) {
    Map<String, Map<String, List<Integer>>> assignment = new TreeMap<>();
    targets.forEach((member, target) -> {
      Map<String, List<Integer>> topics = new TreeMap<>();
      target.partitions().forEach((id, numbers) -> topics.put(topicNames.get(id), numbers.stream().sorted().toList()));
      assignment.put(member, topics);
    });
    return Map.of("assignment", assignment);
  }
}
