// reads no loader parent-first
public class InVain extends Forgetful {
    static { registerAsParallelCapable(); }

    public InVain(ClassLoader parent, Store store) { super(parent, store); }

}
