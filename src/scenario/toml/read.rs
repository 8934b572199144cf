//! From TOML to a [`Document`]. Reading goes on after a mistake, so that all are found at once.

use toml::Spanned;
use toml::de::{DeTable, DeValue};
use xxhash_rust::xxh3::Xxh3;

use super::keys::{self, Key, Type};
use crate::model::program::Locking;
use crate::model::rules::Verdict;
use crate::scenario::document::{ClassDecl, Document, LoaderDecl, ThreadDecl};
use crate::scenario::spelling::Word;
use crate::scenario::step::{self, List, Step};
use crate::support::diagnostic::{Diagnostics, Span};

type Value<'a> = Spanned<DeValue<'a>>;

pub fn read(text: &str, diagnostics: &mut Diagnostics) -> Option<Document> {
    let root = parse(text, diagnostics)?;
    Some(Reader { text, diagnostics }.document(&root))
}

/// Reads a file of policies. Each is a loader that has only a name, `parallel_capable` and `load_class`.
pub fn read_policies(text: &str, diagnostics: &mut Diagnostics) -> Vec<LoaderDecl> {
    let Some(root) = parse(text, diagnostics) else {
        return Vec::new();
    };
    let mut reader = Reader { text, diagnostics };
    reader.check_keys(&root, &(0..0), keys::POLICIES);
    let policy = |table: &DeTable| {
        Some(LoaderDecl {
            name: word(table, "name")?,
            parallel_capable: flag(table, "parallel_capable") == Some(true),
            load_class: Some(reader.steps(table.get("load_class"), List::Policy)),
            ..LoaderDecl::default()
        })
    };
    tables(&root, "policy").filter_map(policy).collect()
}

/// Returns nothing if the text is not TOML, as what could be recovered would show false mistakes.
fn parse<'i>(text: &'i str, diagnostics: &mut Diagnostics) -> Option<DeTable<'i>> {
    let (root, errors) = DeTable::parse_recoverable(text);
    let mut last_end = None;
    for error in &errors {
        let span = error.span().unwrap_or_default();
        let start = text.floor_char_boundary(span.start);
        // The later errors of a line follow from its first.
        if last_end.is_none_or(|end| start > end) {
            last_end = Some(
                text[start..]
                    .find('\n')
                    .map_or(text.len(), |length| start + length),
            );
            let message = format!("invalid TOML: {}", error.message());
            let line = text[..last_end.unwrap_or(0)].lines().next_back();
            match line
                .unwrap_or_default()
                .chars()
                .find(|&c| !c.is_ascii() && (c.is_whitespace() || "‘’“”".contains(c)))
            {
                Some(odd) => diagnostics.advise(
                    &span,
                    message,
                    format!(
                        "this line has U+{:04X}, where TOML needs a plain space or quote",
                        odd as u32
                    ),
                ),
                None => diagnostics.add(&span, message),
            }
        }
    }
    errors.is_empty().then(|| root.into_inner())
}

struct Reader<'a> {
    text: &'a str,
    diagnostics: &'a mut Diagnostics,
}

