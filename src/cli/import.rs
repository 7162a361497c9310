use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use super::{Global, output};
use crate::import;

#[derive(Args)]
pub struct Import {
    /// The top of a konterraform repository, or of any tree whose root modules hold linked Terraform files
    source: PathBuf,
    /// A new or empty folder for the project, outside SOURCE
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Import {
    /// The source's own faults are imported with it, so only a failed proof fails the command.
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let summary = import::run(&self.source, &self.out, &global.options())?;
        output::print(&summary.render(&self.out.to_string_lossy()))?;
        Ok(if summary.is_proven() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
