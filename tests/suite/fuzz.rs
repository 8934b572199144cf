//! No input makes clinch panic, hang or take much memory.
//!
//! Each test makes a few hundred seeded mutations. `FUZZ_SECONDS` makes it go on for that long, and
//! `CLINCH_JARS` gives real classes to start from. A failure names its seed.

use std::io::Read;
use std::time::{Duration, Instant};

use clinch::{Options, Scenario};
use fastrand::Rng;

use crate::assemble::{archive, class, image, runtime};
use crate::generate::random::{self, PROFILES};
use crate::support::files;

fn fuzz(rounds: u64, mut round: impl FnMut(&mut Rng)) {
    let end = Instant::now()
        + Duration::from_secs(
            std::env::var("FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap()),
        );
    let seeds = (0..).take_while(|&seed| seed < rounds || Instant::now() < end);
    let done = seeds.map(|seed| {
        let ended = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            round(&mut Rng::with_seed(seed))
        }));
        assert!(ended.is_ok(), "seed {seed}");
    });
    println!("{} rounds", done.count());
}

/// With `keep_length`, only values change, so that more of a binary format stays readable.
fn mutate(random: &mut Rng, original: &[u8], keep_length: bool) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..4) {
        let [at, from] = [(); 2].map(|()| random.usize(..bytes.len()));
        let piece = bytes[from..(from + random.usize(1..24)).min(bytes.len())].to_vec();
        match random.u8(..if keep_length { 4 } else { 7 }) {
            0 => bytes[at] = random.u8(..),
            1 => bytes[at] ^= 1 << random.u8(..8),
            2 => bytes[at] = [0, 0xff, 0x7f, 0x80][random.usize(..4)],
            3 => bytes[at] = piece[0],
            4 => drop(bytes.splice(at..at, piece)),
            5 => drop(bytes.splice(at..(at + piece.len()).min(bytes.len()), [b' '])),
            _ => drop(
                bytes.splice(
                    at..at,
                    [
                        "é", "{", "}", " via ", "try ", ".", "\\t", "\\u0000", "=", "\r",
                    ][random.usize(..10)]
                    .bytes(),
                ),
            ),
        }
    }
    bytes
}

#[test]
fn scenarios() {
    let teaching: Vec<_> = files("scenarios", "toml")
        .iter()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect();
    let mut options = Options::default();
    options.max_states = 200;
    fuzz(2000, |random| {
        let original = if random.bool() {
            teaching[random.usize(..teaching.len())].clone()
        } else {
            random::from_seed(PROFILES[0], random.u64(..))
        };
        match Scenario::parse(&String::from_utf8_lossy(&mutate(
            random,
            original.as_bytes(),
            false,
        ))) {
            Ok(scenario) => assert!(scenario.check(&options).states > 0),
            Err(error) => assert!(error.to_string().contains("scenario.toml:")),
        }
    });
}

#[test]
fn schedules() {
    let scenario = Scenario::open("scenarios/locking/peer-loaders-serial.toml").unwrap();
    let listed = scenario.outcomes(&Options::default()).runs;
    fuzz(5000, |random| {
        let original = listed[random.usize(..listed.len())].schedule.to_string();
        let replayed = String::from_utf8_lossy(&mutate(random, original.as_bytes(), false))
            .parse()
            .and_then(|schedule| scenario.replay(&schedule));
        assert!(
            replayed
                .ok()
                .is_none_or(|outcome| listed.iter().any(|run| run.outcome == outcome))
        );
    });
}

#[test]
fn dumps() {
    let files = [files("tests/dumps", "txt"), files("tests/dumps", "json")].concat();
    let dumps: Vec<_> = files
        .iter()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect();
    fuzz(1500, |random| {
        // Lines of other dumps make waits that no JVM would show.
        let mut lines: Vec<_> = dumps[random.usize(..dumps.len())].lines().collect();
        for _ in 0..random.usize(..12) {
            let other: Vec<_> = dumps[random.usize(..dumps.len())].lines().collect();
            let at = random.usize(..lines.len());
            lines[at] = other[random.usize(..other.len())];
        }
        if let Ok(diagnosis) = clinch::diagnose(
            "dump",
            &mutate(random, lines.join("\n").as_bytes(), false)[..],
            None,
        ) {
            assert_eq!(
                diagnosis.verdict == clinch::Health::Deadlock,
                !diagnosis.cycles.is_empty()
            );
        }
    });
}

