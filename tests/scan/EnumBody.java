// expect reflection EnumBody EnumBody$1
package cases;

public enum EnumBody {
    PLUS { int apply() { return 1; } };
    abstract int apply();
}
