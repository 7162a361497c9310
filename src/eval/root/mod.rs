//! Evaluates a root module and its children, as `validate` and a first `plan` would.
//!
//! Whether a fault is an error depends on what it rests on. That is found by evaluating again with less
//! known: a fault that is still there when defaults and read-back arguments are unknown rests on neither.

mod body;
mod calls;
mod conditions;
mod conventions;
pub mod datum;
pub mod derivation;
mod expansion;
mod made_files;
mod outcome;
mod outputs;
pub mod probe;
mod published;
mod references;
mod resources;
mod secrets;
mod site;
pub mod sketch;
mod survey;
mod targets;
mod template_file;
mod variables;
mod walk;

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Host;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::source::{Place, Span};
use crate::config::{Argument, File, ModuleTree, Node, NodeId, Object};
use crate::schema::{BlockSchema, Schema};
use crate::syntax::Expr;
use crate::value::{Marks, Value};
pub use made_files::Spot;
use outcome::{Finding, Outcome, Reach};
pub use outcome::{MAY_BE_MADE, NEVER_PLANNED, Presence, RESTS_ON_DEFAULT, Wait};
pub use published::{Producers, Published, REMOTE_STATE};
pub use survey::{Defaults, PathUse, early, survey, visit_instances};
pub use variables::{Entries, misfit};
use walk::{Pass, Walk};

/// What a root module's evaluation may ask of the world around it.
pub trait Surroundings {
    /// For the functions that read files.
    fn host(&self) -> &dyn Host;
    fn spot(&self, path: &str, marks: Marks) -> Spot;
    /// Its stage and its name.
    fn first_run_step(&self) -> Option<(usize, &str)>;
    fn schema(&self, node: NodeId, object: &Object) -> Option<(&Schema, &BlockSchema)>;
    /// `path.module` in a file of this module.
    fn module_path(&self, node: &Node, file: &File) -> Value;
    /// `recipe.name` and its like, and under `workspace` the one that the root is bound to.
    fn recipe(&self, attribute: &str) -> Option<&str>;
    fn producers(&self) -> Option<&dyn Producers>;
    fn provider_source(&self, node: NodeId, object: &Object) -> Option<&str>;
    /// Whether a rule wants the instances of this type of resource.
    fn is_watched(&self, type_name: &str) -> bool;
}

/// A value for a variable of the root, and where it comes from.
#[derive(Clone, Debug)]
pub struct Given {
    pub value: Value,
    pub source: ValueSource,
}

#[derive(Clone, Debug)]
pub enum ValueSource {
    File(Place, Entries),
    Environment,
    CommandLine,
}

/// The values of a root module's variables.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// A recipe's `defaults`, which take the place of the variables' own.
    pub defaults: FxHashMap<SmolStr, Given>,
    /// A user's values.
    pub given: FxHashMap<SmolStr, Given>,
    /// Something that could not be read may give any variable a value.
    pub are_in_doubt: bool,
    /// No further value or file will come, so what rests on a default is certain too.
    pub are_final: bool,
}

#[derive(Clone, Copy)]
pub struct Root<'e> {
    pub tree: &'e ModuleTree<'e, 'e>,
    /// Absent for a fragment, which is only validated.
    pub inputs: Option<&'e Inputs>,
    pub surroundings: &'e dyn Surroundings,
}

pub struct Evaluation<'e> {
    root: Root<'e>,
    validated: Outcome<'e>,
    planned: Outcome<'e>,
    /// Made only when there is a fault to judge.
    certain: OnceCell<Outcome<'e>>,
    findings: OnceCell<Vec<(usize, Diagnostic)>>,
    failed_steps: OnceCell<FxHashMap<(String, Span), Severity>>,
}

impl<'e> Evaluation<'e> {
    pub fn of(root: Root<'e>) -> Self {
        let planned = root.inputs.map(|_| Walk::run(root, Pass::Plan)).unwrap_or_default();
        let validated = Walk::run(root, Pass::Validate);
        Self {
            root,
            validated,
            planned,
            certain: OnceCell::new(),
            findings: OnceCell::new(),
            failed_steps: OnceCell::new(),
        }
    }