/// Links and scans a file, with a gigabyte of memory and a minute of processor time.
#[cfg(unix)]
fn survive(bytes: &[u8], options: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("lib")).unwrap();
    std::fs::write(folder.path().join("lib/rt.jar"), runtime()).unwrap();
    std::fs::write(folder.path().join("input"), bytes).unwrap();
    for command in ["link", "scan"] {
        let limited = [
            "-c",
            r#"ulimit -d 1000000 -t 60; exec "$0" "$@""#,
            env!("CARGO_BIN_EXE_clinch"),
            command,
            "input",
        ];
        let output = std::process::Command::new("bash")
            .args(limited)
            .args(options)
            .env("RAYON_NUM_THREADS", "2")
            .current_dir(&folder)
            .output()
            .unwrap();
        assert!(
            matches!(output.status.code(), Some(0..=3)),
            "{command}: {}: {}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

#[cfg(unix)]
#[test]
fn class_files() {
    let jars = std::env::var("CLINCH_JARS").unwrap_or_default();
    let mut classes = Vec::new();
    for jar in jars.split_terminator(':') {
        let mut jar = zip::ZipArchive::new(std::fs::File::open(jar).unwrap()).unwrap();
        for index in 0..jar.len() {
            let mut entry = jar.by_index(index).unwrap();
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes).unwrap();
            classes.extend(
                Some((entry.name().unwrap().into_owned(), bytes))
                    .filter(|(name, _)| name.ends_with(".class")),
            );
        }
    }
    let options = if classes.is_empty() {
        ["--jdk", "."]
    } else {
        ["--classpath", &jars]
    };
    if classes.is_empty() {
        classes.extend((0..200).map(|i| {
            (
                format!("C{i}.class"),
                class(
                    &format!("C{i}"),
                    "java/lang/Object",
                    Some(&format!("C{}", i ^ 1)),
                ),
            )
        }));
    }
    fuzz(30, |random| {
        let chosen = random.choose_multiple(&classes, 200);
        let changed: std::collections::BTreeMap<_, _> = chosen
            .into_iter()
            .map(|(name, bytes)| (&**name, mutate(random, bytes, true)))
            .collect();
        survive(
            &archive(
                false,
                &changed
                    .iter()
                    .map(|(name, bytes)| (*name, &bytes[..]))
                    .collect::<Vec<_>>(),
            ),
            &options,
        );
    });
}

#[cfg(unix)]
#[test]
fn images_and_archives() {
    let base = class("p/Base", "java/lang/Object", Some("p/Sub"));
    let sub = class("p/Sub", "p/Base", None);
    let classes = [("Base", &base[..]), ("Sub", &sub[..])];
    let fat = archive(
        true,
        &[
            ("BOOT-INF/classes/p/Base.class", &base),
            (
                "BOOT-INF/lib/a.jar",
                &archive(false, &[("p/Sub.class", &sub)]),
            ),
        ],
    );
    let originals = [image(false, &classes), image(true, &classes), fat];
    fuzz(100, |random| {
        let original = &originals[random.usize(..3)];
        let keep_length = random.u8(..4) > 0;
        survive(&mutate(random, original, keep_length), &["--jdk", "."]);
    });
}

#[test]
fn a_method_with_the_descriptor_of_a_field() {
    let mut hidden = class("p/Sub", "p/Base", None);
    let place = |bytes: &[u8], of: &[u8]| {
        bytes
            .windows(of.len())
            .position(|window| window == of)
            .unwrap()
    };
    let descriptor = place(&hidden, b"()V");
    let flags = place(&hidden, &[0, 0x21, 0, 8]) + 1;
    hidden[descriptor] = b'I';
    hidden[flags] = 0x20;
    let base = class("p/Base", "java/lang/Object", Some("p/Sub"));
    let leaf = class("p/Leaf", "p/Sub", None);
    // Without a public member, the leaf is no way in itself, but it inherits the damaged method.
    let leaf = [
        &leaf[..place(&leaf, &[0, 9, 0, 7])],
        &[0, 2],
        &leaf[place(&leaf, &[0, 9, 0, 7]) + 2..],
    ]
    .concat();
    survive(
        &archive(
            true,
            &[
                ("p/Base.class", &base),
                ("p/Sub.class", &hidden),
                ("p/Leaf.class", &leaf),
            ],
        ),
        &[],
    );
}
