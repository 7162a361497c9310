//! Carries out what the schedule of an apply says, one action at a time.

use std::collections::BTreeSet;

use anyhow::{Context, Error, Result, anyhow, ensure};

use super::consent::is_loss;
use super::events::{Event, Question, StepEvent};
use super::ledger::Run;
use super::progress::Progress;
use super::schedule::{self, Action, Goal, Known, Stop};
use super::work::Planned;
use crate::blueprint::steps::record;
use crate::engine::plan::ResourceChange;
use crate::engine::state::State;
use crate::sys::signals;

/// How often other runs may get in the way before this one gives up.
const MAX_SETBACKS: usize = 10;

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub added: usize,
    pub changed: usize,
    pub destroyed: usize,
    pub steps: usize,
}

/// An apply that is under way.
pub struct Applying<'r> {
    run: &'r Run<'r>,
    goal: &'r Goal,
    known: Known,
    state: State,
    setbacks: usize,
    /// Objects whose change has been in doubt once.
    doubted: BTreeSet<String>,
    /// The last thing done was to apply a plan of everything.
    has_applied_all: bool,
    pub tally: Tally,
    /// It has applied a plan or run a step.
    pub has_changed: bool,
    /// All stages have been planned together, or that is not wanted.
    has_looked_ahead: bool,
}

/// A stop that running the same command again would not get past.
#[derive(Debug)]
pub struct Blocked(String);

impl std::fmt::Display for Blocked {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Blocked {}

fn list(changes: &[ResourceChange]) -> String {
    changes.iter().map(|change| format!("\n  {}", change.described())).collect()
}

impl<'r> Applying<'r> {
    pub fn new(run: &'r Run<'r>, goal: &'r Goal, (state, progress): (State, Progress)) -> Self {
        run.host.tell(Event::Began(&state, &progress));
        let known = Known { progress: Some(progress), ..Known::default() };
        let (doubted, tally) = Default::default();
        Self {
            run,
            goal,
            known,
            state,
            setbacks: 0,
            doubted,
            has_applied_all: false,
            tally,
            has_changed: false,
            has_looked_ahead: !goal.looks_ahead,
        }
    }

    /// The stage that it is at.
    pub fn stage(&self) -> usize {
        self.known.settled.min(self.goal.through)
    }

    /// The steps that `--rerun` names and that have not run again.
    pub fn unrepeated(&self) -> impl Iterator<Item = &str> {
        let open = self.goal.rerun.iter().filter(|index| !self.known.taken.contains(index));
        open.map(|index| &*self.run.outline.steps[*index].name)
    }

    /// Takes the next action. Tells whether there is more to do.
    pub fn advance(&mut self) -> Result<bool> {
        let (run, stage) = (self.run, self.known.settled);
        let action = schedule::next(run.outline, self.goal, &self.known, &run.journal.borrow());
        // A plan of all stages is a look ahead, if it succeeds.
        let is_partial = matches!(action, Action::Step(_))
            || matches!(action, Action::Plan { through, .. } if through < self.goal.through);
        if is_partial
            && !std::mem::replace(&mut self.has_looked_ahead, true)
            && run.look_ahead(self.progress()?, self.goal.through, self.known.failed.clone())?
        {
            self.forget();
            return Ok(true);
        }
        match action {
            Action::Read => self.learn(run.read()?),
            Action::Mend => self.learn(run.catch_up(self.progress()?, &self.goal.consent)?),
            Action::Plan { through, loaded } => self.plan(through, loaded)?,
            Action::Drop(later) => {
                run.host.tell(Event::Overtaken);
                self.known.floor = self.known.floor.max(Some(later));
                self.set_back()?;
                self.forget();
            }
            Action::Step(index) => self.step(index).with_context(|| run.outline.steps[index].described())?,
            Action::Pass(through) => self.settle(through, &BTreeSet::new()),
            Action::Apply(through) => self.apply(stage, through)?,
            Action::Stop(stop) => return Err(self.explain(stop)),
            Action::Finish => return self.verify().map(|()| false),
        }
        Ok(true)
    }

