import java.util.concurrent.locks.ReentrantLock;

// reads yes other child-first
public class ExplicitRegistered extends Base {
    static { registerAsParallelCapable(); }

    public ExplicitRegistered(ClassLoader parent, Store store) { super(parent, store); }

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
