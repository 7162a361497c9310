//! `plan`: the work of every stage, as far as the engine can plan it. Nothing is changed.

use std::fmt;
use std::ops::Range;

use anyhow::{Result, bail, ensure};

use super::events::Event;
use super::ledger::Run;
use super::outline::Outline;
use super::progress::Progress;
use super::review::Review;
use super::schedule::{self, Action, Goal, Known};
use super::steps::lacks_capture;
use super::work::{Failed, Planned, Sight, due_steps};
use crate::blueprint::steps::{is_marker, record};
use crate::engine::plan::{Plan, ResourceChange};
use crate::engine::state::State;
use crate::engine::{Failure, Request, Standing};
use crate::project::recipe;
use crate::sys::signals;

/// A stage has a fault that no earlier work can cure.
#[derive(Debug)]
pub struct Incurable(String);

impl fmt::Display for Incurable {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} has a fault that nothing before it can cure", self.0)
    }
}

impl std::error::Error for Incurable {}

pub struct Outlook {
    pub plan: Plan,
    /// The stages that could be planned, from the first, and after them perhaps one that waits for its own steps.
    pub stages: Vec<StageWork>,
    planned: usize,
    /// The steps that will capture another result than the state has.
    unsettled: Vec<usize>,
    /// Why the others cannot be planned before this work is done.
    pub obstacle: Option<Failure>,
}

#[derive(Default)]
pub struct StageWork {
    /// The steps that come first, by their place in the outline.
    pub steps: Vec<usize>,
    pub changes: Vec<ResourceChange>,
    pub outputs: Vec<String>,
    /// A `wait` or a `confirm` alone is no work.
    pub has_work: bool,
}

impl Outlook {
    /// The first stage that has work.
    pub fn next(&self) -> Option<usize> {
        self.stages.iter().position(|stage| stage.has_work)
    }

    pub fn unplanned(&self, outline: &Outline) -> Range<usize> {
        self.planned..outline.stages.len()
    }
}

