//! Progress on a terminal, which appears only once the work has taken a while.

use std::io::IsTerminal;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::checker::Options;
use crate::scenario::Scenario;
use crate::support::progress::Progress;
use crate::support::terminal::harmless;

const INTERVAL: Duration = Duration::from_millis(250);

pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(what: &'static str, total: usize) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len}")
            .expect("the template is valid");
        let bar = ProgressBar::hidden().with_style(style).with_message(what);
        bar.set_length(total as u64);
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    pub fn advance(&self) {
        self.show(self.0.position() + 1);
    }

    fn show(&self, done: u64) {
        if self.0.is_hidden() && self.0.elapsed() >= INTERVAL {
            self.0.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.0.set_position(done);
    }
}

/// Runs a search, with a spinner.
pub fn with_spinner<T>(scenario: &Scenario, options: &Options, search: impl FnOnce() -> T) -> T {
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    let path = harmless(&scenario.path().to_string_lossy());
    watch(search, || {
        let states = HumanCount(options.progress.states());
        spinner.set_message(format!(
            "{path}: {states} states in {} s",
            spinner.elapsed().as_secs()
        ));
    })
}

/// Runs a scan or a link, with a bar.
pub fn with_bar<T>(what: &'static str, progress: &Progress, work: impl FnOnce() -> T) -> T {
    let bar = Bar::new(what, 0);
    watch(work, || {
        let (done, total) = progress.classes();
        bar.0.set_length(total);
        bar.show(done);
    })
}

/// Calls `draw` now and then, on another thread, until the work is done.
fn watch<T>(work: impl FnOnce() -> T, draw: impl Fn() + Send) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let (done, ended) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                draw();
            }
        });
        let result = work();
        drop(done);
        result
    })
}