    fn certain(&self) -> &Outcome<'e> {
        if !self.planned.has_assumed {
            return &self.planned;
        }
        self.certain.get_or_init(|| Walk::run(self.root, Pass::CertainPlan))
    }

    /// The faults of later stages, once the `output` of each `terraform_data` has its value. With `true`, nothing
    /// was assumed.
    fn applied(&self) -> Vec<(Vec<Finding>, bool)> {
        let module = self.root.tree.root().module;
        let has_later = |first: &usize| module.objects.iter().any(|object| object.stage() > *first);
        let Some(first) = self.planned.first_withheld.filter(has_later) else { return Vec::new() };
        let run = |pass| {
            let mut walk = Walk::new(self.root, pass);
            walk.knows_outputs = true;
            let Outcome { mut findings, has_assumed, .. } = walk.finish();
            findings.retain(|found| found.stage > first);
            (findings, !has_assumed)
        };
        match run(Pass::Plan) {
            (found, false) if !found.is_empty() => vec![run(Pass::CertainPlan), (found, false)],
            only => vec![only],
        }
    }

    /// Each fault once, with the first stage that it stops.
    pub fn findings(&self) -> &[(usize, Diagnostic)] {
        self.findings.get_or_init(|| {
            let are_final = self.root.inputs.is_some_and(|inputs| inputs.are_final);
            let has_faults = self.planned.findings.iter().any(|found| found.reach == Reach::Certain);
            let certain = if has_faults { &self.certain().findings[..] } else { &[] };
            let applied = self.applied();
            let later = applied.iter().flat_map(|(found, is_certain)| found.iter().map(|found| (found, *is_certain)));
            let all = (self.validated.findings.iter().chain(certain).map(|found| (found, true)))
                .chain(self.planned.findings.iter().map(|found| (found, false)))
                .chain(later);
            let mut judged: Vec<(&Finding, Diagnostic)> =
                all.filter_map(|(found, is_certain)| Some((found, found.judge(is_certain, are_final)?))).collect();
            judged.sort_by_key(|(found, diagnostic)| (diagnostic.severity, found.reach));
            let mut seen = rustc_hash::FxHashSet::default();
            judged.retain(|(found, _)| seen.insert(found.identity));
            outcome::fold(judged)
        })
    }

    /// How grave it is that the step at the end of this span fails. `None` when it does not.
    pub fn failure_at(&self, place: &Place) -> Option<Severity> {
        let by_place = self.failed_steps.get_or_init(|| {
            let all = self.findings().iter().map(|(_, found)| found);
            let steps = all.filter(|found| matches!(found.code, Code::UnknownAttribute | Code::InvalidIndex));
            steps.rev().map(|found| ((found.place.source.name.clone(), found.place.span), found.severity)).collect()
        });
        by_place.get(&(place.source.name.clone(), place.span)).copied()
    }

    /// Whether no engine reaches this code, whatever the values are.
    pub fn is_unreached(&self, place: &Place) -> bool {
        let holds_it =
            |(file, span): &(&File, Span)| span.contains(place.span) && file.source().name == place.source.name;
        self.validated.unreached.iter().any(holds_it)
    }

    /// Whether the plan could count this object's instances anywhere.
    pub fn is_planned(&self, object: &Object) -> bool {
        self.planned.counted.contains(&std::ptr::from_ref(object).cast())
    }

    pub fn has_impure(&self) -> bool {
        !self.validated.impure.is_empty() || !self.planned.impure.is_empty()
    }

    /// Whether `timestamp()` or its kin goes into this argument of a resource.
    pub fn is_impure(&self, argument: &Expr) -> bool {
        [&self.validated, &self.planned].iter().any(|outcome| outcome.impure.contains(&std::ptr::from_ref(argument)))
    }

    /// Whether an argument that the schema warns of is null whatever the values are.
    pub fn is_always_null(&self, argument: &Expr) -> bool {
        self.validated.presence.get(&std::ptr::from_ref(argument)) == Some(&Presence::Null)
    }

    /// Whether the `dynamic` block with this `for_each` is certain to make a block.
    pub fn is_filled(&self, for_each: Argument) -> bool {
        let key = std::ptr::from_ref(for_each.expr);
        self.validated.filled.contains(&key)
            || (self.planned.filled.contains(&key) && self.certain().filled.contains(&key))
    }

    /// Whether an argument that the schema warns of is set, rather than null.
    pub fn presence(&self, argument: &Expr) -> Presence {
        let of = |outcome: &Outcome| outcome.presence.get(&std::ptr::from_ref(argument)).copied();
        match (of(&self.validated), of(&self.planned)) {
            (Some(Presence::Set), _) => Presence::Set,
            (_, Some(Presence::Set)) if of(self.certain()) == Some(Presence::Set) => Presence::Set,
            (_, Some(Presence::Set | Presence::Unknown)) => Presence::Unknown,
            _ => Presence::Null,
        }
    }

    /// The keys of an object's instances, when they are certain. In a child module, only constant ones are.
    pub fn keys(&self, object: &Object) -> Option<&[Value]> {
        let key = std::ptr::from_ref(object).cast::<()>();
        let planned = || self.planned.keys.get(&key).and_then(|_| self.certain().keys.get(&key));
        self.validated.keys.get(&key).or_else(planned).map(Vec::as_slice)
    }

    /// The meta-arguments and provider settings that are unknown until their own stage is applied.
    pub fn waits(&self) -> &[Wait<'e>] {
        &self.planned.waits
    }

    /// The instances of the types that are watched.
    pub fn watched(&self) -> &[sketch::Sketched] {
        &self.planned.sketch.instances
    }

    /// Where a limit first made a value unknown.
    pub fn limit_reached(&self) -> Option<&Place> {
        self.planned.limit_reached.as_ref().or(self.validated.limit_reached.as_ref())
    }
}
