//! Every place at which a name stands for one thing, across fragments, manifests and files of values.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rayon::prelude::*;

use super::record::{self, Unit};
use super::view::{View, path_of};
use crate::addr::{Address, Kind};
use crate::base::files::{self, FileKind};
use crate::base::source::{Place, Span};
use crate::check::{Options, Workspace};
use crate::config::{File, Node, NodeId, Object, Role, Site, Use};
use crate::eval::root::{REMOTE_STATE, Root};
use crate::project::recipe::Recipe;
use crate::project::values::{self, ValueFiles};
use crate::syntax::{Expr, Step};

/// As in `envs/prod/eu/terraform.tfvars`.
const VALUES_DEPTH: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Declares,
    /// Refers to it, overrides it, or passes it an argument.
    Names,
    /// Gives a variable its value, in a file of values or a manifest's `defaults`.
    Sets,
    /// In a `moved` block, which is history and keeps the names of its day.
    Remembers,
    /// Reads all the outputs of a module or a state at once, and so names none of them.
    ReadsAll,
}

/// A thing in one module of one root.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Symbol {
    pub unit: Unit,
    pub node: usize,
    pub kind: Kind,
    pub type_name: String,
    pub name: String,
}

impl Symbol {
    pub fn address(&self) -> Address<'_> {
        Address::typed(self.kind, &self.type_name, &self.name)
    }

    pub fn object<'e>(&self, root: Root<'e>) -> Option<&'e Object<'e>> {
        root.tree.nodes().get(self.node)?.module.get(self.address())
    }
}

#[derive(Clone)]
pub struct Occurrence {
    pub symbol: Symbol,
    pub part: Part,
    pub path: PathBuf,
    /// Of the name alone.
    pub place: Place,
    /// The real path and the offset, which are the same under every root.
    pub identity: (PathBuf, usize),
}

/// An occurrence as it is found. `span` holds the name, and perhaps more.
struct Found<'f> {
    file: &'f File,
    span: Span,
    /// The recipe that has the thing, when it is another.
    producer: Option<&'f str>,
    node: NodeId,
    address: Address<'f>,
    part: Part,
}

impl Found<'_> {
    /// The last time that the name stands in the span as a whole word.
    fn name_span(&self) -> Option<Span> {
        if self.part == Part::ReadsAll {
            return Some(self.span);
        }
        let name = if self.address.name.is_empty() { self.address.type_name } else { self.address.name };
        let (text, is_part) = (self.file.source().slice(self.span), |c: char| c.is_alphanumeric() || "_-".contains(c));
        let is_whole = |at: &usize| !text[..*at].ends_with(is_part) && !text[at + name.len()..].starts_with(is_part);
        let start = self.span.start() + text.rmatch_indices(name).map(|(at, _)| at).find(is_whole)?;
        Some(Span::new(start, start + name.len()))
    }
}

struct Walker<'w, 'e> {
    root: Root<'e>,
    /// The producer behind each `dependency`, and with no name behind a `terraform_remote_state`.
    links: &'w [(String, Option<String>, bool)],
    visit: &'w mut dyn FnMut(Found),
}

