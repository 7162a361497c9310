//! `destroy`: one plan for all that the state holds, one question, the steps, and the apply.
//!
//! The markers of steps go last. In one plan with the objects they might go first, and after a
//! destroy that failed the steps would run again on what is left.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail, ensure};

use super::consent::Consent;
use super::events::{Event, Question, StepEvent};
use super::guard::Guard;
use super::ledger::Run;
use super::outline::Step;
use super::progress::Progress;
use super::steps::mend;
use super::work::Planned;
use crate::blueprint::steps::is_marker;
use crate::engine::edit::Edit;
use crate::engine::plan::Plan;
use crate::engine::state::State;
use crate::engine::{Arguments, Request};
use crate::project::recipe::Action;
use crate::sys::signals;

impl<'r> Run<'r> {
    /// Takes down the stage `from` and those after it. Gives the number of objects, or `None` when there was nothing.
    pub fn destroy(
        &self,
        (mut state, mut progress): (State, Progress),
        from: usize,
        consent: &Consent,
    ) -> Result<Option<usize>> {
        if !state.is_empty() && mend(self.outline, &progress, &self.journal.borrow()).is_some() {
            (state, progress) = self.catch_up(&progress, consent)?;
        }
        let (outline, mut floor) = (self.outline, 0);
        let (planned, due) = loop {
            if state.is_empty() || (from > 0 && progress.held < Some(from)) {
                return Ok(None);
            }
            let reach = progress.reach(outline);
            let loaded = progress.floor(outline).unwrap_or(0).max(reach).max(floor);
            let due = self.destroy_steps(from..=reach, loaded, &state, &progress)?;
            self.host.tell(Event::Destroying(reach));
            let has_markers = state.objects.iter().any(|object| is_marker(&object.address));
            let is_targeted = |address: &&String| match from {
                0 => has_markers && Guard::RecordsLast.holds(),
                _ => outline.stage_of(address) >= Some(from),
            };
            let targets = progress.present.iter().filter(is_targeted).cloned().collect();
            let request = Request { loaded, targets, destroys: true, ..Request::default() };
            // To an engine, no target means every object.
            let has_nothing = from > 0 && request.targets.is_empty();
            let planned = match if has_nothing { Ok(Plan::default()) } else { self.engine.plan(&request)? } {
                Ok(plan) => Planned { plan, through: loaded, loaded },
                Err(failure) => {
                    self.host.tell(Event::Failed(&failure.text));
                    bail!("the plan failed");
                }
            };
            match planned.overtaken(outline, &progress) {
                None => break (planned, due),
                Some(later) => {
                    ensure!(std::mem::replace(&mut floor, later) < later, "another run is at work on the state")
                }
            }
            self.host.tell(Event::Overtaken);
            (state, progress) = self.read()?;
        };
        let earlier =
            planned.plan.changes().filter(|change| from > 0 && outline.stage_of(&change.address) < Some(from));
        let earlier: String = earlier.map(|change| format!("\n  {}", change.name())).collect();
        ensure!(
            earlier.is_empty(),
            "nothing was destroyed, since the engine would take along these objects of other stages, or of none:{earlier}\n\
             The state has them depend on a later stage, or a `moved` block is pending. Apply first, and then try again."
        );
        self.host.tell(Event::Planned(&planned.plan));
        for (step, _) in outline.steps.iter().zip(&progress.marks).filter(|(_, marks)| marks.claim.is_some()) {
            self.host.tell(Event::Warning(&format!("{} began, and may still be running", step.described())));
        }
        let objects = planned.objects().filter(|change| change.deletes()).count();
        self.host.ask(Question::Destroy { objects, steps: &due.iter().map(|(step, _)| *step).collect::<Vec<_>>() })?;
        for (step, arguments) in due {
            self.host.tell(Event::Step(step, StepEvent::Started));
            self.host
                .execute(step, arguments)
                .with_context(|| format!("nothing was destroyed: {}", step.described()))?;
            self.host.tell(Event::Step(step, StepEvent::Done));
        }
        let applied = if from > 0 && objects == 0 { Ok(()) } else { self.apply_saved(&planned.plan).map(drop) };
        let spent = |state: &State, now: &Progress| match from {
            0 => self.spent_markers(&progress, state, now),
            _ => self
                .remains(from, state, now)
                .or_else(|| self.spent_markers(&progress, state, now).filter(|it| !it.clears)),
        };
        let cleared = signals::shielded(|| self.store(|state, now| Ok(spent(state, now))));
        applied?;

        let (state, now) =
            cleared.context("the objects are destroyed, but the records of steps are left; destroy again")?;
        let is_clear = if from == 0 { state.is_empty() } else { now.held < Some(from) };
        ensure!(is_clear, "another run has added to the state meanwhile; destroy again when it has ended");
        if from == 0 {
            _ = self.note(|journal| *journal = Default::default());
        }
        Ok(Some(objects))
    }

