//! The command line: exit codes, formats, and what it does with files and pipes.

use std::process::{Command, Stdio};

use crate::escaping::MARKUP;
use crate::generate::families::family;
use crate::support::{clinch, clinch_in, files, folder};

const SERIAL: &str = "scenarios/locking/peer-loaders-serial.toml";

#[test]
fn the_teaching_scenarios_are_as_they_expect() {
    let output = clinch(&["check", "scenarios"]);
    let count = files("scenarios", "toml").len();
    assert_eq!(
        (output.code, output.stdout.lines().count()),
        (0, count + 1),
        "{}",
        output.stdout
    );
    assert!(count >= 25 && !output.stdout.contains('\u{1b}'));
}

#[test]
fn exit_codes_tell_the_four_cases_apart() {
    let (ok, wrong) = (
        family("dag", 4).toml(),
        family("ring", 2).toml().replace("deadlock", "ok"),
    );
    let folder = folder(&[
        ("ok.toml", &ok),
        ("wrong.toml", &wrong),
        ("bad.toml", "x = 1"),
        ("empty/notes.txt", ""),
        ("mac/ok.toml", &ok),
        ("mac/._ok.toml", "\0"),
    ]);
    let code = |args: &[&str]| clinch_in(folder.path(), &[&["check"], args].concat()).code;
    assert_eq!(
        [
            code(&["ok.toml"]),
            code(&["mac"]),
            code(&["ok.toml", "wrong.toml"])
        ],
        [0, 0, 1]
    );
    assert_eq!(
        [
            code(&["wrong.toml", "bad.toml"]),
            code(&["empty"]),
            code(&["gone.toml"]),
            code(&["ok.toml", "--format", "csv"])
        ],
        [2; 4]
    );
    assert!(
        clinch_in(
            folder.path(),
            &["check", "ok.toml", "--unreduced", "--max-states", "9"]
        )
        .stdout
        .contains("reached --max-states after 9 states")
    );
    let cut = clinch_in(
        folder.path(),
        &[
            "check",
            "ok.toml",
            "--unreduced",
            "--max-states",
            "9",
            "--format",
            "json",
        ],
    );
    assert_eq!(
        (cut.code, &cut.json()["verdict"], &cut.json()["complete"]),
        (3, &"unknown".into(), &false.into())
    );
}

#[test]
fn the_printed_command_replays_and_so_does_the_json() {
    let folder = folder(&[("a b.toml", &std::fs::read_to_string(SERIAL).unwrap())]);
    let told = clinch_in(folder.path(), &["check", "a b.toml", "--explain"]).stdout;
    let schedule = told
        .split("clinch replay 'a b.toml' --schedule ")
        .nth(1)
        .unwrap()
        .trim();
    std::fs::write(
        folder.path().join("run.json"),
        clinch_in(folder.path(), &["check", "a b.toml", "--format", "json"]).stdout,
    )
    .unwrap();
    for schedule in [schedule, "@run.json"] {
        assert_eq!(
            clinch_in(
                folder.path(),
                &[
                    "replay",
                    "a b.toml",
                    "--schedule",
                    schedule,
                    "--format",
                    "json"
                ]
            )
            .json()["verdict"],
            "deadlock"
        );
    }
}

#[test]
fn a_deadlock_is_shrunk_to_the_threads_that_it_needs() {
    let folder = folder(&[("ring.toml", &family("ring", 40).toml())]);
    let told = clinch_in(folder.path(), &["check", "ring.toml", "--explain"]).stdout;
    assert_eq!(told.matches("is initializing").count(), 2, "{told}");
}

#[test]
fn run_tallies_outcomes_and_logs_spans() {
    let tally = clinch(&[
        "run",
        "scenarios/initialization/once.toml",
        "--repeat",
        "300",
    ]);
    assert!(
        tally.code == 0 && tally.stdout.contains("300 runs, 3 outcomes"),
        "{}",
        tally.stdout
    );
    let log = clinch(&["run", "scenarios/dead-thread/dead-thread.toml", "-v"]).stderr;
    assert!(
        log.contains("thread{name=t-")
            && log.contains("loader{name=app}: defines DeadThread in app"),
        "{log}"
    );
}