impl<'e> Walker<'_, 'e> {
    fn found(&mut self, file: &File, span: Span, node: NodeId, address: Address, part: Part) {
        (self.visit)(Found { file, span, producer: None, node, address, part });
    }

    fn object(&mut self, node: &Node<'e, 'e>, position: usize, object: &Object<'e>) {
        let address = object.address;
        for (index, layer) in object.layers().iter().enumerate().filter(|_| address.kind.has_name()) {
            let alias = layer.block.filter(|_| address.kind == Kind::Provider).and_then(|it| it.body.value("alias"));
            let (address, part) = match address.kind {
                Kind::Input => (address.with_kind(Kind::Variable), Part::Names),
                _ => (address, if index == 0 { Part::Declares } else { Part::Names }),
            };
            self.found(layer.unit.file, alias.map_or(layer.header, |alias| alias.span), node.id, address, part);
        }
        object.uses.iter().for_each(|found| _ = self.reference(node, found));
        for (child, input) in node
            .child_at(position)
            .into_iter()
            .flat_map(|child| object.call().into_iter().flat_map(|it| &it.inputs).map(move |it| (child, it)))
        {
            self.found(input.unit.file, input.span, child, Address::new(Kind::Variable, input.name), Part::Names);
        }
        if let Some(to) = object.refactoring().and_then(|block| block.to.as_ref()) {
            let part = if address.kind == Kind::Moved { Part::Remembers } else { Part::Names };
            let steps = to.written.expr.unwrapped().as_path().map_or(&[][..], |(_, steps)| steps);
            let (mut names, mut node) = (steps.iter().filter(|step| step.attribute().is_some()), Some(node));
            for (index, (address, _)) in to.target.iter().flat_map(|target| &target.path).enumerate() {
                let words = address.to_string().matches('.').count() + usize::from(index > 0);
                let Some((step, own)) = names.nth(words - 1).zip(node) else { break };
                self.found(to.written.unit.file, step.span, own.id, *address, part);
                node = own.child(*address).map(|child| &self.root.tree[child]);
            }
        }
    }

    fn reference(&mut self, node: &Node<'e, 'e>, found: &Use<'e>) -> Option<()> {
        let (reference, address, file) = (found.reference()?, found.address()?, found.unit.file);
        // The span of a provider's reference takes in its instance key.
        let alias =
            found.expr.as_path().and_then(|(_, steps)| steps.first()).filter(|_| address.kind == Kind::Provider);
        self.found(
            file,
            alias.map_or(reference.span, |step| reference.span.to(step.span)),
            node.id,
            address,
            Part::Names,
        );
        let producer = |name: Option<&str>| {
            let mut links = self.links.iter().filter(|(_, own, _)| own.as_deref() == name);
            links.next().filter(|_| links.next().is_none()).map(|(producer, ..)| producer.as_str())
        };
        let (producer, node, step): (_, _, Option<&Step>) = match (address.kind, reference.rest) {
            (_, [] | [_])
                if found.site == Site::DependsOn && reference.rest.iter().all(|it| it.attribute().is_none()) =>
            {
                return None;
            }
            (Kind::Module, steps) => {
                let has_keys = node.module.get(address)?.repetition().has_keys();
                (None, node.child(address)?, steps.get(usize::from(has_keys)))
            }
            (Kind::Dependency, steps) => (Some(producer(Some(address.name))?), NodeId::ROOT, steps.first()),
            (Kind::Data, steps)
                if address.type_name == REMOTE_STATE && steps.first().is_none_or(|it| it.name() == Some("outputs")) =>
            {
                (Some(producer(None)?), NodeId::ROOT, steps.get(1))
            }
            _ => return None,
        };
        let named = step.and_then(|step| Some((step.name()?, step.span, Part::Names)));
        let (name, span, part) = named.unwrap_or(("", reference.span, Part::ReadsAll));
        (self.visit)(Found { file, span, producer, node, address: Address::new(Kind::Output, name), part });
        Some(())
    }

    fn value(&mut self, file: &File, name: &str, span: Span) {
        self.found(file, span, NodeId::ROOT, Address::new(Kind::Variable, name), Part::Sets);
    }

    /// Read from the text, since a recipe keeps only the defaults that win.
    fn defaults(&mut self, manifest: &File, recipe: &Recipe) {
        let is_own = |label: &str| recipe.name.split_once('@').is_some_and(|(_, own)| own == label);
        let variants = manifest
            .body()
            .blocks
            .iter()
            .filter(|it| matches!(&*it.kind, "variant" | "environment") && is_own(it.label(0)));
        let bodies = variants.map(|block| &block.body).chain([manifest.body()]);
        for (key, _) in bodies.filter_map(|body| body.value("defaults").and_then(Expr::as_object)).flatten() {
            key.as_str().into_iter().for_each(|name| self.value(manifest, name, key.span));
        }
    }
}

