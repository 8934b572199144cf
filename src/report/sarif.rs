//! SARIF 2.1.0, for code-scanning services.

use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::java::StackTraceElement;
use crate::java::link::Cause;
use crate::scan::{Finding, FindingThread, Reach};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

/// A rule, and a result that breaks it.
pub struct Entry {
    rule: Value,
    result: Value,
}

pub fn log(entries: impl Iterator<Item = Entry>) -> Value {
    let (mut rules, mut results) = (IndexMap::new(), Vec::new());
    for Entry { rule, mut result } in entries {
        result["ruleId"] = rule["id"].clone();
        result["ruleIndex"] = json!(rules.insert_full(rule["id"].to_string(), rule).0);
        results.push(result);
    }
    let driver = json!({ "name": "clinch", "version": env!("CARGO_PKG_VERSION"), "rules": rules.values().collect::<Vec<_>>() });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{ "tool": { "driver": driver }, "results": results }],
    })
}

/// The file is relative to the root of its packages, which is all that a class file knows.
fn location(class: &str, method: Option<&str>, file: Option<&str>, line: Option<u16>) -> Value {
    let (package, name) = class
        .rsplit_once('.')
        .map_or((String::new(), class), |(package, name)| {
            (package.replace('.', "/") + "/", name)
        });
    let file = file.map_or_else(|| format!("{name}.class"), str::to_owned);
    let uri = utf8_percent_encode(&(package + &file), IN_PATH).to_string();
    let qualified = method.map_or_else(|| class.to_owned(), |method| format!("{class}.{method}"));
    json!({
        "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": line.unwrap_or(1).max(1) } },
        "logicalLocations": [{ "fullyQualifiedName": qualified }],
    })
}

pub fn of_cause(cause: &Cause) -> Entry {
    let mut places = cause
        .problems
        .iter()
        .map(|it| location(&it.class, it.method.as_deref(), it.file.as_deref(), it.line));
    let first = places.next();
    let related = places.take(100).enumerate().map(|(id, mut place)| {
        place["id"] = json!(id);
        place
    });
    Entry {
        rule: json!({ "id": format!("{:?}", cause.error), "shortDescription": { "text": format!("A JVM would throw {}", cause.error) } }),
        result: json!({
            "level": "error",
            "message": { "text": format!("{}: {}", cause.error, cause.message) },
            "locations": [first],
            "relatedLocations": related.collect::<Vec<_>>(),
            "partialFingerprints": { "clinch/v1": cause.problems[0].id },
        }),
    }
}

pub fn of_finding(finding: &Finding) -> Entry {
    let place = |frame: &StackTraceElement| {
        location(
            &frame.class,
            Some(&frame.method),
            frame.file.as_deref(),
            frame.line,
        )
    };
    let flow = |thread: &FindingThread| {
        // A thread that waits for a supertype has run no line yet.
        let has_lines = thread.stack.iter().any(|frame| frame.line.is_some());
        let frames = thread
            .stack
            .iter()
            .rev()
            .filter(|frame| frame.line.is_some() || !has_lines);
        let steps: Vec<_> = frames
            .map(|frame| json!({ "location": place(frame) }))
            .collect();
        (!steps.is_empty())
            .then(|| json!({ "message": { "text": format!("{}: {}", thread.call, thread.waits) }, "locations": steps }))
    };
    let own_frame = |frame: &&StackTraceElement| {
        frame.line.is_some()
            && finding
                .cycles
                .iter()
                .flatten()
                .any(|class| *class == frame.class)
    };
    let first = finding
        .threads
        .iter()
        .flat_map(|thread| &thread.stack)
        .find(own_frame);
    let calls: Vec<_> = finding
        .threads
        .iter()
        .map(|thread| format!("`{}`", thread.call))
        .collect();
    let flows: Vec<_> = finding.threads.iter().filter_map(flow).collect();
    Entry {
        rule: json!({ "id": finding.shape, "shortDescription": { "text": finding.shape.title() }, "help": { "text": finding.shape.fix() } }),
        result: json!({
            "level": if finding.reach == Reach::Public { "error" } else { "note" },
            "message": { "text": format!("Class initialization can deadlock, from {}: {}. {}", calls.join(" and "), finding.shape.title(), finding.fix) },
            "locations": [first.map_or_else(|| location(&finding.cycles[0][0], None, None, None), place)],
            "codeFlows": Vec::from_iter((!flows.is_empty()).then(|| json!({ "threadFlows": flows }))),
            "partialFingerprints": { "clinch/v1": finding.id },
        }),
    }
}
