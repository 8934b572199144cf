// expect public ParallelLast
package cases;

import java.util.stream.*;

/** The last word on parallelism holds for all the stages. */
public class ParallelLast {
    static final int SUM = IntStream.range(0, 10_000).map(it -> it + 1).parallel().sum();
    public static void use() {}
}
