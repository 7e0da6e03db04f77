import java.util.Map;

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

    /** Returns whether the progress was stored. */
    boolean save(Map<Integer, Progress> progress);

    @Override
    void close();
}