    /// Takes out the records, data sources and outputs of the stages from this one on, once they have no object.
    fn remains(&self, from: usize, state: &State, now: &Progress) -> Option<Edit> {
        let is_later = |stage: Option<usize>| stage >= Some(from);
        let objects = state.objects.iter().filter(|object| is_later(self.outline.stage_of(&object.address)));
        let outputs = state.outputs.keys().filter(|name| is_later(self.outline.outputs.get(*name).copied()));
        let (remove, outputs) = (objects.map(|it| it.resource.clone()).collect(), outputs.cloned().collect());
        let is_bare = now.stages[from..].iter().all(|stage| stage.objects + stage.deposed == 0);
        Some(Edit { remove, outputs, ..Edit::default() }).filter(|edit| is_bare && *edit != Edit::default())
    }

    /// Takes out everything once no object is left, and before that the records of steps whose objects have gone.
    fn spent_markers(&self, before: &Progress, state: &State, now: &Progress) -> Option<Edit> {
        if now.present.is_empty() {
            let is_ours = now.marks.iter().zip(&before.marks).all(|(now, before)| now.claim.is_none() || now == before);
            return (!state.is_empty() && is_ours).then(|| Edit { clears: true, ..Edit::default() });
        }
        let is_spent = |step: &Step| {
            let had_objects = |progress: &Progress| progress.stages[..step.stage].iter().any(|it| it.objects > 0);
            step.reads.iter().any(|read| before.present.contains(read) && !now.present.contains(read))
                || (had_objects(before) && !had_objects(now))
        };
        let steps = self.outline.steps.iter().zip(now.marks.iter().zip(&before.marks));
        let spent = steps.filter(|(step, (now, before))| now.record == before.record && is_spent(step));
        let remove: Vec<_> = spent.filter_map(|(_, (now, _))| Some(now.record.as_ref()?.address.clone())).collect();
        (!remove.is_empty()).then(|| Edit { remove, ..Edit::default() })
    }

    /// The steps to run, last stage first, with their arguments as the state has them.
    fn destroy_steps(
        &self,
        stages: RangeInclusive<usize>,
        loaded: usize,
        state: &State,
        progress: &Progress,
    ) -> Result<Vec<(&'r Step, Arguments)>> {
        let request = progress.request(self.outline, loaded, loaded);
        let steps = stages.rev().flat_map(|stage| self.outline.steps_of(stage));
        let mut due = Vec::new();
        for (_, step) in steps.filter(|(_, step)| step.action == Action::RunAtDestroy) {
            match self.engine.evaluate(&step.name, &request, Some(state)).with_context(|| step.described())? {
                Some(arguments) => due.push((step, arguments)),
                None => {
                    let text = format!("{} is left out: what it reads is not in the state", step.described());
                    self.host.tell(Event::Warning(&text));
                }
            }
        }
        Ok(due)
    }
}
