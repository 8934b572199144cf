// expect public HiddenSubclass HiddenSubclass$Regular
package cases;

/** The subclass is hidden, but a factory in another class creates it first. */
public class HiddenSubclass {
    public static final HiddenSubclass EMPTY = new Regular();
    static class Regular extends HiddenSubclass {}
    public static class Factory {
        public static Object of(String element) { return new Regular(); }
    }
}
