// expect reflection Anonymous Anonymous$1
package cases;

public abstract class Anonymous {
    public static final Anonymous NONE = new Anonymous() {};
}
