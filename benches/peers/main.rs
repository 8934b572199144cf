//! Measures clinch beside its peers, and prints the tables of docs/performance.md.
//!
//! `cargo bench` runs all parts, and `cargo bench -- spin jars` those named. It needs spin, gcc,
//! python3, unzip and a JDK. A `check` that is not right and complete stops it.

#[path = "../../tests/suite/generate/mod.rs"]
#[allow(dead_code)]
mod generate;
mod measure;

use std::path::{Path, PathBuf};
use std::process::Command;

use generate::{dump, everyday, families, mixes};
use measure::{Cost, Seconds, measure};

const FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/peers");
const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers");
const SPIN_FLAGS: &str =
    "-O2 -DSAFETY -DNOBOUNDCHECK -DNOFAIR -DNOCOMP -DVECTORSZ=1024 -DMEMLIM=4000";
/// The flags with which HotSpot is fastest on a short job.
const QUICK_START: [&str; 2] = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"];

/// A job, what clinch took for it, and its peer's name and cost.
type Match = (String, Cost, &'static str, Cost);

fn main() {
    let parts: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|name| name == part);
    std::fs::create_dir_all(FOLDER).unwrap();
    std::env::set_current_dir(FOLDER).unwrap();
    let matches = [
        wanted("spin").then(against_spin),
        wanted("jars").then(on_jars),
    ];
    let matches: Vec<_> = matches.into_iter().flatten().flatten().collect();
    if !matches.is_empty() {
        println!(
            "\n| Job | clinch | Wall time | Memory | Peer | Its time | Ratio |\n|---|--:|--:|--:|---|--:|--:|"
        );
        for (job, ours, peer, theirs) in &matches {
            println!(
                "| {job} | {ours} | {} | {} MB | {peer} | {theirs} | {:.1} |",
                Seconds(ours.wall_seconds),
                ours.megabytes,
                theirs.seconds / ours.seconds
            );
        }
        std::fs::write("peers.svg", chart(&matches)).unwrap();
        println!("\nThe chart is {FOLDER}/peers.svg.");
    }
    let tables: [(&str, fn()); 5] = [
        ("families", || growth(&families::ALL, families::family)),
        ("everyday", || growth(&everyday::ALL, everyday::family)),
        ("mixes", on_mixes),
        ("commands", other_commands),
        ("dumps", on_dumps),
    ];
    for (_, table) in tables.into_iter().filter(|(part, _)| wanted(part)) {
        table();
    }
}

fn command(program: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments);
    command
}

fn clinch(arguments: &[&str]) -> Command {
    command(env!("CARGO_BIN_EXE_clinch"), arguments)
}

fn shell(script: &str) {
    assert!(
        command("bash", &["-ec", script])
            .env("SOURCES", SOURCES)
            .status()
            .unwrap()
            .success(),
        "{script}"
    );
}

fn check(tables: &generate::Tables) -> Cost {
    std::fs::write("scenario.toml", tables.toml()).unwrap();
    measure(&mut clinch(&["check", "scenario.toml"]), &[0])
}

/// SPIN gets the best of several settings, and its time is that of the compiled verifier alone.
fn against_spin() -> Vec<Match> {
    let race = |(family, n): (&str, usize)| {
        let setting = |(model, flags): (&str, &str)| {
            shell(&format!(
                r#"python3 "$SOURCES/promela.py" {family} {n} {model} > m.pml; spin -a m.pml > /dev/null; gcc {SPIN_FLAGS} {flags} -o pan pan.c"#
            ));
            measure(&mut command("./pan", &["-n", "-w22"]), &[0])
        };
        let settings: &[_] = if family == "dag" {
            &[("", ""), ("--cutoff", ""), ("--cutoff", "-DP_RAND")]
        } else {
            &[("", "-DP_RAND")]
        };
        let best = settings
            .iter()
            .copied()
            .map(setting)
            .min_by(|a, b| a.seconds.total_cmp(&b.seconds))
            .unwrap();
        (
            format!("check {family}({n})"),
            check(&families::family(family, n)),
            "SPIN",
            best,
        )
    };
    [("dag", 11), ("plugins-serial", 16)].map(race).into()
}

