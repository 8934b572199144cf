// expect nothing
package cases;

public enum Mode { FAST }
