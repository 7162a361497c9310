//! How one root's preview differs from that of another commit.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use similar::ChangeTag;

use super::Preview;
use super::notation::key;
use super::pairing::{block, inside, is_same, moved, shifted, successors};
use crate::base::diagnostic::counted;
use crate::eval::root::datum::{Datum, Fields};
use crate::eval::root::derivation::Derivation;
use crate::eval::root::sketch::Sketched;
use crate::report::diff;
use crate::report::human::printable;

/// In the order in which they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    Destroyed,
    /// Its recipe is gone, or a `removed` block forgets it.
    Abandoned,
    Uncertain,
    Changed,
    Created,
    Moved,
    Output,
}

/// What differs in one root. Each entry is some lines of text.
pub struct Comparison {
    pub name: String,
    pub(super) entries: Vec<(Effect, String)>,
    /// The instances that shifts of a `count` touch, beyond one for each entry.
    pub(super) shifted: usize,
}

struct Sides<'p> {
    old: &'p Preview,
    new: &'p Preview,
    entries: Vec<(Effect, String)>,
    shifted: usize,
}

/// For one shift. More would fill the screen.
const MAX_MOVES: usize = 3;

fn shown(instance: &Sketched) -> String {
    printable(&instance.address())
}

fn moved_block(old: &Sketched, new: &Sketched) -> String {
    format!("      moved {{\n        from = {}\n        to   = {}\n      }}\n", shown(old), shown(new))
}

impl Comparison {
    pub fn of(name: &str, old: Option<&Preview>, new: Option<&Preview>) -> Self {
        let nothing = Preview::of_folder(String::new(), Default::default());
        let mut sides =
            Sides { old: old.unwrap_or(&nothing), new: new.unwrap_or(&nothing), entries: Vec::new(), shifted: 0 };
        if new.is_some() {
            sides.instances();
            sides.rest();
            sides.settings();
        } else {
            let count = counted(sides.old.sketch.instances.len(), "instance");
            let text = format!(
                "! The recipe is gone. Its {count} would stay, with nothing to manage them; destroy it first.\n"
            );
            sides.entries.push((Effect::Abandoned, text));
        }
        Self { name: name.to_owned(), entries: sides.entries, shifted: sides.shifted }
    }
}

impl<'p> Sides<'p> {
    fn instances(&mut self) {
        let (old, new) = (&self.old.sketch, &self.new.sketch);
        let present: FxHashMap<&str, &Sketched> = new.instances.iter().map(|it| (&*it.identity, it)).collect();
        let before: FxHashSet<&str> = old.instances.iter().map(|it| &*it.identity).collect();
        let (mut pairs, mut gone) = (Vec::new(), Vec::new());
        for instance in &old.instances {
            let Some(address) = moved(&instance.identity, &new.moves) else {
                self.entries
                    .push((Effect::Abandoned, format!("! {} is forgotten, and stays alive\n", shown(instance))));
                continue;
            };
            // An engine does not move onto an address that is taken, and moves by itself when `count` comes or goes.
            let is_taken = before.contains(&*address) && moved(&address, &new.moves).as_ref() == Some(&address);
            let address = if is_taken { instance.identity.clone() } else { address };
            let implied = || address.strip_suffix("[0]").map_or_else(|| format!("{address}[0]"), str::to_owned);
            match present.get(&*address).or_else(|| present.get(&*implied())) {
                Some(successor) => pairs.push((instance, *successor)),
                None if new.unexpanded.iter().any(|it| inside(&address, &it.identity).is_some()) => {}
                None => gone.push(instance),
            }
        }
        let kept: FxHashSet<&str> = pairs.iter().map(|(_, new)| &*new.identity).collect();
        let mut added: Vec<&Sketched> = new.instances.iter().filter(|it| !kept.contains(&*it.identity)).collect();
        let shifting = self.shifts(&pairs, &gone, &added);
        gone.retain(|it| !shifting.contains(block(it)));
        added.retain(|it| !shifting.contains(block(it)));
        let successors = successors(&gone, &added);
        for (instance, successor) in gone.iter().zip(&successors) {
            let mut text = format!("- {}\n", shown(instance));
            if let Some(successor) = successor.map(|at| added[at]) {
                let what = if block(instance) == block(successor) { "Its key changes" } else { "Its address changes" };
                let (name, block) = (shown(successor), moved_block(instance, successor));
                text += &match self.arguments(instance, successor) {
                    same if same.is_empty() => {
                        format!("    {what}, so {name} is made anew. To keep the object, add:\n{block}")
                    }
                    lines => format!(
                        "    {what}, so {name} is made anew, with other arguments:\n{lines}    \
                         If it is meant to be the same object, and those can change in place, this keeps it:\n{block}"
                    ),
                };
            }
            self.entries.push((Effect::Destroyed, text));
        }
        for (old, new) in pairs.into_iter().filter(|(_, new)| !shifting.contains(block(new))) {
            let origin =
                if old.identity == new.identity { String::new() } else { format!(" (moved from {})", shown(old)) };
            match self.arguments(old, new) {
                lines if !lines.is_empty() => {
                    self.entries.push((Effect::Changed, format!("~ {}{origin}\n{lines}", shown(new))))
                }
                _ => self
                    .entries
                    .extend((!origin.is_empty()).then(|| (Effect::Moved, format!("  {}{origin}\n", shown(new))))),
            }
        }
        let successors: FxHashSet<usize> = successors.into_iter().flatten().collect();
        for (_, instance) in added.iter().enumerate().filter(|(at, _)| !successors.contains(at)) {
            let was_unknown = old.unexpanded.iter().any(|it| inside(&instance.identity, &it.identity).is_some());
            let mut text = format!(
                "+ {}{}\n",
                shown(instance),
                if was_unknown { " (may exist: its block could not be expanded before)" } else { "" }
            );
            self.new.write_fields(&mut text, &instance.arguments, 4);
            self.entries.push((Effect::Created, text));
        }
    }

