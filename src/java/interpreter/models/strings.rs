//! Strings, so that the names which code puts together stay known.

use super::Call;
use crate::java::classfile::INIT;
use crate::java::interpreter::Interpreter;
use crate::java::interpreter::heap::Data;
use crate::java::interpreter::value::Value;

impl Interpreter<'_> {
    pub(super) fn text_of(&self, value: Value) -> Option<&str> {
        std::str::from_utf8(self.values.text(value)?)
            .ok()
            .filter(|text| text.is_ascii())
    }

    pub(super) fn new_string(&mut self, text: &str) -> Value {
        self.values.string(text.as_bytes())
    }

    /// What `String.valueOf` gives for a value of this descriptor.
    fn stringify(&mut self, descriptor: &[u8], value: Value) -> Value {
        self.map(value, |this, atom| {
            match (descriptor, atom, this.data(atom)) {
                (b"C", Value::Int(unit @ 1..128), _) => this.values.string(&[unit as u8]),
                (b"Z", Value::Int(truth), _) => {
                    this.new_string(if truth == 0 { "false" } else { "true" })
                }
                (b"I" | b"J" | b"S" | b"B", Value::Int(number), _) => {
                    this.new_string(&number.to_string())
                }
                (_, Value::Str(_), _) => atom,
                (
                    b"Ljava/lang/StringBuilder;" | b"Ljava/lang/CharSequence;",
                    _,
                    Some(&Data::Cell(content)),
                ) => content,
                _ => this
                    .call_override(atom, b"toString", b"()Ljava/lang/String;")
                    .and_then(Result::ok)
                    .unwrap_or(Value::NonNull),
            }
        })
    }

    fn append(&mut self, start: Value, end: Value) -> Value {
        if matches!((start, end), (Value::Set(_), Value::Set(_))) {
            return Value::NonNull;
        }
        self.map(start, |this, start| {
            this.map(end, |this, end| {
                match this.values.text(start).zip(this.values.text(end)) {
                    Some((start, end)) => this.values.string(&[start, end].concat()),
                    None => Value::NonNull,
                }
            })
        })
    }

    /// `StringConcatFactory`: each byte 1 of the recipe stands for an argument, and 2 for a further constant.
    pub(in crate::java::interpreter) fn concatenate(
        &mut self,
        recipe: Option<Value>,
        descriptor: &[u8],
        arguments: &[Value],
    ) -> Value {
        let Some(recipe) = recipe
            .and_then(|recipe| self.values.text(recipe))
            .filter(|recipe| !recipe.contains(&2))
            .map(<[u8]>::to_vec)
        else {
            return Value::NonNull;
        };
        let call = Call {
            class: b"",
            name: b"",
            descriptor,
            arguments,
        };
        self.interleave(recipe.split(|&byte| byte == 1), call.parameters())
    }

    fn interleave<'t>(
        &mut self,
        texts: impl Iterator<Item = &'t [u8]>,
        mut values: impl Iterator<Item = (&'t [u8], Value)>,
    ) -> Value {
        let mut whole = self.new_string("");
        for (index, text) in texts.enumerate() {
            if let Some((descriptor, value)) =
                (index > 0).then(|| values.next().unwrap_or((b"", Value::Unknown)))
            {
                let value = self.stringify(descriptor, value);
                whole = self.append(whole, value);
            }
            let text = self.values.string(text);
            whole = self.append(whole, text);
        }
        whole
    }

    pub(super) fn builder(&mut self, call: &Call) -> Value {
        let builder = call.at(0);
        let mut parameters = call.parameters();
        let content = if let Some(&Data::Cell(content)) = self.data(builder) {
            content
        } else {
            Value::NonNull
        };
        let changed = match (call.name, parameters.next(), parameters.next()) {
            (b"toString", ..) => return content,
            (INIT, None | Some((b"I", _)), _) => self.new_string(""),
            (INIT, Some((descriptor, value)), _) => self.stringify(descriptor, value),
            (b"append", Some((descriptor, value)), None) if self.is_certain_of(builder) => {
                let end = self.stringify(descriptor, value);
                self.append(content, end)
            }
            _ if call.result().len() == 1 && call.result() != b"V" => return Value::Unknown,
            _ => Value::NonNull,
        };
        self.set_data(builder, Data::Cell(changed));
        if call.result() == b"Ljava/lang/String;" {
            Value::NonNull
        } else {
            builder
        }
    }

    pub(super) fn string(&mut self, call: &Call) -> Value {
        let unknown = call.unknown_result();
        match (call.name, call.parameters().next()) {
            (b"valueOf", Some((descriptor, value))) => self.stringify(descriptor, value),
            (b"toString" | b"intern", _) => call.at(0),
            (b"concat", _) => self.append(call.at(0), call.at(1)),
            (b"equals", _) => Value::of_truth(self.values.is_same(call.at(0), call.at(1))),
            (b"format" | b"formatted", _) if call.arguments.len() == 2 => {
                let Some(format) = self
                    .text_of(call.at(0))
                    .map(str::to_owned)
                    .filter(|it| !it.replace("%s", "").contains('%'))
                else {
                    return unknown;
                };
                let values: Vec<_> = (0..format.matches("%s").count() as i32)
                    .map(|index| (&b""[..], self.get_element(call.at(1), Value::Int(index))))
                    .collect();
                self.interleave(format.split("%s").map(str::as_bytes), values.into_iter())
            }
            _ if call.is_static() => unknown,
            _ => self.map(call.at(0), |this, text| {
                this.string_method(call, text).unwrap_or(unknown)
            }),
        }
    }

    fn string_method(&mut self, call: &Call, text: Value) -> Option<Value> {
        let text = self.text_of(text)?;
        let needle = |index: usize| match call.at(index) {
            Value::Int(unit @ 1..128) => Some(char::from(unit as u8).to_string()),
            value => self.text_of(value).map(str::to_owned),
        };
        let index = |index: usize| usize::try_from(call.at(index).int()?).ok();
        let truth = |truth: bool| Some(Value::Int(truth.into()));
        let position = |at: Option<usize>| Some(Value::Int(at.map_or(-1, |at| at as i32)));
        let made = match (call.name, call.arguments.len() - 1) {
            (b"length", _) => return position(Some(text.len())),
            (b"isEmpty", _) => return truth(text.is_empty()),
            (b"charAt", _) => return Some(Value::Int((*text.as_bytes().get(index(1)?)?).into())),
            (b"hashCode", _) => return Some(Value::Int(crate::java::hash_code(text) as i32)),
            (b"equalsIgnoreCase", _) => {
                return truth(call.at(1) != Value::Null && text.eq_ignore_ascii_case(&needle(1)?));
            }
            (b"startsWith", 1) => return truth(text.starts_with(&needle(1)?)),
            (b"endsWith", _) => return truth(text.ends_with(&needle(1)?)),
            (b"contains", _) => return truth(text.contains(&needle(1)?)),
            (b"indexOf", 1) => return position(text.find(&needle(1)?)),
            (b"indexOf", 2) => {
                return position(
                    text.get(index(2)?..)?
                        .find(&needle(1)?)
                        .zip(index(2))
                        .map(|(at, from)| at + from),
                );
            }
            (b"lastIndexOf", 1) => return position(text.rfind(&needle(1)?)),
            (b"substring", 1) => text.get(index(1)?..)?.to_owned(),
            (b"substring", 2) => text.get(index(1)?..index(2)?)?.to_owned(),
            (b"trim" | b"strip", _) => text.trim().to_owned(),
            (b"toLowerCase", _) => text.to_lowercase(),
            (b"toUpperCase", _) => text.to_uppercase(),
            (b"replace", _) => text.replace(&needle(1)?, &needle(2)?),
            (b"split", 1) => {
                let separator = match *needle(1)?.as_bytes() {
                    [b'\\', literal] if literal.is_ascii_punctuation() => literal,
                    [literal @ (b',' | b':' | b';' | b' ' | b'-' | b'_' | b'/')] => literal,
                    _ => return None,
                };
                let parts: Vec<_> = text
                    .trim_end_matches(char::from(separator))
                    .split(char::from(separator))
                    .map(str::to_owned)
                    .collect();
                let elements = parts.iter().map(|part| self.new_string(part)).collect();
                return Some(self.allocate(None, Data::Elements(elements)));
            }
            _ => return None,
        };
        Some(self.new_string(&made))
    }
}
