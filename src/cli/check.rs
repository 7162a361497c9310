use std::collections::BTreeSet;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::Global;
use super::output::Reporting;
use crate::check::{self, Checker, Options};
use crate::diagnostic::{Diagnostic, Report, counted};
use crate::project::Disk;
use crate::terraform::{Extent, Loader};

#[derive(Args)]
pub struct Check {
    /// Recipes to check; with none, all of them and the rest of the library too
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Check plain Terraform folders, with no project
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with = "names")]
    dir: Vec<PathBuf>,
    /// With --dir, check every folder below too, except dot folders
    #[arg(long, requires = "dir")]
    recursive: bool,
    /// Demand a value for each required variable, from a file or TF_VAR_*
    #[arg(long)]
    vars: bool,
    #[command(flatten)]
    reporting: Reporting,
}

impl Check {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let options = Options { demand_values: self.vars, ..global.options() };
        let (diagnostics, subject) =
            if self.dir.is_empty() { self.recipes(global, &options)? } else { self.folders(&options)? };
        let report = Report::new(diagnostics);
        let verdict = if report.diagnostics().is_empty() { ": no faults" } else { "" };
        self.reporting.finish(&report, &format!("Checked {subject}{verdict}."))
    }

    fn recipes(&self, global: &Global, options: &Options) -> Result<(Vec<Diagnostic>, String)> {
        let workspace = ManuallyDrop::new(global.project()?.workspace());
        let selection = workspace.select(&self.names);
        let (recipes, mut diagnostics) = (&selection.recipes, selection.diagnostics);
        let mut used = BTreeSet::new();
        for (folders, found) in
            workspace.check_each(recipes, options, |checked| (checked.folders(), checked.diagnostics))
        {
            diagnostics.extend(found);
            used.extend(folders);
        }
        if self.names.is_empty() {
            diagnostics.extend(workspace.check_leftovers(recipes, &used, options));
        }
        let stages = counted(recipes.iter().map(|recipe| recipe.stages.len()).sum(), "stage");
        let subject = match &recipes[..] {
            [only] => only.name.clone(),
            _ => counted(recipes.len(), "recipe"),
        };
        Ok((diagnostics, format!("{stages} of {subject}")))
    }

    fn folders(&self, options: &Options) -> Result<(Vec<Diagnostic>, String)> {
        let mut folders = Vec::new();
        for typed in &self.dir {
            let real = typed.canonicalize().with_context(|| format!("cannot open `{}`", typed.display()))?;
            ensure!(
                real.is_dir(),
                "`{}` is not a folder; a Terraform file is checked with the others in its folder",
                typed.display()
            );
            folders.push((real, typed.to_string_lossy().into_owned()));
        }
        let tops: Vec<PathBuf> = folders.iter().map(|(real, _)| real.clone()).collect();
        let loader = ManuallyDrop::new(Loader::new(Box::new(Disk::default()), Extent::Folders(folders)));
        let (diagnostics, count) =
            check::folders(&ManuallyDrop::new(Checker::new(&loader)), &tops, self.recursive, options);
        Ok((diagnostics, counted(count, "folder")))
    }
}
