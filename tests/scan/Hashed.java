// expect public Hashed Hashed$Other
package cases;

public class Hashed {
    public static final Object VALUE = new java.util.HashSet<Object>().add(new Hashed());
    @Override public int hashCode() { return Other.VALUE == null ? 0 : 1; }
    public static class Other { public static final Object VALUE = Hashed.VALUE; }
}
