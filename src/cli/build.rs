use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;

use super::Global;
use super::output::Reporting;
use crate::project::{Assembly, Change, Destination, Survey};
use crate::report::human::printable;

#[derive(Args)]
pub struct Build {
    /// Recipes to build; with none, every recipe and variant
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Replace generated files that were edited by hand
    #[arg(long)]
    force: bool,
    /// Write only the stages up to this one, to --out
    #[arg(long, value_name = "STAGE", requires = "out")]
    through: Option<String>,
    /// Write one recipe to this folder, without its backend
    #[arg(long, value_name = "DIR", requires = "names")]
    out: Option<PathBuf>,
    #[command(flatten)]
    reporting: Reporting,
}

impl Build {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let destination = match &self.out {
            Some(_) if self.names.len() > 1 => bail!("`--out` takes one recipe at a time"),
            Some(folder) => Destination::Elsewhere { folder, through: self.through.as_deref() },
            None => Destination::Project,
        };
        let project = global.project()?;
        let workspace = std::mem::ManuallyDrop::new(project.workspace());
        let assembly = Assembly::prepare(
            project,
            &workspace,
            workspace.select(&self.names),
            &global.options(),
            destination,
            self.force,
        )?;
        if !assembly.report.passes(self.reporting.strict) {
            return self.reporting.finish(&assembly.report, "Nothing was written.");
        }
        assembly.write()?;
        let lines: Vec<String> = assembly.surveys.iter().map(outcome).collect();
        self.reporting.finish(
            &assembly.report,
            &if lines.is_empty() { "There is no recipe to build.".to_owned() } else { lines.join("\n") },
        )
    }
}

fn outcome(survey: &Survey) -> String {
    let counts = [(Change::Create, "created"), (Change::Update, "changed"), (Change::Remove, "removed")]
        .map(|(change, word)| (survey.count(change), word));
    let parts: Vec<String> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}")).collect();
    printable(&if parts.is_empty() {
        format!("{} is up to date.", survey.name)
    } else {
        format!("Wrote {}: {}.", survey.name, parts.join(", "))
    })
}
