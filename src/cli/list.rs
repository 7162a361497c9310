use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::choice::Choice;
use super::{Global, output};
use crate::author::inventory;
use crate::report::listing;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Layout {
    Human,
    Json,
}

#[derive(Args)]
#[command(after_help = "Examples:
  assemble list
  assemble list --modules
  assemble list --changed origin/main --format json")]
pub struct List {
    /// Only these; `*` matches anything
    #[arg(value_name = "NAME", conflicts_with = "modules")]
    names: Vec<String>,
    /// Show the library instead: what each module declares and needs, and which are unused
    #[arg(long, conflicts_with = "changed")]
    modules: bool,
    #[command(flatten)]
    choice: Choice,
    /// How to print the list
    #[arg(long, value_enum, default_value_t = Layout::Human)]
    format: Layout,
}

impl List {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let project = global.project()?;
        let (workspace, options) = (project.workspace(), global.options());
        let is_json = self.format == Layout::Json;
        output::print(&if self.modules {
            let lacking = workspace.catalog.pinned().iter().filter(|library| library.folder.is_none());
            output::note(
                lacking
                    .map(|it| format!("library {} is not fetched, so it is not listed; run `assemble fetch`", it.pin)),
            );
            let modules = inventory(&workspace, &options);
            if is_json { listing::modules_as_json(&modules) } else { listing::modules(&modules) }
        } else {
            let Some(recipes) = self.choice.recipes(&project, &workspace, &self.names, &options)? else {
                return Ok(ExitCode::FAILURE);
            };
            if is_json { listing::recipes_as_json(&recipes, &workspace, &options) } else { listing::recipes(&recipes) }
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
