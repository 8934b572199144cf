// expect nothing
package cases;

import java.util.*;
import java.util.stream.*;

/** A stream runs no function until its elements are asked for. */
public class Unconsumed {
    public static class Item extends Unconsumed {}
    static final Iterator<Item> ITEMS = Stream.of(1).map(it -> new Item()).iterator();
}
