//! The CPU time, wall time and peak memory of a whole process.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// Short commands are repeated for about this long, and every command at least this often.
const PATIENCE: Duration = Duration::from_secs(1);
const LEAST_RUNS: usize = 3;

#[derive(Clone, Copy)]
pub struct Cost {
    /// User and system time together.
    pub seconds: f64,
    pub wall_seconds: f64,
    pub megabytes: i64,
}

/// The median run. Every run must end with one of `codes`.
pub fn measure(command: &mut Command, codes: &[i32]) -> Cost {
    let started = Instant::now();
    let mut costs = Vec::new();
    while costs.len() < LEAST_RUNS || started.elapsed() < PATIENCE {
        costs.push(once(command, codes));
    }
    costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    costs[costs.len() / 2]
}

fn once(command: &mut Command, codes: &[i32]) -> Cost {
    let started = Instant::now();
    let child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .map(|child| child.id());
    let child = child.unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let mut status = 0;
    // SAFETY: rusage is plain data, and wait4 writes only to the two values given.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        assert!(libc::wait4(child as i32, &mut status, 0, &mut usage) > 0);
        usage
    };
    assert!(
        libc::WIFEXITED(status) && codes.contains(&libc::WEXITSTATUS(status)),
        "{command:?} ended with status {status:#x}"
    );
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Cost {
        seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        wall_seconds: started.elapsed().as_secs_f64(),
        megabytes: usage.ru_maxrss / 1024,
    }
}

/// A time, as the tables write it.
pub struct Seconds(pub f64);

impl std::fmt::Display for Seconds {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.0 {
            ..0.01 => write!(f, "{:.1} ms", self.0 * 1e3),
            ..1.0 => write!(f, "{:.0} ms", self.0 * 1e3),
            _ => write!(f, "{:.1} s", self.0),
        }
    }
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        Seconds(self.seconds).fmt(f)
    }
}
