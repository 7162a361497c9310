//! What one pass over a root found.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::diagnostic::{Code, Diagnostic, Note, Severity, counted};
use crate::base::source::{Place, Span};
use crate::config::{Argument, File, Object, Unit};
use crate::eval::fault::Maker;
use crate::syntax::Expr;
use crate::value::Value;

/// A fault that many inputs cause names this many of them.
const MAX_NOTES: usize = 4;
/// Why something absent is only a warning.
pub const MAY_BE_MADE: &str = "git ignores that path, so a build may yet make the file; `--vars` demands it";
/// Why a fault is only a warning while the values are not final.
pub const RESTS_ON_DEFAULT: &str = "this rests on a default that may yet be overridden; with `--vars` it is an error";
/// The help for what no plan knows.
pub const NEVER_PLANNED: &str =
    "`timestamp()`, `uuid()` and `bcrypt()` give nothing during a plan; `plantimestamp()` does";

/// How sure an engine is to evaluate a piece of code, given the values of a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reach {
    Certain,
    /// It probably will, or a failure there does not stop a plan.
    Likely,
    /// That depends on an unknown value.
    Possible,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    Null,
    Unknown,
    Set,
}

/// The same for every instance that meets one fault: its file, its span, its span in a template, and its code.
pub type Identity = (*const File, Span, Option<Span>, Code);

pub struct Finding {
    pub identity: Identity,
    /// The block or local value that holds it, by its address in memory.
    pub object: *const (),
    pub stage: usize,
    pub diagnostic: Diagnostic,
    pub reach: Reach,
    /// The address of the first instance that meets it, unless the code has only one.
    pub instance: Option<String>,
    /// How many more do.
    pub repeats: usize,
    /// The deciding value is an argument that a provider may rewrite.
    pub is_read_back: bool,
    /// What may yet make the absent file that it is about.
    pub maker: Option<Maker>,
}

/// An argument that the first plan of a stage needs, but cannot know.
pub struct Wait<'e> {
    pub stage: usize,
    pub object: &'e Object<'e>,
    pub name: &'e str,
    pub argument: Argument<'e>,
    /// The file of the root module that leads to `object`.
    pub unit: Unit<'e>,
    /// `None` for a function such as `timestamp()`.
    pub on: Option<Awaited<'e>>,
}

/// A resource whose attribute is unknown until it is applied.
#[derive(Clone)]
pub struct Awaited<'e> {
    /// With the calls that lead to it, and no instance keys.
    pub address: String,
    pub object: &'e Object<'e>,
    /// The file of the root module that leads to it.
    pub unit: Unit<'e>,
}

#[derive(Default)]
pub struct Outcome<'e> {
    pub findings: Vec<Finding>,
    by_identity: FxHashMap<(Identity, Reach), usize>,
    pub waits: Vec<Wait<'e>>,
    pub unreached: Vec<(&'e File, Span)>,
    /// The `for_each` of each `dynamic` block that made a block.
    pub filled: FxHashSet<*const Expr>,
    /// The arguments of resources that an impure function goes into.
    pub impure: FxHashSet<*const Expr>,
    /// The repeated objects whose instances were counted, by their addresses in memory.
    pub counted: FxHashSet<*const ()>,
    pub presence: FxHashMap<*const Expr, Presence>,
    /// By the address of the object in memory.
    pub keys: FxHashMap<*const (), Vec<Value>>,
    pub limit_reached: Option<Place>,
    pub sketch: super::sketch::Sketch,
    /// A default or a read-back argument was taken at its word.
    pub has_assumed: bool,
    /// The first stage with a `terraform_data` whose `output` is unknown only until it is applied.
    pub first_withheld: Option<usize>,
}

impl Outcome<'_> {
    /// `make` is called only for a fault that is new.
    pub fn record(&mut self, identity: Identity, reach: Reach, note: Option<Note>, make: impl FnOnce() -> Finding) {
        let next = self.findings.len();
        let index = *self.by_identity.entry((identity, reach)).or_insert(next);
        if index == next {
            self.findings.push(make());
        } else {
            self.findings[index].repeats += 1;
        }
        let notes = &mut self.findings[index].diagnostic.notes;
        notes.extend(note.filter(|note| notes.len() < MAX_NOTES && notes.iter().all(|known| known.text != note.text)));
    }
}

/// Faults that are worth a warning even where they may never be met, since no value makes the code right.
pub fn is_always_wrong(code: Code) -> bool {
    use Code::*;
    matches!(code, UnknownFunction | WrongArity | UnknownAttribute | MissingTemplateVariable | EngineDependent)
}

impl Finding {
    /// `is_certain` says that the pass which found it assumed nothing.
    pub fn judge(&self, is_certain: bool, are_final: bool) -> Option<Diagnostic> {
        let mut diagnostic = self.diagnostic.clone();
        let doubt = match self.reach {
            // What a provisioner reads may be made by the time that it runs.
            Reach::Likely if diagnostic.code == Code::MissingFile && !are_final => return None,
            Reach::Likely | Reach::Possible => Some(None),
            _ if let Some(Maker::Run(why)) = &self.maker => Some(Some(why.as_str())),
            _ if self.maker.is_some() && !are_final => Some(Some(MAY_BE_MADE)),
            _ if is_certain => None,
            _ if are_final || self.is_read_back => Some(Some(
                "this rests on an argument that is read back from a resource, which its provider may rewrite",
            )),
            _ => Some(Some(RESTS_ON_DEFAULT)),
        };
        if let Some(instance) = &self.instance {
            let more = (self.repeats > 0).then(|| format!(", and for {}", counted(self.repeats, "more instance")));
            diagnostic.notes.insert(0, Note::new(format!("it fails for `{instance}`{}", more.unwrap_or_default())));
        }
        if let Some(reason) = doubt {
            diagnostic.severity = Severity::Warning;
            diagnostic.notes.extend(reason.map(Note::new));
        }
        Some(diagnostic)
    }
}

/// Makes one finding of those that no engine is sure to meet and that have one cause: the same fault in one block, or
/// the variables that one template is not given.
pub fn fold(judged: Vec<(&Finding, Diagnostic)>) -> Vec<(usize, Diagnostic)> {
    let mut folded: Vec<(usize, Diagnostic)> = Vec::new();
    let mut first_of_cause = FxHashMap::default();
    for (found, diagnostic) in judged {
        let is_of_template = diagnostic.code == Code::MissingTemplateVariable;
        let (call, message) =
            if is_of_template { (diagnostic.place.span, "") } else { (Span::default(), &*diagnostic.message) };
        let first = (found.reach == Reach::Possible && !diagnostic.is_ignored())
            .then(|| *first_of_cause.entry((found.object, call, message.to_owned())).or_insert(folded.len()));
        match first.and_then(|index| folded.get_mut(index)) {
            Some((_, first)) if is_of_template => {
                let places = diagnostic.related.into_iter();
                first.related.extend(places.map(|(place, _)| (place, "this is not passed either".to_owned())));
            }
            Some((_, first)) => first.related.push((diagnostic.place, "and here".to_owned())),
            None => folded.push((found.stage, diagnostic)),
        }
    }
    folded
}
