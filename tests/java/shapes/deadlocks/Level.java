package deadlocks;

public enum Level {
    LOW;

    static final int RANK = SwitchMap.ofMode();
}
