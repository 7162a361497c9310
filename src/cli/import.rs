use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgGroup, Args};

use super::{Global, output};
use crate::import;
use crate::import::in_place::{self, Request};

#[derive(Args)]
#[command(group = ArgGroup::new("destination").required(true), after_help = "Examples:
  assemble import . --in-place --dry-run
  assemble import . --in-place --only 'live/dev/*'
  assemble import ~/infra --out ~/infra-new")]
pub struct Import {
    /// The top of a tree whose folders hold linked Terraform files or values, or of a konterraform repository
    source: PathBuf,
    /// Make SOURCE itself the project; each root stays in its folder
    #[arg(long, group = "destination")]
    in_place: bool,
    /// Make a new project in this empty folder, outside SOURCE
    #[arg(long, value_name = "DIR", group = "destination")]
    out: Option<PathBuf>,
    /// Adopt only the folders that match, and those below them; `*` matches anything
    #[arg(long, value_name = "GLOB", conflicts_with = "out")]
    only: Vec<String>,
    /// Show what --in-place would change, and change nothing
    #[arg(long, conflicts_with = "out")]
    dry_run: bool,
}

impl Import {
    /// The source's own faults are only reported, so a failed proof is what fails the command.
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let (source, options) = (&self.source, global.options());
        let (text, is_success) = if let Some(out) = &self.out {
            let summary = import::run(source, out, &options)?;
            (summary.render(&out.to_string_lossy()), summary.is_proven())
        } else {
            let outcome =
                in_place::run(&Request { source, only: &self.only, is_dry_run: self.dry_run, engine: options.engine })?;
            (outcome.render(), outcome.is_success())
        };
        output::print(&text)?;
        Ok(if is_success { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
