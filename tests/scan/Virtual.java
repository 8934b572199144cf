// expect public Virtual Virtual$Used
package cases;

import java.util.HashMap;
import java.util.Map;

public class Virtual {
    interface Factory { Virtual create(); }
    static final Map<String, Factory> FACTORIES = new HashMap<>();
    static {
        FACTORIES.put("used", new Factory() { public Virtual create() { return new Used(); } });
        FACTORIES.put("unused", Unused::new);
    }
    public static final Virtual UNIT = FACTORIES.get("used").create();
    public static class Used extends Virtual {}
    public static class Unused extends Virtual {}
}
