//! The checker: modules in, diagnostics out. It runs nothing and reads only through its [`Loader`].
//!
//! A recipe is checked in one pass, not once a stage: every file knows the stage
//! at which it joins, so a reference is sound when what it names joins no later.

mod dependencies;
mod estate;
mod evaluated;
mod folders;
mod placement;
mod recipe;
mod revision;
mod root;
mod roots;
mod secret_lines;
mod states;
mod unused;
mod workspace;

use std::path::PathBuf;

pub use crate::analysis::providers::{Need, Needs};
pub use crate::lint::undeclared::nearest;
pub use dependencies::{ReadOutput, Reading, drop_echoes};
pub use estate::Estate;
pub use folders::{folders, sketch_of_folder};
pub use recipe::{Awaiting, Checked, Member};
pub use revision::Revision;
pub use root::{Checker, ensure_all_are_taken};
pub use unused::Engines;
pub use workspace::{Selection, Workspace};

use crate::base::{Engine, Exclusions};
use crate::project::values::Supplied;

/// What the command line adds to a check.
#[derive(Clone, Default)]
pub struct Options {
    /// Takes the place of a recipe's `engine`.
    pub engine: Option<Engine>,
    /// The recipes or folders that `--exclude` leaves out.
    pub exclude: Exclusions,
    /// The command may be the one that renews `.terraform.lock.hcl`, so a fault in that file must not stop it.
    pub may_renew_providers: bool,
    /// No further value or file will come: a required variable must have one, and a default counts as certain.
    pub demand_values: bool,
    /// The user's home, when an engine is about to run here and so the files of this machine count too.
    pub machine: Option<PathBuf>,
    /// The engine's workspace, when a run is about to start in it.
    pub workspace: Option<String>,
    pub supplied: Supplied,
    /// A preview may show private values, though never sensitive ones.
    pub reveals_values: bool,
}
