// expect public Service Service$Provider
package cases;

public class Service {
    static { for (Service service : java.util.ServiceLoader.load(Service.class)) service.toString(); }
    public static class Provider extends Service {}
}
