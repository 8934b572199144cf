//! Compiling and running Java in a temporary folder, with a time limit and no process left behind.

use std::ffi::OsStr;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::JavaSource;
use crate::java::classpath::Jdk;
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::progress::Progress;

const COMPILE_TIME: Duration = Duration::from_secs(600);
/// Only the end of what a program prints is read.
const MAX_OUTPUT: u64 = 64 << 20;

pub struct Workspace {
    jdk: Jdk,
    folder: tempfile::TempDir,
    /// Says when the user has pressed Ctrl-C.
    progress: Arc<Progress>,
}

pub struct Ended {
    /// Standard output and standard error together.
    pub output: String,
    /// None if the time ran out.
    pub succeeded: Option<bool>,
}

impl Workspace {
    pub fn new(jdk: &Jdk, progress: Arc<Progress>) -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("clinch")
            .tempdir()
            .map_err(|error| {
                Error::new(
                    ErrorKind::Confirm,
                    format_args!("cannot make a temporary folder: {error}"),
                )
            })?;
        Ok(Self {
            jdk: jdk.clone(),
            folder,
            progress,
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Compiles into the folder `classes`.
    pub fn compile(&self, sources: &[JavaSource]) -> Result<()> {
        let files: Vec<_> = sources
            .iter()
            .map(|(name, _)| format!("{name}.java"))
            .collect();
        for (file, (_, text)) in files.iter().zip(sources) {
            crate::support::files::write_whole(&self.path().join(file), text.as_bytes())?;
        }
        crate::support::files::write_whole(
            &self.path().join("classes/sources"),
            files.join("\n").as_bytes(),
        )?;
        let ended = self.run(
            "javac",
            [
                "-J-XX:TieredStopAtLevel=1",
                "-J-XX:+UseSerialGC",
                "-nowarn",
                "-XDstringConcat=inline",
                "-d",
                "classes",
                "@classes/sources",
            ],
            COMPILE_TIME,
        )?;
        if ended.succeeded == Some(true) {
            Ok(())
        } else {
            Err(
                Error::new(ErrorKind::Confirm, "javac failed on the generated program:")
                    .with_output(ended.output.lines()),
            )
        }
    }

    pub fn run(
        &self,
        tool: &str,
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
        limit: Duration,
    ) -> Result<Ended> {
        let tool = self.jdk.tool(tool)?;
        let failed = |error: std::io::Error| Error::in_file(ErrorKind::Confirm, &tool, error);
        let mut output = tempfile::tempfile_in(self.path()).map_err(failed)?;
        let mut command = Command::new(&tool);
        // The programs end when their standard input does, which covers even a clinch that is killed.
        command
            .args(arguments)
            .current_dir(self.path())
            .stdin(Stdio::piped());
        command
            .stdout(output.try_clone().map_err(failed)?)
            .stderr(output.try_clone().map_err(failed)?);
        for options in [
            "JAVA_TOOL_OPTIONS",
            "JDK_JAVA_OPTIONS",
            "_JAVA_OPTIONS",
            "CLASSPATH",
        ] {
            command.env_remove(options);
        }
        // In the POSIX locale, a JVM on Linux cannot name a file that is not ASCII.
        #[cfg(target_os = "linux")]
        command.env("LC_ALL", "C.UTF-8");
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = Group(command.spawn().map_err(failed)?);
        let started = Instant::now();
        let status = loop {
            match child.0.try_wait().map_err(failed)? {
                _ if self.progress.is_interrupted() => {
                    return Err(Error::new(ErrorKind::Interrupted, "interrupted"));
                }
                None if started.elapsed() < limit => std::thread::sleep(Duration::from_millis(5)),
                status => break status,
            }
        };
        drop(child);
        let length = output.stream_position().map_err(failed)?;
        let mut bytes = Vec::new();
        output
            .seek(std::io::SeekFrom::Start(length.saturating_sub(MAX_OUTPUT)))
            .and_then(|_| output.read_to_end(&mut bytes))
            .map_err(failed)?;
        Ok(Ended {
            output: String::from_utf8_lossy(&bytes).into_owned(),
            succeeded: status.map(|status| status.success()),
        })
    }
}

/// A child, and whatever it has started. Dropping it ends them all.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        // Each of these fails only if there is nothing left to end.
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.0),
            rustix::process::Signal::KILL,
        );
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
