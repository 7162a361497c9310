use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;

use super::Global;
use super::changed::Since;
use super::exclude::{self, Exclude};
use super::output::{self, Extras, Reporting};
use crate::base::diagnostic::{counted, listed};
use crate::check::Options;
use crate::checkout::{Assembly, Change, Destination, LockState, Mode, Order, Survey, report_paths};
use crate::report::human::printable;

#[derive(Args)]
#[command(after_help = "Examples:
  assemble build azure/singlemongolbed
  assemble build --keep-going --exclude 'retired/*'
  assemble build --check --diff
  assemble build --check --changed origin/main --format github
  assemble build azure/singlemongolbed --through mongo --out /tmp/mongo")]
pub struct Build {
    /// Recipes to build; with none, every recipe and variant
    #[arg(value_name = "NAME")]
    pub(super) names: Vec<String>,
    /// Write nothing, and fail on a stale, edited or orphaned blueprint
    #[arg(long, conflicts_with_all = ["force", "out"])]
    check: bool,
    /// Like --check, and show what a build would change
    #[arg(long, conflicts_with_all = ["force", "out"])]
    diff: bool,
    /// Replace generated files that were edited by hand
    #[arg(long)]
    force: bool,
    /// Write the recipes that have no fault even when others do; the exit status is still 1
    #[arg(long)]
    keep_going: bool,
    #[command(flatten)]
    since: Since,
    #[command(flatten)]
    exclude: Exclude,
    /// Write only the stages up to this one, to --out
    #[arg(long, value_name = "STAGE", requires = "out")]
    through: Option<String>,
    /// Write one recipe to this folder, without its backend
    #[arg(long, value_name = "DIR", requires = "names", conflicts_with = "changed")]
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
        let mode = if self.check || self.diff { Mode::Compare } else { Mode::Write { force: self.force } };
        // The process is about to end, and freeing what it has read would take a good part of its time.
        let project = &ManuallyDrop::new(global.project()?);
        let workspace = ManuallyDrop::new(project.workspace());
        let changes = self.since.changes(project, &workspace, &global.options())?;
        let order = Order { names: &self.names, changes: changes.as_ref(), destination, mode };
        let options = Options { exclude: self.exclude.recipes(&workspace.catalog), ..global.options() };
        let assembly = Assembly::of(project, &workspace, &options, order)?;
        exclude::note(&options.exclude);
        output::note(workspace.checker.analyzer.schemas.note().filter(|_| mode == Mode::Compare));
        output::note(workspace.checker.analyzer.limit_note());
        output::note(workspace.checker.analyzer.remote_note());
        let (sound, others) = assembly.sorted(self.reporting.strict);
        let could_write = mode != Mode::Compare && !sound.is_empty();
        let mut has_failed = false;
        let outcome = match &assembly.surveys[..] {
            _ if self.keep_going && could_write => {
                let written = sound.iter().filter(|survey| survey.write().inspect_err(output::failure).is_ok());
                let mut lines: Vec<String> = written.map(|survey| outcome(survey)).collect();
                has_failed = lines.len() < sound.len();
                lines.extend((!others.is_empty()).then(|| printable(&format!("Did not build {}.", listed(&others)))));
                lines.join("\n")
            }
            _ if could_write && !others.is_empty() && !sound.iter().all(|survey| survey.is_current()) => {
                "Nothing was written. `--keep-going` writes the recipes that have no fault.".to_owned()
            }
            _ if !assembly.report.passes(self.reporting.strict) => "Nothing was written.".to_owned(),
            [] if changes.is_some() => "The changes reach no recipe.".to_owned(),
            [] => "There is no recipe to build.".to_owned(),
            surveys if mode == Mode::Compare => format!("Checked {}: up to date.", counted(surveys.len(), "blueprint")),
            surveys => {
                assembly.write()?;
                surveys.iter().map(outcome).collect::<Vec<_>>().join("\n")
            }
        };
        let diff = assembly.surveys.iter().filter(|_| self.diff).map(Survey::diff).collect();
        let extras = Extras { paths: report_paths(project.root()), passed: assembly.passed, diff };
        let status = self.reporting.finish_with(&assembly.report, &outcome, &extras)?;
        Ok(if has_failed { ExitCode::FAILURE } else { status })
    }
}

fn outcome(survey: &Survey) -> String {
    let counts = [(Change::Create, "created"), (Change::Update, "changed"), (Change::Remove, "removed")]
        .map(|(change, word)| (survey.count(change), word));
    let mut parts: Vec<String> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}")).collect();
    match survey.lock {
        LockState::OtherForm if parts.is_empty() => parts.push("its lock now has the current format".to_owned()),
        LockState::Stale if parts.is_empty() || survey.has_damaged_lock() => parts.push("mended its lock".to_owned()),
        _ => {}
    }
    printable(&if parts.is_empty() {
        format!("{} is up to date.", survey.name)
    } else {
        format!("Wrote {}: {}.", survey.name, parts.join(", "))
    })
}
