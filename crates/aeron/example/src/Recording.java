import io.aeron.archive.client.AeronArchive;

/** One session of the publisher on one shard, as the Archive has it. */
record Recording(long id, long start, boolean isOver) {
    /** The shard's first recording from {@code firstId} on, or null. */
    static Recording find(AeronArchive archive, int shard, long firstId) {
        Recording[] found = {null};
        archive.listRecordingsForUri(firstId, 1, "aeron:ipc", Hub.streamId(shard),
                (control, correlation, id, startMs, stopMs, start, stop, initialTerm, segmentLength, termLength,
                        mtu, session, stream, strippedChannel, channel, source) ->
                        found[0] = new Recording(id, start, stop != AeronArchive.NULL_POSITION));
        return found[0];
    }

    static boolean reaches(AeronArchive archive, int shard, Progress progress) {
        Recording recording = find(archive, shard, progress.recordingId());
        return recording != null
                && recording.id == progress.recordingId()
                && progress.position() <= archive.getMaxRecordedPosition(recording.id);
    }
}
