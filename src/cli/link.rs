//! `link`.

use clap::Args;
use serde_json::json;

use super::classes::{ClassArgs, Progress};
use super::console::{self, Exit, Failure, Format, Out, formats};
use crate::java::classpath::{Jdk, Shadowing};
use crate::java::link::{self, Cause};
use crate::report::{linkage, sarif};
use crate::support::error::Error;
use crate::support::terminal::Terminal;

/// Load, verify and resolve real classes, and list what a JVM would refuse
#[derive(Args)]
#[command(
    after_help = "Examples:\n  clinch link app.jar\n  clinch link app.jar --classpath 'lib/*' --baseline link.baseline"
)]
pub struct Link {
    #[command(flatten)]
    classes: ClassArgs,
    /// How to print the result
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json", "sarif"]))]
    format: Format,
}

impl Link {
    pub fn run(self, out: &mut Out) -> Result<Exit, Failure> {
        let baseline = self.classes.baseline("link")?;
        let (path, classes) = self
            .classes
            .open(Jdk::locate(self.classes.jdk.home.as_deref())?.as_ref())?;
        let jdk = path.jdk.ok_or_else(|| {
            Error::new("linking needs the classes of a JDK: pass --jdk HOME, or set JAVA_HOME")
        })?;
        let progress = Progress::new("linking", classes.len());
        let mut problems = link::link(path, jdk, &classes, || progress.advance());
        drop(progress);
        let shadowed = Shadowing::find(path);
        path.check_intact()?;
        let accepted = baseline.apply(&mut problems, |it| {
            (
                it.id.clone(),
                format!("{}  {:?}  {}", it.class, it.error, it.message),
            )
        })?;
        let causes = Cause::group(path, &problems);
        match self.format {
            Format::Json => console::json(
                out,
                &json!({ "classes": classes.len(), "jdk": jdk, "problems": problems, "causes": causes, "shadowed": shadowed, "baselined": accepted }),
            )?,
            Format::Sarif => console::json(out, &sarif::log(causes.iter().map(sarif::of_cause)))?,
            _ => linkage::write(
                &mut Terminal::new(out),
                classes.len(),
                jdk,
                &causes,
                &shadowed,
                accepted,
            )?,
        }
        Ok(Exit::found_if(!problems.is_empty()))
    }
}
