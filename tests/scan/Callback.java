// expect public Callback Callback$Other
package cases;

/** The way there leads through a method of the JDK that has no model. */
public class Callback {
    public static final Object VALUE = java.util.Objects.toString(new Callback());
    @Override public String toString() { return String.valueOf(Other.VALUE); }
    public static class Other { public static final Object VALUE = Callback.VALUE; }
}