    fn progress(&self) -> Result<&Progress> {
        self.known.progress.as_ref().context("the state has not been read")
    }

    fn forget(&mut self) {
        (self.known.progress, self.known.planned, self.known.failed) = (None, None, None);
    }

    fn learn(&mut self, (state, progress): (State, Progress)) {
        self.forget();
        (self.state, self.known.progress) = (state, Some(progress));
    }

    fn set_back(&mut self) -> Result<()> {
        self.setbacks += 1;
        ensure!(self.setbacks <= MAX_SETBACKS, "another run keeps changing the state; try again when it has ended");
        Ok(())
    }

    fn plan(&mut self, through: usize, loaded: usize) -> Result<()> {
        let (run, stage) = (self.run, self.known.settled);
        run.host.tell(if stage == through { Event::Reached(stage) } else { Event::Planning(stage, through) });
        match run.plan(self.progress()?, through, loaded)? {
            Ok(planned) => {
                self.has_looked_ahead |= through >= self.goal.through;
                (self.known.planned, self.known.has_planned) = (Some(planned), true);
            }
            Err(failed) => {
                if failed.retreat(stage).is_some() {
                    run.host.tell(Event::Retreating);
                }
                (self.known.planned, self.known.failed) = (None, Some(failed));
            }
        }
        Ok(())
    }

    fn step(&mut self, index: usize) -> Result<()> {
        let (run, progress) = (self.run, self.progress()?);
        let step = &run.outline.steps[index];
        run.host.tell(Event::Reached(step.stage));
        let loaded = progress.floor(run.outline).max(self.known.floor).unwrap_or(0).max(step.stage);
        let (outcome, read) = run.step(index, self.goal, (&self.state, progress), loaded)?;
        run.host.tell(Event::Step(step, outcome));
        self.tally.steps += usize::from(outcome == StepEvent::Done);
        self.has_changed |= outcome == StepEvent::Done && step.is_recorded();
        if outcome == StepEvent::Taken {
            self.set_back()?;
        } else {
            self.known.taken.insert(index);
        }
        self.forget();
        read.into_iter().for_each(|read| self.learn(read));
        Ok(())
    }

    fn settle(&mut self, through: usize, changed: &BTreeSet<usize>) {
        for stage in self.known.settled..=through {
            self.run.host.tell(Event::Settled { stage, was_changed: changed.contains(&stage) });
        }
        self.known.settled = through + 1;
    }

    fn apply(&mut self, stage: usize, through: usize) -> Result<()> {
        let run = self.run;
        let planned = self.known.planned.take().context("there is no plan to apply")?;
        let mut changed = planned.stages(run.outline);
        changed.insert(stage);
        let last = changed.range(..=through).next_back().copied().unwrap_or(stage);
        run.host.tell(Event::Reached(stage));
        run.host.tell(Event::Planned(&planned.plan));
        self.goal.review.iter().try_for_each(|review| review.admit(&planned))?;
        let losses: Vec<_> = planned.plan.changes().filter(|change| is_loss(change, &run.journal.borrow())).collect();
        if !losses.is_empty() {
            run.host.tell(Event::Losses(&losses));
        }
        run.host.ask(Question::Apply(stage, last))?;
        let (state, progress, mut doubtful) = run.apply_saved(&planned.plan)?;
        self.learn((state, progress));
        self.has_changed = true;
        doubtful.retain(|change| self.doubted.insert(change.address.clone()));
        let is_proven = |change: &&ResourceChange| doubtful.iter().all(|other| other.address != change.address);
        for change in planned.objects().filter(is_proven) {
            self.known.created.extend(change.creates().then(|| change.address.clone()));
            self.tally.added += usize::from(change.creates());
            self.tally.changed += usize::from(change.change.does("update"));
            self.tally.destroyed += usize::from(change.deletes());
        }

        if doubtful.is_empty() {
            self.settle(through, &changed);
        } else {
            run.host.tell(Event::Doubted(&doubtful));
        }
        self.has_applied_all = planned.loaded == self.goal.through && through == planned.loaded;
        Ok(())
    }

