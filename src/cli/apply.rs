use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, ensure};
use clap::Args;

use super::Global;
use super::many::{self, Command, Many};
use super::running::{Approval, Steer, ensure_steerable};
use crate::deploy::fleet::{Fleet, Outcome, Status};
use crate::deploy::saved::SavedPlan;
use crate::deploy::{self, Purpose};
use crate::run::consent::Consent;

/// Stands for a bare `--allow-destroy`. No shell variable gives it by being empty.
const EVERY_OBJECT: &str = "every object";

#[derive(Args)]
#[command(after_help = "Examples:
  assemble apply local/demo
  assemble apply --plan prod.plan")]
pub struct Apply {
    #[command(flatten)]
    many: Many,
    #[command(flatten)]
    approval: Approval,
    /// Let --auto-approve delete and replace objects too, or with =[RECIPE:]ADDRESS that one
    #[arg(long, value_name = "ADDRESS", num_args = 0..=1, require_equals = true, default_missing_value = EVERY_OBJECT)]
    allow_destroy: Vec<String>,
    /// Stop after this stage
    #[arg(long, value_name = "STAGE")]
    through: Option<String>,
    /// Run this step again, although it has run
    #[arg(long, value_name = "STEP")]
    rerun: Vec<String>,
    /// Pass over `wait` steps, as against an emulator where no host answers
    #[arg(long)]
    skip_waits: bool,
    /// Copy the state to the recipe's backend, when that has changed
    #[arg(long)]
    migrate_state: bool,
    /// Do not plan later stages before the first change
    #[arg(long)]
    no_look_ahead: bool,
    #[command(flatten)]
    steer: Steer,
    /// Apply what `plan --out` saved, and ask nothing; exit with 2 if a stage turns out otherwise
    #[arg(long, value_name = "FILE", conflicts_with_all = ["through", "rerun", "migrate_state", "replace", "refresh_only"])]
    plan: Option<PathBuf>,
}

impl Apply {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let Self {
            many,
            approval,
            allow_destroy,
            through,
            rerun,
            skip_waits,
            migrate_state,
            no_look_ahead,
            steer,
            plan,
        } = self;
        let (all, allowed): (Vec<_>, _) = allow_destroy.into_iter().partition(|address| address == EVERY_OBJECT);
        let saved = plan.as_deref().map(SavedPlan::read).transpose()?.map(Arc::new);
        let consent = match saved {
            Some(_) => Consent { auto_approve: true, ..Consent::default() },
            None => Consent { allows_all: !all.is_empty(), allowed, ..approval.consent() },
        };
        let options = deploy::Apply {
            through,
            rerun,
            skip_waits,
            migrate_state,
            looks_ahead: !no_look_ahead,
            steering: steer.steering(),
        };
        ensure!(
            !options.steering.refresh_only || (options.through.is_none() && options.rerun.is_empty()),
            "`--refresh-only` is for the whole state and runs no step, so it takes no `--through` or `--rerun`"
        );
        let rows = many.run(global, Command { consent, saved, ..Command::new("Apply", Purpose::Apply) }, |fleet| {
            ensure_steerable(&options.steering, fleet)?;
            if fleet.request.is_one_of_many {
                options.ensure_suits(&fleet.recipes)?;
            }
            // No recipe is applied unless the plans of all still fit.
            if fleet.request.saved.is_some() {
                let mut rows = Fleet { purpose: Purpose::Plan, ..fleet.clone() }.run(&|run, _| run.verify_saved())?;
                if rows.iter().any(|row| row.outcome.status.is_failure()) {
                    for row in rows.iter_mut().filter(|row| !row.outcome.status.is_failure()) {
                        row.outcome =
                            Outcome::new(Status::Skipped, "the plan is applied whole or not at all".to_owned());
                    }
                    return Ok(rows);
                }
            }
            fleet.run(&|run, earlier| run.apply(&options, earlier))
        })?;
        Ok(many::status(&rows, |row| row.outcome.status == Status::Waiting))
    }
}
