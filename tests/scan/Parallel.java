// expect public Parallel
package cases;

import java.util.stream.IntStream;

public class Parallel {
    public static final long SUM = IntStream.range(0, 1 << 26).parallel().mapToLong(i -> (long) Math.cbrt(i)).sum();
}