impl Reader<'_> {
    fn document(&mut self, root: &DeTable) -> Document {
        self.check_keys(root, &(0..0), keys::SCENARIO);
        let expect = root
            .get("expect")
            .and_then(|expect| expect.get_ref().as_table());
        Document {
            description: word(root, "description")
                .map_or_else(String::new, |word| word.text.to_string()),
            jdk: integer(root, "jdk").unwrap_or(keys::DEFAULT_JDK),
            loaders: tables(root, "loader")
                .filter_map(|table| self.loader(table))
                .collect(),
            classes: tables(root, "class")
                .filter_map(|table| self.class(table))
                .collect(),
            threads: tables(root, "thread")
                .filter_map(|table| self.thread(table))
                .collect(),
            expected: expect.and_then(|expect| choice(expect, "verdict", Verdict::ALL)),
            fingerprint: fingerprint(root),
        }
    }

    fn loader(&mut self, table: &DeTable) -> Option<LoaderDecl> {
        let name = word(table, "name")?;
        let loader = LoaderDecl {
            name,
            parent: word(table, "parent"),
            parallel_capable: flag(table, "parallel_capable") == Some(true),
            lock: choice(table, "lock", Locking::ALL),
            child_first: choice(table, "delegation", keys::DELEGATIONS) == Some(true),
            forgets_find_loaded: flag(table, "find_loaded") == Some(false),
            imports: entries(table, "imports")
                .filter_map(|(pattern, peer)| Some((pattern, as_word(peer)?)))
                .collect(),
            load_class: table
                .get("load_class")
                .map(|list| self.steps(Some(list), List::LoadClass)),
            classpath: words(table.get("classpath")),
            class: word(table, "class"),
            copy_of: word(table, "copy_of"),
        };
        for key in table.keys() {
            if let Some(message) = loader.refusal(key.get_ref()) {
                self.diagnostics.add(&key.span(), message);
            }
        }
        Some(loader)
    }

    fn class(&mut self, table: &DeTable) -> Option<ClassDecl> {
        let lists = |key| {
            entries(table, key)
                .map(|(name, list)| (name, words(Some(list))))
                .collect()
        };
        Some(ClassDecl {
            clinit: self.steps(table.get("clinit"), List::Ordinary),
            methods: entries(table, "methods")
                .map(|(name, steps)| (name, self.steps(Some(steps), List::Ordinary)))
                .collect(),
            name: word(table, "name")?,
            loader: word(table, "loader"),
            extends: word(table, "extends"),
            implements: words(table.get("implements")),
            is_interface: flag(table, "interface") == Some(true),
            has_default_methods: flag(table, "default_methods") == Some(true),
            is_final: flag(table, "final") == Some(true),
            module: word(table, "module"),
            domain: word(table, "domain"),
            fields: words(table.get("fields")),
            constants: entries(table, "constants")
                .map(|(name, value)| (name, as_integer(value).unwrap_or(0)))
                .collect(),
            verifier_loads: words(table.get("verifier_loads")),
            signatures: lists("signatures"),
            overrides: lists("overrides"),
            cost: integer(table, "cost"),
            real: None,
        })
    }

    fn thread(&mut self, table: &DeTable) -> Option<ThreadDecl> {
        Some(ThreadDecl {
            comment: None,
            steps: self.steps(table.get("steps"), List::Ordinary),
            context: word(table, "context"),
            name: word(table, "name")?,
            count: integer(table, "count").filter(|count| (1..=keys::MAX_THREADS).contains(count)),
            loader: word(table, "loader"),
        })
    }

    fn steps(&mut self, list: Option<&Value>, kind: List) -> Vec<Step> {
        let texts = items(list).filter_map(|item| Some((item.get_ref().as_str()?, item.span())));
        texts
            .filter_map(|(text, span)| {
                step::parse(text, &self.text[span.clone()], span, kind, self.diagnostics)
            })
            .collect()
    }

    fn check_keys(&mut self, table: &DeTable, span: &Span, keys: &[Key]) {
        for (name, value) in table {
            match keys.iter().find(|key| key.name == name.get_ref()) {
                Some(Key {
                    name, value_type, ..
                }) => self.check(name, value, value_type),
                None => self.diagnostics.unknown(
                    &name.span(),
                    "key",
                    name.get_ref(),
                    keys.iter().map(|key| key.name),
                ),
            }
        }
        for Key { name, .. } in keys
            .iter()
            .filter(|key| key.is_required() && !table.contains_key(key.name))
        {
            self.diagnostics.add(span, format!("missing key `{name}`"));
        }
    }

    fn check(&mut self, key: &str, value: &Value, value_type: &Type) {
        let span = value.span();
        let wanted = match (value_type, value.get_ref()) {
            (Type::Text, DeValue::String(_)) | (Type::Flag, DeValue::Boolean(_)) => return,
            (&Type::Integer(least, most), _)
                if as_integer(value).is_some_and(|n| (least..=most).contains(&n)) =>
            {
                return;
            }
            (Type::Policy, DeValue::String(text)) => {
                return self.check_choice(key, text, &span, Locking::ALL);
            }
            (Type::Delegation, DeValue::String(text)) => {
                return self.check_choice(key, text, &span, keys::DELEGATIONS);
            }
            (Type::Verdict, DeValue::String(text)) => {
                return self.check_choice(key, text, &span, Verdict::ALL);
            }
            (Type::Steps, DeValue::Array(list)) => {
                return list
                    .iter()
                    .for_each(|item| self.check(key, item, &Type::Text));
            }
            (Type::List(value_type), DeValue::Array(list)) => {
                return list
                    .iter()
                    .for_each(|item| self.check(key, item, value_type));
            }
            (Type::Map(value_type), DeValue::Table(map)) => {
                return map
                    .values()
                    .for_each(|item| self.check(key, item, value_type));
            }
            (Type::Table(keys), DeValue::Table(table)) => {
                return self.check_keys(table, &span, keys);
            }
            (Type::Text, DeValue::Table(_)) if key == "imports" => {
                "a loader's name; put quotes around a key with dots".to_owned()
            }
            (Type::Text | Type::Policy | Type::Delegation | Type::Verdict, _) => {
                "a string in quotes".to_owned()
            }
            (Type::Flag, _) => "true or false, without quotes".to_owned(),
            (Type::Integer(least, most), _) => format!("a whole number from {least} to {most}"),
            (Type::List(Type::Table(_)), _) => format!("tables that each begin with `[[{key}]]`"),
            (Type::Steps | Type::List(_), _) => "a list in square brackets".to_owned(),
            (Type::Map(_) | Type::Table(_), _) => "a table".to_owned(),
        };
        self.diagnostics
            .add(&span, format!("`{key}` takes {wanted}"));
    }

    fn check_choice<T>(&mut self, key: &str, text: &str, span: &Span, choices: &[(&str, T)]) {
        if !choices.iter().any(|(name, _)| *name == text.trim()) {
            self.diagnostics
                .unknown(span, key, text, choices.iter().map(|(name, _)| *name));
        }
    }
}

