//! Evaluates a root before and after an import, and compares its instances and their arguments.
//!
//! Two values that are not known are equal when their expressions are, and the files that those read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::analysis::providers::Basis;
use crate::analysis::{Analyzer, Location};
use crate::base::diagnostic::{counted, listed};
use crate::base::source::Place;
use crate::config::{File, Module};
use crate::eval::root::datum::Datum;
use crate::eval::root::derivation::Derivation;
use crate::eval::root::sketch::{Sketch, Sketched};
use crate::eval::root::{Inputs, Root};
use crate::project::values;

/// How many addresses a line names.
const MAX_NAMED: usize = 5;

/// A root module, ready to be evaluated.
pub struct Side<'s, 'a> {
    pub analyzer: &'s Analyzer<'a>,
    pub module: &'s Module<'a>,
    /// Where its sources start.
    pub folder: &'s Path,
    pub location: Location<'s>,
    /// What it is given unasked, weakest first.
    pub values: Vec<&'a File>,
}

/// One way in which a root is run.
#[derive(Default)]
pub struct Case<'a> {
    pub var_file: Option<&'a File>,
    pub workspace: Option<String>,
}

/// No value is in it.
#[derive(Default)]
pub struct Findings {
    pub lost: BTreeSet<String>,
    pub gained: BTreeSet<String>,
    /// Each argument, output or provider whose value differs or may, with where it is set.
    pub changed: BTreeMap<String, String>,
    /// What reads a file whose path is not known.
    pub blind: BTreeSet<String>,
    /// The blocks that could not be expanded, and the arguments that are not known.
    unexpanded: BTreeSet<String>,
    unknown: BTreeSet<String>,
}

impl Side<'_, '_> {
    pub fn sketch(&self, case: &Case) -> Sketch {
        let files = self.values.iter().copied().chain(case.var_file);
        let inputs = Inputs { given: values::in_files(files, self.module.engine), ..Inputs::default() };
        let location = Location { workspace: case.workspace.as_deref(), ..self.location };
        let tree = self.analyzer.tree(self.module, Some(&inputs), Location { working: self.folder, ..location });
        let environment = self.analyzer.environment(&tree, location, Basis::Folder);
        Sketch::traced(Root { tree: &tree, inputs: Some(&inputs), surroundings: &environment })
    }

    /// Each file of values by itself, and each workspace if the code asks for its name.
    pub fn cases<'a>(&self, var_files: Vec<&'a File>, workspaces: Vec<String>) -> Vec<Case<'a>> {
        let asks = self.module.units.iter().any(|unit| unit.file.source().text.contains(".workspace"));
        let workspaces = workspaces.into_iter().chain(["default".to_owned()]).filter(|_| asks);
        let of_files = var_files.into_iter().map(|file| Case { var_file: Some(file), workspace: None });
        let of_workspaces = workspaces.map(|name| Case { var_file: None, workspace: Some(name) });
        std::iter::once(Case::default()).chain(of_files).chain(of_workspaces).collect()
    }
}

/// Of these files of values, those that may be meant for a root: they lie in its folder, or set only its variables.
pub fn var_files_for<'a>(module: &Module, folder: &Path, all: &[(PathBuf, &'a File)]) -> Vec<&'a File> {
    let variables: BTreeSet<&str> = module.names(crate::addr::Kind::Variable).collect();
    let fits = |(path, file): &&(PathBuf, &File)| {
        let mut names = file.body().attributes.iter().map(|it| variables.contains(&*it.name));
        names.clone().any(|is_declared| is_declared)
            && (path.starts_with(folder) || names.all(|is_declared| is_declared))
    };
    all.iter().filter(fits).map(|(_, file)| *file).collect()
}

fn at(place: &Place) -> String {
    format!("{}:{}", place.source.name, place.start().line)
}

pub fn compare(old: &Side, new: &Side, cases: &[Case]) -> Findings {
    let mut findings = Findings::default();
    cases.iter().for_each(|case| findings.add(&old.sketch(case), &new.sketch(case)));
    findings
}

