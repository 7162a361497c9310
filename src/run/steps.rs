//! Takes a step. A `run` step is claimed in the state before it starts, and recorded when it succeeds.

use anyhow::{Context, Result, bail};

use super::consent::Consent;
use super::events::{Event, Question, StepEvent};
use super::guard::Guard;
use super::journal::{Attempt, Journal};
use super::ledger::Run;
use super::outline::{Outline, Step};
use super::progress::{Marks, Progress};
use super::schedule::Goal;
use crate::blueprint::steps::{claim, record, triggers};
use crate::engine::edit::{Edit, Marker, fresh_id};
use crate::engine::state::State;
use crate::engine::{Arguments, Request};
use crate::project::recipe::Action;
use crate::sys::signals;

/// Starts the id of the claim, and so of the record, of a step that captures nothing.
const UNCAPTURED: &str = "uncaptured-";

/// Whether a step has got `capture` since it ran.
pub fn lacks_capture(outline: &Outline, progress: &Progress, index: usize) -> bool {
    outline.steps[index].action == (Action::Run { capture: true })
        && progress.marks[index].record.as_ref().is_some_and(|record| record.id.starts_with(UNCAPTURED))
}

/// What a step's markers should be, given how its claim ended here.
fn mended(step: &Step, marks: &Marks, journal: &Journal) -> Marks {
    let mut wanted = marks.clone();
    let attempt = marks.claim.as_ref().and_then(|claim| Some((claim.id.clone(), journal.claims.get(&claim.id)?)));
    match attempt {
        Some((_, Attempt::Void)) => wanted.claim = None,
        Some((id, Attempt::Done { result, digest })) => {
            let marker = |value: &String| Marker { id: id.clone(), value: value.clone(), ..Marker::default() };
            let record = Marker { input: digest.clone(), ..marker(result) };
            wanted = Marks { record: Some(record), claim: None, triggers: digest.as_ref().map(marker) };
        }
        _ => {}
    }
    if let Some(result) = journal.results.get(&step.name).filter(|_| wanted.record.is_none()) {
        wanted.record = Some(Marker { id: step.name.clone(), value: result.clone(), ..Marker::default() });
    }
    // Triggers that were just added count from now.
    if let Some((record, now)) = wanted.record.as_mut().zip(wanted.triggers.as_ref()).filter(|_| step.has_triggers) {
        record.input.get_or_insert_with(|| now.value.clone());
    }
    let addresses = [record(&step.name), claim(&step.name), triggers(&step.name)];
    for (marker, address) in [&mut wanted.record, &mut wanted.claim, &mut wanted.triggers].into_iter().zip(addresses) {
        marker.iter_mut().for_each(|marker| marker.address.clone_from(&address));
    }
    wanted
}

/// The edit that records results, releases void claims and follows renames, if there is any of that to do.
pub fn mend(outline: &Outline, progress: &Progress, journal: &Journal) -> Option<Edit> {
    let mut edit = Edit::default();
    for (step, marks) in outline.steps.iter().zip(&progress.marks).filter(|(step, _)| step.is_recorded()) {
        let Marks { record, claim, triggers } = mended(step, marks, journal);
        for (old, new) in [(&marks.record, record), (&marks.claim, claim), (&marks.triggers, triggers)] {
            if *old != new {
                edit.remove.extend(old.as_ref().map(|marker| marker.address.clone()));
                edit.set.extend(new);
            }
        }
    }
    Some(edit).filter(|edit| *edit != Edit::default())
}

