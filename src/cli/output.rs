//! Printing results to stdout and failures to stderr.

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use crate::diagnostic::Report;
use crate::report::{human, json};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Human,
    Json,
}

/// The options of the commands that report diagnostics.
#[derive(Args)]
pub struct Reporting {
    /// How to print the report
    #[arg(long, value_enum, default_value_t = Format::Human)]
    pub format: Format,
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
}

impl Reporting {
    /// Prints a report. For people it ends with `outcome`, which says what was done.
    pub fn finish(&self, report: &Report, outcome: &str) -> Result<ExitCode> {
        print(&match self.format {
            Format::Human => {
                let tally = human::tally(report).map_or_else(String::new, |tally| format!("{tally}. "));
                format!("{}{tally}{outcome}\n", human::render(report))
            }
            Format::Json => json::render(report, self.strict),
        })?;
        Ok(if report.passes(self.strict) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// A reader that has gone away is no failure: `assemble list | head -1` has what it wanted.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

pub fn failure(error: &anyhow::Error) {
    _ = writeln!(anstream::stderr(), "\x1b[1;91merror\x1b[0m: {error:#}");
}
