import java.util.*;

// reads no loader parent-first
public class Composite extends Base {
    public Composite(ClassLoader parent, Store store) { super(parent, store); }

    private final List<ClassLoader> parts = new ArrayList<>();

    public void add(ClassLoader part) { parts.add(part); }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        for (ClassLoader part : parts) {
            try {
                return part.loadClass(name);
            } catch (ClassNotFoundException absent) {
                // The next may have it.
            }
        }
        return super.findClass(name);
    }
}