impl Findings {
    fn add(&mut self, old: &Sketch, new: &Sketch) {
        let mut before: BTreeMap<&String, &Sketched> = old.instances.iter().map(|it| (&it.identity, it)).collect();
        for instance in &new.instances {
            match before.remove(&instance.identity) {
                Some(was) => self.arguments(was, instance),
                None => _ = self.gained.insert(instance.address()),
            }
        }
        self.lost.extend(before.into_values().map(Sketched::address));
        let mut before: BTreeMap<_, _> = old.unexpanded.iter().map(|it| (&it.identity, it)).collect();
        let after: BTreeMap<_, _> = new.unexpanded.iter().map(|it| (&it.identity, it)).collect();
        for (identity, block) in after {
            self.unexpanded.insert(block.address.clone());
            self.derivation(
                &block.address,
                "",
                before.remove(identity).map(|it| &it.derivation),
                Some(&block.derivation),
            );
        }
        self.changed.extend(before.into_values().map(|block| (block.address.clone(), String::new())));
        for (name, _, value) in &new.outputs {
            if !old.outputs.iter().any(|(own, _, was)| own == name && is_alike(was, value)) {
                self.changed.insert(format!("output.{name}"), String::new());
            }
        }
        for (name, now) in &new.derivations {
            let shown = if name.starts_with("output.") { name.clone() } else { format!("provider.{name}") };
            self.derivation(&shown, "", old.derivations.get(name), Some(now));
        }
    }

    fn arguments(&mut self, old: &Sketched, new: &Sketched) {
        let block: Vec<&str> = new.path.iter().map(|(name, _)| &**name).collect();
        for name in old.arguments.keys().chain(new.arguments.keys()).filter(|name| !new.ignored.contains(name)) {
            let (address, place) =
                (format!("{}.{name}", block.join(".")), at(new.places.get(name).unwrap_or(&new.place)));
            match old.arguments.get(name).zip(new.arguments.get(name)).filter(|(was, now)| is_alike(was, now)) {
                Some((_, now)) if now.is_known() => {}
                Some(_) => {
                    self.derivation(&address, &place, old.derivations.get(name), new.derivations.get(name));
                    self.unknown.insert(address);
                }
                None => _ = self.changed.insert(address, place),
            }
        }
    }

    fn derivation(&mut self, address: &str, place: &str, old: Option<&Derivation>, new: Option<&Derivation>) {
        if new.is_some_and(|new| new.reads_unknown_file) {
            self.blind.insert(address.to_owned());
        }
        if !old.zip(new).is_some_and(|(old, new)| old.digest == new.digest && old.sources == new.sources) {
            self.changed.insert(address.to_owned(), place.to_owned());
        }
    }

    /// A line on what could not be evaluated.
    pub fn not_evaluated(&self) -> Option<String> {
        let few = |all: &BTreeSet<String>, noun| match all.len() {
            0 => None,
            count if count <= MAX_NAMED => Some(listed(all)),
            count => Some(format!("{}, such as {}", counted(count, noun), listed(all.iter().take(2)))),
        };
        let parts: Vec<String> =
            few(&self.unexpanded, "block").into_iter().chain(few(&self.unknown, "argument")).collect();
        (!parts.is_empty())
            .then(|| format!("not known before a plan, and so compared by their code: {}", parts.join("; ")))
    }
}

/// A value that is committed now may have been private before.
fn is_alike(old: &Datum, new: &Datum) -> bool {
    let all = |old: &BTreeMap<String, Datum>, new: &BTreeMap<String, Datum>| {
        old.keys().eq(new.keys()) && old.values().zip(new.values()).all(|(old, new)| is_alike(old, new))
    };
    match (old.revealed(), new.revealed()) {
        (Datum::List(old), Datum::List(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(a, b)| is_alike(a, b))
        }
        (Datum::Map(old), Datum::Map(new)) => all(old, new),
        (Datum::Blocks(old, _), Datum::Blocks(new, _)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(a, b)| all(a, b))
        }
        (Datum::Unknown(_), Datum::Unknown(_)) => true,
        (old, new) => old == new,
    }
}
