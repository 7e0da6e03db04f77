import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Timer;
import java.util.TimerTask;
import java.util.TreeMap;

/** Starts a hub, three workers and a publisher, each a process, and lets you kill and start workers. */
public final class Demo {
    private static final List<String> FOUNDERS = List.of("a", "b", "c");
    private static final int SHARDS_EACH = 2;
    private static final int MAX_WORKERS = 12;
    private static final long REPORT_MS = 2000;
    private static final String HELP = "Type `kill b`, `stop b`, `start b`, `start d` or `quit`.";

    private final Map<String, Process> workers = new TreeMap<>();
    private final Tally tally = new Tally();
    private final Options options;

    private Demo(Options options) {
        this.options = options;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        new Demo(new Options(args, "dir", "bootstrap", "group")).run();
    }

    private void run() throws IOException, InterruptedException {
        Process hub = launch("Hub");
        if (hub.inputReader().readLine() == null) {
            throw Options.refuse("the hub did not start");
        }
        for (String name : FOUNDERS) {
            start(name);
        }
        Process publisher = launch("Publisher", "--shards", Integer.toString(FOUNDERS.size() * SHARDS_EACH));
        System.out.println(HELP);
        new Timer(true).schedule(new TimerTask() {
            @Override
            public void run() {
                System.out.println(tally);
            }
        }, REPORT_MS, REPORT_MS);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null && !line.strip().equals("quit"); ) {
            obey(line.strip().split("\\s+"));
        }
        stop(publisher);
        for (Process worker : workers.values()) {
            stop(worker);
        }
        stop(hub);
    }

    private void obey(String[] words) throws IOException, InterruptedException {
        workers.values().removeIf(worker -> !worker.isAlive());
        if (words.length != 2 || !List.of("start", "stop", "kill").contains(words[0]) || !words[1].matches("[\\w-]{1,64}")) {
            System.out.println(HELP);
        } else if (words[0].equals("start") == workers.containsKey(words[1])) {
            System.out.println(words[1] + (words[0].equals("start") ? " is running already" : " is not running"));
        } else if (words[0].equals("start")) {
            start(words[1]);
        } else if (words[0].equals("stop")) {
            stop(workers.get(words[1]));
        } else {
            // Through the handle, since the process's own method would discard its last output.
            workers.get(words[1]).toHandle().destroyForcibly();
            workers.get(words[1]).waitFor();
        }
    }

    private void start(String name) throws IOException {
        int first = FOUNDERS.indexOf(name) * SHARDS_EACH;
        if (workers.size() == MAX_WORKERS) {
            System.out.println("the limit is " + MAX_WORKERS + " workers");
        } else if (options.has("bootstrap")) {
            String group = options.text("group", "aeron-workers");
            watch(name, launch("Worker", "--name", name, "--bootstrap", options.text("bootstrap"), "--group", group));
        } else if (first >= 0) {
            watch(name, launch("Worker", "--name", name, "--static", first + "," + (first + 1)));
        } else {
            System.out.println("static partitions leave no shard for " + name);
        }
    }

    private void watch(String name, Process worker) {
        workers.put(name, worker);
        new Thread(() -> {
            worker.inputReader().lines().forEach(line -> tally.hear(name, line));
            tally.forget(name);
            System.out.println(name + " has ended");
        }).start();
    }

    private Process launch(String program, String... args) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--add-opens", "java.base/jdk.internal.misc=ALL-UNNAMED",
                "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
                "-cp", System.getProperty("java.class.path"),
                program, "--dir", options.dir().toString()));
        command.addAll(List.of(args));
        return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    }

    private static void stop(Process process) throws IOException, InterruptedException {
        process.getOutputStream().close();
        process.waitFor();
    }
}
