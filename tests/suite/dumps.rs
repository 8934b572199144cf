//! `diagnose`. The files of `tests/dumps` are real dumps, less their idle threads.
//! `expected.tsv` has the verdict, the cycle and who is behind, as far as the text alone shows them.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use clinch::{Diagnosis, ErrorKind, Health};

use crate::generate::dump::crowd;
use crate::java::{self, text};
use crate::support::{clinch, folder};

fn diagnose(dump: &[u8]) -> Diagnosis {
    clinch::diagnose("dump", dump, None).unwrap()
}

fn answer(diagnosis: &Diagnosis) -> String {
    let sorted = |mut names: Vec<String>| {
        names.sort();
        names.join(",")
    };
    format!(
        "{}\t{}\t{}",
        diagnosis.verdict.name(),
        sorted(diagnosis.cycles.concat()),
        sorted(diagnosis.behind.clone())
    )
}

fn cases() -> Vec<(String, String)> {
    let table = std::fs::read_to_string("tests/dumps/expected.tsv").unwrap();
    let rows = table.lines().map(|row| row.split_once('\t').unwrap());
    rows.map(|(file, expected)| (format!("tests/dumps/{file}"), expected.to_owned()))
        .collect()
}

#[test]
fn every_form_of_dump_is_read_as_people_save_it() {
    for (file, expected) in cases() {
        let dump = std::fs::read_to_string(&file).unwrap();
        let prefixed = |prefix: &str| {
            dump.lines()
                .map(|line| format!("{prefix}{line}\n"))
                .collect::<String>()
        };
        let mut variants = vec![
            dump.clone().into_bytes(),
            dump.replace('\n', "\r\n").into_bytes(),
            format!("\u{feff}{dump}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect(),
        ];
        if file.ends_with(".txt") {
            let docker = dump
                .lines()
                .map(|line| format!("{}\n", serde_json::json!({ "log": format!("{line}\n") })));
            let texts = [
                prefixed("> "),
                prefixed("Jan  4 10:00:00 web-1 java[7]: "),
                docker.collect(),
                dump.replace('<', "&lt;"),
                dump.replace('\t', "\u{a0} "),
            ];
            variants.extend(texts.map(String::into_bytes));
        }
        for (number, variant) in variants.iter().enumerate() {
            assert_eq!(
                answer(&diagnose(variant)),
                expected,
                "{file}, variant {number}"
            );
        }
    }
}

#[test]
fn an_emitted_scenario_has_the_verdict_of_its_dump_and_replays() {
    for (file, expected) in cases() {
        let folder = folder(&[]);
        let output = clinch(&["diagnose", &file, "--emit", text(folder.path())]);
        assert_eq!(
            output.code,
            i32::from(!expected.starts_with("clean")),
            "{file}"
        );
        if output.code == 1 {
            let verdict = if expected.starts_with("blocked") {
                "hang"
            } else {
                "deadlock"
            };
            let command = output
                .stdout
                .split("Replay: clinch ")
                .nth(1)
                .unwrap()
                .lines()
                .next()
                .unwrap();
            assert!(
                clinch(&Vec::from_iter(command.split(' ')))
                    .stdout
                    .starts_with(verdict),
                "{file}"
            );
            assert_eq!(clinch(&["check", text(folder.path())]).code, 0, "{file}");
        }
    }
}

#[test]
fn it_says_what_would_settle_another_reading() {
    let read = |name: &str| diagnose(&std::fs::read(format!("tests/dumps/{name}.txt")).unwrap());
    assert!(read("superclass").certain && read("healthy").certain);
    assert!(read("stack-traces").doubts[0].contains("`jstack PID` tells them apart"));
    assert!(read("jhsdb").doubts[0].contains("The classes"));
}

#[test]
fn a_damaged_dump_hides_no_deadlock() {
    let read = |name: &str| std::fs::read_to_string(format!("tests/dumps/{name}.txt")).unwrap();
    let (healthy, hung) = (read("healthy"), read("superclass"));
    let cut_off = |dump: &str| dump[..dump.find("JNI global").unwrap()].to_owned();
    let verdict = |text: String| diagnose(text.as_bytes()).verdict;
    assert_eq!(verdict(healthy.clone() + &cut_off(&hung)), Health::Deadlock);
    assert!(
        diagnose(healthy.as_bytes()).certain && !diagnose(cut_off(&healthy).as_bytes()).certain
    );

    let docker = |dump: &str| -> String {
        let record = |line| format!("{}\n", serde_json::json!({ "log": format!("{line}\n") }));
        dump.lines().map(record).collect()
    };
    assert_eq!(
        verdict(docker(&healthy) + "{\"log\":\"cut\n" + &docker(&hung)),
        Health::Deadlock
    );

    let json = std::fs::read_to_string("tests/dumps/virtual-json.json").unwrap();
    assert_eq!(
        verdict(format!("```json\n{json}\n```")),
        verdict(json.clone())
    );
    let error = clinch::diagnose("dump", &json.as_bytes()[..json.len() / 2], None)
        .err()
        .unwrap();
    assert!(error.to_string().contains("JSON is damaged"), "{error}");

    let other_form = read("loaders-threadinfo");
    assert_eq!(diagnose((healthy + &other_form).as_bytes()).dumps, 2);
}

#[test]
fn a_crowd_of_victims_takes_a_few_lines() {
    for names_class in [true, false] {
        let folder = folder(&[("dump.txt", &crowd(602, names_class))]);
        let output = clinch(&["diagnose", text(&folder.path().join("dump.txt"))]).stdout;
        assert!(
            output.contains("with 300 more threads behind") && output.lines().count() < 50,
            "{output}"
        );
    }
}

#[test]
fn a_text_with_no_thread_is_bad_input_and_scan_points_here() {
    let log = "INFO GET \"/health\" 200\njava.lang.Error: x\n\tat a.B.<clinit>(B.java:1)\n";
    for input in ["", "{}", log] {
        assert_eq!(
            clinch::diagnose("dump", input.as_bytes(), None)
                .err()
                .map(|it| it.kind()),
            Some(ErrorKind::Dump)
        );
    }
    let output = clinch(&["scan", "tests/dumps/superclass.txt"]);
    assert!(output.code == 2 && output.stderr.contains("clinch diagnose"));
}

#[test]
fn a_name_stays_text_in_the_page() {
    let dump = crowd(4, true).replace("worker-0", "<script>x</script>");
    let folder = folder(&[("dump.txt", &dump)]);
    let page = clinch(&[
        "diagnose",
        text(&folder.path().join("dump.txt")),
        "--format",
        "html",
    ])
    .stdout;
    assert!(page.contains("Who waits for whom") && !page.contains("<script>x"));
}

/// Two threads look alike in the dump, and only the bytecode tells which has claimed the subclass.
#[test]
#[ignore = "needs a JDK"]
fn the_classes_settle_a_real_dump_unless_they_are_other_ones() {
    let source = r#"public class Main {
        public static class Base { static { pause(600); new Sub(); } }
        public static class Sub extends Base {}
        static void pause(long time) { try { Thread.sleep(time); } catch (InterruptedException never) {} }
        static void start(String name, Runnable work) { new Thread(work, name).start(); pause(150); }
        public static void main(String[] args) {
            start("first", () -> new Base());
            start("bystander", () -> new Base());
            start("second", () -> new Sub());
            pause(600);
            System.out.println("hung");
        }
    }"#;
    let folder = folder(&[
        ("right/Main.java", source),
        ("wrong/Main.java", &format!("{}{source}", "\n".repeat(20))),
    ]);
    let [right, wrong] = ["right", "wrong"].map(|build| folder.path().join(build));
    java::compile(&right, &right);
    java::compile(&wrong, &wrong);
    let mut jvm = Command::new(java::home().join("bin/java"))
        .args(["-cp", text(&right), "Main"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    BufReader::new(jvm.stdout.as_mut().unwrap())
        .read_line(&mut String::new())
        .unwrap();
    let dump = java::tool("jstack", [jvm.id().to_string()]);
    jvm.kill().and_then(|()| jvm.wait()).unwrap();
    let with = |dump: &str, classes| {
        let classes = clinch::ClassPath::builder().target(classes).open().unwrap();
        clinch::diagnose("dump", dump.as_bytes(), Some(&classes)).unwrap()
    };
    let as_on_jdk_8: String = dump
        .split_inclusive('\n')
        .filter(|line| !line.contains("initialization monitor"))
        .collect();
    for dump in [&dump, &as_on_jdk_8] {
        assert!(!diagnose(dump.as_bytes()).certain);
        let settled = with(dump, &right);
        assert!(
            settled.certain && answer(&settled) == "deadlock\tfirst,second\tbystander",
            "{dump}"
        );
        let scanned = clinch(&["scan", text(&right), "--format", "json"]).json();
        assert_eq!(
            settled.hangs[0].finding.as_deref(),
            scanned["findings"][0]["id"].as_str()
        );
        let unsettled = with(dump, &wrong);
        assert!(
            unsettled.verdict == Health::Deadlock
                && !unsettled.certain
                && unsettled.mismatched.contains(&"Main".to_owned())
        );
    }
}
