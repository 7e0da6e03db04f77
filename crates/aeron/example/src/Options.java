import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A command line of {@code --key value} pairs. A mistake in it ends the program with status 2. */
final class Options {
    private final Map<String, String> values = new HashMap<>();

    Options(String[] args, String... keys) {
        for (int i = 0; i < args.length; i += 2) {
            String key = args[i].startsWith("--") ? args[i].substring(2) : "";
            if (key.equals("help")) {
                System.out.println("options, each with a value: --" + String.join(", --", keys));
                System.exit(0);
            } else if (!List.of(keys).contains(key)) {
                throw refuse(args[i] + " is not one of --" + String.join(", --", keys));
            } else if (i + 1 == args.length) {
                throw refuse(args[i] + " needs a value");
            }
            values.put(key, args[i + 1]);
        }
    }

    boolean has(String key) {
        return values.containsKey(key);
    }

    String text(String key) {
        if (!has(key)) {
            throw refuse("--" + key + " is missing");
        }
        return values.get(key);
    }

    String text(String key, String fallback) {
        return values.getOrDefault(key, fallback);
    }

    /** The first choice is the default. */
    String choice(String key, String... choices) {
        String chosen = text(key, choices[0]);
        if (!List.of(choices).contains(chosen)) {
            throw refuse("--" + key + " must be " + String.join(" or ", choices));
        }
        return chosen;
    }

    Path dir() {
        return Path.of(text("dir")).toAbsolutePath();
    }

    int number(String key, int fallback, int min, int max) {
        return has(key) ? parse(key, text(key), min, max) : fallback;
    }

    /** Commas separate them. */
    int[] numbers(String key, String fallback, int min, int max) {
        return Arrays.stream(text(key, fallback).split(",", -1)).mapToInt(it -> parse(key, it, min, max)).toArray();
    }

    private static int parse(String key, String text, int min, int max) {
        if (!text.matches("\\d{1,10}") || Long.parseLong(text) < min || Long.parseLong(text) > max) {
            throw refuse("--" + key + " takes whole numbers from " + min + " to " + max);
        }
        return Integer.parseInt(text);
    }

    /** It never returns. Its type lets a caller write {@code throw}. */
    static Error refuse(String cause) {
        System.err.println("error: " + cause);
        System.exit(2);
        return new AssertionError();
    }
}
