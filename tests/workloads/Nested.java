/** Nested: all the time is in leaf, under middle, under outer. */
public class Nested {
    static long leaf(long state) {
        for (int i = 0; i < 5_000; i++) state = state * 6364136223846793005L + 1;
        return state;
    }

    static long middle(long state) {
        return leaf(state) + 1;
    }

    static long outer(long state) {
        return middle(state) + 1;
    }

    public static void main(String[] arguments) {
        long state = 1;
        int rounds = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 60_000;
        for (int round = 0; round < rounds; round++) state = outer(state);
        if (state == 0) System.out.println(state);
    }
}
