// expect public Collected Collected$Other
package cases;

import java.util.Arrays;

public class Collected {
    public static final Object VALUE = Arrays.asList("a").stream().collect(java.util.stream.Collectors.toMap(key -> key, key -> new Other()));
    public static class Other { public static final Object VALUE = Collected.VALUE; }
}
