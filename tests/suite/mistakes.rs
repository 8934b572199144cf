//! Bad scenarios get a clear error with its place. Good ones read the same however they were saved.

use clinch::{Options, Scenario, Schedule};

const CYCLE: &str = r#"
[[class]]
name = "A"
fields = ["x"]
clinit = ["new B"]

[[class]]
name = "B"
clinit = ["print {A.x}"]

[[thread]]
name = "t1"
steps = ["new A"]

[[thread]]
name = "t2"
steps = ["new B"]
"#;

fn error(text: &str) -> String {
    Scenario::parse(text).expect_err(text).to_string()
}

#[test]
fn all_mistakes_are_shown_at_once_as_rustc_would() {
    let shown = error(
        &CYCLE
            .replace("fields", "feilds")
            .replace("[\"new A\"]", "[\"nwe A\", \"new a\"]"),
    );
    let expected = r#"error: unknown class `a`
  --> scenario.toml:13:24
   |
13 | steps = ["nwe A", "new a"]
   |                        ^
   |
   = help: did you mean `A`?"#;
    assert!(shown.contains(expected), "{shown}");
    for part in [
        "did you mean `fields`?",
        "did you mean `new`?",
        "unknown field `x`",
        "scenario.toml has 4 mistakes",
    ] {
        assert!(shown.contains(part), "{part}: {shown}");
    }
}

#[test]
fn each_kind_of_bad_input_is_named() {
    let steps = [
        ("new Nowhere", "unknown class `Nowhere`"),
        ("call A.nothing", "unknown method `nothing`"),
        ("load A via web", "unknown loader `web`"),
        ("load A via ext", "it is called `platform`"),
        ("forname A vai app", "unknown class `A vai app`"),
        ("join t3", "unknown thread `t3`"),
        ("lock m", "never released"),
        ("unlock m", "not locked here"),
        (
            "lock m\", \"lock n\", \"unlock m\", \"unlock n",
            "out of order",
        ),
        ("try lock m", "cannot cover"),
        ("put A.x = 99999999999", "malformed `put`"),
        ("assert A.x = 1", "malformed `assert`"),
        ("print {A.x", "malformed `print`"),
        ("drop app", "never unloaded"),
        ("", "unknown step"),
        ("define", "only in `load_class`"),
        ("then new A", "only in `load_class`"),
        ("notify m", "without the lock of its monitor"),
        ("wait m until A.x == 1", "without the lock of its monitor"),
        ("wait m", "malformed `wait`"),
        ("notify read m", "needs a monitor"),
        ("lock read m\", \"unlock write m", "not locked here"),
        ("finally lock m", "cannot cover"),
    ];
    for (step, why) in steps {
        let shown = error(&CYCLE.replace("[\"new A\"]", &format!("[\"{step}\"]")));
        assert!(
            shown.contains(why) && shown.contains("scenario.toml:13:"),
            "{why}: {shown}"
        );
    }
    let tables = [
        ("[[class]]\nname = 'A'", "two classes named `A`"),
        (
            "[[class]]\nname = 'C'\nextends = 'Gone'",
            "unknown class `Gone`",
        ),
        (
            "[[class]]\nname = 'C'\nmethods = { a = ['call C.b'], b = ['try call C.a'] }",
            "never ends",
        ),
        (
            "[[class]]\nname = 'C'\nconstants = { K = 1 }\nclinit = ['put C.K = 2']",
            "is a constant",
        ),
        (
            "[[class]]\nname = 'C'\ninterface = true\nclinit = ['new C']",
            "is an interface",
        ),
        ("[[class]]\nname = 'C'\ninterface = 'yes'", "true or false"),
        ("[[class]]\nclinit = []", "missing key `name`"),
        (
            "[[loader]]\nname = 'a'\nparent = 'b'\n[[loader]]\nname = 'b'\nparent = 'a'",
            "its own ancestor",
        ),
        (
            "[[loader]]\nname = 'a'\nimports = { X = 'b' }\n[[loader]]\nname = 'b'\nimports = { X = 'a' }",
            "delegation loop",
        ),
        (
            "[[loader]]\nname = 'a'\nimports = { X = 'b' }\n[[loader]]\nname = 'b'\nparent = 'a'\n[[class]]\nname = 'X'\nloader = 'b'",
            "b -> a -> b",
        ),
        (
            "[[loader]]\nname = 'app'\nlock = 'none'",
            "may set only `classpath`",
        ),
        (
            "[[loader]]\nname = 'a'\nlock = 'nmae'",
            "did you mean `name`?",
        ),
        ("[[thread]]\nname = 't1'\nsteps = []", "two threads named"),
        (
            "[[thread]]\nname = 't'\nsteps = []\ncount = 1000000000",
            "from 1 to 100000",
        ),
        ("[expect]\nverdict = 'fine'", "expected one of"),
        ("[[thread]\n", "invalid TOML"),
        ("[[class]]\nname\u{a0}= 'C'", "U+00A0"),
    ];
    for (table, why) in tables {
        let shown = error(&format!("{CYCLE}\n{table}"));
        assert!(shown.contains(why), "{why}: {shown}");
    }
    assert!(error("").contains("no threads"));
}

