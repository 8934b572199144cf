// expect public SameKey$Pool
package cases;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

public class SameKey {
    static final Map<String, Object> CACHE = new ConcurrentHashMap<>();

    public static Object pool() {
        return CACHE.computeIfAbsent("pool", key -> new Pool());
    }

    public static class Pool {
        static { CACHE.put("pool", "starting"); }
    }
}