impl Run<'_> {
    pub fn look(&self, (state, progress): (State, Progress)) -> Result<Outlook> {
        let (outline, warn) = (self.outline, |text: &str| self.host.tell(Event::Warning(text)));
        self.host.tell(Event::Began(&state, &progress));
        for (index, step) in outline.steps.iter().enumerate() {
            if progress.marks[index].claim.is_some() && self.kept_results(&progress).all(|it| it.name != step.name) {
                warn(&outline.open_claim(index));
            } else if lacks_capture(outline, &progress, index) {
                warn(&outline.uncaptured(index));
            }
        }
        if let Some((index, stray)) = progress.unrecorded(outline).next().zip(progress.stray_records().next()) {
            let (step, former) = (outline.steps[index].described(), stray.trim_start_matches(&record("")));
            warn(&format!("{step} would run as a new one; if it was `{former}`, add `renamed_from = \"{former}\"`"));
        }
        self.survey(progress, outline.last(), None)
    }

    /// Before an apply's first change: fails on a fault that is certain to stop it later.
    /// Tells whether the state has turned out to be further on than `progress` says.
    pub(super) fn look_ahead(&self, progress: &Progress, last: usize, failed: Option<Failed>) -> Result<bool> {
        if last == 0 {
            return Ok(false);
        }
        self.host.tell(Event::LookingAhead);
        let mut seen = progress.clone();
        match self.find_work(&mut seen, last, failed) {
            Err(error) if error.is::<Incurable>() => Err(error),
            _ => signals::check().map(|()| seen.floor(self.outline) != progress.floor(self.outline)),
        }
    }

    /// The work of the stages up to `last`. `failed` is a plan that need not be tried again.
    pub(super) fn survey(&self, mut progress: Progress, last: usize, failed: Option<Failed>) -> Result<Outlook> {
        self.find_work(&mut progress, last, failed)?.or_else(|failed| {
            self.host.tell(Event::Failed(&failed.failure.text));
            bail!("the plan failed in {}", self.outline.title(failed.through))
        })
    }

    fn find_work(
        &self,
        progress: &mut Progress,
        last: usize,
        mut failed: Option<Failed>,
    ) -> Result<Result<Outlook, Failed>> {
        let outline = self.outline;
        let (mut from, mut floor, mut unsettled) = (0, 0, Vec::new());
        let outlook = loop {
            let through = match failed.as_ref().map(|failed| (failed, failed.retreat(from))) {
                None => last,
                Some((_, Some(through))) => through,
                // No stage before it has work, so only its own steps can help it.
                Some((failed, None)) => {
                    let steps = due_steps(outline, progress, failed.through, Sight::State);
                    let mut stages: Vec<_> = (0..failed.through).map(|_| StageWork::default()).collect();
                    let has_work = !steps.is_empty();
                    stages.push(StageWork { steps, has_work, ..StageWork::default() });
                    if !has_work {
                        self.ensure_curable(&stages, progress, failed.through)?;
                        return Ok(Err(failed.clone()));
                    }
                    let obstacle = Some(failed.failure.clone());
                    break Outlook { plan: Plan::default(), stages, planned: failed.through, obstacle, unsettled };
                }
            };
            self.host.tell(Event::Planning(0, through));
            let loaded = progress.floor(outline).unwrap_or(0).max(floor).max(through);
            let planned = match self.plan_unsettled(progress, (through, loaded), &unsettled)? {
                Ok(planned) => planned,
                Err(failure) => {
                    failed = Some(failure);
                    continue;
                }
            };
            if let Some(later) = planned.overtaken(outline, progress) {
                ensure!(std::mem::replace(&mut floor, later) < later, "another run is at work on the state");
                self.host.tell(Event::Overtaken);
                *progress = self.read()?.1;
                continue;
            }
            let stages = self.sort(&planned, progress);
            let captures_again = |index: &&usize| {
                outline.steps[**index].action == (recipe::Action::Run { capture: true })
                    && progress.marks[**index].record.is_some()
                    && !unsettled.contains(*index)
            };
            let again: Vec<usize> =
                stages.iter().flat_map(|stage| &stage.steps).filter(captures_again).copied().collect();
            if !again.is_empty() {
                unsettled.extend(again);
                continue;
            }
            if failed.is_none() || stages.iter().any(|stage| stage.has_work) {
                let obstacle = failed.map(|failed| failed.failure);
                break Outlook { plan: planned.plan, planned: stages.len(), stages, obstacle, unsettled };
            }
            from = through + 1;
        };
        if outlook.obstacle.is_some() {
            self.ensure_curable(&outlook.stages, progress, last)?;
        }
        Ok(Ok(outlook))
    }

    /// The stages up to `last` cannot be planned. Fails if they could not be after this work either.
    fn ensure_curable(&self, stages: &[StageWork], progress: &Progress, last: usize) -> Result<()> {
        let first =
            stages.iter().position(|stage| stage.has_work || !stage.steps.is_empty()).unwrap_or(stages.len() - 1);
        let steady = first + usize::from(stages[first].steps.is_empty());
        let request = progress.request(self.outline, last, progress.floor(self.outline).unwrap_or(0).max(last));
        let fault = self.engine.faults(&request, &Standing { steady, present: &progress.present })?;
        let Some(fault) = fault.filter(|fault| fault.stage <= Some(last)) else { return Ok(()) };
        self.host.tell(Event::Failed(&fault.text));
        bail!(Incurable(self.outline.title(fault.stage.unwrap_or(last))))
    }

    /// What a saved plan holds a run to. That includes the arguments of each `run` step, where they are known.
    pub fn review(&self, progress: &Progress, outlook: &Outlook) -> Result<Review> {
        let (outline, mut review) = (self.outline, Review::of(self.outline, outlook));
        // The plan that finds a step's arguments neither refreshes nor replaces.
        let is_alike = outlook.plan.resource_drift.is_empty()
            && !outlook.plan.changes().any(|it| it.action_reason == "replace_by_request");
        let steps =
            outlook.stages[..outlook.planned].iter().flat_map(|stage| &stage.steps).map(|index| &outline.steps[*index]);
        for step in steps.filter(|step| is_alike && step.is_recorded()) {
            let loaded = progress.floor(outline).unwrap_or(0).max(step.stage);
            let unsettled =
                outlook.unsettled.iter().map(|index| &outline.steps[*index]).filter(|it| it.stage <= loaded);
            let unsettled = unsettled.map(|it| it.name.clone()).collect();
            let request = Request {
                unsettled,
                postponed: outline.moves_from(step.stage),
                ..progress.request(outline, loaded, loaded)
            };
            if let Ok(Some(arguments)) = self.engine.evaluate(&step.name, &request, None) {
                review.hold(&step.name, &arguments);
            }
        }
        signals::check().map(|()| review)
    }

    /// Leaves the engine with the plan that an apply would begin with. Tells whether there is one: a step may come first.
    pub fn plan_first_work(&self, progress: Progress, review: &Review) -> Result<bool> {
        let goal = Goal { through: self.outline.last(), ..Goal::default() };
        let mut known = Known { progress: Some(progress.clone()), ..Known::default() };
        loop {
            let action = schedule::next(self.outline, &goal, &known, &self.journal.borrow());
            match (action, &mut known.planned) {
                (Action::Plan { through, loaded }, _) => match self.plan(&progress, through, loaded)? {
                    Ok(planned) => (known.planned, known.has_planned) = (Some(planned), true),
                    Err(failed) => (known.planned, known.failed) = (None, Some(failed)),
                },
                (Action::Pass(through), _) => known.settled = through + 1,
                (Action::Step(index), _) if !self.outline.steps[index].is_recorded() => {
                    known.taken.insert(index);
                    (known.planned, known.failed) = (None, None);
                }
                (Action::Apply(_), Some(planned)) => {
                    planned.plan.is_saved = true;
                    return Ok(review.admit(planned).is_ok());
                }
                _ => return Ok(false),
            }
        }
    }

    fn sort(&self, planned: &Planned, progress: &Progress) -> Vec<StageWork> {
        let (outline, plan, changed) = (self.outline, &planned.plan, planned.stages(self.outline));
        let mut stages: Vec<StageWork> = (0..=planned.through)
            .map(|stage| {
                let steps = due_steps(outline, progress, stage, Sight::Plan(plan, &changed));
                let has_work = steps.iter().any(|index| outline.steps[*index].is_recorded());
                StageWork { steps, has_work, ..StageWork::default() }
            })
            .collect();
        // What no stage owns goes with the last stage that an apply must load.
        let place = |stage: Option<usize>| stage.or(progress.floor(outline)).unwrap_or(0).min(planned.through);
        for change in plan.acts() {
            let stage = outline.stage_of(&change.address);
            let work = &mut stages[place(stage)];
            work.has_work = true;
            work.changes.extend((!is_marker(&change.address) || stage.is_none()).then(|| change.clone()));
        }
        for (name, _) in plan.changed_outputs() {
            let work = &mut stages[place(outline.outputs.get(name).copied())];
            work.has_work = true;
            work.outputs.push(name.clone());
        }
        stages
    }
}
