//! SARIF 2.1.0, for code-scanning services. The structs are the part of its schema that clinch uses.

use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use crate::java::StackTraceElement;
use crate::java::link::{Cause, Problem};
use crate::scan::{Finding, FindingKind, FindingThread, Reach, Scan};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');
const MAX_RELATED_LOCATIONS: usize = 100;

#[derive(Serialize)]
pub struct Log {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run; 1],
}

#[derive(Serialize)]
struct Run {
    tool: Tool,
    results: Vec<Violation>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    invocations: Vec<Invocation>,
}

/// Says what a scan could not see.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Invocation {
    execution_successful: bool,
    tool_execution_notifications: Vec<Notification>,
}

#[derive(Serialize)]
struct Notification {
    level: &'static str,
    message: Message,
}

#[derive(Serialize)]
struct Tool {
    driver: Driver,
}

#[derive(Serialize)]
struct Driver {
    name: &'static str,
    version: &'static str,
    rules: Vec<Rule>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Rule {
    id: String,
    short_description: Message,
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<Message>,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

/// What SARIF calls a result.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Violation {
    level: &'static str,
    message: Message,
    locations: [Location; 1],
    #[serde(flatten)]
    detail: Detail,
    partial_fingerprints: Fingerprints,
    rule_id: String,
    rule_index: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Detail {
    RelatedLocations(Vec<Location>),
    CodeFlows(Vec<CodeFlow>),
}

#[derive(Serialize)]
struct Fingerprints {
    #[serde(rename = "clinch/v1")]
    id: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    physical_location: PhysicalLocation,
    logical_locations: [LogicalLocation; 1],
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: ArtifactLocation,
    region: Region,
}

#[derive(Serialize)]
struct ArtifactLocation {
    uri: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: u16,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LogicalLocation {
    fully_qualified_name: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CodeFlow {
    thread_flows: Vec<ThreadFlow>,
}

#[derive(Serialize)]
struct ThreadFlow {
    message: Message,
    locations: Vec<ThreadFlowLocation>,
}

#[derive(Serialize)]
struct ThreadFlowLocation {
    location: Location,
}

impl Log {
    pub fn of_causes(causes: &[Cause]) -> Self {
        Self::new(causes.iter().map(of_cause))
    }

    pub fn of_scan(scan: &Scan) -> Self {
        let mut log = Self::new(scan.findings.iter().map(of_finding));
        let notification = |text| Notification {
            level: "warning",
            message: message(text),
        };
        let notifications = super::findings::caveats(scan)
            .into_iter()
            .map(notification)
            .collect();
        log.runs[0].invocations.push(Invocation {
            execution_successful: scan.is_conclusive(),
            tool_execution_notifications: notifications,
        });
        log
    }

    fn new(entries: impl Iterator<Item = (Rule, Violation)>) -> Self {
        let mut rules = IndexMap::new();
        let mut results = Vec::new();
        for (rule, mut result) in entries {
            result.rule_index = rules.insert_full(rule.id.clone(), rule).0;
            results.push(result);
        }
        let driver = Driver {
            name: "clinch",
            version: env!("CARGO_PKG_VERSION"),
            rules: rules.into_values().collect(),
        };
        Self {
            schema: "https://json.schemastore.org/sarif-2.1.0.json",
            version: "2.1.0",
            runs: [Run {
                tool: Tool { driver },
                results,
                invocations: Vec::new(),
            }],
        }
    }
}

fn message(text: impl Into<String>) -> Message {
    Message { text: text.into() }
}

/// The file is relative to the root of its packages, which is all that a class file knows.
fn location(class: &str, method: Option<&str>, file: Option<&str>, line: Option<u16>) -> Location {
    let (folder, name) = match class.rsplit_once('.') {
        Some((package, name)) => (package.replace('.', "/") + "/", name),
        None => (String::new(), class),
    };
    let file = file.map_or_else(|| format!("{name}.class"), str::to_owned);
    let uri = utf8_percent_encode(&(folder + &file), IN_PATH).to_string();
    let fully_qualified_name = match method {
        Some(method) => format!("{class}.{method}"),
        None => class.to_owned(),
    };
    Location {
        physical_location: PhysicalLocation {
            artifact_location: ArtifactLocation { uri },
            region: Region {
                start_line: line.unwrap_or(1).max(1),
            },
        },
        logical_locations: [LogicalLocation {
            fully_qualified_name,
        }],
        id: None,
    }
}

fn frame_location(frame: &StackTraceElement) -> Location {
    location(
        &frame.class,
        Some(&frame.method),
        frame.file.as_deref(),
        frame.line,
    )
}

fn of_cause(cause: &Cause) -> (Rule, Violation) {
    let place =
        |it: &Problem| location(&it.class, it.method.as_deref(), it.file.as_deref(), it.line);
    let mut related = Vec::new();
    for (id, problem) in cause.problems[1..]
        .iter()
        .take(MAX_RELATED_LOCATIONS)
        .enumerate()
    {
        related.push(Location {
            id: Some(id),
            ..place(problem)
        });
    }
    let rule = Rule {
        id: format!("{:?}", cause.error),
        short_description: message(format!("A JVM would throw {}", cause.error)),
        help: None,
    };
    let violation = Violation {
        level: "error",
        message: message(format!("{}: {}", cause.error, cause.message)),
        locations: [place(cause.problems[0])],
        detail: Detail::RelatedLocations(related),
        partial_fingerprints: Fingerprints {
            id: cause.problems[0].id.clone(),
        },
        rule_id: rule.id.clone(),
        rule_index: 0,
    };
    (rule, violation)
}

fn thread_flow(thread: &FindingThread) -> Option<ThreadFlow> {
    // A thread that waits for a supertype has run no line yet.
    let has_lines = thread.stack.iter().any(|frame| frame.line.is_some());
    let frames = thread
        .stack
        .iter()
        .rev()
        .filter(|frame| frame.line.is_some() || !has_lines);
    let locations: Vec<_> = frames
        .map(|frame| ThreadFlowLocation {
            location: frame_location(frame),
        })
        .collect();
    if locations.is_empty() {
        return None;
    }
    Some(ThreadFlow {
        message: message(format!("{}: {}", thread.call, thread.waits)),
        locations,
    })
}

fn of_finding(finding: &Finding) -> (Rule, Violation) {
    let is_own = |frame: &&StackTraceElement| {
        frame.line.is_some()
            && finding
                .cycles
                .iter()
                .flatten()
                .any(|class| *class == frame.class)
    };
    let place = match finding
        .threads
        .iter()
        .flat_map(|thread| &thread.stack)
        .filter(|frame| !frame.class.starts_with("java.") || finding.loader.is_none())
        .find(|frame| is_own(frame) || finding.loader.is_some())
    {
        Some(frame) => frame_location(frame),
        None => location(&finding.cycles[0][0], None, None, None),
    };
    let calls: Vec<_> = finding
        .threads
        .iter()
        .map(|thread| format!("`{}`", thread.call))
        .collect();
    let thread_flows: Vec<_> = finding.threads.iter().filter_map(thread_flow).collect();
    let code_flows = if thread_flows.is_empty() {
        Vec::new()
    } else {
        vec![CodeFlow { thread_flows }]
    };
    let title = finding.shape.title();
    let subject = finding.loader.as_deref().unwrap_or("Class initialization");
    let fault = if finding.kind == FindingKind::Deadlock {
        "deadlock"
    } else {
        "fail"
    };
    let rule = Rule {
        id: finding.shape.name(),
        short_description: message(title),
        help: Some(message(finding.shape.fix())),
    };
    let violation = Violation {
        level: if finding.reach == Reach::Reflection {
            "note"
        } else {
            "error"
        },
        message: message(format!(
            "{subject} can {fault}, from {}: {title}. {}",
            calls.join(" and "),
            finding.fix
        )),
        locations: [place],
        detail: Detail::CodeFlows(code_flows),
        partial_fingerprints: Fingerprints {
            id: finding.id.clone(),
        },
        rule_id: rule.id.clone(),
        rule_index: 0,
    };
    (rule, violation)
}
