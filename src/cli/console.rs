//! Standard output, exit codes, and what every command does about errors and Ctrl-C.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::report::summary::Agreement;
use crate::support::error::{Error, ErrorKind};
use crate::support::terminal::Terminal;

/// Later variants take precedence, when a command has several results.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Clean,
    Inconclusive,
    Found,
    BadInput,
}

impl Exit {
    pub fn found_if(found: bool) -> Self {
        if found { Self::Found } else { Self::Clean }
    }
}

impl From<Agreement> for Exit {
    fn from(agreement: Agreement) -> Self {
        match agreement {
            Agreement::AsExpected => Self::Clean,
            Agreement::NotAsExpected => Self::Found,
            Agreement::Undecided => Self::Inconclusive,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Clean => 0,
            Exit::Found => 1,
            Exit::BadInput => 2,
            Exit::Inconclusive => 3,
        })
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Input(#[from] Error),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl Failure {
    pub fn report(self) -> Exit {
        let error = match self {
            Self::Input(error) => error,
            output @ Self::Output(_) => Error::new(ErrorKind::Io, output),
        };
        // An error makes its own lines harmless.
        let _ = writeln!(anstream::stderr(), "{}", error.styled());
        if error.kind() == ErrorKind::Interrupted {
            Exit::Inconclusive
        } else {
            Exit::BadInput
        }
    }
}

/// A line on standard error. If that is closed, there is nobody to tell.
pub fn note(line: impl std::fmt::Display) {
    let _ = writeln!(Terminal::new(&mut anstream::stderr()), "{line}");
}

pub type Out = BufWriter<Stdout>;

/// Drops colour off a terminal. Once its reader has gone it drops everything, so that the command
/// ends quietly and still with its true exit code.
pub struct Stdout(anstream::Stdout);

pub fn stdout() -> Out {
    BufWriter::with_capacity(1 << 16, Stdout(anstream::stdout()))
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush())
    }
}

fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| {
        if error.kind() == io::ErrorKind::BrokenPipe {
            Ok(())
        } else {
            Err(error)
        }
    })
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Html,
    Junit,
    Sarif,
    Csv,
    Svg,
}

/// The `--format` option of a command that has these formats.
pub fn formats(names: &'static [&'static str]) -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(names).try_map(|name| Format::from_str(&name, false))
}

/// Archives are mapped into memory, and reading one that has shrunk since raises SIGBUS.
#[cfg(unix)]
pub fn report_truncated_input() {
    extern "C" fn report(_signal: libc::c_int) {
        const MESSAGE: &[u8] = b"error: an archive was truncated while clinch was reading it; run clinch again once it is written\n";
        // SAFETY: both calls are allowed in a signal handler, and the message outlives them.
        unsafe {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(2);
        }
    }
    // SAFETY: the handler has the type that `signal` calls, and never returns.
    unsafe { libc::signal(libc::SIGBUS, report as *const () as libc::sighandler_t) };
}
