// expect public Recorded Recorded$Other
package cases;

import java.util.Arrays;

public class Recorded {
    record Key(Recorded part) {}
    public static final Object VALUE = new java.util.HashSet<>(Arrays.asList(new Key(new Recorded())));
    @Override public int hashCode() { return Other.VALUE == null ? 0 : 1; }
    public static class Other { public static final Object VALUE = Recorded.VALUE; }
}
