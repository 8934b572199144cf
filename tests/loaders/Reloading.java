import java.util.*;

// reads yes loader child-first
// expect deadlock
public class Reloading extends Base {
    static { registerAsParallelCapable(); }

    public Reloading(ClassLoader parent, Store store) { super(parent, store); }

    private final List<String> paths = new ArrayList<>();

    public void refresh() {
        synchronized (paths) {
            clear();
        }
    }

    private synchronized void clear() { paths.clear(); }

    private int count() {
        synchronized (paths) {
            return paths.size();
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        synchronized (this) {
            count();
            Class<?> known = findLoadedClass(name);
            if (known != null) return known;
            return store.find(name) != null ? findClass(name) : getParent().loadClass(name);
        }
    }
}
