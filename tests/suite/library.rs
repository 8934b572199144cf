//! The library as a Rust program uses it.

use clinch::{
    Baseline, ClassBuilder, ClassPath, ErrorKind, Finding, LoaderBuilder, Locking, Options,
    Scenario, ScenarioBuilder, ThreadBuilder, Verdict,
};

use crate::support::{files, folder};

#[test]
fn a_built_scenario_is_the_same_as_its_file() {
    let peer = |name, other, class| {
        LoaderBuilder::new(name)
            .lock(Locking::Loader)
            .import(class, other)
    };
    let builder = ScenarioBuilder::new()
        .jdk(17)
        .expect(Verdict::Deadlock)
        .loader(peer("a", "b", "BaseB"))
        .loader(peer("b", "a", "BaseA"))
        .class(
            ClassBuilder::new("BaseA")
                .loader("a")
                .fields(["x"])
                .method("set", ["put BaseA.x = 1"]),
        )
        .class(ClassBuilder::new("BaseB").loader("b"))
        .class(ClassBuilder::new("A").loader("a").extends("BaseB"))
        .class(ClassBuilder::new("B").loader("b").extends("BaseA"))
        .thread(
            ThreadBuilder::new("one")
                .count(2)
                .steps(["forname A via a"]),
        )
        .thread(ThreadBuilder::new("two").loader("b").steps(["call B.set"]));
    let saved = Scenario::parse(&builder.to_toml()).unwrap();
    let run = builder
        .build()
        .unwrap()
        .check(&Options::default())
        .worst
        .unwrap();
    assert_eq!(run.outcome.verdict, saved.expected());
    assert_eq!(saved.replay(&run.schedule).unwrap(), run.outcome);
}

#[test]
fn a_scenario_written_out_has_the_same_outcomes() {
    let outcomes = |scenario: &Scenario| {
        Vec::from_iter(
            scenario
                .outcomes(&Options::default())
                .runs
                .into_iter()
                .map(|run| run.outcome),
        )
    };
    for file in files("scenarios", "toml") {
        let scenario = Scenario::open(&file).unwrap();
        let text = scenario.to_toml();
        if !text.contains("classpath") {
            assert_eq!(
                outcomes(&Scenario::parse(&text).unwrap()),
                outcomes(&scenario),
                "{file:?}"
            );
        }
    }
}

#[test]
fn a_builder_reports_all_its_mistakes() {
    let error = ScenarioBuilder::new()
        .loader(LoaderBuilder::new("app").child_first())
        .thread(ThreadBuilder::new("t").count(0).steps(["nwe A", "new A"]))
        .build()
        .unwrap_err();
    for part in [
        "may set only `classpath`",
        "`count` takes",
        "unknown step `nwe`",
        "unknown class `A`",
    ] {
        assert!(error.to_string().contains(part), "{part}: {error}");
    }
}

#[test]
fn an_error_has_a_kind_and_a_place() {
    let folder = folder(&[
        ("s.toml", "\n\nthread = [{ name = 't', steps = ['new A'] }]"),
        ("known", "clinch scan baseline v1\nxyz"),
    ]);
    let [scenario, baseline, jar] =
        ["s.toml", "known", "a.jar"].map(|name| folder.path().join(name));
    let errors = [
        (
            Scenario::open(&scenario).err(),
            ErrorKind::Scenario,
            &scenario,
            Some(3),
        ),
        (
            Baseline::<Finding>::read(&baseline).err(),
            ErrorKind::Baseline,
            &baseline,
            Some(2),
        ),
        (
            ClassPath::builder().target(&jar).open().err(),
            ErrorKind::ClassPath,
            &jar,
            None,
        ),
    ];
    for (error, kind, path, line) in errors {
        let error = error.unwrap();
        let place = error.place().unwrap();
        assert_eq!(
            (error.kind(), &place.path, place.line),
            (kind, path, line),
            "{error}"
        );
    }
}
