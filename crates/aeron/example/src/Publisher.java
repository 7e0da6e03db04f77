import io.aeron.ChannelUri;
import io.aeron.ExclusivePublication;
import io.aeron.Publication;
import io.aeron.archive.client.AeronArchive;
import io.aeron.archive.codecs.SourceLocation;
import io.aeron.archive.status.RecordingPos;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.IdleStrategy;
import org.agrona.concurrent.UnsafeBuffer;
import org.agrona.concurrent.status.CountersReader;

/** Deals messages over one recorded stream for each shard. */
public final class Publisher {
    private static final int MAX_PAYLOAD = Hub.TERM_LENGTH / 8;

    private final AeronArchive archive;
    private final IdleStrategy idle = Hub.idleStrategy();
    private final List<ExclusivePublication> shards = new ArrayList<>();

    private Publisher(AeronArchive archive) {
        this.archive = archive;
    }

    public static void main(String[] args) throws IOException {
        Options options = new Options(
                args, "dir", "shards", "deal", "keys", "seed", "rate", "payload", "first", "messages");
        int shardCount = options.number("shards", 6, 1, Hub.MAX_SHARDS);
        boolean dealsByKey = options.choice("deal", "key", "round-robin").equals("key");
        int keys = options.number("keys", 60, 1, 100_000);
        int rate = options.number("rate", 100, 1, 1_000_000);
        int[] payloads = options.numbers("payload", "64", Message.LENGTH, MAX_PAYLOAD);
        int first = options.number("first", 0, 0, Integer.MAX_VALUE);
        int messages = options.number("messages", Integer.MAX_VALUE, 0, Integer.MAX_VALUE);
        SplittableRandom random = new SplittableRandom(options.number("seed", 0, 0, Integer.MAX_VALUE));
        UnsafeBuffer buffer = new UnsafeBuffer(new byte[MAX_PAYLOAD]);

        try (AeronArchive archive = Hub.connect(options.dir());
                FileChannel turn = FileChannel.open(
                        options.dir().resolve("publisher.lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            if (turn.tryLock() == null) {
                throw Options.refuse("another publisher runs on this hub, and workers read one session after the other");
            }
            Publisher publisher = new Publisher(archive);
            Lifetime lifetime = new Lifetime();
            publisher.open(shardCount);
            long startNs = System.nanoTime();
            long sent = 0;
            while (sent < messages && lifetime.goesOn()) {
                if (sent > (System.nanoTime() - startNs) / 1e9 * rate) {
                    publisher.idle.idle();
                    continue;
                }
                Message message = new Message(first + sent++, (int) Long.remainderUnsigned(random.nextLong(), keys));
                message.write(buffer);
                int shard = (int) ((dealsByKey ? message.key() : message.number()) % shardCount);
                publisher.offer(shard, buffer, payloads[(int) (message.number() % payloads.length)]);
            }
            publisher.awaitRecordings();
            System.out.println("sent " + sent);
        }
    }

    private void open(int shardCount) {
        for (int shard = 0; shard < shardCount; shard++) {
            ExclusivePublication publication =
                    archive.context().aeron().addExclusivePublication(Hub.CHANNEL, Hub.streamId(shard));
            String session = ChannelUri.addSessionId(Hub.CHANNEL, publication.sessionId());
            archive.startRecording(session, publication.streamId(), SourceLocation.LOCAL, true);
            shards.add(publication);
        }
    }

    /** NOT_CONNECTED lasts until the Archive has subscribed, so nothing is sent unrecorded. */
    private void offer(int shard, DirectBuffer buffer, int length) {
        for (long result; (result = shards.get(shard).offer(buffer, 0, length)) < 0; idle.idle()) {
            if (result == Publication.CLOSED || result == Publication.MAX_POSITION_EXCEEDED) {
                throw new IllegalStateException("shard " + shard + ": " + Publication.errorString(result));
            }
            archive.checkForErrorResponse();
        }
    }

    private void awaitRecordings() {
        CountersReader counters = archive.context().aeron().countersReader();
        for (ExclusivePublication publication : shards) {
            while (recordedPosition(counters, publication) < publication.position()) {
                archive.checkForErrorResponse();
                idle.idle();
            }
        }
    }

    private long recordedPosition(CountersReader counters, Publication publication) {
        int counter = RecordingPos.findCounterIdBySession(counters, publication.sessionId(), archive.archiveId());
        return counter == CountersReader.NULL_COUNTER_ID ? 0 : counters.getCounterValue(counter);
    }
}