    /// Reports each `count` whose instances have changed places, and gives those blocks.
    fn shifts(
        &mut self,
        pairs: &[(&'p Sketched, &'p Sketched)],
        gone: &[&'p Sketched],
        added: &[&'p Sketched],
    ) -> BTreeSet<&'p str> {
        let is_counted = |it: &&Sketched| matches!(it.path.last(), Some((_, Some(Datum::Number(_)))));
        let mut blocks: BTreeMap<&str, [Vec<&Sketched>; 2]> = BTreeMap::new();
        let stayed = || pairs.iter().filter(|(old, new)| old.identity == new.identity);
        let sides = [
            stayed().map(|it| it.0).chain(gone.iter().copied()).collect::<Vec<_>>(),
            stayed().map(|it| it.1).chain(added.iter().copied()).collect(),
        ];
        for (side, instances) in sides.into_iter().enumerate() {
            instances.into_iter().filter(is_counted).for_each(|it| blocks.entry(block(it)).or_default()[side].push(it));
        }
        blocks.retain(|_, [old, new]| {
            let shifts = if old.len() == new.len() && old.len() < 2 { Vec::new() } else { shifted(old, new) };
            let Some((first, _)) = shifts.first() else { return false };
            let whole =
                printable(&Sketched::spelled(&old[*first].path)).rsplit_once('[').unwrap_or_default().0.to_owned();
            let mut text = format!("- {whole}: its `count` shifts, so objects take each other's places\n");
            for at in 0..old.len().max(new.len()) {
                text += &match (old.get(at), new.get(at)) {
                    (Some(old), Some(new)) => Some(self.arguments(old, new))
                        .filter(|it| !it.is_empty())
                        .map(|it| format!("~ {}\n{it}", shown(new))),
                    (old, new) => {
                        old.map(|it| format!("- {}\n", shown(it))).or(new.map(|it| format!("+ {}\n", shown(it))))
                    }
                }
                .unwrap_or_default();
            }
            text += "    These moves would keep the objects. An engine takes none onto an index that is in use,\n";
            text += "    so change the block to `for_each`, and write each `to` with its key:\n";
            text.extend(shifts.iter().take(MAX_MOVES).map(|(from, to)| moved_block(old[*from], new[*to])));
            text.extend(
                (shifts.len() > MAX_MOVES).then(|| format!("      and so on, for {} more\n", shifts.len() - MAX_MOVES)),
            );
            let is_touched = |at: &usize| new.get(*at).is_none_or(|new| !self.arguments(old[*at], new).is_empty());
            self.shifted += (0..old.len()).filter(is_touched).count().saturating_sub(1);
            self.entries.push((Effect::Destroyed, text));
            true
        });
        blocks.into_keys().collect()
    }

    /// Blocks that cannot be expanded, steps and outputs.
    fn rest(&mut self) {
        let (old, new) = (&self.old.sketch, &self.new.sketch);
        for block in new.unexpanded.iter().filter(|it| {
            old.unexpanded.iter().all(|old| moved(&old.identity, &new.moves).as_ref() != Some(&it.identity))
        }) {
            let text =
                format!("? {} cannot be expanded ({})\n", printable(&block.address), self.new.remedy(&block.why));
            self.entries.push((Effect::Uncertain, text));
        }
        let earlier: FxHashMap<String, &Derivation> =
            old.unexpanded.iter().filter_map(|it| Some((moved(&it.identity, &new.moves)?, &it.derivation))).collect();
        for block in &new.unexpanded {
            if earlier.get(&block.identity).is_some_and(|before| self.differs(before, &block.derivation)) {
                let (address, remedy) = (printable(&block.address), self.new.remedy(&block.why));
                let text = format!("? {address} is made from something else now, and cannot be expanded ({remedy})\n");
                self.entries.push((Effect::Uncertain, text));
            }
        }
        let addresses =
            || new.unexpanded.iter().map(|it| &it.identity).chain(new.instances.iter().map(|it| &it.identity));
        for block in &old.unexpanded {
            if moved(&block.identity, &new.moves).is_some_and(|own| addresses().all(|it| inside(it, &own).is_none())) {
                self.entries.push((
                    Effect::Destroyed,
                    format!("- {}, with any instances that it has\n", printable(&block.address)),
                ));
            }
        }
        let steps = |preview: &'p Preview| -> BTreeSet<&String> {
            preview.stages.iter().flat_map(|(_, steps)| steps).collect()
        };
        let (before, now) = (steps(self.old), steps(self.new));
        self.entries.extend(now.difference(&before).map(|step| (Effect::Output, format!("+ step: {step}\n"))));
        self.entries.extend(before.difference(&now).map(|step| (Effect::Output, format!("- step: {step}\n"))));
        let outputs = |preview: &Preview| -> Fields {
            preview.sketch.outputs.iter().map(|(name, _, it)| (name.clone(), it.clone())).collect()
        };
        let (before, now) = (outputs(self.old), outputs(self.new));
        for name in BTreeSet::from_iter(before.keys().chain(now.keys())) {
            let mut text = String::new();
            self.differences(&mut text, &format!("output.{}", key(name)), before.get(name), now.get(name));
            let derivations = [old, new].map(|sketch| sketch.derivations.get(&format!("output.{name}")));
            if let ([Some(before), Some(now)], true) = (derivations, text.is_empty())
                && self.differs(before, now)
            {
                text = format!("    ~ output.{} may change: it is made from something else now\n", key(name));
            }
            self.entries.extend(
                (!text.is_empty())
                    .then(|| (Effect::Output, text.lines().map(|it| format!("{}\n", &it[4..])).collect())),
            );
        }
    }

