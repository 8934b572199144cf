//! Thread dumps, in every form that the JDK's tools write, as one list of threads.

mod json;
mod line;
mod text;

use std::borrow::Cow;

pub use text::parse;

use super::{StackTraceElement, is_jdk_name};

/// One look at all the threads of a JVM, or an excerpt of it.
#[derive(Default)]
pub struct Dump<'a> {
    pub threads: Vec<Thread<'a>>,
    /// Whether it has the lines with which the VM begins and ends a dump.
    has_beginning: bool,
    has_end: bool,
}

impl Dump<'_> {
    /// Whether it stops before the VM has written its last thread.
    pub fn is_cut_off(&self) -> bool {
        self.has_beginning && !self.has_end
    }
}

#[derive(Default)]
pub struct Thread<'a> {
    pub name: &'a str,
    /// What tells it from a namesake, in this dump and the next.
    pub id: &'a str,
    pub state: State,
    /// Whether it waits for a class's initialization. Only the VM's own dumps tell.
    pub awaits_class: Option<bool>,
    /// That class, from JDK 17 on.
    pub awaited_class: Option<&'a str>,
    /// Innermost first.
    pub frames: Vec<Frame<'a>>,
    /// Some of its frames are not shown.
    pub is_cut: bool,
    /// The locks that it holds, each with the index of the frame that took it.
    pub held: Vec<(usize, Lock<'a>)>,
    /// The lock that it waits to take, or the object that it is parked on.
    pub wanted: Option<Lock<'a>>,
    /// The name of the thread that holds that, where the JVM says so.
    pub owner: Option<&'a str>,
    /// The CPU time that it has used, in milliseconds.
    pub cpu: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Unknown,
    Runnable,
    Blocked,
    Waiting,
    TimedWaiting,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Frame<'a> {
    pub class: &'a str,
    pub method: &'a str,
    pub file: &'a str,
    pub line: Option<u16>,
    pub is_native: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Lock<'a> {
    /// An address or a hash code.
    pub id: &'a str,
    pub class: &'a str,
}

impl<'a> Frame<'a> {
    pub fn is_initializer(&self) -> bool {
        self.method == "<clinit>"
    }

    /// Libraries have classes in `com.sun` too, but a dump comes without a JDK to look into.
    pub fn is_of_jdk(&self) -> bool {
        is_jdk_name(self.class) || self.class.starts_with("com.sun.")
    }

    /// The class that the lambda is written in, if this is the frame of a lambda's own class.
    pub fn lambda_host(&self) -> Option<&'a str> {
        Some(self.class.split_once("$$Lambda")?.0)
    }

    pub fn element(&self) -> StackTraceElement {
        let file = if self.is_native {
            "Native Method"
        } else {
            self.file
        };
        StackTraceElement {
            class: self.class.to_owned(),
            method: self.method.to_owned(),
            file: (!file.is_empty()).then(|| file.to_owned()),
            line: self.line,
        }
    }
}

impl<'a> Thread<'a> {
    /// The JDK's frames above any other, which show how it waits.
    pub fn top_jdk_frames(&self) -> impl Iterator<Item = &Frame<'a>> {
        self.frames.iter().take_while(|it| it.is_of_jdk())
    }

    /// The classes whose initializers it runs, innermost first, each with the index of its frame.
    pub fn initializers(&self) -> impl Iterator<Item = (usize, &'a str)> {
        self.frames
            .iter()
            .enumerate()
            .filter(|it| it.1.is_initializer())
            .map(|(depth, frame)| (depth, frame.class))
    }

    /// The innermost frame that is not the JDK's.
    pub fn own_frame(&self) -> Option<&Frame<'a>> {
        self.frames.iter().find(|frame| !frame.is_of_jdk())
    }
}

/// The text that [`parse`] takes: without the JSON or the HTML that was around it.
pub fn plain_text(bytes: &[u8]) -> Result<Cow<'_, str>, json::Malformed> {
    let mut text = encoding_rs::UTF_8.decode(bytes).0;
    if let Some(unwrapped) = json::to_text(&text)? {
        text = unwrapped.into();
    }
    if text.contains("&lt;") {
        text = text
            .replace("&lt;", "<")
            .replace("&gt;", ">")
            .replace("&quot;", "\"")
            .replace("&nbsp;", " ")
            .into();
    }
    Ok(text)
}
