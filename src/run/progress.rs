//! What a state has of a recipe. This is what keeps a run from planning too few stages.

use std::collections::BTreeSet;

use super::guard::Guard;
use super::outline::Outline;
use crate::blueprint::steps::{claim, is_marker, is_record, record, triggers};
use crate::engine::Request;
use crate::engine::edit::Marker;
use crate::engine::state::{Object, State};

/// What a state has of one stage.
#[derive(Clone, Default)]
pub struct StageContents {
    /// Managed objects, markers and deposed copies apart.
    pub objects: usize,
    pub tainted: usize,
    pub deposed: usize,
    /// Whether anything but a marker shows that its apply has begun.
    pub is_started: bool,
    /// Whether a resource that it must have is not there.
    pub is_short: bool,
}

/// What a state has of one step, perhaps under a former name.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Marks {
    pub record: Option<Marker>,
    pub claim: Option<Marker>,
    pub triggers: Option<Marker>,
}

#[derive(Clone)]
pub struct Progress {
    pub stages: Vec<StageContents>,
    /// For each step of the outline.
    pub marks: Vec<Marks>,
    /// The highest stage that owns anything.
    pub held: Option<usize>,
    /// Managed objects that no stage owns.
    pub orphans: Vec<String>,
    /// The resources and module calls that have managed objects, under their old and new names.
    pub present: BTreeSet<String>,
}

fn marker(object: &Object) -> Marker {
    let text = |name| object.attribute(name).as_str().map(str::to_owned);
    Marker {
        address: object.address.clone(),
        id: text("id").unwrap_or_default(),
        value: text("triggers_replace").unwrap_or_default(),
        input: text("input"),
    }
}

impl Marks {
    /// Whether the state shows that its triggers have changed since it ran.
    pub fn is_outdated(&self) -> bool {
        let last = self.record.as_ref().and_then(|record| record.input.as_ref());
        last.is_some_and(|last| self.triggers.as_ref().is_none_or(|now| now.value != *last))
    }
}

impl Progress {
    pub fn of(outline: &Outline, state: &State) -> Self {
        let mut progress = Self {
            stages: vec![StageContents::default(); outline.stages.len()],
            marks: vec![Marks::default(); outline.steps.len()],
            held: None,
            orphans: Vec::new(),
            present: BTreeSet::new(),
        };
        for object in &state.objects {
            let trace = outline.trace(&object.address);
            progress.held = progress.held.max(trace.stage);
            let is_users = object.is_managed && !is_marker(&object.address);
            match trace.stage {
                None => progress.orphans.extend(object.is_managed.then(|| object.address.clone())),
                Some(stage) if is_users => {
                    let holding = &mut progress.stages[stage];
                    holding.objects += usize::from(object.deposed.is_none());
                    holding.deposed += usize::from(object.deposed.is_some());
                    holding.tainted += usize::from(object.is_tainted && object.deposed.is_none());
                    holding.is_started = true;
                }
                Some(_) if object.is_managed && !object.is_tainted => {
                    progress.add_marker(outline, object, &trace.roots)
                }
                Some(_) => {}
            }
            progress.present.extend(trace.roots.into_iter().filter(|_| is_users));
        }
        for stage in state.outputs.keys().filter_map(|name| outline.outputs.get(name).copied()) {
            progress.held = progress.held.max(Some(stage));
            // An apply that failed or was targeted writes outputs too, so they prove nothing where objects could.
            progress.stages[stage].is_started |= !outline.must_hold_objects(stage);
        }
        // A module call may well hold no resource.
        for own in outline.declared.iter().filter(|own| own.is_certain && !own.address.starts_with("module.")) {
            progress.stages[own.stage].is_short |= !progress.present.contains(&own.address);
        }
        progress
    }

    fn add_marker(&mut self, outline: &Outline, object: &Object, addresses: &[String]) {
        for (step, marks) in outline.steps.iter().zip(&mut self.marks).filter(|(step, _)| step.is_recorded()) {
            let own = [record(&step.name), claim(&step.name), triggers(&step.name)];
            for (address, slot) in own.iter().zip([&mut marks.record, &mut marks.claim, &mut marks.triggers]) {
                // One under the present name wins over one under a former name.
                if addresses.contains(address) && (slot.is_none() || object.address == *address) {
                    *slot = Some(marker(object));
                }
            }
        }
    }

    /// The last stage that every plan must load. An orphan needs its provider, which any stage may configure.
    pub fn floor(&self, outline: &Outline) -> Option<usize> {
        let has_orphans = self.orphans.iter().any(|address| !is_marker(address)) && Guard::OrphansProvider.holds();
        self.held.filter(|_| Guard::HeldStages.holds()).max(has_orphans.then_some(outline.last_provider))
    }

    /// The stages that have been applied, as far as can be told: those that the state holds,
    /// and any right after them that need leave nothing in it.
    pub fn reach(&self, outline: &Outline) -> usize {
        let Some(held) = self.held else { return 0 };
        let is_whole = |stage: usize| {
            self.unrecorded(outline).all(|index| outline.steps[index].stage != stage)
                && !self.stages[stage].is_short
                && (stage == held || outline.declared.iter().all(|own| own.stage != stage))
        };
        (held..=outline.last()).take_while(|stage| is_whole(*stage)).last().unwrap_or(held)
    }

    /// The `run` steps that have no record.
    pub fn unrecorded<'p>(&'p self, outline: &'p Outline) -> impl Iterator<Item = usize> + 'p {
        (0..self.marks.len()).filter(|index| outline.steps[*index].is_recorded() && self.marks[*index].record.is_none())
    }

    /// The records of steps that the recipe no longer has.
    pub fn stray_records(&self) -> impl Iterator<Item = &String> {
        self.orphans.iter().filter(|address| is_record(address))
    }

    /// A plan of the stages up to `through`, which loads more when the state needs them.
    pub fn request(&self, outline: &Outline, through: usize, loaded: usize) -> Request {
        let steps = self.unrecorded(outline).map(|index| &outline.steps[index]);
        Request {
            loaded,
            targets: if through < loaded { outline.targets(through) } else { Vec::new() },
            assumed: steps.filter(|step| step.stage <= through).map(|step| step.name.clone()).collect(),
            postponed: if through < loaded { outline.moves_from(through + 1) } else { Vec::new() },
            ..Request::default()
        }
    }
}
