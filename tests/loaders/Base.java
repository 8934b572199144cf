/** A parallel-capable loader with nothing wrong, for the others to extend. */
// reads yes name parent-first
public class Base extends ClassLoader {
    static { registerAsParallelCapable(); }

    final Store store;

    public Base(ClassLoader parent, Store store) {
        super(parent);
        this.store = store;
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] bytes = store.find(name);
        if (bytes == null) throw new ClassNotFoundException(name);
        return defineClass(name, bytes, 0, bytes.length);
    }
}
