// expect public Level SwitchMap$1
package cases;

public enum Level {
    LOW;

    static final int RANK = SwitchMap.ofMode();
}
