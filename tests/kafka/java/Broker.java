import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Properties;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import kafka.server.BrokerServer;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.coordinator.group.GroupCoordinator;
import org.apache.kafka.server.util.Scheduler;

/**
 * One Apache Kafka broker on loopback: {@code Broker EMPTY_DIR [KEY=VALUE...]}.
 *
 * <p>Keys that start with {@code org.slf4j.} set up its log, {@code kafka.log} in that directory.
 *
 * <p>It prints its address once every offsets partition has loaded, and ends when its input does.
 * Each line of input is a command for the group coordinator, and is echoed once it has been passed on.
 * These take an offsets partition: {@code resign}, {@code elect} (which leaves the partition loading),
 * {@code load} and {@code shut-down}. {@code configure GROUP KEY=VALUE...} gives a group its settings.
 * {@code await metadata} and {@code await patterns} let those two threads finish what they have begun.
 */
public final class Broker {
    private static final String HOST = "127.0.0.1";
    private static final String CLUSTER_ID = "Z3JvdXBzY29wZS10ZXN0cw";
    private static final int OFFSETS_PARTITIONS = 50;

    private Broker() {}

    public static void main(String[] args) {
        // Nothing is worth saving, so there is no orderly shutdown.
        try {
            serve(args);
            Runtime.getRuntime().halt(0);
        } catch (Throwable error) {
            error.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }

    private static void serve(String[] args) throws Exception {
        Path dir = Path.of(args[0]);
        System.setProperty("org.slf4j.simpleLogger.logFile", dir.resolve("kafka.log").toString());
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "warn");
        Properties settings = settings(dir);
        pairs(args, 1).forEach((key, value) ->
                (key.toString().startsWith("org.slf4j.") ? System.getProperties() : settings).put(key, value));
        format(dir, settings);
        KafkaRaftServer server = new KafkaRaftServer(KafkaConfig.fromProps(settings), Time.SYSTEM);
        server.startup();
        String address = settings.getProperty("advertised.listeners").replace("PLAINTEXT://", "");
        loadOffsetsPartitions(address);
        System.out.println(address);
        obey(server);
    }

    private static Properties pairs(String[] words, int first) {
        Properties pairs = new Properties();
        for (int i = first; i < words.length; i++) {
            String[] pair = words[i].split("=", 2);
            pairs.put(pair[0], pair[1]);
        }
        return pairs;
    }

    private static Properties settings(Path dir) throws IOException {
        String broker;
        String controller;
        InetAddress host = InetAddress.getByName(HOST);
        try (ServerSocket one = new ServerSocket(0, 1, host);
                ServerSocket other = new ServerSocket(0, 1, host)) {
            broker = HOST + ":" + one.getLocalPort();
            controller = HOST + ":" + other.getLocalPort();
        }
        Properties settings = new Properties();
        settings.put("process.roles", "broker,controller");
        settings.put("node.id", "1");
        settings.put("log.dirs", dir.resolve("data").toString());
        settings.put("listeners", "PLAINTEXT://" + broker + ",CONTROLLER://" + controller);
        settings.put("advertised.listeners", "PLAINTEXT://" + broker);
        settings.put("controller.listener.names", "CONTROLLER");
        settings.put("controller.quorum.voters", "1@" + controller);
        settings.put("offsets.topic.replication.factor", "1");
        // A stall on a busy machine must not fence the only broker.
        settings.put("broker.session.timeout.ms", "600000");
        // A check would delete empty groups in the middle of a test.
        settings.put("offsets.retention.check.interval.ms", "86400000");
        // With one thread of each kind, requests reach the coordinator in the order they were read.
        settings.put("num.network.threads", "1");
        settings.put("num.io.threads", "1");
        settings.put("group.coordinator.background.threads", "1");
        return settings;
    }

    private static void format(Path dir, Properties settings) throws IOException {
        Path file = dir.resolve("server.properties");
        try (OutputStream out = Files.newOutputStream(file)) {
            settings.store(out, null);
        }
        List<String> command = new ArrayList<>(List.of("format", "-t", CLUSTER_ID, "-c", file.toString()));
        if (settings.containsKey("group.version")) {
            command.addAll(List.of("--feature", "group.version=" + settings.get("group.version")));
        }
        if (StorageTool.execute(command.toArray(String[]::new), new PrintStream(OutputStream.nullOutputStream())) != 0) {
            throw new IOException("cannot format " + dir);
        }
    }

    private static void loadOffsetsPartitions(String address) throws Exception {
        // A one-letter id hashes to its letter, so these fall one in each partition.
        Map<String, ListConsumerGroupOffsetsSpec> groups = new HashMap<>();
        for (int i = 0; i < OFFSETS_PARTITIONS; i++) {
            groups.put(Character.toString('A' + i), new ListConsumerGroupOffsetsSpec());
        }
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", address))) {
            admin.listConsumerGroupOffsets(groups).all().get();
        }
    }

    private static void obey(KafkaRaftServer server) throws Exception {
        BrokerServer broker = (BrokerServer) ((scala.Option<?>) field(server, "broker")).get();
        GroupCoordinator coordinator = broker.groupCoordinator();
        Scheduler loader = (Scheduler) field(field(field(coordinator, "runtime"), "loader"), "scheduler");
        Map<String, Semaphore> loads = new HashMap<>();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            String[] words = line.split(" ");
            Semaphore load = loads.computeIfAbsent(words[1], key -> new Semaphore(0));
            switch (words[0]) {
                case "resign" -> coordinator.onResignation(Integer.parseInt(words[1]), OptionalInt.empty());
                case "elect" -> {
                    // The loader has one thread, so the load queues behind this.
                    loader.scheduleOnce("hold", load::acquireUninterruptibly);
                    coordinator.onElection(Integer.parseInt(words[1]), 0);
                }
                case "load" -> load.release();
                case "shut-down" -> coordinator.shutdown();
                case "configure" -> coordinator.updateGroupConfig(words[1], pairs(words, 2));
                case "await" -> await(broker, words[1]);
                default -> throw new IOException("unknown command: " + line);
            }
            System.out.println(line);
        }
    }

    /** Each has one thread, so a task that does nothing ends after those before it. */
    private static void await(BrokerServer broker, String what) throws Exception {
        if (what.equals("patterns")) {
            ((ExecutorService) field(field(broker.groupCoordinator(), "runtime"), "executorService")).submit(() -> {}).get();
        } else {
            Object loader = broker.sharedServer().loader();
            Method drain = loader.getClass().getDeclaredMethod("waitForAllEventsToBeHandled");
            drain.setAccessible(true);
            drain.invoke(loader);
        }
    }

    private static Object field(Object owner, String name) throws ReflectiveOperationException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field.get(owner);
    }
}
