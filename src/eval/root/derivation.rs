//! What a value that is not known is made from, so that two commits can still be compared.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHasher};

use super::REMOTE_STATE;
use super::site::Site;
use super::walk::{Instance, Walk};
use crate::addr::{Address, Kind, Reference, Subject};
use crate::base::source::Span;
use crate::config::{Argument, NodeId, Use};
use crate::eval::{Lookup, functions};
use crate::syntax::{Expr, Step};
use crate::value::{Marks, Value};

#[derive(Clone, Default)]
pub struct Derivation {
    /// Of the code on the way, and of the known values that it reads.
    pub digest: u64,
    /// The resource blocks whose unknown attributes it reads. They are kept apart, since they may move.
    pub sources: BTreeSet<String>,
    /// It reads a file whose path is not known, so the digest cannot have that file's content.
    pub reads_unknown_file: bool,
}

impl Derivation {
    fn add(&mut self, part: impl Hash) {
        let mut hasher = FxHasher::default();
        (self.digest, part).hash(&mut hasher);
        self.digest = hasher.finish();
    }

    fn add_value(&mut self, value: &Value) {
        self.add(format!("{:#}", value.deeply_unmarked(Marks::HIDDEN)));
    }

    fn join(&mut self, other: &Self) {
        self.add(other.digest);
        self.take_in(other);
    }

    /// All but the digest.
    fn take_in(&mut self, other: &Self) {
        self.sources.extend(other.sources.iter().cloned());
        self.reads_unknown_file |= other.reads_unknown_file;
    }
}

/// Works on a walk that has evaluated everything.
pub struct Tracer<'w, 'e> {
    walk: &'w Walk<'e>,
    /// By module instance and position.
    known: RefCell<FxHashMap<(usize, usize), Rc<Derivation>>>,
}

impl<'w, 'e> Tracer<'w, 'e> {
    pub fn new(walk: &'w Walk<'e>) -> Self {
        Self { walk, known: RefCell::default() }
    }

    /// That of one argument or type of block, or else of all that the object holds.
    pub fn of(&self, site: &Site<'w, 'e>, name: Option<&str>) -> Derivation {
        let (layers, mut found) = (site.object.layers(), Derivation::default());
        let is_meant = |own: &str| name.map_or(!["description", "depends_on"].contains(&own), |name| name == own);
        let own = site.object.value().filter(|_| site.object.base.block.is_none());
        let mut arguments = Vec::from_iter(own.map(|value| ("", value)));
        let attributes = layers.attributes().filter(|(_, it)| is_meant(&it.name));
        arguments.extend(attributes.map(|(unit, it)| (&*it.name, Argument { unit, expr: &it.value })));
        for (unit, block) in layers.blocks().filter(|(_, block)| is_meant(block.effective_kind())) {
            block.body.each_value(&mut |expr| arguments.push((block.effective_kind(), Argument { unit, expr })));
        }
        arguments.sort_by_key(|(name, _)| *name);
        for (name, argument) in arguments {
            let (text, start) = (argument.text(), argument.expr.span.start());
            let mut code = text.as_bytes().to_vec();
            let mut blank = |span: Span| {
                let inside = span.start().saturating_sub(start)..span.end().saturating_sub(start);
                code.get_mut(inside).into_iter().for_each(|part| part.fill(b' '));
            };
            let reads = self.follow_reads(site, name, argument, &mut found);
            reads.iter().copied().for_each(&mut blank);
            for (used, reference) in site.object.uses.iter().filter_map(|it| Some((it, it.reference()?))) {
                if argument.holds(used) && !reads.iter().any(|read| read.contains(reference.span)) {
                    // What a name stands for counts, and not the name.
                    blank(reference.span);
                    self.follow(site, used, reference, &mut found);
                }
            }
            code.retain(|byte| !byte.is_ascii_whitespace());
            found.add((name, code));
        }
        found
    }

