// expect reflection Guarded Guarded$Impl
package cases;

/** The only other code that makes the subclass needs an instance that has come from the superclass. */
public class Guarded {
    public static final Guarded NONE = new Impl();
    static class Impl extends Guarded {}
    public static Builder builder() { return new Builder(); }
    public static class Builder {
        private Builder() {}
        public Guarded build() { return new Impl(); }
    }
}
