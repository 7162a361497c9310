use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use super::many::{self, Command, Many};
use super::running::{Steer, ensure_steerable};
use super::{Global, output};
use crate::deploy::Purpose;
use crate::deploy::fleet::Row;
use crate::deploy::saved::{SavedPlan, SavedRecipe};

#[derive(Args)]
#[command(after_help = "Examples:
  assemble plan local/demo
  assemble plan '*@prod' --out prod.plan")]
pub struct Plan {
    #[command(flatten)]
    many: Many,
    /// Exit with status 2 when an apply would have work to do
    #[arg(long)]
    detailed_exitcode: bool,
    /// Save what is shown, for `apply --plan`; the file holds secrets
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    steer: Steer,
}

impl Plan {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let steering = self.steer.steering();
        self.out.as_deref().map(SavedPlan::ensure_may_write).transpose()?;
        let rows = self.many.run(global, Command::new("Plan", Purpose::Plan), |fleet| {
            ensure_steerable(&steering, fleet)?;
            fleet.run(&|run, earlier| run.plan(&steering, self.out.is_some(), earlier))
        })?;
        let saved = |row: &Row| Some((row.name.clone(), SavedRecipe::clone(row.outcome.saved.as_ref()?)));
        match (&self.out, rows.iter().map(saved).collect::<Option<_>>()) {
            (Some(path), Some(recipes)) => {
                SavedPlan { recipes }.write(path)?;
                let name = path.display();
                output::remark(&format!(
                    "Saved the plan, which holds secrets. `assemble apply --plan {name}` applies it.\n"
                ));
            }
            (Some(_), None) => output::remark("No plan was saved.\n"),
            (None, _) => {}
        }
        Ok(many::status(&rows, |row| self.detailed_exitcode && !row.outcome.is_whole))
    }
}
