import static java.nio.ByteOrder.LITTLE_ENDIAN;

import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/** What a payload starts with. The rest is zeros. */
record Message(long number, int key) {
    static final int LENGTH = Long.BYTES + Integer.BYTES;

    static Message read(DirectBuffer buffer, int offset) {
        return new Message(buffer.getLong(offset, LITTLE_ENDIAN), buffer.getInt(offset + Long.BYTES, LITTLE_ENDIAN));
    }

    void write(MutableDirectBuffer buffer) {
        buffer.putLong(0, number, LITTLE_ENDIAN);
        buffer.putInt(Long.BYTES, key, LITTLE_ENDIAN);
    }
}