    /// What a file holds counts, and not the path to it. Gives the code for which that now stands.
    fn follow_reads(
        &self,
        site: &Site<'w, 'e>,
        name: &str,
        argument: Argument<'e>,
        found: &mut Derivation,
    ) -> Vec<Span> {
        let known = |expr: &Expr| {
            let (value, faults) = site.attempt(argument.unit, |evaluator| evaluator.evaluate(expr));
            (faults.is_empty() && value.is_wholly_known()).then_some(value)
        };
        let calls = site.object.uses.iter().filter(|used| argument.holds(used)).filter_map(|used| {
            let call = used.call().filter(|call| functions::takes_path(functions::plain_name(&call.name)))?;
            Some((Some(used.expr), call.arguments.first()?))
        });
        let is_state = name == "config" && site.object.address.type_name == REMOTE_STATE;
        let state = argument.expr.field("path").filter(|_| is_state).map(|path| (None, path));
        let mut spans: Vec<Span> = Vec::new();
        for (call, path) in calls.chain(state) {
            if spans.iter().any(|outer| outer.contains(path.span)) {
                continue;
            }
            if let Some((call, value)) = call.and_then(|call| Some((call, known(call)?))) {
                found.add_value(&value);
                spans.push(call.span);
                continue;
            }
            let host = self.walk.root.surroundings.host();
            match known(path).and_then(|value| Some(host.read(value.as_str()?, value.marks()))) {
                Some(Lookup::Found(bytes)) => {
                    found.add(bytes);
                    spans.push(path.span);
                }
                Some(_) => {}
                None => found.reads_unknown_file = true,
            }
        }
        spans
    }

    /// The same for a block that cannot be expanded, with the code of the modules that it calls.
    pub fn of_block(&self, site: &Site<'w, 'e>) -> Derivation {
        let (mut found, mut seen) = (self.of(site, None), BTreeSet::new());
        let mut pending: Vec<NodeId> = site.instance.node.child_at(site.position).into_iter().collect();
        while let Some(node) = pending.pop().map(|id| &self.walk.root.tree[id]) {
            node.module.units.iter().for_each(|unit| found.add(&unit.file.source().text));
            pending.extend(node.callees.iter().filter_map(|it| it.child).filter(|id| seen.insert(id.index())));
        }
        found
    }

    fn follow(&self, site: &Site<'w, 'e>, used: &Use<'e>, reference: &Reference<'e>, found: &mut Derivation) {
        let (value, faults) = site.attempt(used.unit, |evaluator| evaluator.evaluate(used.expr));
        match reference.subject {
            _ if faults.is_empty() && value.is_wholly_known() => found.add_value(&value),
            Subject::Builtin("each", _) if used.argument != "for_each" => found.join(&self.of(site, Some("for_each"))),
            Subject::Builtin(root, name) => found.add((root, name)),
            Subject::Own => {}
            Subject::Declared(address) => {
                let Some(position) = site.instance.node.module.position(address) else { return };
                let other = self.walk.site(site.instance, position);
                match address.kind {
                    Kind::Resource => _ = found.sources.insert(other.identity()),
                    Kind::Module => self.follow_call(&other, reference.rest, found),
                    _ => found.join(&self.of_object(site.instance, position)),
                }
            }
        }
    }

    fn follow_call(&self, call: &Site<'w, 'e>, steps: &[Step], found: &mut Derivation) {
        let instances = call.children().map_or(&[][..], |children| &children.instances);
        if instances.is_empty() {
            return found.join(&self.of_object(call.instance, call.position));
        }
        let name = steps.iter().find_map(Step::attribute);
        let mut digests = BTreeSet::new();
        for instance in instances.iter().map(|id| self.walk.instance(*id)) {
            let module = instance.node.module;
            let named = name.and_then(|name| module.position(Address::new(Kind::Output, name)));
            for position in named.map_or_else(|| module.outputs().map(|(at, _)| at).collect(), |at| vec![at]) {
                let own = self.of_object(instance, position);
                digests.insert(own.digest);
                found.take_in(&own);
            }
        }
        found.add(digests);
    }

    fn of_object(&self, instance: &'w Instance<'e>, position: usize) -> Rc<Derivation> {
        let key = (instance.id, position);
        if let Some(known) = self.known.borrow().get(&key) {
            return Rc::clone(known);
        }
        // In a loop, which is another rule's to report, it stands for itself.
        self.known.borrow_mut().insert(key, Rc::default());
        let (site, value) = (self.walk.site(instance, position), self.walk.value(instance, position));
        let (address, mut found) = (site.object.address, Derivation::default());
        let binding = instance.node.module.position(address.with_kind(Kind::Input));
        match (address.kind, &instance.caller) {
            _ if value.is_wholly_known() => found.add_value(&value),
            (Kind::Variable, Some(caller)) => {
                let call = self.walk.site(self.walk.instance(caller.instance), caller.position);
                found = self.of(&call.with_key(caller.key.clone()), Some(address.name));
            }
            (Kind::Variable, None) => match binding {
                Some(input) => found.join(&self.of_object(instance, input)),
                None => found.add(address.name),
            },
            (Kind::Step | Kind::Dependency, _) => found.add(address.name),
            _ => {
                found = self.of(&site, None);
                found.add(address.type_name);
            }
        }
        let found = Rc::new(found);
        self.known.borrow_mut().insert(key, Rc::clone(&found));
        found
    }
}
