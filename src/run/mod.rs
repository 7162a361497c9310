//! Takes a state through a recipe's stages, knowing nothing of files, processes or terminals.
//!
//! The [`schedule`] is a pure function from what is known to the next action. The [`executor`] carries
//! each action out through an [`Engine`](crate::engine::Engine) and a [`Host`], and reports [`Event`]s.

pub mod consent;
mod destroy;
pub mod drift;
pub mod events;
mod executor;
mod guard;
pub mod journal;
mod ledger;
pub mod outline;
pub mod outlook;
pub mod progress;
pub mod review;
mod schedule;
#[cfg(test)]
mod simulation;
mod steps;
pub mod work;

use std::time::Duration;

use anyhow::Result;

pub use executor::{Applying, Blocked, Tally};
pub use ledger::Run;
pub use schedule::Goal;

use crate::engine::Arguments;
use events::{Event, Question};
use journal::Journal;
use outline::Step;

/// The machine that a run is on, and the person at it.
pub trait Host {
    fn journal(&self) -> Journal;
    fn keep(&self, journal: &Journal) -> Result<()>;
    fn tell(&self, event: Event);
    /// Fails when there is nobody to answer, and so `what` cannot be approved.
    fn ensure_attended(&self, what: &str) -> Result<()>;
    /// Fails unless the answer is yes.
    fn ask(&self, question: Question) -> Result<()>;
    /// Returns once a `wait` step's address answers.
    fn wait(&self, step: &Step, arguments: Arguments) -> Result<()>;
    /// Runs a step's command, and gives the value for its record. An error means that it plainly failed.
    fn execute(&self, step: &Step, arguments: Arguments) -> Result<String>;
    fn sleep(&self, time: Duration) -> Result<()>;
}
