//! OpenTofu or Terraform as a child process: finding it, and reading what it prints.

pub mod address;
mod binary;
pub mod complaint;
pub mod edit;
pub mod flags;
pub mod plan;
pub mod schemas;
pub mod scratch;
pub mod stand_in;
pub mod state;
pub mod validate;
pub mod values;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use binary::{Binary, locate};
use edit::Edit;
use plan::Plan;
use state::State;

/// All that a run asks of an engine, for one recipe. Any answer may be lost or wrong, and the
/// state may change between any two calls.
pub trait Engine {
    /// The state as it is now. It is empty only when that is proven.
    fn pull(&self) -> Result<State>;
    /// Stores `base` with these changes, unless the stored state has moved on from `base`.
    fn push(&self, base: &State, edit: &Edit) -> Result<()>;
    /// Makes a plan, and keeps it for [`Engine::apply`]. The outer error is one that no other plan would escape.
    fn plan(&self, request: &Request) -> Result<Result<Plan, Failure>>;
    /// Of a plan that has failed, the errors that no earlier work can cure. In doubt there are none.
    fn faults(&self, request: &Request, standing: &Standing) -> Result<Option<Failure>>;
    /// Applies the last plan, which the engine refuses if the state has changed since.
    /// Notes the objects that it says it has begun to create.
    fn apply(&self, begun: &mut Vec<String>) -> Result<()>;
    /// A step's arguments, unless they are not known yet. With `pinned`, outputs have the values that they have there.
    fn evaluate(&self, step: &str, request: &Request, pinned: Option<&State>) -> Result<Option<Arguments>>;
}

/// What to plan.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// The last stage to load.
    pub loaded: usize,
    /// With none, everything that is loaded.
    pub targets: Vec<String>,
    /// Steps that have not run, whose results are to count as unknown. Such a plan must not be applied.
    pub assumed: Vec<String>,
    /// The same for steps that have run, and will again.
    pub unsettled: Vec<String>,
    /// Resources and module calls whose `moved` blocks are left out. An engine would demand that they be targeted.
    pub postponed: Vec<String>,
    pub destroys: bool,
    /// Instances to replace, whatever the code says.
    pub replace: Vec<String>,
    pub refresh: Refresh,
}

/// Whether a plan first asks the providers how the objects are now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Refresh {
    /// Unless `TF_CLI_ARGS` says otherwise.
    #[default]
    AsSet,
    Always,
    Never,
    /// It does nothing else.
    Only,
}

/// How far a state is, for telling what the pending work may change.
pub struct Standing<'s> {
    /// The stages before this one have read all that they will before any work is done.
    pub steady: usize,
    /// The resources and module calls that have objects.
    pub present: &'s BTreeSet<String>,
}

/// Why there is no plan.
#[derive(Clone, Debug, Default)]
pub struct Failure {
    /// What the engine said, for the user.
    pub text: String,
    /// The first stage that it seems to be about. Only a hint of what to try next.
    pub stage: Option<usize>,
}

/// What a step is given. Null stands for an argument that is not set.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Arguments {
    pub command: Vec<Option<String>>,
    pub env: BTreeMap<String, Option<String>>,
    pub url: Option<String>,
    pub tcp: Option<String>,
    pub message: Option<String>,
    /// The digest of their values.
    pub triggers: Option<String>,
}

/// The JSON document in what an engine printed, which may have warnings around it.
fn document<T: DeserializeOwned>(text: &str, what: &str) -> Result<Option<T>> {
    let Some(start) = text.starts_with('{').then_some(0).or_else(|| text.find("\n{")) else { return Ok(None) };
    let first = serde_json::Deserializer::from_str(&text[start..]).into_iter().next().transpose();
    first.map_err(|error| unreadable(what, &error))
}

/// The parser's own message may quote a value.
fn unreadable(what: &str, error: &serde_json::Error) -> anyhow::Error {
    anyhow!("cannot read the engine's {what}, at line {} of its JSON", error.line())
}
