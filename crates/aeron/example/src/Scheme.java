import java.util.Map;
import java.util.OptionalInt;

/** Where a worker gets its shards from, and where it keeps their progress. */
interface Scheme extends AutoCloseable {
    /** The worker, as a scheme sees it. */
    interface Shards {
        void take(int shard, Progress from);

        /** Saves the progress of every shard. */
        void save();

        void dropAll();
    }

    /** Called all the time. It gives shards and takes them away. */
    void poll();

    /** How many shards all the workers read together, if this one can know. */
    default OptionalInt shardCount() {
        return OptionalInt.empty();
    }

    /** Returns whether the progress was stored. */
    boolean save(Map<Integer, Progress> progress);

    @Override
    void close();
}
