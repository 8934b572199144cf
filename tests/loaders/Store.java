import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Class files by name, for the loaders of the other files. */
public class Store {
    private final Map<String, byte[]> files = new ConcurrentHashMap<>();

    public void add(String name, byte[] bytes) { files.put(name, bytes); }

    public byte[] find(String name) { return files.get(name); }
}
