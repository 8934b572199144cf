//! The documentation's transcripts, scenarios and links are true.

use std::path::PathBuf;

use crate::support::{clinch, clinch_in, files};

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    files("docs", "md")
        .into_iter()
        .chain([PathBuf::from("README.md")])
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
}

pub fn blocks(language: &str) -> Vec<String> {
    let fence = format!("```{language}\n");
    pages()
        .flat_map(|(_, page)| {
            page.split(&fence)
                .skip(1)
                .map(|rest| rest.split("```").next().unwrap().to_owned())
                .collect::<Vec<_>>()
        })
        .collect()
}

/// A line of `...` stands for any lines.
fn assert_transcript(folder: &str, block: &str) {
    let (command, shown) = block
        .strip_prefix("$ clinch ")
        .unwrap()
        .split_once('\n')
        .unwrap();
    let output = clinch_in(folder, &command.split(' ').collect::<Vec<_>>()).stdout;
    let mut parts = shown.split("...\n");
    let mut rest = output.strip_prefix(parts.next().unwrap());
    for part in parts {
        rest = rest.and_then(|rest| {
            if part.is_empty() {
                Some("")
            } else {
                Some(rest.split_once(part)?.1)
            }
        });
    }
    assert_eq!(rest, Some(""), "clinch {command} printed:\n{output}");
}

#[test]
fn transcripts_are_what_the_commands_print() {
    let transcripts: Vec<_> = blocks("console")
        .into_iter()
        .filter(|block| !block.contains(".jar"))
        .collect();
    assert!(transcripts.len() >= 5);
    for block in transcripts.iter() {
        assert_transcript(".", block);
    }
}

#[test]
#[ignore = "needs a JDK, and Debian 12's libjackson2-databind-java"]
fn the_readme_opens_with_a_real_deadlock() {
    assert_transcript(
        "/usr/share/java",
        &blocks("console")
            .into_iter()
            .find(|block| block.contains("jackson-databind.jar"))
            .unwrap(),
    );
}

#[test]
#[ignore = "needs a JDK"]
fn the_page_on_loaders_shows_a_real_fault() {
    let mut transcripts = blocks("console");
    transcripts.retain(|block| block.contains(" app.jar"));
    assert!(!transcripts.is_empty());
    for block in transcripts {
        assert_transcript(crate::java::text(&crate::loaders::FOLDER), &block);
    }
}

#[test]
fn scenarios_are_valid_and_as_they_expect() {
    for text in blocks("toml") {
        if text.contains(".jar") {
            continue;
        } else if text.contains("[[policy]]") {
            assert!(
                std::fs::read_to_string("docs/policies.toml")
                    .unwrap()
                    .contains(&text)
            );
            continue;
        }
        let scenario = clinch::Scenario::parse(&text).unwrap();
        assert!(
            !text.contains("[expect]")
                || scenario.check(&clinch::Options::default()).verdict()
                    == Some(scenario.expected()),
            "{text}"
        );
    }
}

#[test]
fn the_reference_has_every_key_and_step() {
    let schema = clinch(&["schema"]).json();
    let reference = std::fs::read_to_string("docs/scenarios.md").unwrap();
    let keys = ["loader", "class", "thread"].into_iter().flat_map(|table| {
        schema["properties"][table]["items"]["properties"]
            .as_object()
            .unwrap()
            .keys()
    });
    let steps = schema["properties"]["thread"]["items"]["properties"]["steps"]["items"]["examples"]
        .as_array()
        .unwrap();
    for word in keys.map(String::as_str).chain(
        steps
            .iter()
            .map(|step| step.as_str().unwrap().split(' ').next().unwrap()),
    ) {
        assert!(reference.contains(&format!("`{word}")), "{word}");
    }
}

#[test]
fn the_chart_of_the_study_is_current() {
    let chart = clinch(&[
        "compare",
        "scenarios/studies/start-up.toml",
        "--threads",
        "1,2,4,8,12,16",
        "--format",
        "svg",
    ])
    .stdout;
    assert_eq!(chart, std::fs::read_to_string("docs/start-up.svg").unwrap());
}

#[test]
fn links_lead_somewhere() {
    for (path, page) in pages() {
        for target in page
            .split("](")
            .skip(1)
            .map(|rest| rest.split([')', '#']).next().unwrap())
        {
            assert!(
                path.with_file_name(target).exists() || target.is_empty(),
                "{path:?}: {target}"
            );
        }
    }
}
