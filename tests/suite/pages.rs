//! The HTML pages in a real browser. A script that is added to the page uses it as a reader would.

use std::process::Command;

use crate::assemble::{archive, class};
use crate::support::{clinch, clinch_in, folder};

/// Runs the body of a function in the page, and returns the text that it returns.
fn browse(page: &str, script: &str) -> String {
    let probe = format!(
        "<script>document.body.textContent = '[[' + (() => {{ {script} }})() + ']]';</script></body>"
    );
    let folder = folder(&[("page.html", &page.replace("</body>", &probe))]);
    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--dump-dom",
    ]);
    // Chromium's sandbox does not start for root.
    #[cfg(unix)]
    chromium.args(
        rustix::process::geteuid()
            .is_root()
            .then_some("--no-sandbox"),
    );
    let output = chromium
        .arg(format!(
            "--user-data-dir={}",
            folder.path().join("profile").display()
        ))
        .arg(folder.path().join("page.html"))
        .output()
        .unwrap();
    let dom = String::from_utf8(output.stdout).unwrap();
    dom.split_once("<body>[[")
        .and_then(|(_, rest)| rest.split_once("]]"))
        .unwrap_or_else(|| panic!("{dom}"))
        .0
        .to_owned()
}

#[test]
#[ignore = "needs Chromium"]
fn a_reader_steps_through_a_trace() {
    let page = clinch(&[
        "check",
        "scenarios/locking/peer-loaders-serial.toml",
        "--format",
        "html",
    ])
    .stdout;
    let script = "const [first, back, next] = document.querySelectorAll('button');
        const now = () => [...document.querySelectorAll('output, .now li')].map((it) => it.textContent).join('; ');
        const seen = [now()];
        for (const button of [first, next, back]) { button.click(); seen.push(now()); }
        return seen.join('\\n');";
    let seen = browse(&page, script);
    let seen: Vec<_> = seen.lines().collect();
    assert_eq!(
        seen[0],
        "step 6 of 6; t1 holds loader left, waits for loader right; t2 holds loader right, waits for loader left"
    );
    assert_eq!(
        [seen[1], seen[3]],
        ["step 1 of 6; t1 holds nothing; t2 holds nothing"; 2]
    );
    assert!(
        seen[2].starts_with("step 2 of 6") && seen[2].matches("holds loader").count() == 1,
        "{}",
        seen[2]
    );
}

#[test]
#[ignore = "needs Chromium"]
fn names_with_markup_make_no_elements() {
    let folder = folder(&[("odd.toml", crate::escaping::MARKUP)]);
    let page = clinch_in(folder.path(), &["check", "odd.toml", "--format", "html"]).stdout;
    let script = "return [document.querySelectorAll('img, i').length, document.querySelector('.now li').textContent.startsWith('\"><img src=x> holds')];";
    assert_eq!(browse(&page, script), "0,true");
}

#[test]
#[ignore = "needs Chromium"]
fn findings_can_be_filtered() {
    let classes = [
        ("Apple", "java/lang/Object", Some("Gala")),
        ("Gala", "Apple", None),
        ("Pear", "java/lang/Object", Some("Bosc")),
        ("Bosc", "Pear", None),
    ];
    let files = classes
        .map(|(name, superclass, uses)| (format!("{name}.class"), class(name, superclass, uses)));
    let folder = folder(&[]);
    std::fs::write(
        folder.path().join("a.jar"),
        archive(
            true,
            &files.each_ref().map(|(name, bytes)| (&**name, &bytes[..])),
        ),
    )
    .unwrap();
    let page = clinch_in(folder.path(), &["scan", "a.jar", "--format", "html"]).stdout;
    let script = "const input = document.querySelector('input'); input.value = 'bosc a.jar'; input.dispatchEvent(new Event('input', { bubbles: true }));
        return [...document.querySelectorAll('output, details:not([hidden]) summary b')].map((it) => it.textContent);";
    assert_eq!(browse(&page, script), "1 of 2 shown,Pear");
}

const NOW: &str =
    "return [...document.querySelectorAll('.now li')].map((it) => it.textContent).join('; ');";

fn page_of(scenario: &str) -> String {
    let folder = folder(&[("a.toml", scenario)]);
    clinch_in(folder.path(), &["check", "a.toml", "--format", "html"]).stdout
}

#[test]
#[ignore = "needs Chromium"]
fn the_stepper_is_true_however_long_or_deep_the_run() {
    let idle = "'lock m', 'print x', 'unlock m', ".repeat(500);
    let nested = |verb: &str, order: &mut dyn Iterator<Item = usize>| {
        order
            .map(|it| format!("'{verb} n{it}', "))
            .collect::<String>()
    };
    let page = page_of(&format!(
        "thread = [{{ name = 'a', steps = ['lock read r', 'lock first', {idle} {} 'lock second', 'unlock second', {} 'unlock first', 'unlock read r'] }},\n\
         {{ name = 'b', steps = [{idle} 'lock second', 'lock first', 'unlock first', 'unlock second'] }}]",
        nested("lock", &mut (0..9)),
        nested("unlock", &mut (0..9).rev())
    ));
    let end = browse(&page, NOW);
    assert!(
        end.starts_with("a holds read lock r, holds monitor first, holds monitor n0, "),
        "{end}"
    );
    assert!(end.ends_with("holds monitor n8, waits for monitor second; b holds monitor second, waits for monitor first"), "{end}");
}

#[test]
#[ignore = "needs Chromium"]
fn what_is_left_out_is_said_and_keys_step_from_anywhere() {
    let page = page_of(
        "class = [{ name = 'A', clinit = ['spin'] }]\nthread = [{ name = 't', count = 150, steps = ['new A'] }]",
    );
    assert!(
        page.contains("50 more threads are not listed")
            && page.contains("clinch replay a.toml --schedule v2-")
    );
    let script = "const step = () => Number(document.querySelector('[type=range]').value), before = step();
        document.body.dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowLeft', bubbles: true }));
        return before - step();";
    assert_eq!(browse(&page, script), "1");
}

#[test]
#[ignore = "needs Chromium"]
fn a_scenario_has_a_link_that_opens_it() {
    let page = clinch(&["check", "scenarios/locking", "--format", "html"]).stdout;
    let script = "const entry = document.querySelectorAll('details')[2], before = entry.open;
        location.hash = entry.querySelector('a').hash; window.dispatchEvent(new Event('hashchange'));
        return [before, entry.open];";
    assert_eq!(browse(&page, script), "false,true");
}
