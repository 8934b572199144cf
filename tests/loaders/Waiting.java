import java.util.*;

// reads yes none child-first
public class Waiting extends Base {
    static { registerAsParallelCapable(); }

    public Waiting(ClassLoader parent, Store store) { super(parent, store); }

    private final Set<String> busy = new HashSet<>();

    private synchronized void enter(String name) throws InterruptedException {
        while (!busy.add(name)) wait();
    }

    private synchronized void leave(String name) {
        busy.remove(name);
        notifyAll();
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        try {
            enter(name);
            Class<?> known = findLoadedClass(name);
            if (known != null) return known;
            return store.find(name) != null ? findClass(name) : getParent().loadClass(name);
        } catch (InterruptedException stopped) {
            throw new ClassNotFoundException(name);
        } finally {
            leave(name);
        }
    }
}