    /// Where the state is kept, and how the providers are configured.
    fn settings(&mut self) {
        if self.old.state.as_ref().zip(self.new.state.as_ref()).is_some_and(|(old, new)| old != new) {
            let text = "! Its backend or workspace names another state. Unless that is migrated, all is made again.\n";
            self.entries.push((Effect::Abandoned, text.to_owned()));
        }
        for (name, now) in self.new.sketch.derivations.iter().filter(|(name, _)| !name.starts_with("output.")) {
            if self.old.sketch.derivations.get(name).is_some_and(|before| self.differs(before, now)) {
                let text = format!("? {} has other settings, which may reach all its objects\n", printable(name));
                self.entries.push((Effect::Uncertain, text));
            }
        }
    }

    fn differs(&self, old: &Derivation, new: &Derivation) -> bool {
        // A move of one instance takes its block along, as far as this goes.
        let moves = &self.new.sketch.moves;
        let is_kept = |source: &String| {
            moved(source, moves).is_some_and(|it| new.sources.contains(&it))
                || moves.iter().any(|(from, to)| {
                    inside(from, source).is_some()
                        && to.iter().any(|to| new.sources.iter().any(|it| inside(to, it).is_some()))
                })
        };
        old.digest != new.digest || !old.sources.iter().all(is_kept)
    }

