import io.aeron.Image;
import io.aeron.ImageFragmentAssembler;
import io.aeron.Subscription;
import io.aeron.archive.client.AeronArchive;
import io.aeron.logbuffer.Header;
import java.util.concurrent.TimeUnit;
import org.agrona.DirectBuffer;

/**
 * One shard's messages from a given progress on, through each of its recordings in turn.
 *
 * <p>A subscription cannot start from a position, so this reads a replay. It has no end, and
 * follows the recording as that grows.
 */
final class ShardReader implements AutoCloseable {
    interface Handler {
        /** {@code after} is the progress to save once the message has had its effect. */
        void process(int shard, Message message, Progress after);
    }

    private static final int REPLAY_STREAM_ID = 2000;
    private static final int FRAGMENTS_PER_POLL = 64;
    private static final long SEARCH_PAUSE_NS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long CONNECT_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(10);

    private final AeronArchive archive;
    private final int shard;
    private final Handler handler;
    private Progress progress;
    private Subscription replay;
    private Image image;
    private ImageFragmentAssembler assembler;
    private long lastSearchNs = System.nanoTime() - SEARCH_PAUSE_NS;

    ShardReader(AeronArchive archive, int shard, Progress from, Handler handler) {
        this.archive = archive;
        this.shard = shard;
        this.progress = from;
        this.handler = handler;
    }

    /** It moves only at a message's end, so it never points into a fragmented one. */
    Progress progress() {
        return progress;
    }

    /** Returns how many fragments it read. */
    int poll() {
        long sinceSearchNs = System.nanoTime() - lastSearchNs;
        if (replay == null && sinceSearchNs >= SEARCH_PAUSE_NS) {
            lastSearchNs = System.nanoTime();
            startReplay();
        } else if (replay != null && image == null) {
            image = replay.images().stream().findAny().orElse(null);
            if (image == null && sinceSearchNs > CONNECT_TIMEOUT_NS) {
                close();
            }
        }
        if (image == null) {
            return 0;
        }
        int fragments = image.poll(assembler, FRAGMENTS_PER_POLL);
        if (fragments == 0 && (image.isEndOfStream() || image.isClosed())) {
            close();
        }
        return fragments;
    }

    @Override
    public void close() {
        if (replay != null) {
            replay.close();
        }
        replay = null;
        image = null;
    }

    private void startReplay() {
        Recording recording = Recording.find(archive, shard, Math.max(progress.recordingId(), 0));
        while (recording != null) {
            long from = recording.id() == progress.recordingId() ? progress.position() : recording.start();
            if (from < archive.getMaxRecordedPosition(recording.id())) {
                long id = recording.id();
                replay = archive.replay(id, from, AeronArchive.NULL_LENGTH, "aeron:ipc", REPLAY_STREAM_ID);
                assembler = new ImageFragmentAssembler((buffer, offset, length, header) ->
                        onMessage(id, buffer, offset, header));
                return;
            }
            // A later session waits for this one's end, which keeps each key in order.
            recording = recording.isOver() ? Recording.find(archive, shard, recording.id() + 1) : null;
        }
    }

    private void onMessage(long recordingId, DirectBuffer buffer, int offset, Header header) {
        Progress after = new Progress(recordingId, header.position());
        handler.process(shard, Message.read(buffer, offset), after);
        progress = after;
    }
}