impl Run<'_> {
    fn mend(&self) -> Result<(State, Progress)> {
        self.store(|_, progress| Ok(mend(self.outline, progress, &self.journal.borrow())))
    }

    /// Brings the markers up to date with what earlier runs have left here, and with renames.
    pub(super) fn catch_up(&self, progress: &Progress, consent: &Consent) -> Result<(State, Progress)> {
        if !consent.auto_approve {
            self.host.ensure_attended("going on")?;
        }
        for step in self.kept_results(progress) {
            self.host.tell(Event::Step(step, StepEvent::Recovered));
        }
        self.mend().context("cannot bring the records of steps up to date")
    }

    /// The steps that ran here, and whose results the state still lacks.
    pub(super) fn kept_results<'s>(&'s self, progress: &'s Progress) -> impl Iterator<Item = &'s Step> {
        let is_kept = |(step, marks): &(&Step, &Marks)| {
            let value = |marks: &Marks| marks.record.as_ref().map(|record| record.id.clone());
            value(&mended(step, marks, &self.journal.borrow())) != value(marks)
        };
        self.outline.steps.iter().zip(&progress.marks).filter(is_kept).map(|(step, _)| step)
    }

    /// Takes a step whose earlier stages are applied. Gives what came of it, and the state if it was read after.
    pub(super) fn step(
        &self,
        index: usize,
        goal: &Goal,
        (state, progress): (&State, &Progress),
        loaded: usize,
    ) -> Result<(StepEvent, Option<(State, Progress)>)> {
        let (step, marks) = (&self.outline.steps[index], &progress.marks[index]);
        let is_attended = !goal.consent.auto_approve;
        if step.action == Action::Wait && goal.skip_waits {
            return Ok((StepEvent::Skipped, None));
        }
        if is_attended {
            self.host.ensure_attended("going on")?;
        }
        let postponed = self.outline.moves_from(step.stage);
        let request = Request { postponed, ..progress.request(self.outline, loaded, loaded) };
        // What has been applied and still differs will never be known to a plan, but the state has it.
        let arguments = match self.engine.evaluate(&step.name, &request, None)? {
            None => self.engine.evaluate(&step.name, &request, Some(state))?,
            known => known,
        };
        let arguments = arguments
            .context("its arguments are not known before an apply; have an earlier stage give them as outputs")?;
        let is_same = marks.record.as_ref().is_some_and(|record| record.input == arguments.triggers);
        if is_same && !goal.rerun.contains(&index) {
            return Ok((StepEvent::Unchanged, None));
        }
        if let Some(review) = goal.review.as_ref().filter(|_| step.is_recorded()) {
            review.admit_step(&step.name, &arguments)?;
        }
        if is_attended && marks.record.is_some() && !goal.rerun.contains(&index) {
            self.host.ask(Question::RunAgain(step))?;
        }
        let strays: Vec<&String> = progress.stray_records().filter(|_| marks.record.is_none()).collect();
        if step.is_recorded() && !strays.is_empty() {
            self.host.ask(Question::RunAsNew { step, strays: &strays })?;
        }
        self.host.tell(Event::Step(step, StepEvent::Started));
        if step.is_recorded() {
            return self.run_once(step, index, marks, arguments).map(|(event, read)| (event, Some(read)));
        }
        let paused = match &arguments.message {
            _ if step.action == Action::Wait => self.host.wait(step, arguments),
            Some(message) => self.host.ask(Question::Confirm { step, message }),
            None => bail!("`message` is null"),
        };
        // Another command may have used the work folder meanwhile.
        *self.journal.borrow_mut() = self.host.journal();
        paused.map(|()| (StepEvent::Done, None))
    }

    /// `seen` is what the state had of the step when it was found to be due.
    fn run_once(
        &self,
        step: &Step,
        index: usize,
        seen: &Marks,
        arguments: Arguments,
    ) -> Result<(StepEvent, (State, Progress))> {
        let id =
            format!("{}{}", if step.action == (Action::Run { capture: true }) { "" } else { UNCAPTURED }, fresh_id());
        let reach = |attempt: Attempt| self.note(|journal| _ = journal.claims.insert(id.clone(), attempt));
        let own = Marker { address: claim(&step.name), id: id.clone(), value: "claimed".to_owned(), input: None };
        let claimed = self.store(|_, progress| {
            if progress.marks[index] != *seen {
                return Ok(None);
            }
            reach(Attempt::Void)?;
            Ok(Some(Edit { set: vec![own.clone()], ..Edit::default() }))
        });
        let claimed = claimed.context("it was not started, since it could not be claimed in the state")?;
        if claimed.1.marks[index].claim.as_ref() != Some(&own) && Guard::OwnClaim.holds() {
            return Ok((StepEvent::Taken, claimed));
        }
        let digest = arguments.triggers.clone();
        let outcome = reach(Attempt::Started).and_then(|()| self.host.execute(step, arguments));
        let attempt = match &outcome {
            Ok(result) => Attempt::Done { result: result.clone(), digest },
            Err(_) => Attempt::Void,
        };
        let is_kept = match Guard::KeptResult.holds() {
            true => reach(attempt).is_ok(),
            false => self.journal.borrow_mut().claims.insert(id.clone(), attempt).is_none(),
        };
        let mended = signals::shielded(|| self.mend());
        outcome?;
        let (state, progress) = mended.context(match is_kept {
            true => {
                "it ran, but is not recorded yet; the next apply in this checkout records it without running it again"
            }
            false => "it ran, but neither the state nor the work folder would take its result",
        })?;
        if progress.marks[index].record.as_ref().is_none_or(|record| record.id != id) {
            bail!("it ran, but another run took its claim away meanwhile, so its result is not recorded");
        }
        Ok((StepEvent::Done, (state, progress)))
    }
}
