// expect public PerClass PerClass$Other
package cases;

public class PerClass {
    public static final Object VALUE = new ClassValue<Object>() {
        @Override protected Object computeValue(Class<?> type) { return Other.VALUE; }
    }.get(String.class);
    public static class Other { public static final Object VALUE = PerClass.VALUE; }
}
