//! A run's dealings with the state: reading it, writing markers into it, and applying a plan to it.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};

use super::Host;
use super::events::Event;
use super::guard::Guard;
use super::journal::Journal;
use super::outline::Outline;
use super::progress::Progress;
use super::work::{Failed, Planned};
use crate::base::diagnostic::listed;
use crate::base::spelling;
use crate::blueprint::steps::is_marker;
use crate::engine::address::segments;
use crate::engine::edit::Edit;
use crate::engine::plan::{Evidence, Plan, ResourceChange};
use crate::engine::state::State;
use crate::engine::{Engine, Refresh, Request};
use crate::sys::signals;

/// The seconds to let pass after each write that fails, as it does while another command holds the lock.
const PATIENCE: [u64; 6] = [0, 1, 2, 4, 6, 8];

/// One command on one recipe's state.
pub struct Run<'r> {
    pub(super) outline: &'r Outline,
    pub(super) engine: &'r dyn Engine,
    pub(super) host: &'r dyn Host,
    /// The host's copy may be behind, when the disk is full.
    pub(super) journal: RefCell<Journal>,
    pub(super) refresh: Cell<Refresh>,
    /// The instances that are still to be replaced on request.
    replacing: RefCell<Vec<String>>,
}

impl<'r> Run<'r> {
    pub fn new(outline: &'r Outline, engine: &'r dyn Engine, host: &'r dyn Host) -> Self {
        let (refresh, replacing) = Default::default();
        Self { outline, engine, host, journal: RefCell::new(host.journal()), refresh, replacing }
    }

    /// Has this run's plans replace these instances, once. An engine would only warn of one that is not there.
    pub fn replace(&self, addresses: &[String], state: &State) -> Result<()> {
        let managed = || state.objects.iter().filter(|it| it.is_managed && !is_marker(&it.address));
        for address in addresses {
            let Some(object) = managed().find(|it| segments(&it.address) == segments(address)) else {
                let instances =
                    listed(managed().map(|it| &it.address).filter(|it| it.starts_with(&format!("{address}["))).take(5));
                let hint = (!instances.is_empty()).then(|| format!("name one instance, such as {instances}"));
                let hint = hint.or_else(|| spelling::hint(address, managed().map(|it| &*it.address)));
                bail!(
                    "`--replace {address}`: the state has no such object{}",
                    hint.map(|it| format!("; {it}")).unwrap_or_default()
                );
            };
            self.replacing.borrow_mut().push(object.address.clone());
        }
        Ok(())
    }

    pub(super) fn note(&self, change: impl FnOnce(&mut Journal)) -> Result<()> {
        let old = self.journal.borrow().clone();
        change(&mut self.journal.borrow_mut());
        let new = self.journal.borrow().clone();
        if new == old { Ok(()) } else { self.host.keep(&new) }
    }

    /// The state as it is now. Another run may change it at any moment.
    pub fn read(&self) -> Result<(State, Progress)> {
        let state = self.engine.pull()?;
        let progress = Progress::of(self.outline, &state);
        // A full disk must not stand between a result and the state.
        _ = self.note(|journal| journal.see(self.outline, &state, &progress));
        Ok((state, progress))
    }

    /// Edits the state until `wanted` has nothing more to change in what is read back, and gives that.
    pub(super) fn store(
        &self,
        mut wanted: impl FnMut(&State, &Progress) -> Result<Option<Edit>>,
    ) -> Result<(State, Progress)> {
        let (mut pauses, mut failure) = (PATIENCE.iter(), None);
        loop {
            let (state, progress) = self.read()?;
            let Some(edit) = wanted(&state, &progress)? else { return Ok((state, progress)) };
            let Some(pause) = pauses.next() else {
                return Err(failure.unwrap_or_else(|| anyhow!("the state does not show what was written to it")));
            };
            failure = self.engine.push(&state, &edit).err();
            if failure.is_some() {
                self.host.sleep(Duration::from_secs(*pause))?;
            }
        }
    }

    pub(super) fn plan(&self, progress: &Progress, through: usize, loaded: usize) -> Result<Result<Planned, Failed>> {
        self.plan_unsettled(progress, (through, loaded), &[])
    }

    /// With the results of these steps unknown. Such a plan is only to be shown.
    pub(super) fn plan_unsettled(
        &self,
        progress: &Progress,
        (through, loaded): (usize, usize),
        steps: &[usize],
    ) -> Result<Result<Planned, Failed>> {
        let steps = steps.iter().map(|index| &self.outline.steps[*index]).filter(|step| step.stage <= through);
        let unsettled = steps.map(|step| step.name.clone()).collect();
        let mut replace = self.replacing.borrow().clone();
        replace.retain(|address| self.outline.stage_of(address) <= Some(through));
        let request = Request {
            replace,
            unsettled,
            refresh: self.refresh.get(),
            ..progress.request(self.outline, through, loaded)
        };
        // To an engine, no target means every object.
        let has_nothing = through < loaded && request.targets.is_empty();
        Ok(match if has_nothing { Ok(Plan::default()) } else { self.engine.plan(&request)? } {
            Ok(plan) => Ok(Planned { plan, through, loaded }),
            Err(failure) => Err(Failed { failure, through }),
        })
    }

    /// Applies the saved plan. Gives the state after it, and the changes that this leaves in doubt.
    pub(super) fn apply_saved<'p>(&self, plan: &'p Plan) -> Result<(State, Progress, Vec<&'p ResourceChange>)> {
        let mut begun = Vec::new();
        let applied = self.engine.apply(&mut begun);
        // A plan that was refused as stale has begun nothing, and what is tainted then is another run's.
        let is_begun = |address: &String| begun.contains(address) || !Guard::OwnFailure.holds();
        let created =
            plan.changes().filter(|change| change.creates() && !change.is_tainted() && is_begun(&change.address));
        // Reading the state strikes out all of these that are not tainted.
        let before = self.journal.borrow().clone();
        self.journal.borrow_mut().unfinished.extend(created.map(|change| change.address.clone()));
        let read = signals::shielded(|| self.read()).inspect_err(|_| *self.journal.borrow_mut() = before);
        _ = self.host.keep(&self.journal.borrow().clone());
        let unproven = read.iter().filter(|_| Guard::Evidence.holds()).flat_map(|(state, _)| plan.unproven(state));
        let unproven: Vec<_> = unproven.collect();
        let is_proven =
            |change: &&ResourceChange| read.is_ok() && unproven.iter().all(|(own, _)| !std::ptr::eq(*own, *change));
        self.host.tell(Event::Proven(&plan.acts().filter(is_proven).collect::<Vec<_>>()));
        applied?;
        let (state, progress) = read?;
        let is_done = |address: &String| plan.changes().any(|it| segments(&it.address) == segments(address));
        self.replacing.borrow_mut().retain(|address| !is_done(address));
        let missing = unproven.iter().filter(|(_, evidence)| *evidence == Evidence::Missing);
        let missing: String = missing.map(|(change, _)| format!("\n  {}", change.name())).collect();
        if !missing.is_empty() {
            bail!("the engine's `apply` ended without an error, but the state does not show its work on:{missing}");
        }
        Ok((state, progress, unproven.into_iter().map(|(change, _)| change).collect()))
    }
}