    fn arguments(&self, old: &Sketched, new: &Sketched) -> String {
        let mut out = String::new();
        let names = BTreeSet::from_iter(old.arguments.keys().chain(new.arguments.keys()));
        for name in names.into_iter().filter(|name| !new.ignored.contains(name)) {
            let (before, now, length) = (old.arguments.get(name), new.arguments.get(name), out.len());
            self.differences(&mut out, &key(name), before, now);
            // Where neither value is known, the code may still tell that they differ.
            let Some((before, now)) = before.zip(now).filter(|(_, now)| out.len() == length && !now.is_known()) else {
                continue;
            };
            let code = |it: &Sketched| {
                it.places.get(name).map(|at| at.source.slice(at.span).split_whitespace().collect::<Vec<_>>().join(" "))
            };
            let is_followed = before
                .source()
                .and_then(|it| moved(it, &self.new.sketch.moves))
                .is_some_and(|it| now.source() == Some(&it) && before.source() != Some(&it));
            let derivations = old.derivations.get(name).zip(new.derivations.get(name));
            if is_followed || derivations.is_none_or(|(old, new)| !self.differs(old, new)) {
                continue;
            }
            match code(old).zip(code(new)).filter(|(old, new)| old != new) {
                Some(_) if before.is_hidden() || now.is_hidden() => {
                    out += &format!("    ~ {} may change: its code has\n", key(name))
                }
                Some((old, new)) => {
                    out += &format!("    ~ {} may change: {} -> {}\n", key(name), printable(&old), printable(&new))
                }
                None => out += &format!("    ~ {} may change: it is made from something else now\n", key(name)),
            }
        }
        out
    }

    /// One line for each innermost part that differs.
    fn differences(&self, out: &mut String, path: &str, old: Option<&Datum>, new: Option<&Datum>) {
        let fields = |out: &mut String, path: &str, old: &Fields, new: &Fields| {
            for name in BTreeSet::from_iter(old.keys().chain(new.keys())) {
                self.differences(out, &format!("{path}.{}", key(name)), old.get(name), new.get(name));
            }
        };
        match (old, new) {
            (None, None) => {}
            (None | Some(Datum::Blocks(..)), None | Some(Datum::Blocks(..))) => {
                fn blocks(side: Option<&Datum>) -> &[Fields] {
                    if let Some(Datum::Blocks(blocks, _)) = side { blocks } else { &[] }
                }
                let only = |own: &[Fields], other: &[Fields]| -> Vec<(usize, Datum)> {
                    let [own, other] = [own, other].map(|all| all.iter().cloned().map(Datum::Map).collect::<Vec<_>>());
                    own.into_iter()
                        .enumerate()
                        .filter(|(_, it)| other.iter().all(|theirs| !is_same(it, theirs)))
                        .collect()
                };
                let (gone, added) = (only(blocks(old), blocks(new)), only(blocks(new), blocks(old)));
                if gone.len() == added.len() {
                    gone.iter().zip(&added).for_each(|((_, old), (at, new))| {
                        self.differences(out, &format!("{path}[{at}]"), Some(old), Some(new))
                    });
                } else {
                    gone.iter().for_each(|(_, it)| self.differences(out, path, Some(it), None));
                    added.iter().for_each(|(_, it)| self.differences(out, path, None, Some(it)));
                }
            }
            (None, Some(new)) => *out += &format!("    + {path} = {}\n", self.new.inline(new)),
            (Some(old), None) => *out += &format!("    - {path} = {}\n", self.old.inline(old)),
            (Some(old), Some(new)) if is_same(old, new) => {}
            (Some(Datum::Map(old)), Some(Datum::Map(new))) => fields(out, path, old, new),
            (Some(Datum::Text(old)), Some(Datum::Text(new)))
                if old.trim_end().contains('\n') || new.trim_end().contains('\n') =>
            {
                *out += &format!("    ~ {path}:\n");
                for change in diff::lines(old, new).iter_all_changes().filter(|it| it.tag() != ChangeTag::Equal) {
                    *out += &format!("        {} {}\n", change.tag(), printable(change.value().trim_end_matches('\n')));
                }
            }
            // What was a secret on one side is no less one on the other.
            (Some(old), Some(new)) if old.is_hidden() != new.is_hidden() => {
                *out += &format!("    ~ {path} = (hidden, and changes)\n")
            }
            (Some(old), Some(new)) => {
                *out += &format!("    ~ {path} = {} -> {}\n", self.old.inline(old), self.new.inline(new))
            }
        }
    }
}
