//! Finds the modules that a recipe lacks, and theirs in turn, wherever there is one answer.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::inventory::{child_folders, whole};
use super::needs::{How, Need, Party, needs};
use crate::addr::Address;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::{Place, Span};
use crate::check::{self, Checked, Options, Workspace};
use crate::project::recipe::{Mention, Recipe};

#[derive(Clone, Debug)]
pub struct Addition {
    pub module: String,
    pub stage: usize,
    /// The first thing that it was wanted for.
    pub address: String,
}

/// A need that only the author can settle.
#[derive(Debug)]
pub struct Choice {
    pub address: String,
    pub place: Place,
    pub answers: Vec<Answer>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    Add {
        module: String,
        stage: String,
    },
    /// A step of the first stage needs it.
    AddStageBefore {
        module: String,
        stage: String,
    },
    /// The module declares `both`, as `member` does already.
    Replace {
        module: String,
        member: String,
        both: String,
    },
    /// The name may be a slip for one that is in scope.
    Rename {
        near: String,
        module: Option<String>,
    },
}

#[derive(Default)]
pub struct Completion {
    pub additions: Vec<Addition>,
    /// What is still open once those are made.
    pub choices: Vec<Choice>,
}

pub struct Completer<'w, 'a> {
    pub workspace: &'w Workspace<'a>,
    pub options: &'w Options,
    /// Whether a default provider configuration counts as needed, though a recipe is valid without.
    pub wants_providers: bool,
}

impl<'a> Completer<'_, 'a> {
    /// Modules go only into the stages that `is_open` picks.
    pub fn complete(&self, recipe: &Recipe<'a>, is_open: &dyn Fn(usize) -> bool) -> Completion {
        let written = self.workspace.check(recipe, self.options);
        let children = child_folders(self.workspace.catalog.library_of(recipe), written.engine);
        let latest = |deadline: usize| (0..=deadline).rev().find(|&stage| is_open(stage));
        let mut additions: Vec<Addition> = Vec::new();
        loop {
            let trial = with(recipe, &additions);
            let checked = self.workspace.check(&trial, self.options);
            let mut progress = false;
            // A module only ever moves to an earlier stage, so this ends.
            let mut place = |module: &str, stage: usize, address: Option<Address>| {
                match (additions.iter_mut().find(|addition| addition.module == module), address) {
                    (Some(addition), _) if addition.stage > stage => addition.stage = stage,
                    (None, Some(address)) => {
                        additions.push(Addition { module: module.to_owned(), stage, address: address.to_string() });
                    }
                    _ => return,
                }
                progress = true;
            };
            let (faults, mut seen, mut choices) = (Faults::of(&checked), FxHashSet::default(), Vec::new());
            for need in needs(&checked) {
                let stage = need.deadline().and_then(latest);
                if let (Some(Party::Module(giver)), Some(stage)) = (need.giver, stage) {
                    place(&checked.members[giver].name, stage, None);
                }
                let is_optional = need.how == How::Implies;
                let is_wanted = if is_optional { self.wants_providers } else { faults.cover(&need.place) };
                if need.giver.is_some() || !is_wanted || !seen.insert(need.address) {
                    continue;
                }
                let (answers, is_sure) = self.answers(&need, stage, &written, &checked, &children);
                match (&answers[..], stage) {
                    ([Answer::Add { module, .. }], Some(stage)) if is_sure => place(module, stage, Some(need.address)),
                    _ if answers.is_empty() || is_optional => {}
                    _ => choices.push(Choice { address: need.address.to_string(), place: need.place, answers }),
                }
            }
            if !progress {
                return Completion { additions, choices };
            }
        }
    }

    /// The ways to meet a need, and whether a lone one may be taken unasked. There is none if no module declares it.
    fn answers(
        &self,
        need: &Need<'a>,
        stage: Option<usize>,
        written: &Checked<'_, 'a>,
        checked: &Checked<'_, 'a>,
        children: &BTreeSet<PathBuf>,
    ) -> (Vec<Answer>, bool) {
        let library = self.workspace.catalog.library_of(checked.recipe);
        let mut suppliers = library.suppliers(need.address, checked.engine.dialect());
        suppliers.retain(|name| !checked.members.iter().any(|member| member.name == *name));
        // What a child module declares is its own affair, and seldom what a fragment means.
        let is_fragment = |name: &&str| !children.contains(&library.folder(name));
        let has_fragment = suppliers.iter().any(is_fragment);
        suppliers.retain(|name| !has_fragment || is_fragment(name));
        let answer = |name: &str| {
            let module = name.to_owned();
            let own = whole(library, name, checked.engine);
            let name_of = |stage: usize| checked.recipe.stages[stage].name.to_owned();
            match (
                own.objects
                    .iter()
                    .filter(|object| !object.base.unit.file.role.overrides)
                    .find_map(|object| checked.module.get(object.address)),
                stage,
            ) {
                (Some(first), _) => Answer::Replace {
                    module,
                    member: library.name_of(&first.base.unit.file.folder),
                    both: first.address.to_string(),
                },
                (None, Some(stage)) => Answer::Add { module, stage: name_of(stage) },
                (None, None) => Answer::AddStageBefore { module, stage: name_of(need.stage) },
            }
        };
        let mut answers: Vec<Answer> = suppliers.into_iter().map(answer).collect();
        let fits = |answer: &Answer| !matches!(answer, Answer::Replace { .. });
        if answers.iter().any(fits) {
            answers.retain(fits);
        }
        // Only what the author put in scope can have been meant, and nothing means itself.
        let near = check::nearest(&written.module, need.address, need.stage)
            .filter(|near| !answers.is_empty() && need.how != How::Implies && Some(near.address) != need.holder);
        answers.extend(near.map(|near| Answer::Rename {
            near: near.address.to_string(),
            module: (!near.is_from_recipe()).then(|| library.name_of(&near.base.unit.file.folder)),
        }));
        (answers, has_fragment)
    }
}

/// Where the checker says that something is not declared. Only there is a need worth meeting.
struct Faults<'c>(FxHashMap<&'c str, Vec<Span>>);

impl<'c> Faults<'c> {
    fn of(checked: &'c Checked) -> Self {
        let mut faults: FxHashMap<&str, Vec<Span>> = FxHashMap::default();
        for found in errors(&checked.diagnostics) {
            if matches!(found.code, Code::UndeclaredReference | Code::InvalidOverride) {
                faults.entry(&found.place.source.name).or_default().push(found.place.span);
            }
        }
        Self(faults)
    }

    fn cover(&self, place: &Place) -> bool {
        self.0.get(&*place.source.name).is_some_and(|spans| spans.iter().any(|span| span.start() == place.span.start()))
    }
}

/// The errors that no comment silences.
pub fn errors(diagnostics: &[Diagnostic]) -> impl Iterator<Item = &Diagnostic> {
    diagnostics.iter().filter(|found| found.is_error() && !found.is_ignored())
}

pub fn with<'a>(recipe: &Recipe<'a>, additions: &[Addition]) -> Recipe<'a> {
    let mut recipe = recipe.clone();
    for addition in additions {
        let stage = &mut recipe.stages[addition.stage];
        stage.modules.push(Mention { name: addition.module.clone(), place: stage.place.clone() });
    }
    recipe
}
