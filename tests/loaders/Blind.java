// reads yes name child-first
// expect duplicate-definition
public class Blind extends Base {
    static { registerAsParallelCapable(); }

    public Blind(ClassLoader parent, Store store) { super(parent, store); }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        synchronized (getClassLoadingLock(name)) {
            return store.find(name) != null ? findClass(name) : super.loadClass(name, resolve);
        }
    }
}
