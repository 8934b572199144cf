package deadlocks;

public enum Mode { FAST }
