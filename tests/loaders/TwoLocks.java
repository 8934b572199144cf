/** A superclass's name is locked inside the common lock, and a subclass's outside it. */
// reads yes name child-first
// expect deadlock
public class TwoLocks extends Base {
    static { registerAsParallelCapable(); }

    public TwoLocks(ClassLoader parent, Store store) { super(parent, store); }

    private final Object definitions = new Object();

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        synchronized (getClassLoadingLock(name)) {
            synchronized (definitions) {
                Class<?> found = findLoadedClass(name);
                if (found != null) return found;
                return store.find(name) == null ? getParent().loadClass(name) : findClass(name);
            }
        }
    }
}
