import java.util.BitSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** What the demonstration makes of its workers' output. */
final class Tally {
    private final BitSet processed = new BitSet();
    private final Map<String, Set<Integer>> shards = new TreeMap<>();
    private long duplicates;

    synchronized void hear(String worker, String line) {
        String[] words = line.split(" ");
        Set<Integer> owned = shards.computeIfAbsent(worker, key -> new TreeSet<>());
        switch (words[0]) {
            case "processed" -> {
                int number = Integer.parseInt(words[4]);
                duplicates += processed.get(number) ? 1 : 0;
                processed.set(number);
            }
            case "took" -> {
                owned.add(Integer.valueOf(words[1]));
                String from = words[2].equals("-1") ? "its start" : "position " + words[3] + " of recording " + words[2];
                System.out.println(worker + " takes shard " + words[1] + " from " + from);
            }
            case "dropped" -> owned.remove(Integer.valueOf(words[1]));
            case "refused" -> System.out.println(worker + " could not commit shard " + words[1]);
            default -> {}
        }
    }

    synchronized void forget(String worker) {
        shards.remove(worker);
    }

    @Override
    public synchronized String toString() {
        StringBuilder line = new StringBuilder(String.format(
                "%,d processed, %,d duplicates, %,d waiting",
                processed.cardinality(), duplicates, processed.length() - processed.cardinality()));
        shards.forEach((worker, owned) -> line.append("   ").append(worker).append(' ').append(owned));
        return line.toString();
    }
}
