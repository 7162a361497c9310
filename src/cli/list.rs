use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use super::{Global, output};
use crate::diagnostic::{counted, has_errors};
use crate::report::human::printable;

#[derive(Args)]
pub struct List {}

impl List {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let recipes = global.project()?.workspace().catalog.all();
        let width = recipes.iter().map(|recipe| recipe.name.chars().count()).max().unwrap_or(0);
        let lines = recipes.iter().map(|recipe| {
            let about = if has_errors(&recipe.diagnostics) {
                "(has errors: see `assemble check`)"
            } else {
                recipe.description.as_deref().unwrap_or("")
            };
            let line = format!(
                "{:width$}  {:>9}  {}",
                recipe.name,
                counted(recipe.stages.len(), "stage"),
                about.lines().next().unwrap_or("")
            );
            printable(line.trim_end()) + "\n"
        });
        output::print(&lines.collect::<String>())?;
        Ok(ExitCode::SUCCESS)
    }
}
