// expect nothing
package cases;

public interface NoDefaults {
    NoDefaults STANDARD = new Impl();
    static void help() {}
    class Impl implements NoDefaults {}
}
