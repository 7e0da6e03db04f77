import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.Subscription;
import io.aeron.archive.client.AeronArchive;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.SplittableRandom;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Publishes seeded payload sizes on real Aeron: {@code Frames --dir DIR}, where a hub runs.
 *
 * <p>Each stream prints {@code stream MTU TERM_LENGTH SESSION STREAM INITIAL_TERM}. Each message
 * prints its size, the position that the offer returned, and the header of each frame that it added.
 */
public final class Frames {
    private static final int HEADER_LENGTH = 32;

    private Frames() {}

    public static void main(String[] args) {
        try (AeronArchive archive = Hub.connect(new Options(args, "dir").dir())) {
            Aeron aeron = archive.context().aeron();
            publish(aeron, 1408, 1 << 16, 1, 7, sizes(1, 1408, 1 << 16));
            // The term id wraps.
            publish(aeron, 4096, 1 << 17, 2, Integer.MAX_VALUE, sizes(2, 4096, 1 << 17));
            // Eight of these fill a term, so that the ninth needs no padding.
            publish(aeron, 8192, 1 << 16, 3, -5, new int[] {8160, 8160, 8160, 8160, 8160, 8160, 8160, 8160, 1});
        }
    }

    private static int[] sizes(long seed, int mtu, int termLength) {
        int fits = mtu - HEADER_LENGTH;
        int[] edges = {1, 32, 33, 0, fits - 1, fits, fits + 1, 2 * fits, 2 * fits + 1, termLength / 8};
        SplittableRandom random = new SplittableRandom(seed);
        int[] sizes = new int[100];
        for (int i = 0; i < sizes.length; i++) {
            sizes[i] = i < edges.length ? edges[i] : random.nextInt(random.nextBoolean() ? 200 : termLength / 8);
        }
        return sizes;
    }

    private static void publish(Aeron aeron, int mtu, int termLength, int id, int firstTerm, int[] sizes) {
        String channel = String.format(
                "aeron:ipc?mtu=%d|term-length=%d|session-id=%d|init-term-id=%d|term-id=%4$d|term-offset=0",
                mtu, termLength, -id, firstTerm);
        try (Subscription subscription = aeron.addSubscription("aeron:ipc", id);
                ExclusivePublication publication = aeron.addExclusivePublication(channel, id)) {
            while (!subscription.isConnected()) {
                Thread.yield();
            }
            System.out.printf("stream %d %d %d %d %d%n", mtu, termLength, -id, id, firstTerm);
            for (int size : sizes) {
                StringBuilder headers = new StringBuilder();
                long position;
                do {
                    position = publication.offer(new UnsafeBuffer(new byte[size]));
                    drain(subscription.imageAtIndex(0), publication.position(), headers);
                } while (position < 0);
                System.out.println(size + " " + position + headers);
            }
        }
    }

    /** Unlike a poll for fragments, one for blocks also shows padding. */
    private static void drain(Image image, long position, StringBuilder headers) {
        while (image.position() < position) {
            image.blockPoll((buffer, offset, length, session, term) -> {
                byte[] header = new byte[HEADER_LENGTH];
                for (int at = offset; at < offset + length; at += (buffer.getInt(at, ByteOrder.LITTLE_ENDIAN) + 31) & -32) {
                    buffer.getBytes(at, header);
                    headers.append(' ').append(HexFormat.of().formatHex(header));
                }
            }, image.termBufferLength());
        }
    }
}
