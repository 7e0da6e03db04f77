import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Drives kafka-clients. The line protocol is in docs/development.md. */
public final class Driver {
  private static final BufferedReader INPUT =
      new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));

  private Driver() {}

  public static void main(String[] arguments) throws Exception {
    Map<String, Object> settings = new HashMap<>(Map.of("bootstrap.servers", arguments[1]));
    if (arguments[0].equals("produce")) {
      if (arguments.length > 2) {
        settings.put("compression.type", arguments[2]);
      }
      produce(settings);
    } else {
      settings.put("group.id", arguments[3]);
      settings.put("auto.offset.reset", "earliest");
      String mode = arguments.length > 4 ? arguments[4] : "";
      if (mode.equals("kip-848")) {
        settings.put("group.protocol", "consumer");
      } else if (mode.equals("cooperative")) {
        settings.put("partition.assignment.strategy", CooperativeStickyAssignor.class.getName());
      }
      consume(settings, arguments[2]);
    }
  }

  private static void produce(Map<String, Object> settings) throws Exception {
    var text = new StringSerializer();
    try (var producer = new KafkaProducer<>(settings, text, text)) {
      for (String line = INPUT.readLine(); line != null; line = INPUT.readLine()) {
        String[] words = line.split(" ");
        List<Map.Entry<String, Future<RecordMetadata>>> sent = new ArrayList<>();
        for (String word : List.of(words).subList(1, words.length)) {
          String[] pair = word.split("=");
          var record = new ProducerRecord<>(words[0], pair[0], pair[1]);
          sent.add(Map.entry(pair[1], producer.send(record)));
        }
        for (var entry : sent) {
          RecordMetadata place = entry.getValue().get();
          report(place.partition(), place.offset(), entry.getKey());
        }
      }
    }
  }

  private static void consume(Map<String, Object> settings, String topic) {
    var inputReader = new Thread(() -> INPUT.lines().forEach(line -> {}));
    inputReader.setDaemon(true);
    inputReader.start();
    var text = new StringDeserializer();
    try (var consumer = new KafkaConsumer<>(settings, text, text)) {
      if (topic.startsWith("^")) {
        consumer.subscribe(new SubscriptionPattern(topic));
      } else {
        consumer.subscribe(List.of(topic));
      }
      while (inputReader.isAlive()) {
        for (var record : consumer.poll(Duration.ofMillis(500))) {
          report(record.partition(), record.offset(), record.value());
        }
      }
    }
  }

  private static void report(int partition, long offset, String value) {
    System.out.println(partition + " " + offset + " " + value);
  }
}