#[test]
fn calls_that_multiply_are_refused_at_once() {
    let methods: Vec<_> = (0..60)
        .map(|i| format!("methods.m{i} = ['call C.m{0}', 'call C.m{0}']", i + 1))
        .collect();
    let text = format!(
        "[[class]]\nname = 'C'\nmethods.m60 = []\n{}\n[[thread]]\nname = 't'\nsteps = ['call C.m0']",
        methods.join("\n")
    );
    assert!(error(&text).contains("more than 20000000 instructions"));
}

/// The checker's arguments rest on this refusal.
#[test]
fn a_notify_without_its_monitor_is_refused_in_a_method_that_loading_comes_back_to() {
    let shown = error(
        "loader = [{ name = 'l', parallel_capable = true, load_class = ['lock m for Y', 'find_loaded', 'define', 'then call C.set', 'unlock m for Y'] }]
         class = [{ name = 'C', methods = { set = ['notify m', 'load X via l'] } }, { name = 'X', loader = 'l' }]
         thread = [{ name = 't', steps = ['load X via l'] }]",
    );
    assert!(
        shown.contains("`notify m` runs without the lock"),
        "{shown}"
    );
}

/// Users store schedules, so this one must replay in every later release.
const STORED: &str = "v1-5f784f43-2x13.1x16.2x3";

#[test]
fn a_stored_schedule_replays_however_the_file_was_saved() {
    let variants = [
        CYCLE.to_owned(),
        format!("\u{feff}{}", CYCLE.replace('\n', "\r\n")),
        CYCLE.replace("new ", " new \\t ").replace("\"A\"", "' A '"),
        format!("description = '新'\n# A comment\n{CYCLE}\n[expect]\nverdict = 'deadlock'"),
    ];
    for text in variants {
        let outcome = Scenario::parse(&text)
            .unwrap()
            .replay(&STORED.parse().unwrap())
            .unwrap();
        assert_eq!(outcome.verdict, clinch::Verdict::Deadlock);
    }
}

#[test]
fn names_may_be_in_any_script() {
    let scenario = Scenario::parse(
        &CYCLE
            .replace('A', "配置")
            .replace("t1", "线程 一")
            .replace('x', "值"),
    )
    .unwrap();
    let outcome = scenario.check(&Options::default()).worst.unwrap().outcome;
    let thread = outcome.thread("线程 一").unwrap();
    assert_eq!(
        (&*thread.name, thread.status),
        ("线程 一", clinch::Status::Blocked)
    );
}

#[test]
fn other_schedules_are_refused() {
    let replay = |scenario: &str, text: &str| {
        text.parse()
            .and_then(|schedule: Schedule| Scenario::parse(scenario).unwrap().replay(&schedule))
            .unwrap_err()
            .to_string()
    };
    assert!(replay(&CYCLE.replace("t2", "other"), STORED).contains("another scenario"));
    assert!(replay(CYCLE, &STORED.replace("v1", "v3")).contains("format v3"));
    assert!(replay(CYCLE, STORED.rsplit_once('.').unwrap().0).contains("cut short"));
    assert!(replay(CYCLE, &format!("{STORED}.9x1")).contains("thread 9 cannot move"));
    assert!(replay(CYCLE, "1,2,1").contains("not a schedule"));
}

#[test]
fn each_misuse_in_a_loader_or_a_policy_is_named() {
    let bodies = [
        ("['then new A', 'define']", "no `define` comes before"),
        ("['try define']", "cannot follow"),
        ("['delegate']", "is for a policy"),
        ("['wait this until A.x == 1']", "without the lock"),
        ("['lock name for A', 'unlock name']", "must run together"),
        ("['define for a*']", "malformed pattern"),
        ("['ask nobody']", "unknown loader"),
        ("['ask web']", "delegation loop"),
        ("['new Nowhere for Unused']", "unknown class"),
        ("['load B via web', 'ask parent']", "never ends"),
        ("['load Missing', 'ask parent']", "always throws"),
        ("['ask parent']\nlock = 'name'", "takes the place of `lock`"),
    ];
    for (body, why) in bodies {
        let shown = error(&format!(
            "[[loader]]\nname = 'web'\nload_class = {body}\n{CYCLE}loader = 'web'"
        ));
        assert!(
            shown.contains(why)
                && shown.contains(&format!("scenario.toml:{}:", 2 + body.lines().count())),
            "{why}: {shown}"
        );
    }
    for (body, why) in [
        ("['new A', 'delegate']", "cannot have"),
        ("['lock name', 'delegate']", "never released"),
        ("[]", "defines no class"),
    ] {
        let shown =
            clinch::Policy::parse(&format!("[[policy]]\nname = 'mine'\nload_class = {body}"))
                .unwrap_err()
                .to_string();
        assert!(
            shown.contains(why) && shown.contains("policies.toml:"),
            "{why}: {shown}"
        );
    }
}
