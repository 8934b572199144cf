// expect public Built Built$Sub
package cases;

/** The hidden subclass is also made by a builder, two calls down. */
public class Built {
    public static final Built EMPTY = new Sub();
    static class Sub extends Built {}
    public static class Builder {
        private Builder() {}
        public static Builder create() { return new Builder(); }
        public Object build() { return check(); }
        private Object check() { return make(); }
        private Object make() { return new Sub(); }
    }
}
