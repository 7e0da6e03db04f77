/**
 * How far a shard has been processed. A position counts bytes within one session of the publisher,
 * so it means nothing without the recording of that session.
 */
record Progress(long recordingId, long position) {
    /** Before every recording. */
    static final Progress START = new Progress(-1, 0);

    @Override
    public String toString() {
        return recordingId + " " + position;
    }
}
