//! The options that limit a search.

use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use signal_hook::{consts, flag};

use crate::checker::Options;
use crate::support::progress::Progress;

#[derive(Args)]
#[command(next_help_heading = "Search")]
pub struct SearchArgs {
    /// Stop after storing this many states
    #[arg(long, value_name = "N", default_value_t = Options::default().max_states)]
    max_states: u64,
    /// Stop after this many seconds on one scenario
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    max_time: Duration,
    /// Stop when the stored states fill this many MiB
    #[arg(long, value_name = "MIB", default_value_t = Options::default().max_memory >> 20)]
    max_memory: usize,
    /// Try every order of every operation: slow, and the oracle for the reductions
    #[arg(long)]
    unreduced: bool,
    /// Seed of the schedules that are tried at random
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

pub fn seconds(text: &str) -> Result<Duration, Box<dyn std::error::Error + Send + Sync>> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl SearchArgs {
    /// Also makes Ctrl-C end a search with what it knows. A second one ends the process.
    pub fn options(&self) -> Options {
        let options = Options {
            max_states: self.max_states,
            max_time: self.max_time,
            max_memory: self.max_memory.saturating_mul(1 << 20),
            reduce: !self.unreduced,
            seed: self.seed,
            ..Options::default()
        };
        on_interrupt(options.progress.clone());
        options
    }
}

#[cfg(unix)]
const SIGNALS: &[i32] = &[consts::SIGINT, consts::SIGTERM, consts::SIGHUP];
#[cfg(not(unix))]
const SIGNALS: &[i32] = &[consts::SIGINT, consts::SIGTERM];

pub fn on_interrupt(progress: Arc<Progress>) {
    for &signal in SIGNALS {
        // Where no handler can be set, the signal ends the process as usual.
        let _ = flag::register_conditional_shutdown(signal, 130, Arc::clone(&progress.interrupted));
        let _ = flag::register(signal, Arc::clone(&progress.interrupted));
    }
}
