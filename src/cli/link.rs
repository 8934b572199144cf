//! `link`.

use crate::report::json;
use clap::Args;

use super::classes::{BaselineArgs, ClassArgs};
use super::console::{Exit, Failure, Format, Out, formats};
use super::progress::with_bar;
use crate::java::classpath::{ClassPath, Jdk, SourceFiles};
use crate::java::link::{Cause, LinkOptions, link};
use crate::report::{linkage, sarif};
use crate::support::terminal::Terminal;

/// Load, verify and resolve real classes, and list what a JVM would refuse
#[derive(Args)]
#[command(
    after_help = "Examples:\n  clinch link app.jar\n  clinch link app.jar --classpath 'lib/*' --baseline link.baseline"
)]
pub struct Link {
    #[command(flatten)]
    classes: ClassArgs,
    #[command(flatten)]
    baseline: BaselineArgs,
    /// A package of the JDK that the program is started with access to, as by `java --add-exports`
    #[arg(long, value_name = "MODULE/PACKAGE[=ALL-UNNAMED]", alias = "add-opens")]
    add_exports: Vec<String>,
    /// How to print the result
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json", "sarif"]))]
    format: Format,
}

impl Link {
    pub fn run(self, out: &mut Out) -> Result<Exit, Failure> {
        let jdk = Jdk::locate(self.classes.jdk_home())?;
        let packages = self
            .add_exports
            .iter()
            .filter_map(|it| it.split('=').next()?.rsplit('/').next());
        let path = self.classes.dependencies.open(
            ClassPath::builder()
                .targets(&self.classes.paths)
                .add_exports(packages),
            jdk.as_ref(),
        )?;
        let baseline = self.baseline.read(path)?;
        let options = LinkOptions {
            filter: self.classes.filter(),
            ..LinkOptions::default()
        };
        let mut found = with_bar("linking", &options.progress, || link(path, &options))?;
        let baselined =
            self.baseline
                .accept(baseline, &mut found.problems, path, &self.classes.filter())?;
        let causes = Cause::group(path, &found.problems);
        match self.format {
            Format::Json => {
                let result = json::Link {
                    classes: found.classes,
                    jdk: found.jdk,
                    problems: &found.problems,
                    causes: &causes,
                    shadowed: &found.shadowed,
                    baselined,
                };
                json::write(out, &result)?;
            }
            Format::Sarif => json::write(
                out,
                &sarif::Log::of_causes(&causes, &SourceFiles::new(path)),
            )?,
            _ => linkage::write(&mut Terminal::new(out), &found, &causes, baselined)?,
        }
        Ok(Exit::found_if(!found.problems.is_empty()))
    }
}