/// What is needed to search roots on any thread.
struct Search<'s, 'a> {
    workspace: &'s Workspace<'a>,
    options: &'s Options,
    records: &'s std::collections::BTreeMap<Unit, record::Record>,
}

impl Search<'_, '_> {
    fn in_unit(&self, unit: &Unit, is_wanted: &dyn Fn(&Found) -> bool) -> Vec<Occurrence> {
        let (loader, mut all) = (self.workspace.loader, Vec::new());
        let visit = &mut |found: Found| {
            let Some(span) = is_wanted(&found).then(|| found.name_span()).flatten() else { return };
            let Address { kind, type_name, name } = found.address;
            let unit = found.producer.map_or_else(|| unit.clone(), |name| Unit::Recipe(name.to_owned()));
            let symbol =
                Symbol { unit, node: found.node.index(), kind, type_name: type_name.to_owned(), name: name.to_owned() };
            let path = path_of(found.file);
            let identity = (record::real(loader, &path), span.start());
            all.push(Occurrence { symbol, part: found.part, path, place: found.file.place(span), identity });
        };
        unit.with_root(self.workspace, self.options, |root, recipe| {
            let links = self.records.get(unit).map_or(&[][..], |record| &record.standing.links);
            let mut walker = Walker { root, links, visit };
            for node in root.tree.nodes() {
                node.module
                    .objects
                    .iter()
                    .enumerate()
                    .for_each(|(position, object)| walker.object(node, position, object));
                for (address, layer) in &node.module.orphans {
                    walker.found(layer.unit.file, layer.header, node.id, *address, Part::Names);
                }
            }
            if let Some(recipe) = recipe {
                let included = recipe.includes.iter().map(|path| loader.file(path, Role::default()));
                included.for_each(|manifest| walker.defaults(manifest, recipe));
                walker.defaults(recipe.file, recipe);
            }
            for file in self.value_files(unit, recipe) {
                file.body().attributes.iter().for_each(|it| walker.value(file, &it.name, it.name.span));
            }
        });
        all
    }

    /// In a plain folder, also those that only `-var-file` would load, there and in subfolders with no code.
    fn value_files(&self, unit: &Unit, recipe: Option<&Recipe>) -> Vec<&File> {
        let loader = self.workspace.loader;
        match (unit, recipe) {
            (_, Some(recipe)) => {
                ValueFiles::of_recipe(loader, self.workspace.library().project(), recipe, &self.options.supplied).files
            }
            (Unit::Folder(path), _) => {
                let (mut found, mut pending) = (Vec::new(), vec![(path.clone(), 0)]);
                while let Some((folder, depth)) = pending.pop() {
                    let entries = || loader.list(&folder).iter().flatten().filter(|it| !files::is_hidden(&it.name));
                    if depth > 0 && entries().any(|it| Role::of(&it.name).is_some()) {
                        continue;
                    }
                    for entry in entries() {
                        let path = folder.join(&entry.name);
                        if entry.name.trim_end_matches(".json").ends_with(".tfvars") {
                            found.push(values::read(loader, &path));
                        } else if entry.kind == FileKind::Folder && depth < VALUES_DEPTH {
                            pending.push((path, depth + 1));
                        }
                    }
                }
                found
            }
            _ => Vec::new(),
        }
    }
}

