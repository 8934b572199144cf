import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Each asks the others that have the class. */
// reads no loader child-first
// expect deadlock
public class Siblings extends Base {
    private static final List<Siblings> ALL = new CopyOnWriteArrayList<>();

    public Siblings(ClassLoader parent, Store store) {
        super(parent, store);
        ALL.add(this);
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        synchronized (getClassLoadingLock(name)) {
            Class<?> found = findLoadedClass(name);
            if (found != null) return found;
            if (store.find(name) != null) return findClass(name);
            for (Siblings other : ALL) {
                if (other != this && other.store.find(name) != null) return other.loadClass(name);
            }
            return getParent().loadClass(name);
        }
    }
}
