import java.util.concurrent.locks.ReentrantLock;

// reads no other child-first
// expect deadlock
public class Explicit extends Base {
    public Explicit(ClassLoader parent, Store store) { super(parent, store); }

    private final ReentrantLock lock = new ReentrantLock();

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        lock.lock();
        try {
            Class<?> known = findLoadedClass(name);
            if (known != null) return known;
            return store.find(name) != null ? findClass(name) : getParent().loadClass(name);
        } finally {
            lock.unlock();
        }
    }
}