// A value of the wrong type has been reported already, and reads as absent.

fn items<'a, 'i>(list: Option<&'a Value<'i>>) -> impl Iterator<Item = &'a Value<'i>> {
    list.and_then(|list| list.get_ref().as_array())
        .into_iter()
        .flatten()
}

fn tables<'a, 'i>(table: &'a DeTable<'i>, key: &str) -> impl Iterator<Item = &'a DeTable<'i>> {
    items(table.get(key)).filter_map(|item| item.get_ref().as_table())
}

fn entries<'a, 'i>(
    table: &'a DeTable<'i>,
    key: &str,
) -> impl Iterator<Item = (Word, &'a Value<'i>)> + use<'a, 'i> {
    let map = table
        .get(key)
        .and_then(|map| map.get_ref().as_table())
        .into_iter()
        .flatten();
    map.map(|(key, value)| {
        (
            Word {
                text: key.get_ref().trim().into(),
                span: key.span(),
            },
            value,
        )
    })
}

fn as_word(value: &Value) -> Option<Word> {
    Some(Word {
        text: value.get_ref().as_str()?.trim().into(),
        span: value.span(),
    })
}

fn as_integer<T: TryFrom<i64>>(value: &Value) -> Option<T> {
    let integer = value.get_ref().as_integer()?;
    i64::from_str_radix(integer.as_str(), integer.radix())
        .ok()?
        .try_into()
        .ok()
}

fn word(table: &DeTable, key: &str) -> Option<Word> {
    as_word(table.get(key)?)
}

fn words(list: Option<&Value>) -> Vec<Word> {
    items(list).filter_map(as_word).collect()
}

fn flag(table: &DeTable, key: &str) -> Option<bool> {
    table.get(key)?.get_ref().as_bool()
}

fn integer(table: &DeTable, key: &str) -> Option<u32> {
    as_integer(table.get(key)?)
}

fn choice<T: Copy>(table: &DeTable, key: &str, choices: &[(&str, T)]) -> Option<T> {
    let text = table.get(key)?.get_ref().as_str()?.trim();
    choices
        .iter()
        .find(|(name, _)| *name == text)
        .map(|&(_, choice)| choice)
}

/// Hashes what a scenario says, whatever the order of its keys and the spaces in its strings.
/// Stored schedules carry this hash, so it must never change.
pub fn fingerprint(root: &DeTable) -> u64 {
    let mut hasher = Xxh3::new();
    hash_table(root, &["description", "expect"], &mut hasher);
    hasher.digest()
}

fn hash_table(table: &DeTable, except: &[&str], hasher: &mut Xxh3) {
    let mut entries: Vec<_> = table
        .iter()
        .filter(|(key, _)| !except.contains(&key.get_ref().as_ref()))
        .collect();
    entries.sort_unstable_by_key(|(key, _)| key.get_ref());
    for (key, item) in entries {
        hasher.update(key.get_ref().as_bytes());
        hasher.update(b"=");
        hash_value(item, hasher);
    }
}

fn hash_value(item: &Value, hasher: &mut Xxh3) {
    match item.get_ref() {
        DeValue::String(text) => {
            for word in text.split_whitespace() {
                hasher.update(word.as_bytes());
                hasher.update(b" ");
            }
        }
        DeValue::Boolean(flag) => hasher.update(&[u8::from(*flag)]),
        DeValue::Array(list) => {
            for item in list.iter() {
                hash_value(item, hasher);
            }
        }
        DeValue::Table(table) => hash_table(table, &[], hasher),
        _ => hasher.update(&as_integer::<i64>(item).unwrap_or(0).to_le_bytes()),
    }
    hasher.update(b"\n");
}