#[test]
fn compare_shows_what_each_policy_does() {
    let result = clinch(&["compare", SERIAL, "--format", "json"]).json();
    let verdicts: Vec<_> = result["policies"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{}={}", it["name"], it["verdict"]).replace('"', ""))
        .collect();
    assert_eq!(
        verdicts.join(" "),
        "as-written=deadlock global=ok loader=deadlock striped=ok name=ok none=ok"
    );

    let sweep = clinch(&[
        "compare",
        "scenarios/studies/start-up.toml",
        "--threads",
        "1,8,32",
        "--format",
        "csv",
    ])
    .stdout;
    let figure = |row: &str, column| {
        sweep
            .lines()
            .find(|line| line.starts_with(row))
            .unwrap()
            .split(',')
            .nth(column)
            .unwrap()
            .parse::<u32>()
            .unwrap()
    };
    // One thread takes the sum of its costs, 3,500 µs, give or take the jitter. A serial loader loads eight modules in turn.
    assert!(
        (3200..3800).contains(&figure("name,1,", 4))
            && figure("name,8,", 4) < 4000
            && figure("loader,8,", 4) > 8 * 2000,
        "{sweep}"
    );
    assert_eq!(
        [
            figure("name,1,", 6),
            figure("name,32,", 9),
            figure("global,32,", 9),
            figure("loader,32,", 9)
        ],
        [0, 34, 1, 0]
    );
}

#[test]
fn junit_has_a_case_for_each_scenario() {
    let folder = folder(&[
        ("ok.toml", &family("dag", 1).toml()),
        ("wrong.toml", MARKUP),
        ("bad.toml", "x = 1"),
    ]);
    let report = clinch_in(folder.path(), &["check", ".", "--format", "junit"]).stdout;
    assert!(
        report.contains(r#"tests="3" skipped="0" failures="1" errors="1""#)
            && report.contains("waits for"),
        "{report}"
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_clinch"));
    let mut child = command
        .args(["check", "scenarios", "--explain"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), &output.stderr[..]),
        (Some(0), &b""[..])
    );
}

#[test]
fn a_new_user_gets_a_starter_a_schema_completions_and_a_manual() {
    let folder = folder(&[]);
    let code = |args: &[&str]| clinch_in(folder.path(), args).code;
    assert_eq!(
        [
            code(&["init"]),
            code(&["init"]),
            code(&["check", "scenario.toml"])
        ],
        [0, 2, 1]
    );
    let schema = clinch(&["schema"]).json();
    assert_eq!(
        schema["properties"]["thread"]["items"]["required"],
        serde_json::json!(["name", "steps"])
    );
    assert!(
        clinch(&["completions", "zsh"])
            .stdout
            .contains("write-baseline")
    );
    assert!(clinch(&["man"]).stdout.contains(".SH \"CLINCH SCAN\""));
    let help = clinch(&["--help"]).stdout;
    let commands = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.trim_start().starts_with("help"));
    for command in commands
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !name.is_empty())
    {
        assert!(
            clinch(&[command, "--help"])
                .stdout
                .contains(&format!("\n  clinch {command}")),
            "{command} has no example"
        );
    }
}

#[test]
fn a_thread_that_waits_forever_shows_in_the_log_and_in_a_journey() {
    let file = "scenarios/dead-thread/dead-thread.toml";
    assert!(
        clinch(&["run", file, "-v"])
            .stderr
            .contains("waits for the initialization of DeadThread")
    );
    let journey = clinch(&["journey", "DeadThread", file]).stdout;
    assert!(
        journey.contains("spins forever")
            && journey.contains("waits forever for the initialization"),
        "{journey}"
    );
}

#[test]
fn the_json_of_outcomes_replays_its_worst() {
    let folder = folder(&[(
        "all.json",
        &clinch(&["outcomes", SERIAL, "--format", "json"]).stdout,
    )]);
    let schedule = format!("@{}", folder.path().join("all.json").display());
    assert_eq!(
        clinch(&[
            "replay",
            SERIAL,
            "--schedule",
            &schedule,
            "--format",
            "json"
        ])
        .json()["verdict"],
        "deadlock"
    );
}

