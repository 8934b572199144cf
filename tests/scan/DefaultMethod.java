// expect public DefaultMethod DefaultMethod$Impl
package cases;

public interface DefaultMethod {
    DefaultMethod STANDARD = new Impl();
    default void run() {}
    class Impl implements DefaultMethod {}
}
