use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use super::Global;
use super::many::{self, Command, Many};
use super::running::Approval;
use crate::deploy::Purpose;

#[derive(Args)]
#[command(after_help = "Examples:
  assemble destroy local/demo
  assemble destroy '*@dev'")]
pub struct Destroy {
    #[command(flatten)]
    many: Many,
    #[command(flatten)]
    approval: Approval,
    /// Destroy even though recipes that depend on these still have objects
    #[arg(long)]
    ignore_dependents: bool,
    /// Destroy only this stage and those after it
    #[arg(long, value_name = "STAGE")]
    from: Option<String>,
}

impl Destroy {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let command = Command { consent: self.approval.consent(), ..Command::new("Destroy", Purpose::Destroy) };
        let rows = self.many.run(global, command, |fleet| {
            for (recipe, stage) in fleet.recipes.iter().flat_map(|recipe| Some((recipe, self.from.as_ref()?))) {
                recipe.stage_index(stage).map_err(anyhow::Error::msg)?;
            }
            if !self.ignore_dependents {
                fleet.ensure_unneeded()?;
            }
            fleet.run(&|run, _| run.destroy(self.from.as_deref()))
        })?;
        Ok(many::status(&rows, |_| false))
    }
}