#[test]
fn a_sweep_may_do_better_than_expected() {
    assert_eq!(clinch(&["compare", SERIAL, "--threads", "1,2"]).code, 0);
}

#[test]
fn a_filter_that_matches_nothing_cannot_pass_a_gate() {
    let output = clinch(&[
        "scan",
        "scenarios/linking/classes",
        "--include",
        "Shape,Shpae",
    ]);
    assert!(
        output.code == 2 && output.stderr.contains("--include Shpae matches no class"),
        "{}",
        output.stderr
    );
}

#[test]
fn a_missing_class_is_explained_by_the_likely_slip() {
    let scenario = |step: &str| {
        format!(
            "loader = [{{ name = 'p' }}]\nclass = [{{ name = 'Plugin', loader = 'p' }}]\nthread = [{{ name = 't', steps = ['{step}'] }}]"
        )
    };
    let folder = folder(&[
        ("a.toml", &scenario("forname Plugin")),
        ("b.toml", &scenario("forname Plugn via p")),
    ]);
    assert!(
        clinch_in(folder.path(), &["check", "a.toml"])
            .stdout
            .contains("cannot find Plugin, which p has")
    );
    assert!(
        clinch_in(folder.path(), &["check", "b.toml"])
            .stdout
            .contains("did you mean Plugin?")
    );
}

#[test]
fn what_is_valid_but_can_have_no_effect_is_noted() {
    let scenario =
        "class = [{ name = 'com.b.Api', loader = 'b' }]\nthread = [{ name = 't', steps = ['try load Gone via a'] }]
        [[loader]]\nname = 'b'\n[[loader]]\nname = 'a'
        imports = { 'com.*' = 'b', 'com.b.Api' = 'b', Gone = 'b', 'com.bb.*' = 'b' }";
    let folder = folder(&[
        ("imports.toml", scenario),
        ("plain.toml", "thread = [{ name = 't', steps = [] }]"),
    ]);
    let check = clinch_in(folder.path(), &["check", "imports.toml"]);
    assert_eq!(
        (check.code, &*check.stderr),
        (
            0,
            "note: imports.toml:7: the import `com.bb.*` matches no class\n"
        )
    );
    let notes = |file| {
        clinch_in(folder.path(), &["compare", file])
            .stderr
            .contains("has none")
    };
    assert_eq!(["imports.toml", "plain.toml"].map(notes), [false, true]);
}

#[test]
fn a_run_that_is_not_as_expected_says_what_was() {
    let folder = folder(&[(
        "s.toml",
        "thread = [{ name = 't', steps = [] }]\nexpect = { verdict = 'hang' }",
    )]);
    let run = clinch_in(folder.path(), &["run", "s.toml"]);
    assert_eq!(
        (run.code, run.stdout.lines().next()),
        (1, Some("ok        s.toml  (expected hang)"))
    );
}

#[test]
#[cfg(unix)]
fn a_baseline_is_written_through_a_pipe_and_a_dangling_link() {
    use std::os::unix::fs::FileTypeExt;

    let folder = folder(&[]);
    let [pipe, link, target] = ["pipe", "link", "target"].map(|name| folder.path().join(name));
    assert!(
        Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    std::os::unix::fs::symlink(&target, &link).unwrap();
    let reader = std::thread::spawn({
        let pipe = pipe.clone();
        move || std::fs::read_to_string(pipe).unwrap()
    });
    for path in [&pipe, &link] {
        let output = clinch(&[
            "scan",
            "scenarios/linking/classes",
            "--write-baseline",
            path.to_str().unwrap(),
        ]);
        assert_eq!(output.code, 0, "{}", output.stderr);
    }
    assert!(pipe.symlink_metadata().unwrap().file_type().is_fifo() && link.is_symlink());
    let written = std::fs::read_to_string(target).unwrap();
    assert!(written.starts_with("clinch scan baseline v1\n"));
    assert_eq!(reader.join().unwrap(), written);
}
