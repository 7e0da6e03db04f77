import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** A consumer that spends time on each record. tests/kafka/python/sigkill.py runs and kills it. */
public final class Worker {
  private Worker() {}

  /** Takes the topic, the commit mode, the milliseconds for each record, then KEY=VALUE settings. */
  public static void main(String[] arguments) throws InterruptedException {
    String mode = arguments[1];
    Map<String, Object> settings = new HashMap<>();
    for (String pair : List.of(arguments).subList(3, arguments.length)) {
      settings.put(pair.split("=")[0], pair.split("=")[1]);
    }
    var text = new StringDeserializer();
    try (var consumer = new KafkaConsumer<>(settings, text, text)) {
      System.out.println("created");
      consumer.subscribe(List.of(arguments[0]));
      while (true) {
        var records = consumer.poll(Duration.ofSeconds(1));
        if (records.isEmpty()) {
          continue;
        }
        if (mode.equals("before")) {
          consumer.commitSync();
        }
        for (var record : records) {
          System.out.println("began " + record.offset());
          Thread.sleep(Long.parseLong(arguments[2]));
          System.out.println("processed " + record.offset());
        }
        if (mode.equals("sync")) {
          consumer.commitSync();
        } else if (mode.equals("async")) {
          consumer.commitAsync();
        }
      }
    }
  }
}
