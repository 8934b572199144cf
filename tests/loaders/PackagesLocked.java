// reads yes name parent-first
public class PackagesLocked extends Base {
    static { registerAsParallelCapable(); }

    public PackagesLocked(ClassLoader parent, Store store) { super(parent, store); }

    @Override
    @SuppressWarnings("deprecation")
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        String where = name.substring(0, name.lastIndexOf('.'));
        synchronized (store) {
            if (getPackage(where) == null) definePackage(where, null, null, null, null, null, null, null);
        }
        return super.findClass(name);
    }
}
