import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidSessionTimeoutException;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * Shards dealt by a Kafka group coordinator, which also stores their progress.
 *
 * <p>Each shard is a partition of a topic that stays empty and is never fetched. A commit's offset
 * is the position, and its metadata names the recording. The group's generation fences stale commits.
 */
final class CoordinatedScheme implements Scheme, ConsumerRebalanceListener {
    private static final String RECORDING = "recording=";
    private static final int PATIENCE_MS = 15_000;

    private final String topic;
    private final Shards worker;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private OptionalInt shardCount = OptionalInt.empty();

    CoordinatedScheme(String name, Options options, Shards worker) throws InterruptedException {
        String bootstrap = options.text("bootstrap");
        if (!bootstrap.matches("[^,]+:\\d{1,5}(,[^,]+:\\d{1,5})*")) {
            throw Options.refuse("--bootstrap takes HOST:PORT");
        }
        String group = options.text("group", "aeron-workers");
        int sessionMs = options.number("session-ms", 6000, 1000, 1_800_000);
        this.topic = group + "-shards";
        this.worker = worker;
        createTopic(bootstrap, options.number("shards", 6, 1, Hub.MAX_SHARDS));
        Map<String, Object> settings = Map.of(
                "bootstrap.servers", bootstrap,
                "group.id", group,
                "client.id", name,
                "group.protocol", "classic",
                "partition.assignment.strategy", RangeAssignor.class.getName(),
                "session.timeout.ms", sessionMs,
                "heartbeat.interval.ms", sessionMs / 6,
                "enable.auto.commit", false);
        consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        consumer.subscribe(List.of(topic), this);
    }

    @Override
    public void poll() {
        try {
            consumer.poll(Duration.ZERO);
        } catch (InvalidSessionTimeoutException error) {
            throw Options.refuse("--session-ms is outside the coordinator's limits, which start at 6000 by default");
        }
    }

    @Override
    public OptionalInt shardCount() {
        return shardCount;
    }

    @Override
    public boolean save(Map<Integer, Progress> progress) {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        progress.forEach((shard, it) -> offsets.put(
                new TopicPartition(topic, shard), new OffsetAndMetadata(it.position(), RECORDING + it.recordingId())));
        try {
            consumer.commitSync(offsets, Duration.ofMillis(PATIENCE_MS));
            return true;
        } catch (CommitFailedException | RebalanceInProgressException | TimeoutException refusal) {
            // The next poll says whether the shards are still ours.
            return false;
        }
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        consumer.pause(partitions);
        shardCount = OptionalInt.of(consumer.partitionsFor(topic).size());
        Map<TopicPartition, OffsetAndMetadata> committed = consumer.committed(Set.copyOf(partitions));
        for (TopicPartition partition : partitions) {
            // Without a position of its own, the consumer would take ours for an offset in the topic.
            consumer.seek(partition, 0);
            worker.take(partition.partition(), progress(committed.get(partition)));
        }
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        worker.save();
        worker.dropAll();
    }

    /** Another worker may have them by now, so there is nothing to save. */
    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
        worker.dropAll();
    }

    @Override
    public void close() {
        consumer.close();
    }

    private static Progress progress(OffsetAndMetadata committed) {
        if (committed == null) {
            return Progress.START;
        } else if (!committed.metadata().matches(RECORDING + "\\d{1,18}")) {
            throw Options.refuse("the group has offsets that no worker wrote; choose another with --group");
        }
        return new Progress(Long.parseLong(committed.metadata().substring(RECORDING.length())), committed.offset());
    }

    private void createTopic(String bootstrap, int shards) throws InterruptedException {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers", bootstrap, "default.api.timeout.ms", PATIENCE_MS, "request.timeout.ms", PATIENCE_MS);
        try (Admin admin = Admin.create(settings)) {
            admin.createTopics(List.of(new NewTopic(topic, Optional.of(shards), Optional.empty()))).all().get();
        } catch (ExecutionException error) {
            if (!(error.getCause() instanceof TopicExistsException)) {
                throw Options.refuse("cannot create " + topic + " on " + bootstrap + ": " + error.getCause().getMessage());
            }
        }
    }
}
