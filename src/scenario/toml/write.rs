//! From a [`Document`] to TOML. A key that has its default is left out.

use super::keys::DEFAULT_JDK;
use crate::model::program::Position;
use crate::scenario::document::{ClassDecl, Document, LoaderDecl, ThreadDecl};
use crate::scenario::spelling::Word;
use crate::scenario::step::Step;

/// The keys of one table, each with its value as TOML.
#[derive(Default)]
pub struct Table(pub Vec<(&'static str, String)>);

pub fn document(document: &Document) -> String {
    let mut top = Table::default();
    if !document.description.is_empty() {
        top.set("description", quoted(&document.description));
    }
    if document.jdk != DEFAULT_JDK {
        top.set("jdk", document.jdk);
    }
    let mut text = top.text();
    for it in &document.loaders {
        text += &format!("\n[[loader]]\n{}", loader(it).text());
    }
    for it in &document.classes {
        text += &format!("\n[[class]]\n{}", class(it).text());
    }
    for it in &document.threads {
        text += "\n";
        if let Some(line) = &it.comment {
            text += &format!("{}\n", comment(line));
        }
        text += &format!("[[thread]]\n{}", thread(it).text());
    }
    if let Some(verdict) = document.expected {
        text += &format!("\n[expect]\nverdict = \"{verdict}\"\n");
    }
    text
}

pub fn loader(loader: &LoaderDecl) -> Table {
    let mut table = Table::named(&loader.name);
    table.word("parent", &loader.parent);
    table.flag("parallel_capable", loader.parallel_capable);
    if let Some(locking) = loader.lock {
        table.set("lock", quoted(locking.name()));
    }
    if loader.child_first {
        table.set("delegation", quoted("child-first"));
    }
    if loader.forgets_find_loaded {
        table.set("find_loaded", false);
    }
    table.map("imports", &loader.imports, |peer| quoted(&peer.text));
    if let Some(body) = &loader.load_class {
        table.set("load_class", steps(body));
    }
    table.words("classpath", &loader.classpath);
    table.word("class", &loader.class);
    table.word("copy_of", &loader.copy_of);
    table
}

fn class(class: &ClassDecl) -> Table {
    let mut table = Table::named(&class.name);
    table.word("loader", &class.loader);
    table.flag("interface", class.is_interface);
    if class.is_interface {
        table.set("default_methods", class.has_default_methods);
    }
    table.flag("final", class.is_final);
    table.word("extends", &class.extends);
    table.words("implements", &class.implements);
    table.word("module", &class.module);
    table.word("domain", &class.domain);
    table.words("fields", &class.fields);
    table.map("constants", &class.constants, i32::to_string);
    if !class.clinit.is_empty() {
        table.set("clinit", steps(&class.clinit));
    }
    table.map("methods", &class.methods, |body| steps(body));
    table.words("verifier_loads", &class.verifier_loads);
    table.map("signatures", &class.signatures, |names| list(names));
    table.map("overrides", &class.overrides, |names| list(names));
    if let Some(cost) = class.cost {
        table.set("cost", cost);
    }
    table
}

fn thread(thread: &ThreadDecl) -> Table {
    let mut table = Table::named(&thread.name);
    if let Some(count) = thread.count {
        table.set("count", count);
    }
    table.word("loader", &thread.loader);
    table.word("context", &thread.context);
    table.set("steps", steps(&thread.steps));
    table
}

impl Table {
    fn named(name: &Word) -> Self {
        Self(vec![("name", quoted(&name.text))])
    }

    fn set(&mut self, key: &'static str, value: impl ToString) {
        self.0.push((key, value.to_string()));
    }

    fn flag(&mut self, key: &'static str, is_set: bool) {
        if is_set {
            self.set(key, true);
        }
    }

    fn word(&mut self, key: &'static str, word: &Option<Word>) {
        if let Some(word) = word {
            self.set(key, quoted(&word.text));
        }
    }

    fn words(&mut self, key: &'static str, words: &[Word]) {
        if !words.is_empty() {
            self.set(key, list(words));
        }
    }

    fn map<T>(&mut self, key: &'static str, entries: &[(Word, T)], value: impl Fn(&T) -> String) {
        let pairs: Vec<_> = entries
            .iter()
            .map(|(name, it)| format!("{} = {}", quoted(&name.text), value(it)))
            .collect();
        if !pairs.is_empty() {
            self.set(key, format!("{{ {} }}", pairs.join(", ")));
        }
    }

    fn text(&self) -> String {
        self.0
            .iter()
            .map(|(key, value)| format!("{key} = {value}\n"))
            .collect()
    }
}

/// A step of real code has its source line beside it.
fn steps(steps: &[Step]) -> String {
    let mut text = "[\n".to_owned();
    for step in steps {
        text += &format!("    {},", quoted(&step.text));
        if let Position::Java { frame, .. } = &step.place
            && !frame.is_empty()
        {
            text += &format!("  {}", comment(frame));
        }
        text += "\n";
    }
    text + "]"
}

fn list(words: &[Word]) -> String {
    let items: Vec<_> = words.iter().map(|word| quoted(&word.text)).collect();
    format!("[{}]", items.join(", "))
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn comment(text: &str) -> String {
    format!("# {}", text.replace(char::is_control, " "))
}
