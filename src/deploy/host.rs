//! The real [`Host`]: this checkout, its programs and its terminal.

use std::time::Duration;

use anyhow::Result;

use super::folder::write_atomically;
use super::{Deployment, console, wait};
use crate::base::diagnostic::{counted, listed};
use crate::blueprint::steps::record;
use crate::engine::Arguments;
use crate::report::human::printable;
use crate::run::Host;
use crate::run::events::{Event, Question};
use crate::run::journal::Journal;
use crate::run::outline::Step;

impl Host for Deployment<'_, '_> {
    fn journal(&self) -> Journal {
        let bytes = std::fs::read(self.folder.journal_path()).ok();
        bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    fn keep(&self, journal: &Journal) -> Result<()> {
        if !self.folder.is_held() {
            return Ok(());
        }
        write_atomically(&self.folder.journal_path(), &serde_json::to_vec(journal)?, 0o600)
    }

    fn tell(&self, event: Event) {
        self.record(event);
        self.narrate(event);
    }

    fn ensure_attended(&self, what: &str) -> Result<()> {
        console::ensure_attended(what)
    }

    fn ask(&self, question: Question) -> Result<()> {
        let ask = |what, text: &str, limit| match self.consent.auto_approve {
            true => Ok(()),
            false => console::ask(what, text, limit),
        };
        self.take_turn();
        match question {
            Question::Apply(first, last) => ask("this plan", &format!("Apply {}?", self.span(first, last)), None),
            Question::Confirm { step, message } => {
                self.masked(message).lines().for_each(|line| console::say(&printable(line)));
                let limit = self.step_named(&step.name)?.timeout();
                self.pause(|| ask("this `confirm` step", "Go on?", limit))
            }
            Question::RunAsNew { step, strays } => {
                let names = listed(strays.iter().map(|address| address.trim_start_matches(&record(""))));
                console::warn(&format!(
                    "the state has a record of {names}, which the recipe lacks; a renamed step keeps its record with `renamed_from`"
                ));
                ask("this step", &format!("Run `{}` as a new step?", step.name), None)
            }
            Question::RunAgain(step) => {
                ask("this step", &format!("The triggers of step `{}` have changed. Run it again?", step.name), None)
            }
            Question::Refresh => ask("this plan", &format!("Write this into the state of {}?", self.subject()), None),
            Question::Destroy { objects, steps } => {
                let names = listed(steps.iter().map(|step| &step.name));
                let first = if steps.is_empty() { String::new() } else { format!(", after running {names}") };
                let objects = counted(objects, "object");
                ask(
                    "destroying",
                    &format!("Destroy {objects} of {}{first}? This cannot be undone.", self.subject()),
                    None,
                )
            }
        }
    }

    fn wait(&self, step: &Step, arguments: Arguments) -> Result<()> {
        let limit = self.step_named(&step.name)?.timeout();
        self.pause(|| wait::until_ready(arguments, limit, &self.secrets.borrow()))
    }

    fn execute(&self, step: &Step, arguments: Arguments) -> Result<String> {
        self.run_script(self.step_named(&step.name)?, arguments)
    }

    fn sleep(&self, time: Duration) -> Result<()> {
        console::interruptible(None, move || std::thread::sleep(time)).map(drop)
    }
}

impl Deployment<'_, '_> {
    /// A question must stand right under what it is about.
    pub(super) fn take_turn(&self) {
        if !self.consent.auto_approve {
            super::screen::take_turn();
        }
    }

    /// Other commands may use the work folder meanwhile.
    fn pause(&self, wait: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.folder.while_unlocked(wait)? { self.initialise(false) } else { Ok(()) }
    }
}
