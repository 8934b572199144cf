//! A user's text stays text, in every format and on the terminal.

use crate::assemble;
use crate::support::{clinch_in, folder};

pub const MARKUP: &str = r#"
    loader = [{ name = "=<i>'l\"", parallel_capable = true }]
    class = [{ name = "<script>&", loader = "=<i>'l\"", clinit = ["print ]]><b>", "new B"] }, { name = "B", loader = "=<i>'l\"", clinit = ["new <script>&"] }]
    thread = [{ name = "\"><img src=x>", loader = "=<i>'l\"", steps = ["literal B", "new <script>&"] }, { name = "t", loader = "=<i>'l\"", steps = ["new B"] }]"#;

#[test]
fn markup_stays_text_in_every_format() {
    let folder = folder(&[("<a>.toml", MARKUP)]);
    for (command, format) in [("check", "html"), ("check", "junit"), ("compare", "html")] {
        let page = clinch_in(folder.path(), &[command, "<a>.toml", "--format", format]).stdout;
        assert!(
            page.contains("a&gt;.toml") || page.contains("a&#62;.toml"),
            "{page}"
        );
        assert!(
            ["<script>&", "<img", "<i>", "<a>", "]]><b>"]
                .iter()
                .all(|markup| !page.contains(markup)),
            "{page}"
        );
    }
    let table = clinch_in(folder.path(), &["compare", "<a>.toml", "--format", "csv"]).stdout;
    let rows: Vec<_> = csv::Reader::from_reader(table.as_bytes())
        .into_records()
        .map(Result::unwrap)
        .collect();
    assert!(
        rows.iter().any(|row| &row[10] == "loader =<i>'l\""),
        "{table}"
    );
}

#[test]
fn a_name_like_a_formula_stays_text_in_csv() {
    let scenario = "loader = [{ name = '=1+1', parallel_capable = true }]\nclass = [{ name = 'C', loader = '=1+1' }]
        thread = [{ name = 't', count = 2, steps = ['load C via =1+1'] }]";
    let table = clinch_in(
        folder(&[("s.toml", scenario)]).path(),
        &["compare", "s.toml", "--format", "csv"],
    )
    .stdout;
    assert!(table.contains(",'=1+1's lock for C,"), "{table}");
}

#[test]
fn no_name_or_path_can_control_the_terminal() {
    let odd = "X\u{9b}2J\u{1b}]0\nY";
    let scenario = format!(
        "thread = [{{ name = 't', steps = [{}] }}]",
        toml::Value::from("forname X\u{9b}2J")
    );
    let file = format!("{odd}.toml");
    let folder = folder(&[
        (&file, &scenario),
        ("bad.toml", "\"X\u{9b}2J\" = 1"),
        ("jdk/lib/empty", ""),
    ]);
    let classes = [("A.class", &assemble::class("A", odd, None)[..])];
    let cycle = [
        assemble::class("B", "", Some("C")),
        assemble::class("C", "B", None),
    ];
    let cycle = [("B.class", &cycle[0][..]), ("C.class", &cycle[1][..])];
    let jar = format!("{odd}.jar");
    std::fs::write(
        folder.path().join("a.jar"),
        assemble::archive(false, &classes),
    )
    .unwrap();
    std::fs::write(folder.path().join(&jar), assemble::archive(false, &cycle)).unwrap();
    std::fs::write(folder.path().join("jdk/lib/rt.jar"), assemble::runtime()).unwrap();
    let commands: [&[&str]; 9] = [
        &["link", "a.jar", "--jdk", "jdk"],
        &["link", "a.jar", "--jdk", "jdk", "--format", "json"],
        &["scan", &jar, "--jdk", "jdk", "--all"],
        &["scan", odd],
        &["check", &file],
        &["check", "bad.toml"],
        &["outcomes", &file],
        &["run", &file, "-v"],
        &["journey", odd, &file],
    ];
    for command in commands {
        let output = clinch_in(folder.path(), command);
        let all = output.stdout + &output.stderr;
        assert!(
            all.contains("9b}2J") || all.contains("\\u009b2J"),
            "{command:?}: {all}"
        );
        assert!(
            !all.contains(['\u{9b}', '\u{1b}']) && !all.contains("\nY"),
            "{command:?}: {all}"
        );
    }
}
