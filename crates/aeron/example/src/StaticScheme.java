import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Fixed shards, whose progress is in a local file with a line of {@code SHARD RECORDING POSITION} for each. */
final class StaticScheme implements Scheme {
    private static final String FIRST_LINE = "positions 1";

    private final Path file;
    private final Map<Integer, Progress> saved = new TreeMap<>();

    StaticScheme(Path file, int[] shards, Shards worker) throws IOException {
        this.file = file;
        if (Files.exists(file)) {
            read(Files.readAllLines(file));
        }
        for (int shard : shards) {
            worker.take(shard, saved.getOrDefault(shard, Progress.START));
        }
    }

    @Override
    public void poll() {}

    /** The file is replaced whole, so a kill leaves the old one or the new one. */
    @Override
    public boolean save(Map<Integer, Progress> progress) {
        saved.putAll(progress);
        List<String> lines = new ArrayList<>(List.of(FIRST_LINE));
        saved.forEach((shard, it) -> lines.add(shard + " " + it));
        Path next = file.resolveSibling(file.getFileName() + ".next");
        try {
            Files.deleteIfExists(next);
            Files.write(next, lines, StandardOpenOption.CREATE_NEW, StandardOpenOption.SYNC);
            Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        return true;
    }

    @Override
    public void close() {}

    private void read(List<String> lines) {
        if (lines.isEmpty() || !lines.get(0).replace("\uFEFF", "").strip().equals(FIRST_LINE)) {
            throw Options.refuse(file + ":1: expected `" + FIRST_LINE + "`");
        }
        for (int i = 1; i < lines.size(); i++) {
            String line = lines.get(i).strip();
            if (line.matches("\\d{1,4}\\s+\\d{1,18}\\s+\\d{1,18}")) {
                String[] words = line.split("\\s+");
                saved.put(Integer.valueOf(words[0]), new Progress(Long.parseLong(words[1]), Long.parseLong(words[2])));
            } else if (!line.isEmpty()) {
                throw Options.refuse(file + ":" + (i + 1) + ": expected a shard, a recording and a position");
            }
        }
    }
}
