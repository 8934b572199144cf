// expect public Listed Listed$Other
package cases;

public class Listed {
    static {
        try {
            for (java.lang.reflect.Field field : Other.class.getFields()) field.get(null);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }
    public static class Other { public static final Object VALUE = new Listed(); }
}
