//! The command line. Commands read input, call the library, and choose a report and an exit code.

mod argfiles;
mod check;
mod classes;
mod compare;
mod confirm;
mod console;
mod diagnose;
mod input;
mod journey;
mod link;
mod loaders;
mod outcomes;
mod progress;
mod run;
mod scan;
mod search;
mod setup;

use std::io::Write;
use std::process::ExitCode;

use clap::{ArgAction, Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use console::{Exit, Failure, Out};

/// Finds deadlocks in the JVM's class loading and initialization
#[derive(Parser)]
#[command(
    name = "clinch",
    version,
    max_term_width = 110,
    after_help = "\
Exit codes: 0 as expected, or nothing found; 1 not as expected, or something found; 2 bad input;
3 inconclusive, as a limit was reached.

Examples:
  clinch scan app.jar        find the initialization deadlocks in a JAR
  clinch diagnose dump.txt   explain the thread dump of a JVM that hangs
  clinch init first.toml     write a scenario to edit
  clinch check first.toml    decide it over all schedules"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log to standard error; twice for every operation. RUST_LOG sets a filter of your own
    #[arg(short, long, global = true, action = ArgAction::Count, display_order = 900)]
    verbose: u8,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
    Outcomes(outcomes::Outcomes),
    Run(run::Run),
    Replay(run::Replay),
    Confirm(confirm::Confirm),
    Compare(compare::Compare),
    Scan(scan::Scan),
    Loaders(loaders::Loaders),
    Diagnose(diagnose::Diagnose),
    Link(link::Link),
    Journey(journey::Journey),
    Init(setup::Init),
    /// Print the JSON Schema of scenario files, for editors
    #[command(after_help = "Example:\n  clinch schema > clinch.schema.json")]
    Schema,
    Completions(setup::Completions),
    /// Print the man page
    #[command(after_help = "Example:\n  clinch man | man -l -")]
    Man,
}

pub fn main() -> ExitCode {
    let cli = match argfiles::expand(std::env::args_os().collect()) {
        Ok(arguments) => Cli::parse_from(arguments),
        Err(error) => return Failure::from(error).report().into(),
    };
    #[cfg(unix)]
    console::report_truncated_input();
    start_logging(cli.verbose);
    let mut out = console::stdout();
    let ended = run(cli.command, &mut out).and_then(|exit| Ok(out.flush().map(|()| exit)?));
    ended.unwrap_or_else(Failure::report).into()
}

fn run(command: Command, out: &mut Out) -> Result<Exit, Failure> {
    match command {
        Command::Check(command) => command.run(out),
        Command::Outcomes(command) => command.run(out),
        Command::Run(command) => command.run(out),
        Command::Replay(command) => command.run(out),
        Command::Confirm(command) => command.run(out),
        Command::Compare(command) => command.run(out),
        Command::Scan(command) => command.run(out),
        Command::Loaders(command) => command.run(out),
        Command::Diagnose(command) => command.run(out),
        Command::Link(command) => command.run(out),
        Command::Journey(command) => command.run(out),
        Command::Init(command) => command.run(out),
        Command::Schema => setup::schema(out),
        Command::Completions(command) => command.run(out),
        Command::Man => setup::man(out),
    }
}

fn start_logging(verbose: u8) {
    let filter = match verbose {
        _ if std::env::var_os("RUST_LOG").is_some() => EnvFilter::from_default_env(),
        0 => return,
        1 => EnvFilter::new("clinch=info"),
        _ => EnvFilter::new("clinch=trace"),
    };
    let logger = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(anstream::stderr)
        .log_internal_errors(false);
    logger
        .with_target(false)
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .init();
}