impl View<'_> {
    fn search<T>(&self, act: impl FnOnce(&Search) -> T) -> T {
        self.revision.with(|workspace| {
            act(&Search { workspace, options: &self.session.options, records: &self.area.ledger.records })
        })
    }

    /// What the cursor is on, under one root.
    pub fn occurrence_in(&self, unit: &Unit) -> Option<Occurrence> {
        let is_here = |it: &Found| {
            it.part != Part::ReadsAll
                && (it.span.start()..=it.span.end()).contains(&self.offset)
                && self.is_document(it.file)
        };
        self.search(|search| search.in_unit(unit, &is_here)).into_iter().min_by_key(|it| it.place.span.start())
    }

    pub fn declarations(&self, symbol: &Symbol) -> Vec<Occurrence> {
        let is_it =
            |it: &Found| it.part == Part::Declares && it.node.index() == symbol.node && it.address == symbol.address();
        self.search(|search| search.in_unit(&symbol.unit, &is_it))
    }

    /// A place that gives a root a value of this name, whether or not it declares one.
    pub fn setting(&self, unit: &Unit, name: &str) -> Option<Occurrence> {
        self.search(|search| search.in_unit(unit, &|it| it.part == Part::Sets && it.address.name == name)).pop()
    }

    /// A root's file of values in which one of these names may stand unseen.
    pub fn unread_values(&self, unit: &Unit, names: [&str; 2]) -> Option<String> {
        let hides = |file: &&File| file.is_unreadable() || names.iter().any(|name| file.has_in_damage(name));
        self.search(|search| {
            unit.with_root(search.workspace, search.options, |_, recipe| {
                search.value_files(unit, recipe).into_iter().find(hides).map(|file| file.source().name.clone())
            })?
        })
    }

    /// All that must have one name with this. Fragments are shared, so a use in one may be of several declarations,
    /// and each of those has other uses in turn. A place comes once for each root that has it.
    pub fn family(&self, start: &Occurrence) -> Vec<Occurrence> {
        let (address, units) = (start.symbol.address(), self.all_units());
        let mut rest: Vec<Occurrence> = self.search(|search| {
            units.par_iter().flat_map_iter(|unit| search.in_unit(unit, &|found| found.address == address)).collect()
        });
        let (mut symbols, mut places, mut family) =
            (BTreeSet::new(), BTreeSet::from([start.identity.clone()]), Vec::new());
        loop {
            let is_kin = |it: &mut Occurrence| symbols.contains(&it.symbol) || places.contains(&it.identity);
            let mut kin: Vec<Occurrence> = rest.extract_if(.., is_kin).collect();
            // A module that no recipe uses means what the library declares, unless another declaration is left.
            let is_in_root = |it: &Occurrence| it.part == Part::Declares && it.symbol.node == 0;
            if kin.is_empty() && family.iter().any(is_in_root) && !rest.iter().any(is_in_root) {
                kin.extend(rest.extract_if(.., |it| matches!(it.symbol.unit, Unit::Module(_)) && it.symbol.node == 0));
            }
            if kin.is_empty() {
                return family;
            }
            symbols.extend(kin.iter().map(|it| it.symbol.clone()));
            places.extend(kin.iter().map(|it| it.identity.clone()));
            family.extend(kin);
        }
    }

    /// A place that reads one of these outputs together with all the others of its module.
    pub fn reader_of_all(&self, outputs: &BTreeSet<Symbol>) -> Option<Occurrence> {
        let units = self.all_units();
        let all: Vec<Occurrence> = self.search(|search| {
            units.par_iter().flat_map_iter(|unit| search.in_unit(unit, &|found| found.part == Part::ReadsAll)).collect()
        });
        all.into_iter().find(|it| outputs.iter().any(|own| own.unit == it.symbol.unit && own.node == it.symbol.node))
    }

    /// What the cursor is on, under the first root that has something there.
    pub fn occurrence(&self) -> Option<Occurrence> {
        self.units.iter().find_map(|unit| self.occurrence_in(unit))
    }
}

/// Each place once, in order.
pub fn distinct(mut all: Vec<Occurrence>) -> Vec<Occurrence> {
    all.sort_by(|a, b| a.identity.cmp(&b.identity));
    all.dedup_by(|a, b| a.identity == b.identity);
    all
}
