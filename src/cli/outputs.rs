use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use super::running::Running;
use super::{Global, output};
use crate::deploy::fleet::{Fleet, Outcome, Status};
use crate::deploy::{Deployment, Purpose, Request};

#[derive(Args)]
pub struct Output {
    #[command(flatten)]
    running: Running,
    /// Print this output alone, even if it is sensitive
    #[arg(value_name = "OUTPUT")]
    output: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Output {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let read = |run: &Deployment| run.output(self.output.as_deref(), self.json);
        if !self.running.name.contains('*') {
            return output::print(&self.running.with(global, Purpose::Read, read)?).map(|()| ExitCode::SUCCESS);
        }
        let project = global.project()?;
        let (workspace, request) =
            (project.workspace(), self.running.settings.request(global, Purpose::Read, Default::default())?);
        let mut recipes = workspace.select(std::slice::from_ref(&self.running.name)).recipes;
        recipes.retain(|recipe| !recipe.is_child_module());
        anyhow::ensure!(!recipes.is_empty(), "no recipe matches `{}`", self.running.name);
        let request = Request { is_one_of_many: true, ..request };
        let fleet =
            Fleet { project: &project, workspace: &workspace, recipes, request, purpose: Purpose::Read, jobs: 4 };
        let rows = fleet.run(&|run, _| Ok(Outcome::new(Status::NoChanges, read(run)?)))?;
        let parts = rows.iter().filter(|row| !row.outcome.status.is_failure()).map(|row| match self.json {
            true => format!("{}: {}", serde_json::Value::from(&*row.name), row.outcome.detail.trim_end()),
            false => format!("# {}\n{}", row.name, row.outcome.detail),
        });
        let parts: Vec<String> = parts.collect();
        output::print(&if self.json { format!("{{\n{}\n}}\n", parts.join(",\n")) } else { parts.join("\n") })?;
        Ok(super::many::status(&rows, |_| false))
    }
}
