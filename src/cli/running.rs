//! The options that the commands which drive an engine share.

use anyhow::Result;
use clap::Args;

use super::Global;
use super::values::Values;
use crate::check::Options;
use crate::deploy::fleet::Fleet;
use crate::deploy::{Deployment, Purpose, Request, Steering};
use crate::run::consent::Consent;

#[derive(Args)]
pub struct Settings {
    #[command(flatten)]
    values: Values,
    /// Complete the recipe's backend, with a setting or a file of them
    #[arg(long, value_name = "KEY=VALUE|FILE")]
    backend_config: Vec<String>,
}

impl Settings {
    pub fn request(&self, global: &Global, purpose: Purpose, consent: Consent) -> Result<Request> {
        let may_renew_providers = matches!(purpose, Purpose::PassThrough | Purpose::GenerateConfig);
        Ok(Request {
            options: self.values.add_to(Options { may_renew_providers, ..global.options() })?,
            engine_path: global.engine_path.clone(),
            backend_config: self.backend_config.clone(),
            consent,
            ..Request::default()
        })
    }
}

/// For a command that takes one recipe.
#[derive(Args)]
pub struct Running {
    /// The recipe
    #[arg(value_name = "NAME")]
    pub name: String,
    #[command(flatten)]
    pub settings: Settings,
}

impl Running {
    /// Checks the recipe, and hands it to `act` ready to run.
    pub fn with<T>(self, global: &Global, purpose: Purpose, act: impl FnOnce(&Deployment) -> Result<T>) -> Result<T> {
        anyhow::ensure!(!self.name.contains('*'), "this command takes one recipe, and so no `*`");
        let request = Request { name: self.name, ..self.settings.request(global, purpose, Consent::default())? };
        Deployment::with(&global.project()?, request, purpose, act)
    }
}

#[derive(Args)]
pub struct Steer {
    /// Replace this instance too; for one recipe
    #[arg(long, value_name = "ADDRESS")]
    replace: Vec<String>,
    /// Only bring the state up to date with what has changed outside
    #[arg(long, conflicts_with = "replace")]
    refresh_only: bool,
}

impl Steer {
    pub fn steering(self) -> Steering {
        Steering { replace: self.replace, refresh_only: self.refresh_only }
    }
}

pub fn ensure_steerable(steering: &Steering, fleet: &Fleet) -> Result<()> {
    let count = fleet.recipes.len();
    anyhow::ensure!(steering.replace.is_empty() || count == 1, "`--replace` takes one recipe, and {count} are chosen");
    Ok(())
}

#[derive(Args)]
pub struct Approval {
    /// Ask nothing
    #[arg(long)]
    auto_approve: bool,
}

impl Approval {
    /// With leave to delete nothing.
    pub fn consent(&self) -> Consent {
        let is_unattended = std::env::var("KONTERRAFORM_FRONTEND").is_ok_and(|frontend| frontend == "noninteractive");
        if is_unattended && !self.auto_approve {
            anstream::eprintln!("KONTERRAFORM_FRONTEND=noninteractive approves this run, so nothing will be asked.");
        }
        Consent { auto_approve: self.auto_approve || is_unattended, ..Consent::default() }
    }
}
