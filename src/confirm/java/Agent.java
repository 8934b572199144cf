/**
 * Runs a reproducer in child JVMs, and there puts gates into classes as they are loaded.
 * It is a member of the reproducer's class, which has the method gate and the constants.
 */
abstract class Agent extends Gates implements ClassFileTransformer {
    Agent() {
        super(SELF);
    }

    static void say(String text) {
        for (String line : text.split("\r?\n")) OUT.println("clinch| " + line);
    }

    /** Starts a JVM for each number below `runs`, until one confirms the fault. The class path may be in an @file. */
    static int launch(String classPath, int runs) throws Exception {
        if (classPath.startsWith("@")) classPath = new String(Files.readAllBytes(new File(classPath.substring(1)).toPath()), "UTF-8");
        StringBuilder urls = new StringBuilder();
        for (String entry : classPath.split(File.pathSeparator)) {
            if (!entry.isEmpty()) urls.append(new File(entry).toURI().toASCIIString()).append(' ');
        }
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
        manifest.getMainAttributes().putValue("Premain-Class", SELF);
        manifest.getMainAttributes().putValue("Can-Retransform-Classes", "true");
        manifest.getMainAttributes().putValue("Class-Path", urls.toString().trim());
        // The child's temporary folder is on its class path, so that it can put classes there.
        File folder = Files.createTempDirectory("clinch").toFile(), agent = new File(folder, "agent.jar");
        new JarOutputStream(new FileOutputStream(agent), manifest).close();
        File home = new File(Agent.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        int status = ENDED;
        for (int number = 0; number < runs && status != CONFIRMED; number++) {
            ProcessBuilder child = new ProcessBuilder(
                new File(System.getProperty("java.home"), "bin/java").getPath(), "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
                "-Xbootclasspath/a:" + home, "-javaagent:" + agent + "=" + number, "-cp", agent + File.pathSeparator + folder, "-Dleash=true",
                "-Djava.awt.headless=true", "-Djava.io.tmpdir=" + folder, SELF);
            status = child.redirectOutput(ProcessBuilder.Redirect.INHERIT).redirectError(ProcessBuilder.Redirect.INHERIT).start().waitFor();
        }
        delete(folder);
        return status;
    }

    static void delete(File file) {
        File[] children = Files.isSymbolicLink(file.toPath()) ? null : file.listFiles();
        for (int i = 0; children != null && i < children.length; i++) delete(children[i]);
        file.delete();
    }

    void install(Instrumentation instrumentation) {
        for (int i = 0; i < PROPERTIES.length; i += 2) System.setProperty(PROPERTIES[i], PROPERTIES[i + 1]);
        instrumentation.addTransformer(this, true);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
        try {
            String className = name == null ? "" : name.replace('/', '.');
            return hasGate(className, null) ? patch(className, ByteBuffer.wrap(bytes.clone())) : null;
        } catch (IOException impossible) {
            return null;
        }
    }
}
