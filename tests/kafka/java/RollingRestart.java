import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * Restarts the six consumers of a group one by one, on the timetable of
 * crates/fidelity/tests/rollout/restart.toml: {@code RollingRestart BOOTSTRAP KEY=VALUE...}.
 *
 * <p>Each setting gets a group of its own, and the groups run side by side. A line of output is
 * {@code GROUP MS CONSUMER WHAT DETAIL}, where the group is its setting's last word. The detail is the
 * partitions that are {@code assigned}, {@code revoked} or {@code lost} as the callback begins, or the
 * consumer's generation as it {@code stops} or the run {@code ends}.
 */
public final class RollingRestart {
  private static final String TOPIC = "orders";
  private static final int PARTITIONS = 24;
  private static final int CONSUMERS = 6;
  private static final long FIRST_STOP_MS = 19_500;
  private static final long DOWN_MS = 6_000;
  private static final long PAUSE_MS = 15_000;
  private static final long REVOKE_MS = 200;

  private final String bootstrap;
  private final String setting;
  private final boolean isRehearsal;
  private final long originNanos = System.nanoTime();

  private RollingRestart(String bootstrap, String setting, boolean isRehearsal) {
    this.bootstrap = bootstrap;
    this.setting = setting;
    this.isRehearsal = isRehearsal;
  }

  public static void main(String[] arguments) throws Exception {
    String bootstrap = arguments[0];
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", bootstrap))) {
      admin.createTopics(List.of(new NewTopic(TOPIC, PARTITIONS, (short) 1))).all().get();
    }
    List<String> settings = List.of(arguments).subList(1, arguments.length);
    // A cold JVM, here or in the broker, would add its class loading to the first rebalances.
    sideBySide(settings.stream().<Runnable>map(it -> new RollingRestart(bootstrap, it, true)::rehearse).toList());
    sideBySide(settings.stream().<Runnable>map(it -> new RollingRestart(bootstrap, it, false)::roll).toList());
  }

  private static void sideBySide(List<Runnable> jobs) {
    jobs.stream().map(RollingRestart::inThread).toList().forEach(CompletableFuture::join);
  }

  private static CompletableFuture<Void> inThread(Runnable job) {
    return CompletableFuture.runAsync(job, task -> new Thread(task).start());
  }

  private void rehearse() {
    List<Worker> workers = List.of(new Worker("w-1"), new Worker("w-2"));
    sleep(FIRST_STOP_MS / 2);
    workers.forEach(worker -> worker.close("ends").join());
  }

  private void roll() {
    List<Worker> workers = new ArrayList<>();
    for (int number = 1; number <= CONSUMERS; number++) {
      workers.add(new Worker("w-" + number));
    }
    sleep(FIRST_STOP_MS);
    for (int place = 0; place < CONSUMERS; place++) {
      Worker old = workers.get(place);
      old.close("stops").join();
      sleep(DOWN_MS);
      workers.set(place, new Worker(old.name));
      sleep(PAUSE_MS);
    }
    workers.stream().map(worker -> worker.close("ends")).toList().forEach(CompletableFuture::join);
  }

  private static void sleep(long ms) {
    try {
      Thread.sleep(ms);
    } catch (InterruptedException interruption) {
      throw new IllegalStateException(interruption);
    }
  }

  /** One life of one consumer, polling in a thread of its own. */
  private final class Worker implements ConsumerRebalanceListener {
    private final String name;
    private final CompletableFuture<String> farewell = new CompletableFuture<>();
    private final CompletableFuture<Void> life;

    Worker(String name) {
      this.name = name;
      this.life = inThread(this::consume);
    }

    CompletableFuture<Void> close(String what) {
      farewell.complete(what);
      return life;
    }

    private void consume() {
      String[] pair = setting.split("=", 2);
      Map<String, Object> config = new HashMap<>(Map.of(pair[0], pair[1], "bootstrap.servers", bootstrap));
      config.put("group.id", setting + isRehearsal);
      config.put("client.id", name);
      try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
        consumer.subscribe(List.of(TOPIC), this);
        while (!farewell.isDone()) {
          consumer.poll(Duration.ofMillis(50));
        }
        report(farewell.join(), consumer.groupMetadata().generationId());
      }
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
      reportPartitions("assigned", partitions);
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
      reportPartitions("revoked", partitions);
      sleep(REVOKE_MS);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
      reportPartitions("lost", partitions);
    }

    private void reportPartitions(String what, Collection<TopicPartition> partitions) {
      if (!partitions.isEmpty()) {
        report(what, partitions.stream().map(it -> "" + it.partition()).collect(Collectors.joining(",")));
      }
    }

    private void report(String what, Object detail) {
      if (!isRehearsal) {
        long ms = (System.nanoTime() - originNanos) / 1_000_000;
        System.out.println(setting.replaceFirst(".*[.=]", "") + " " + ms + " " + name + " " + what + " " + detail);
      }
    }
  }
}
