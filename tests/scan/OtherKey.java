// expect nothing
package cases;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

public class OtherKey {
    static final Map<String, Object> CACHE = new ConcurrentHashMap<>();

    public static Object pool() {
        return CACHE.computeIfAbsent("pool", key -> new Pool());
    }

    public static class Pool {
        static { CACHE.put("state", "starting"); }
    }
}
