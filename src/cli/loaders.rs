//! `loaders`.

use std::path::PathBuf;

use clap::Args;

use super::classes::ClassArgs;
use super::console::{Exit, Failure, Format, Out, formats};
use crate::java::classpath::Jdk;
use crate::report::{self, json};
use crate::support::files::write_whole;
use crate::support::terminal::Terminal;

/// Say how each real class loader registers, locks and delegates, without running it
#[derive(Args)]
#[command(after_help = "`clinch scan` reports the faults of the same loaders.

Examples:
  clinch loaders app.jar
  clinch loaders app.jar --include com.acme.PluginLoader --emit scenarios")]
pub struct Loaders {
    #[command(flatten)]
    classes: ClassArgs,
    /// Write a scenario of each loader, DIR/CLASS.toml
    #[arg(long, value_name = "DIR")]
    emit: Option<PathBuf>,
    /// How to print the result
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json"]))]
    format: Format,
}

impl Loaders {
    pub fn run(self, out: &mut Out) -> Result<Exit, Failure> {
        let jdk = Jdk::require(self.classes.jdk_home())?;
        let path = self.classes.open(Some(&jdk))?;
        let loaders = crate::scan::loaders(path, &self.classes.filter())?;
        for loader in &loaders {
            if let (Some(folder), Some(scenario)) = (&self.emit, &loader.scenario) {
                let name = loader
                    .class
                    .replace(|c: char| !c.is_alphanumeric() && c != '.', "_");
                write_whole(
                    &folder.join(format!("{name}.toml")),
                    scenario.to_toml().as_bytes(),
                )?;
            }
        }
        match self.format {
            Format::Json => json::write(out, &json::Loaders::new(&loaders))?,
            _ => report::loaders::table(&mut Terminal::new(out), &loaders)?,
        }
        Ok(Exit::Clean)
    }
}