    /// Plans once more, to warn of what would change on every apply. All is applied, so nothing here is a failure.
    fn verify(&self) -> Result<()> {
        let (run, last) = (self.run, self.goal.through);
        if !self.has_applied_all || self.progress()?.floor(run.outline) > Some(last) {
            return Ok(());
        }
        run.host.tell(Event::Verifying);
        let is_own = |planned: &Planned| self.progress().is_ok_and(|it| planned.overtaken(run.outline, it).is_none());
        let doubt = |cause: &str| {
            run.host.tell(Event::Warning(&format!("could not see whether anything still differs{cause}")))
        };
        match run.plan(self.progress()?, last, last) {
            Ok(Ok(planned)) if planned.plan.has_work() && is_own(&planned) => {
                run.host.tell(Event::StillDiffers(&planned.plan));
            }
            Ok(Ok(_)) => {}
            Ok(Err(failed)) => {
                run.host.tell(Event::Failed(&failed.failure.text));
                doubt(": the plan failed");
            }
            Err(error) => doubt(&format!(": {error:#}")),
        }
        signals::check()
    }

    fn explain(&self, stop: Stop) -> Error {
        let (outline, host) = (self.run.outline, self.run.host);
        let show = || self.known.planned.iter().for_each(|planned| host.tell(Event::Planned(&planned.plan)));
        match stop {
            Stop::Claimed(index) => Blocked(outline.open_claim(index)).into(),
            Stop::Uncaptured(index) => Blocked(outline.uncaptured(index)).into(),
            Stop::Unplannable => {
                self.known.failed.iter().for_each(|failed| host.tell(Event::Failed(&failed.failure.text)));
                anyhow!("the plan failed")
            }
            Stop::Losses(losses) if self.goal.consent.is_protected => {
                show();
                anyhow!(
                    "`{0}` is protected, and this plan would destroy objects:{1}\n\
                     If that is meant, approve it in a terminal, or add `--allow-destroy={0}:ADDRESS` for each.",
                    outline.name,
                    list(&losses)
                )
            }
            Stop::Losses(losses) => {
                show();
                anyhow!(
                    "this plan would destroy objects, which `--auto-approve` alone does not allow:{}\n\
                     If that is meant, add `--allow-destroy`, or `--allow-destroy=ADDRESS` for each. \
                     If something was only renamed, add a `moved` block.",
                    list(&losses)
                )
            }
            Stop::Perpetual(again) => {
                show();
                anyhow!(
                    "this plan would replace what this run has just created, as would every later one:{}\n\
                     Give that attribute a value that stays the same, or add it to `lifecycle {{ ignore_changes = […] }}`.",
                    list(&again)
                )
            }
            Stop::MaybeRenamed(index) => {
                let stray = self.progress().ok().and_then(|it| it.stray_records().next().cloned()).unwrap_or_default();
                anyhow!(
                    "{} has not run, while the state has the record of a step `{former}` that the recipe lacks\n\
                     If it was renamed, add `renamed_from = \"{former}\"` to it. If it is new, add `--allow-destroy={stray}`.",
                    outline.steps[index].described(),
                    former = stray.trim_start_matches(&record(""))
                )
            }
            Stop::Entangled(index, dragged) => anyhow!(
                "these changes must wait for {}, but a `moved` block ties them to the stages before it:{}\n\
                 Apply the move first, without the step or the changes, and then the rest.",
                outline.steps[index].described(),
                list(&dragged)
            ),
            Stop::Unrecorded => anyhow!("the record of a step has gone from the state during this run"),
        }
    }
}
