//! SARIF 2.1.0, for code-scanning services. The structs are the part of its schema that clinch uses.

use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use crate::java::StackTraceElement;
use crate::java::classpath::SourceFiles;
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
    full_description: Message,
    help: Message,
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
    /// The only one that GitHub uses to tell whether it has seen a result.
    #[serde(rename = "primaryLocationLineHash")]
    for_github: String,
}

impl Fingerprints {
    fn new(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            for_github: format!("{id}:1"),
        }
    }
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
    start_column: usize,
    end_line: u16,
    end_column: usize,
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
    pub fn of_causes(causes: &[Cause], sources: &SourceFiles) -> Self {
        Self::new(causes.iter().map(|it| of_cause(it, sources)))
    }

    pub fn of_scan(scan: &Scan, sources: &SourceFiles) -> Self {
        let mut log = Self::new(scan.findings.iter().map(|it| of_finding(it, sources)));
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

/// Without its source, the file is relative to the root of its packages, which is all that a class file knows.
fn location(
    sources: &SourceFiles,
    class: &str,
    method: Option<&str>,
    file: Option<&str>,
    line: Option<u16>,
) -> Location {
    let (folder, name) = match class.rsplit_once('.') {
        Some((package, name)) => (package.replace('.', "/") + "/", name),
        None => (String::new(), class),
    };
    let file = file.map_or_else(|| format!("{name}.class"), str::to_owned);
    let line = line.unwrap_or(1).max(1);
    let code = sources.line(class, &file, line).unwrap_or_default();
    let column = |text: &str| 1 + text.encode_utf16().count();
    let uri = utf8_percent_encode(
        &sources.path_of(class, &file).unwrap_or(folder + &file),
        IN_PATH,
    )
    .to_string();
    let fully_qualified_name = match method {
        Some(method) => format!("{class}.{method}"),
        None => class.to_owned(),
    };
    Location {
        physical_location: PhysicalLocation {
            artifact_location: ArtifactLocation { uri },
            region: Region {
                start_line: line,
                start_column: column(&code[..code.len() - code.trim_start().len()]),
                end_line: line,
                end_column: column(&code).max(2),
            },
        },
        logical_locations: [LogicalLocation {
            fully_qualified_name,
        }],
        id: None,
    }
}

fn frame_location(sources: &SourceFiles, frame: &StackTraceElement) -> Location {
    location(
        sources,
        &frame.class,
        Some(&frame.method),
        frame.file.as_deref(),
        frame.line,
    )
}

fn of_cause(cause: &Cause, sources: &SourceFiles) -> (Rule, Violation) {
    let place = |it: &Problem| {
        location(
            sources,
            &it.class,
            it.method.as_deref(),
            it.file.as_deref(),
            it.line,
        )
    };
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
        full_description: message(format!(
            "A JVM would throw {} when it loads, verifies or runs this code with this class path.",
            cause.error
        )),
        help: message(
            "Most often a dependency is missing, or has another version than the code was \
             compiled against. If the code never runs, accept the problem with --write-baseline.",
        ),
    };
    let violation = Violation {
        level: "error",
        message: message(format!("{}: {}", cause.error, cause.message)),
        locations: [place(cause.problems[0])],
        detail: Detail::RelatedLocations(related),
        partial_fingerprints: Fingerprints::new(&cause.problems[0].id),
        rule_id: rule.id.clone(),
        rule_index: 0,
    };
    (rule, violation)
}

fn thread_flow(thread: &FindingThread, sources: &SourceFiles) -> Option<ThreadFlow> {
    // A thread that waits for a supertype has run no line yet.
    let has_lines = thread.stack.iter().any(|frame| frame.line.is_some());
    let frames = thread
        .stack
        .iter()
        .rev()
        .filter(|frame| frame.line.is_some() || !has_lines);
    let locations: Vec<_> = frames
        .map(|frame| ThreadFlowLocation {
            location: frame_location(sources, frame),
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

fn of_finding(finding: &Finding, sources: &SourceFiles) -> (Rule, Violation) {
    // The best place is one that the reader can open, and then one in a class of the fault.
    let rank = |frame: &&StackTraceElement| {
        let has_source = frame
            .file
            .as_ref()
            .is_some_and(|file| sources.path_of(&frame.class, file).is_some());
        (
            !has_source,
            finding
                .cycles
                .iter()
                .flatten()
                .all(|class| *class != frame.class),
            frame.class.starts_with("java."),
        )
    };
    let frames = finding
        .threads
        .iter()
        .flat_map(|thread| &thread.stack)
        .filter(|frame| frame.line.is_some());
    let place = match frames.min_by_key(rank) {
        Some(frame) => frame_location(sources, frame),
        None => location(sources, &finding.cycles[0][0], None, None, None),
    };
    let calls: Vec<_> = finding
        .threads
        .iter()
        .map(|thread| format!("`{}`", thread.call))
        .collect();
    let thread_flows: Vec<_> = finding
        .threads
        .iter()
        .filter_map(|it| thread_flow(it, sources))
        .collect();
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
        full_description: message(format!(
            "When threads load or initialize classes at the same time, {title}."
        )),
        help: message(finding.shape.fix()),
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
        partial_fingerprints: Fingerprints::new(&finding.id),
        rule_id: rule.id.clone(),
        rule_index: 0,
    };
    (rule, violation)
}
