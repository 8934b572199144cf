// reads no loader parent-first
public class Forgetful extends Base {
    public Forgetful(ClassLoader parent, Store store) { super(parent, store); }

}
