import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.consumer.RoundRobinAssignor;
import org.apache.kafka.clients.consumer.StickyAssignor;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Runs kafka-clients consumers. The line protocol is in crates/fidelity/tests/members/real.rs. */
public final class MemberHost {
  private static final String STRATEGY = ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG;
  private static final Set<String> CLOSING = ConcurrentHashMap.newKeySet();
  private static final Map<String, Semaphore> RESUMES = new ConcurrentHashMap<>();
  private static final Map<String, Long> STALLS = new ConcurrentHashMap<>();
  private static final Map<String, List<String>> NEW_TOPICS = new ConcurrentHashMap<>();
  private static final Map<String, Class<?>> ASSIGNORS = Map.of(
      "range", RangeAssignor.class,
      "roundrobin", RoundRobinAssignor.class,
      "sticky", StickyAssignor.class,
      "cooperative-sticky", CooperativeStickyAssignor.class);

  private MemberHost() {}

  public static void main(String[] arguments) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      List<String> words = List.of(line.split(" "));
      String name = words.get(1);
      switch (words.get(0)) {
        case "start" -> start(name, List.of(words.get(2).split(",")), words.subList(3, words.size()));
        case "check" -> check(name, words.subList(3, words.size()));
        case "stall" -> STALLS.put(name, Long.valueOf(words.get(2)));
        case "subscribe" -> NEW_TOPICS.put(name, List.of(words.get(2).split(",")));
        case "close" -> CLOSING.add(name);
        case "resume" -> RESUMES.get(name).release();
        case "defaults" -> reportDefaults(name);
        default -> throw new IllegalArgumentException("unknown command: " + line);
      }
    }
  }

  private static Map<String, Object> readSettings(List<String> pairs) {
    Map<String, Object> settings = new HashMap<>();
    for (String pair : pairs) {
      String[] sides = pair.split("=");
      settings.put(sides[0], sides[1]);
    }
    settings.computeIfPresent(
        STRATEGY, (key, list) -> Arrays.stream(list.toString().split(",")).map(ASSIGNORS::get).toList());
    return settings;
  }

  private static void check(String name, List<String> pairs) {
    var text = new StringDeserializer();
    try {
      new KafkaConsumer<>(readSettings(pairs), text, text).close();
    } catch (KafkaException error) {
      report(name, "failed -1 " + error);
    }
    report(name, "closed");
  }

  private static void start(String name, List<String> topics, List<String> pairs) {
    Map<String, Object> settings = readSettings(pairs);
    RESUMES.put(name, new Semaphore(0));
    var thread = new Thread(() -> consume(name, topics, settings));
    thread.setDaemon(true);
    thread.start();
  }

  private static void consume(String name, List<String> topics, Map<String, Object> settings) {
    var text = new StringDeserializer();
    try (var consumer = new KafkaConsumer<>(settings, text, text)) {
      if (topics.get(0).startsWith("^")) {
        consumer.subscribe(new SubscriptionPattern(topics.get(0).substring(1)), new Listener(name));
      } else {
        consumer.subscribe(topics, new Listener(name));
      }
      try {
        while (!CLOSING.contains(name)) {
          if (NEW_TOPICS.containsKey(name)) {
            consumer.subscribe(NEW_TOPICS.remove(name), new Listener(name));
          }
          for (var record : consumer.poll(Duration.ofMillis(100))) {
            Thread.sleep(Objects.requireNonNullElse(STALLS.remove(name), 0L));
            report(name, "read " + record.topic() + ":" + record.partition() + " " + record.offset());
          }
        }
      } catch (KafkaException error) {
        report(name, "failed " + cause(error).code() + " " + error);
      } catch (InterruptedException error) {
        throw new IllegalStateException(error);
      }
    }
    report(name, "closed");
  }

  /** An error that the client does not expect has no class of its own, but is quoted. */
  private static Errors cause(KafkaException failure) {
    for (Errors error : Errors.values()) {
      if (error != Errors.NONE && String.valueOf(failure.getMessage()).endsWith(error.message())) {
        return error;
      }
    }
    return Errors.forException(failure);
  }

  private static void reportDefaults(String name) {
    ConsumerConfig.configDef().defaultValues().forEach((key, value) -> {
      Object shown = key.equals(STRATEGY) ? assignorNames((List<?>) value) : value;
      report(name, "default " + key + " " + (shown == null ? "" : shown));
    });
    report(name, "closed");
  }

  private static String assignorNames(List<?> classes) {
    List<String> names = classes.stream().map(it -> ((Class<?>) it).getName()).toList();
    return ConsumerPartitionAssignor.getAssignorInstances(names, Map.of()).stream()
        .map(ConsumerPartitionAssignor::name)
        .collect(Collectors.joining(","));
  }

  private static void report(String name, String text) {
    System.out.println("member " + name + " " + text);
  }

  private record Listener(String name) implements ConsumerRebalanceListener {
    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
      callback("assigned", partitions);
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
      callback("revoked", partitions);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
      callback("lost", partitions);
    }

    private void callback(String kind, Collection<TopicPartition> partitions) {
      var listed = partitions.stream().map(it -> " " + it.topic() + ":" + it.partition());
      report(name, kind + listed.collect(Collectors.joining()));
      RESUMES.get(name).acquireUninterruptibly();
    }
  }
}
