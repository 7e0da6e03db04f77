import io.aeron.archive.client.AeronArchive;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.agrona.concurrent.IdleStrategy;

/**
 * Processes the messages of its shards, at least once each. With {@code --bootstrap} a coordinator
 * deals the shards, and with {@code --static} they are fixed.
 *
 * <p>Its only effect is a line of output for each message. Put your own in {@link #process}.
 */
public final class Worker implements Scheme.Shards {
    private final PrintStream out = new PrintStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)));
    private final Map<Integer, ShardReader> readers = new TreeMap<>();
    private final Set<Integer> checkedShards = new HashSet<>();
    private final AeronArchive archive;
    private Scheme scheme;

    private Worker(AeronArchive archive) {
        this.archive = archive;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        Options options =
                new Options(args, "dir", "name", "save-ms", "static", "bootstrap", "group", "shards", "session-ms");
        String name = options.text("name");
        if (!name.matches("[\\w-]{1,64}")) {
            throw Options.refuse("--name takes up to 64 letters, digits, underscores and hyphens");
        } else if (options.has("static") == options.has("bootstrap")) {
            throw Options.refuse("give either --static SHARD,... or --bootstrap HOST:PORT");
        }
        long saveNs = TimeUnit.MILLISECONDS.toNanos(options.number("save-ms", 2000, 1, 3_600_000));
        try (AeronArchive archive = Hub.connect(options.dir())) {
            Worker worker = new Worker(archive);
            try (Scheme scheme = options.has("bootstrap")
                    ? new CoordinatedScheme(name, options, worker)
                    : new StaticScheme(
                            options.dir().resolve(name + ".positions"),
                            options.numbers("static", "", 0, Hub.MAX_SHARDS - 1),
                            worker)) {
                worker.run(scheme, saveNs);
            }
        }
    }

    private void run(Scheme scheme, long saveNs) {
        this.scheme = scheme;
        Lifetime lifetime = new Lifetime();
        IdleStrategy idle = Hub.idleStrategy();
        long savedNs = System.nanoTime();
        while (lifetime.goesOn()) {
            int fragments = 0;
            for (ShardReader reader : readers.values()) {
                fragments += reader.poll();
            }
            out.flush();
            if (System.nanoTime() - savedNs >= saveNs) {
                save();
                scheme.shardCount().ifPresent(this::requireNoMoreShardsThan);
                nameUnpublishedShards();
                savedNs = System.nanoTime();
            }
            scheme.poll();
            // This also answers the Archive, which drops a client that it does not hear from.
            archive.checkForErrorResponse();
            idle.idle(fragments);
        }
        save();
        dropAll();
    }

    private void requireNoMoreShardsThan(int count) {
        if (Recording.find(archive, count, 0) != null) {
            throw Options.refuse("the group deals " + count + " shards, and the publisher has more, which nobody would read; "
                    + "start a new --group with the publisher's --shards");
        }
    }

    /** It is no error, since the publisher may start later. */
    private void nameUnpublishedShards() {
        for (int shard : readers.keySet()) {
            if (checkedShards.add(shard) && Recording.find(archive, shard, 0) == null) {
                System.err.println("nothing has been published on shard " + shard
                        + "; waiting for a publisher with --shards " + (shard + 1) + " or more");
            }
        }
    }

    private void process(int shard, Message message, Progress after) {
        out.println("processed " + shard + " " + after + " " + message.number() + " " + message.key());
    }

    @Override
    public void take(int shard, Progress from) {
        if (!from.equals(Progress.START) && !Recording.reaches(archive, shard, from)) {
            throw Options.refuse("shard " + shard + " was saved at position " + from.position() + " of recording "
                    + from.recordingId() + ", which this hub does not have; a new hub needs a new --group or position file");
        }
        readers.put(shard, new ShardReader(archive, shard, from, this::process));
        out.println("took " + shard + " " + from);
    }

    @Override
    public void save() {
        // Effects first: the other order would lose the messages between the two.
        if (out.checkError()) {
            throw new IllegalStateException("cannot write the output");
        }
        Map<Integer, Progress> progress = new TreeMap<>();
        readers.forEach((shard, reader) -> progress.put(shard, reader.progress()));
        progress.values().removeIf(Progress.START::equals);
        if (!progress.isEmpty()) {
            String verb = scheme.save(progress) ? "saved " : "refused ";
            progress.forEach((shard, it) -> out.println(verb + shard + " " + it));
            out.flush();
        }
    }

    @Override
    public void dropAll() {
        readers.forEach((shard, reader) -> {
            reader.close();
            out.println("dropped " + shard + " " + reader.progress());
        });
        readers.clear();
        out.flush();
    }
}