fn on_jars() -> Vec<Match> {
    shell(r#""$SOURCES/fetch.sh" .; javac -d oracle "$SOURCES/../../tests/java/Oracle.java""#);
    let read = |job: &str, name: &str, jars: &str| {
        let unzip = measure(&mut command("unzip", &["-tq", jars]), &[0]);
        (
            format!("{job} {name}"),
            measure(&mut clinch(&[job, jars]), &[0, 1, 3]),
            "unzip -tq",
            unzip,
        )
    };
    let java = std::env::var_os("JAVA_HOME").map_or_else(
        || PathBuf::from("java"),
        |home| Path::new(&home).join("bin/java"),
    );
    let hotspot = measure(
        Command::new(java).args(QUICK_START).args([
            "-cp",
            "oracle",
            "Oracle",
            "judge",
            "guava.jar",
        ]),
        &[0],
    );
    let link = (
        "link Guava".to_owned(),
        measure(&mut clinch(&["link", "guava.jar"]), &[0, 1]),
        "HotSpot",
        hotspot,
    );
    vec![
        read("scan", "Guava", "guava.jar"),
        read("scan", "pyspark", "pyspark/*.jar"),
        read("loaders", "pyspark", "pyspark/*.jar"),
        link,
    ]
}

fn growth(names: &[&str], family: fn(&str, usize) -> generate::Tables) {
    println!("\n| Family | n = 1,000 | n = 10,000 | Growth | Memory |\n|---|--:|--:|--:|--:|");
    for name in names {
        let [small, large] = [1_000, 10_000].map(|n| check(&family(name, n)));
        println!(
            "| {name} | {small} | {large} | {:.1} | {} MB |",
            large.seconds / small.seconds,
            large.megabytes
        );
    }
}

fn on_mixes() {
    println!("\n| Planted | Slowest of 5 mixes |\n|---|--:|");
    for fault in [None].into_iter().chain(mixes::FAULTS.map(Some)) {
        let costs = (0..5).map(|seed| check(&mixes::mix(seed, 3_000, 64, fault)));
        let name = fault.map_or("nothing".to_owned(), |fault| {
            format!("{fault:?}").to_lowercase()
        });
        println!(
            "| {name} | {} |",
            costs
                .max_by(|a, b| a.seconds.total_cmp(&b.seconds))
                .unwrap()
        );
    }
}

fn on_dumps() {
    println!(
        "\n| Dump | 10,000 threads | 100,000 threads | Growth | Memory |\n|---|--:|--:|--:|--:|"
    );
    for (title, names_class) in [("JDK 17", true), ("JDK 8", false)] {
        let [small, large] = [10_000, 100_000].map(|threads| {
            std::fs::write("dump.txt", dump::crowd(threads, names_class)).unwrap();
            measure(&mut clinch(&["diagnose", "dump.txt"]), &[1])
        });
        println!(
            "| {title} | {small} | {large} | {:.1} | {} MB |",
            large.seconds / small.seconds,
            large.megabytes
        );
    }
}

fn other_commands() {
    println!("\n| Command | Scenario | n = 10 | n = 1,000 | n = 10,000 |\n|---|---|--:|--:|--:|");
    let jobs: [(&str, &str, &[&str]); 7] = [
        ("`outcomes`", "dag", &["outcomes"]),
        ("`run`", "dag", &["run"]),
        ("`run`", "ring", &["run"]),
        ("`replay`", "ring", &["replay", "--schedule", "@run.json"]),
        (
            "`check`, shrunk and told",
            "needle",
            &["check", "--explain"],
        ),
        (
            "`check`, as HTML",
            "plugins-serial",
            &["check", "--format", "html"],
        ),
        ("`compare`", "plugins", &["compare", "--repeat", "3"]),
    ];
    for (title, family, arguments) in jobs {
        let time = |n| {
            std::fs::write("scenario.toml", families::family(family, n).toml()).unwrap();
            std::fs::write(
                "run.json",
                clinch(&["check", "scenario.toml", "--format", "json"])
                    .output()
                    .unwrap()
                    .stdout,
            )
            .unwrap();
            measure(clinch(arguments).arg("scenario.toml"), &[0, 1]).to_string()
        };
        println!(
            "| {title} | {family} | {} |",
            [10, 1_000, 10_000].map(time).join(" | ")
        );
    }
    let parse = |n| {
        std::fs::write("scenario.toml", families::family("published", n).toml()).unwrap();
        measure(
            &mut clinch(&["replay", "scenario.toml", "--schedule", "v1-0-"]),
            &[2],
        )
        .to_string()
    };
    println!(
        "| parsing alone | published | {} |",
        [10, 1_000, 10_000].map(parse).join(" | ")
    );
}

/// A pair of bars for each job, on a logarithmic scale from 0.1 ms to 100 s.
fn chart(matches: &[Match]) -> String {
    let x = |seconds: f64| (190.0 + 70.0 * (seconds.log10() + 4.0)).round();
    let height = 44 * matches.len() + 60;
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{height}" font-family="sans-serif" font-size="12">"##
    );
    svg += r##"<rect width="100%" height="100%" fill="#fff"/><text x="8" y="18" font-weight="bold">CPU time, logarithmic</text>"##;
    for (power, label) in (-3..).zip(["1 ms", "10 ms", "100 ms", "1 s", "10 s"]) {
        let x = x(10_f64.powi(power));
        svg += &format!(
            r##"<path d="M{x} 28V{}" stroke="#ddd"/><text x="{x}" y="{}" text-anchor="middle">{label}</text>"##,
            height - 24,
            height - 8
        );
    }
    for (row, (job, ours, peer, theirs)) in matches.iter().enumerate() {
        svg += &format!(
            "\n<text x=\"180\" y=\"{}\" text-anchor=\"end\">{job}</text>",
            53 + 44 * row
        );
        for (y, name, cost, colour) in [
            (32 + 44 * row, "clinch", ours, "#0072b2"),
            (49 + 44 * row, peer, theirs, "#999"),
        ] {
            svg += &format!(
                r#"<rect x="190" y="{y}" width="{}" height="15" fill="{colour}"/>"#,
                x(cost.seconds) - 190.0
            );
            svg += &format!(
                r#"<text x="{}" y="{}">{name}, {cost}</text>"#,
                x(cost.seconds) + 6.0,
                y + 12
            );
        }
    }
    svg + "\n</svg>\n"
}
