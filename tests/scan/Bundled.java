// expect public Bundled Bundled$Named
package cases;

import java.util.Properties;

public class Bundled {
    public static Object it;

    static {
        try {
            Properties settings = new Properties();
            settings.load(Bundled.class.getResourceAsStream("bundled.properties"));
            it = Class.forName(settings.getProperty("kind")).getConstructor().newInstance();
        } catch (Exception broken) {
            throw new IllegalStateException(broken);
        }
    }

    public static class Named extends Bundled {}

    public static class Other extends Bundled {}
}
