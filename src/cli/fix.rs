use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use super::{Global, output};
use crate::author::Repair;
use crate::base::url;
use crate::report::{advice, diff};

#[derive(Args)]
#[command(after_help = "Where there is more than one answer, `fix` lists the choices and leaves the recipe as it is.

Examples:
  assemble fix --dry-run
  assemble fix azure/singlemongolbed")]
pub struct Fix {
    /// Recipes to mend; with none, all of them
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Show the diff, and write nothing
    #[arg(long)]
    dry_run: bool,
}

impl Fix {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let project = global.project()?;
        let repair = Repair::of(&project.workspace(), &self.names, &global.options());
        if self.dry_run {
            let diffs = repair.rewrites.iter().map(|file| diff::render(&file.name, Some(&file.old), Some(&file.new)));
            output::print(&diffs.map(|diff| hide_logins(&diff) + "\n").collect::<String>())?;
        } else {
            project.rewrite(&repair.rewrites)?;
        }
        output::print(&advice::repair(&repair, !self.dry_run))?;
        Ok(if repair.obstacles.is_empty() && repair.report.passes(false) {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        })
    }
}

fn hide_logins(text: &str) -> String {
    let hide = |line: &str| if url::has_login(line) { url::without_credentials(line) } else { line.to_owned() };
    text.split_inclusive('\n').map(hide).collect()
}
