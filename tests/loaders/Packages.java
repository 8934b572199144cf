// reads yes name parent-first
// expect package-race
public class Packages extends Base {
    static { registerAsParallelCapable(); }

    public Packages(ClassLoader parent, Store store) { super(parent, store); }

    @Override
    @SuppressWarnings("deprecation")
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        String where = name.substring(0, name.lastIndexOf('.'));
        if (getPackage(where) == null) definePackage(where, null, null, null, null, null, null, null);
        return super.findClass(name);
    }
}
