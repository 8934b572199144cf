//! The commands that set a user up: a starter scenario, the schema, completions and the man page.

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, CommandFactory};

use super::Cli;
use super::console::{Exit, Failure, Out};
use crate::report::style::shell_word;
use crate::support::error::{Error, ErrorKind};
use crate::support::terminal::Terminal;

/// Write a starter scenario to edit
#[derive(Args)]
#[command(after_help = "Example:\n  clinch init first.toml && clinch check first.toml")]
pub struct Init {
    /// The file to create. It must not exist yet
    #[arg(default_value = "scenario.toml")]
    file: PathBuf,
}

impl Init {
    pub fn run(self, out: &mut Out) -> Result<Exit, Failure> {
        if self.file.exists() {
            return Err(
                Error::in_file(ErrorKind::Usage, &self.file, "this file exists already").into(),
            );
        }
        crate::support::files::write_whole(&self.file, include_bytes!("starter.toml"))?;
        let file = shell_word(&self.file.to_string_lossy());
        writeln!(
            Terminal::new(out),
            "Wrote {file}. See its deadlock with: clinch check {file}"
        )?;
        Ok(Exit::Clean)
    }
}

/// Print a completion script for a shell
#[derive(Args)]
#[command(
    after_help = "Example:\n  clinch completions bash > ~/.local/share/bash-completion/completions/clinch"
)]
pub struct Completions {
    /// The shell to complete in
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, out: &mut Out) -> Result<Exit, Failure> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "clinch", &mut script);
        out.write_all(&script)?;
        Ok(Exit::Clean)
    }
}

pub fn schema(out: &mut Out) -> Result<Exit, Failure> {
    writeln!(out, "{:#}", crate::scenario::schema())?;
    Ok(Exit::Clean)
}

/// One page, with a section for each command.
pub fn man(out: &mut Out) -> Result<Exit, Failure> {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let page = clap_mangen::Man::new(command.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_options_section(out)?;
    page.render_extra_section(out)?;
    for subcommand in command.get_subcommands_mut() {
        let help = subcommand
            .render_help()
            .to_string()
            .replace('\\', r"\e")
            .replace('-', r"\-");
        writeln!(
            out,
            ".SH \"CLINCH {}\"\n.nf",
            subcommand.get_name().to_uppercase()
        )?;
        for line in help.lines() {
            writeln!(out, r"\&{line}")?;
        }
        writeln!(out, ".fi")?;
    }
    Ok(Exit::Clean)
}
