//! Names and globs, narrowed by `--changed` and `--exclude`.

use anyhow::Result;
use clap::Args;

use super::changed::Since;
use super::exclude::{self, Exclude};
use super::output;
use crate::base::diagnostic::Report;
use crate::check::{Options, Selection, Workspace};
use crate::checkout::Project;
use crate::project::recipe::Recipe;
use crate::report::human;

#[derive(Args)]
pub struct Choice {
    #[command(flatten)]
    since: Since,
    #[command(flatten)]
    exclude: Exclude,
}

impl Choice {
    pub fn exclusions(&self, workspace: &Workspace) -> crate::base::Exclusions {
        self.exclude.recipes(&workspace.catalog)
    }

    pub fn has_reference(&self) -> bool {
        self.since.is_given()
    }

    /// Before a change, a pattern that matches no recipe at all is taken for a slip.
    pub fn ensure_exclusions_match(&self, workspace: &Workspace) -> Result<()> {
        let exclusions = self.exclusions(workspace);
        if exclusions.unmatched().next().is_some() {
            workspace.roster().iter().for_each(|recipe| _ = exclusions.covers(&recipe.name));
        }
        let Some(pattern) = exclusions.unmatched().next() else { return Ok(()) };
        anyhow::bail!("`--exclude {pattern}` matches no recipe of the project, so nothing was run")
    }

    /// With no names, every recipe. `None` when a name is wrong, which has then been reported.
    pub fn recipes<'a>(
        &self,
        project: &Project,
        workspace: &Workspace<'a>,
        names: &[String],
        options: &Options,
    ) -> Result<Option<Vec<Recipe<'a>>>> {
        self.widened(project, workspace, names, options, |_| {})
    }

    /// `widen` may add or drop recipes after `--changed` has had its say, and before `--exclude` has.
    pub fn widened<'a>(
        &self,
        project: &Project,
        workspace: &Workspace<'a>,
        names: &[String],
        options: &Options,
        widen: impl FnOnce(&mut Vec<Recipe<'a>>),
    ) -> Result<Option<Vec<Recipe<'a>>>> {
        let Selection { mut recipes, diagnostics } = workspace.select(names);
        if !diagnostics.is_empty() {
            output::remark(&human::render(&Report::new(diagnostics)));
            return Ok(None);
        }
        if let Some(changes) = self.since.changes(project, workspace, options)? {
            let mut reached = workspace.check_each(&recipes, options, |checked| changes.reach(&checked)).into_iter();
            recipes.retain(|_| reached.next() == Some(true));
        }
        widen(&mut recipes);
        let exclusions = self.exclusions(workspace);
        recipes.retain(|recipe| !exclusions.covers(&recipe.name));
        exclude::note(&exclusions);
        Ok(Some(recipes))
    }
}
