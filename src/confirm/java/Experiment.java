import java.util.*;

/** A scenario's outcomes, and the plans that force them. */
final class Experiment {
    static final long[] PATIENCE = {500, 500, 2_000, 500, 20_000};
    static final int MAX_GATES = 40, MAX_PAUSED = 4;

    final Class<? extends Runner> scenario;
    final List<String> expected = new ArrayList<>();
    final List<Map<String, Boolean>> plans = new ArrayList<>();
    boolean hasRealCode;

    Experiment(Class<? extends Runner> scenario) {
        this.scenario = scenario;
    }

    void expect(String... outcome) {
        expected.add(String.join("", outcome));
        plans.add(new LinkedHashMap<String, Boolean>());
    }

    void force(boolean suspends, String... turns) {
        plans.get(plans.size() - 1).putIfAbsent(String.join("", turns), suspends);
    }

    /** The gates of real code cannot be counted beforehand. So each thread is paused at each of its first, while the others run. */
    void forceByPauses(int threads) {
        hasRealCode = true;
        for (int gate = 1; gate <= MAX_GATES; gate++) {
            for (int paused = 1; paused <= Math.min(threads, MAX_PAUSED); paused++) {
                StringBuilder turns = new StringBuilder(paused + ":" + gate);
                for (int next = 1; next < threads; next++) turns.append(" " + ((paused - 1 + next) % threads + 1) + ":1000000");
                force(false, turns.toString());
            }
        }
    }

    private String once(String turns, boolean suspends, long patience, List<String> wanted) throws Exception {
        Runner runner = scenario.getConstructor().newInstance();
        runner.perform(turns, suspends, patience);
        // A thread that was only slow may have been taken for blocked.
        if (!wanted.contains(runner.outcome())) runner.awaitRest(turns == null ? 200_000 : 5_000);
        // So may one that waits for a thread of the real code, which is not watched.
        if (hasRealCode && runner.outcome().contains("blocked")) runner.awaitRest(250_000);
        return runner.outcome();
    }

    void perform(int forced, int freeRuns) throws Exception {
        for (int number = 0; number < forced; number++) {
            String observed = "nothing";
            List<String> wanted = expected.subList(number, number + 1);
            for (long patience : hasRealCode ? new long[] {2_000} : PATIENCE) {
                for (Map.Entry<String, Boolean> plan : plans.get(number).entrySet()) {
                    if (!wanted.contains(observed)) observed = once(plan.getKey(), plan.getValue(), patience, wanted);
                }
            }
            System.out.println((wanted.contains(observed) ? "forced " : "missed ") + number + " " + observed);
        }
        for (int run = 0; run < freeRuns; run++) {
            String observed = once(null, false, PATIENCE[0], expected);
            if (!expected.contains(observed)) System.out.println("unexpected outcome " + observed);
        }
        System.out.println("performed " + scenario.getName());
    }
}
