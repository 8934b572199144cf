import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

// reads no name child-first
// expect deadlock
public class OwnMap extends Base {
    public OwnMap(ClassLoader parent, Store store) { super(parent, store); }

    private final Map<String, Object> locks = new ConcurrentHashMap<>();

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        synchronized (locks.computeIfAbsent(name, key -> new Object())) {
            Class<?> known = findLoadedClass(name);
            if (known != null) return known;
            return store.find(name) != null ? findClass(name) : getParent().loadClass(name);
        }
    }
}
