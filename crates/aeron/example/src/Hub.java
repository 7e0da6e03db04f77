import io.aeron.Aeron;
import io.aeron.archive.Archive;
import io.aeron.archive.ArchiveThreadingMode;
import io.aeron.archive.ArchivingMediaDriver;
import io.aeron.archive.client.AeronArchive;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import java.nio.file.Files;
import java.nio.file.Path;
import org.agrona.concurrent.IdleStrategy;
import org.agrona.concurrent.SleepingMillisIdleStrategy;

/** The media driver and the Archive, embedded in one process: {@code Hub --dir DIR}. It opens no socket. */
public final class Hub {
    static final int TERM_LENGTH = 1 << 20;
    static final int MAX_SHARDS = 32;
    static final String CHANNEL = "aeron:ipc?term-length=" + TERM_LENGTH;

    private static final String CONTROL_CHANNEL = "aeron:ipc?term-length=64k";
    private static final int FIRST_SHARD_STREAM_ID = 1000;
    private static final int FIRST_RESPONSE_STREAM_ID = 100_000;

    private Hub() {}

    public static void main(String[] args) throws InterruptedException {
        Path dir = new Options(args, "dir").dir();
        MediaDriver.Context driver = new MediaDriver.Context()
                .aeronDirectoryName(driverDir(dir).toString())
                .dirDeleteOnShutdown(true)
                .threadingMode(ThreadingMode.SHARED)
                .sharedIdleStrategy(idleStrategy());
        Archive.Context archive = new Archive.Context()
                .archiveDir(dir.resolve("archive").toFile())
                .threadingMode(ArchiveThreadingMode.SHARED)
                .idleStrategySupplier(Hub::idleStrategy)
                .segmentFileLength(16 * TERM_LENGTH)
                // A killed worker's replays stay until the driver has timed it out.
                .maxConcurrentReplays(8 * MAX_SHARDS)
                .controlChannelEnabled(false)
                .localControlChannel(CONTROL_CHANNEL)
                // These two are required, and used only to copy from another archive.
                .archiveClientContext(new AeronArchive.Context().controlResponseChannel(CONTROL_CHANNEL))
                .replicationChannel("aeron:udp?endpoint=127.0.0.1:0");
        try (ArchivingMediaDriver hub = ArchivingMediaDriver.launch(driver, archive)) {
            Lifetime lifetime = new Lifetime();
            System.out.println("ready " + hub.mediaDriver().aeronDirectoryName());
            lifetime.await();
        }
    }

    /** Aeron has no partitions, so each shard is a stream of its own. */
    static int streamId(int shard) {
        return FIRST_SHARD_STREAM_ID + shard;
    }

    /** Closing the result also closes its Aeron client. */
    static AeronArchive connect(Path dir) {
        if (!Files.isDirectory(driverDir(dir))) {
            throw Options.refuse("no hub runs in " + dir + "; start `Hub --dir` there first");
        }
        Aeron aeron = Aeron.connect(new Aeron.Context().aeronDirectoryName(driverDir(dir).toString()));
        return AeronArchive.connect(new AeronArchive.Context()
                .aeron(aeron)
                .ownsAeronClient(true)
                .idleStrategy(idleStrategy())
                .controlRequestChannel(CONTROL_CHANNEL)
                .controlResponseChannel(CONTROL_CHANNEL)
                // On a shared stream, a frozen client would hold back every other's responses.
                .controlResponseStreamId(FIRST_RESPONSE_STREAM_ID + (int) aeron.clientId()));
    }

    /** Six processes that spin would need six cores. */
    static IdleStrategy idleStrategy() {
        return new SleepingMillisIdleStrategy(1);
    }

    private static Path driverDir(Path dir) {
        return dir.resolve("driver");
    }
}
