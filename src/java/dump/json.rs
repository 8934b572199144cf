//! Dumps in JSON: those of `Thread.dump_to_file`, and the lines of a container's log. Each becomes the text that says the same.

use std::fmt::Write;

use serde::Deserialize;

use super::line;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DumpFile {
    thread_dump: ThreadDump,
}

/// A line of output, as Docker keeps it.
#[derive(Deserialize)]
struct LogRecord {
    log: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ThreadDump {
    thread_containers: Vec<Container>,
}

#[derive(Deserialize)]
struct Container {
    #[serde(default)]
    threads: Vec<Thread>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    tid: serde_json::Value,
    name: String,
    state: Option<String>,
    #[serde(default)]
    stack: Vec<String>,
    blocked_on: Option<String>,
    park_blocker: Option<Blocker>,
    waiting_on: Option<String>,
    #[serde(default)]
    monitors_owned: Vec<Monitors>,
}

#[derive(Deserialize)]
struct Blocker {
    object: String,
}

#[derive(Deserialize)]
struct Monitors {
    depth: i64,
    locks: Vec<Option<String>>,
}

/// A dump that is not the JSON that the JDK writes.
pub struct Malformed {
    pub line: usize,
    pub why: String,
}

/// None if the text has no such JSON.
pub fn to_text(json: &str) -> Result<Option<String>, Malformed> {
    let mut text = String::new();
    for (key, _) in json.match_indices(r#""threadDump""#) {
        let Some(before) = json[..key].trim_end().strip_suffix('{') else {
            continue;
        };
        let mut reader = serde_json::Deserializer::from_str(&json[before.len()..]);
        let file = DumpFile::deserialize(&mut reader).map_err(|error| {
            let why = error.to_string();
            Malformed {
                line: before.matches('\n').count() + error.line(),
                why: why.split(" at line ").next().unwrap_or_default().to_owned(),
            }
        })?;
        for container in file.thread_dump.thread_containers {
            for thread in &container.threads {
                write_thread(&mut text, thread).expect("a string takes any text");
            }
        }
    }
    Ok(if text.is_empty() {
        log_to_text(json)
    } else {
        Some(text)
    })
}

/// A line that is no record, such as one that a full disk has cut off, stays as it is.
fn log_to_text(json: &str) -> Option<String> {
    let unwrap = |line: &str| match serde_json::from_str::<LogRecord>(line) {
        Ok(record) => record.log,
        Err(_) => line.to_owned(),
    };
    json.contains(r#""log""#)
        .then(|| json.split_inclusive('\n').map(unwrap).collect())
}

fn write_thread(text: &mut String, thread: &Thread) -> std::fmt::Result {
    let id = thread.tid.to_string();
    // Any other word in its place would hide the header.
    let given = thread
        .state
        .as_deref()
        .unwrap_or_default()
        .trim()
        .to_ascii_uppercase();
    let state = line::state(&given).and(Some(given));
    writeln!(
        text,
        "\n#{} \"{}\" {}",
        id.trim_matches('"'),
        thread.name.replace(['\n', '\r'], " "),
        state.unwrap_or_default()
    )?;
    let waits = [
        ("waiting to lock", thread.blocked_on.as_ref()),
        (
            "parking to wait for",
            thread.park_blocker.as_ref().map(|it| &it.object),
        ),
        ("waiting on", thread.waiting_on.as_ref()),
    ];
    for (depth, frame) in (0..).zip(&thread.stack) {
        writeln!(text, "at {frame}")?;
        for (verb, lock) in waits.iter().filter(|_| depth == 0) {
            if let Some(lock) = lock {
                writeln!(text, "- {verb} <{lock}>")?;
            }
        }
        // A monitor that native code has taken is at depth -1.
        let monitors = thread
            .monitors_owned
            .iter()
            .filter(|it| it.depth.max(0) == depth);
        for lock in monitors.flat_map(|it| it.locks.iter().flatten()) {
            writeln!(text, "- locked <{lock}>")?;
        }
    }
    Ok(())
}
