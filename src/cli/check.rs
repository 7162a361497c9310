use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::Global;
use super::changed::Since;
use super::exclude::{self, Exclude};
use super::output::{self, Extras, Reporting};
use super::values::Values;
use crate::base::diagnostic::{Diagnostic, Report, counted, has_errors};
use crate::check::{self, Checker, Options};
use crate::checkout::{Inspection, report_paths};
use crate::config::{Extent, Loader};
use crate::engine::validate::Validator;
use crate::report::human::printable;
use crate::sys::{Disk, cache};
use std::sync::Arc;

#[derive(Args)]
#[command(after_help = "Examples:
  assemble check
  assemble check azure/singlemongolbed --vars
  assemble check --changed origin/main --format sarif > assemble.sarif
  assemble check --dir infra --recursive --exclude 'examples/*'")]
pub struct Check {
    /// Recipes to check; with none, all of them and the rest of the library too
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Check plain Terraform folders, with no project
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with_all = ["names", "changed"])]
    dir: Vec<PathBuf>,
    /// With --dir, check every folder below too, except dot folders
    #[arg(long, requires = "dir")]
    recursive: bool,
    /// With --dir, hold resources against this output of `providers schema -json`
    #[arg(long, value_name = "FILE", requires = "dir")]
    schema: Option<PathBuf>,
    /// Take the values as final: demand each required one, and fail on a fault that rests on a default
    #[arg(long)]
    vars: bool,
    #[command(flatten)]
    values: Values,
    /// Also run the engine's `validate` on each stage; this downloads providers
    #[arg(long, conflicts_with = "dir")]
    validate: bool,
    #[command(flatten)]
    since: Since,
    #[command(flatten)]
    exclude: Exclude,
    #[command(flatten)]
    reporting: Reporting,
}

impl Check {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let options = self.values.add_to(Options { demand_values: self.vars, ..global.options() })?;
        let (diagnostics, subject, extras) =
            if self.dir.is_empty() { self.recipes(global, &options)? } else { self.folders(&options)? };
        let report = Report::new(diagnostics);
        let verdict = if report.diagnostics().is_empty() { ": no faults" } else { "" };
        self.reporting.finish_with(&report, &format!("Checked {subject}{verdict}."), &extras)
    }

    /// Says what was not checked.
    fn conclude(checker: &Checker, options: &Options, diagnostics: &[Diagnostic]) -> Result<()> {
        output::note(checker.analyzer.schemas.note());
        output::note(checker.analyzer.limit_note());
        output::note(checker.analyzer.remote_note());
        // A fault may hide the variable that a `--var` is meant for.
        if has_errors(diagnostics) { Ok(()) } else { check::ensure_all_are_taken(checker, options) }
    }

    fn recipes(&self, global: &Global, options: &Options) -> Result<(Vec<Diagnostic>, String, Extras)> {
        // The process is about to end, and freeing what it has read would take a good part of its time.
        let project = &ManuallyDrop::new(global.project()?);
        let workspace = ManuallyDrop::new(project.workspace());
        let changes = self.since.changes(project, &workspace, options)?;
        let options = &Options { exclude: self.exclude.recipes(&workspace.catalog), ..options.clone() };
        let mut inspection = Inspection::of(project, &workspace, &self.names, changes.as_ref(), options);
        exclude::note(&options.exclude);
        if self.validate {
            let validator = Validator::new(workspace.loader, project.root(), global.engine_path.as_deref())?;
            let progress = |name: &str| output::remark(&format!("Validating {}\n", printable(name)));
            inspection.validate(&validator, &workspace, options, progress)?;
        }
        let Inspection { diagnostics, recipes, passed } = inspection;
        Self::conclude(&workspace.checker, options, &diagnostics)?;
        let stages = counted(recipes.iter().map(|(_, stages)| stages).sum(), "stage");
        let subject = match &recipes[..] {
            [(only, _)] => printable(only),
            _ => counted(recipes.len(), "recipe"),
        };
        let extras = Extras { paths: report_paths(project.root()), passed, ..Extras::default() };
        Ok((diagnostics, format!("{stages} of {subject}"), extras))
    }

    fn folders(&self, options: &Options) -> Result<(Vec<Diagnostic>, String, Extras)> {
        let mut folders = Vec::new();
        for typed in &self.dir {
            let real = dunce::canonicalize(typed).with_context(|| format!("cannot open `{}`", typed.display()))?;
            ensure!(
                real.is_dir(),
                "`{}` is not a folder; a Terraform file is checked with the others in its folder",
                typed.display()
            );
            folders.push((real, crate::base::files::slashed(typed)));
        }
        let tops: Vec<PathBuf> = folders.iter().map(|(real, _)| real.clone()).collect();
        let loader = ManuallyDrop::new(
            Loader::new(Arc::new(Disk::around(&tops)), Extent::Folders(folders)).with_cache(cache::folder()),
        );
        let mut checker = ManuallyDrop::new(Checker::new(&loader));
        checker.analyzer.schemas.given = self.schema.as_deref().map(super::schema::given).transpose()?;
        let options = &Options { exclude: self.exclude.folders(), ..options.clone() };
        let (diagnostics, count) = check::folders(&checker, &tops, self.recursive, options);
        exclude::note(&options.exclude);
        Self::conclude(&checker, options, &diagnostics)?;
        let extras = Extras { paths: report_paths(&std::env::current_dir().unwrap_or_default()), ..Extras::default() };
        Ok((diagnostics, counted(count, "folder"), extras))
    }
}
