//! One pass over a root: its module instances, and the value of each object in each.

use std::cell::{Cell, OnceCell, RefCell};

use elsa::FrozenVec;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Root;
use super::calls::Children;
use super::expansion::Key;
use super::made_files::Written;
use super::outcome::Outcome;
use super::secrets::Secret;
use super::site::Site;
use super::variables::Origin;
use crate::addr::Kind;
use crate::config::{Declaration, Node, NodeId, Object, Unit};
use crate::eval::Budget;
use crate::schema::Member;
use crate::value::{Cause, Marks, Type, Value};

/// How many objects may wait for each other at once. Objects are visited in order, so only a look ahead nests.
const MAX_NESTING: usize = 128;
/// Objects, summed over all module instances of a root. Modules that each call the next twice have no end of them.
const MAX_OBJECTS: usize = 2_000_000;
/// What an instance costs besides its objects, counted as objects.
const INSTANCE_OVERHEAD: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Each module and each block once, with every variable unknown.
    Validate,
    /// Each instance, taking defaults and read-back arguments at their word.
    Plan,
    /// The same, with those unknown.
    CertainPlan,
    /// As [`Self::Plan`], but a block with no instances is visited once too, and no fault is kept.
    Survey,
}

/// One instance of a module.
pub struct Instance<'e> {
    pub id: usize,
    pub node: &'e Node<'e, 'e>,
    /// Absent for the root, and for all in the validate pass.
    pub caller: Option<Caller>,
    /// The object of the root that leads here.
    pub top: Option<&'e Object<'e>>,
    slots: Box<[Slot]>,
}

pub struct Caller {
    pub instance: usize,
    /// Of the call, in the caller's module.
    pub position: usize,
    pub key: Key,
}

#[derive(Default)]
pub struct Slot {
    pub value: OnceCell<Value>,
    is_busy: Cell<bool>,
    /// For a module call.
    pub children: OnceCell<Box<Children>>,
    pub is_expanding: Cell<bool>,
}

impl<'e> Instance<'e> {
    pub fn object(&self, position: usize) -> &'e Object<'e> {
        &self.node.module.objects[position]
    }

    pub fn slot(&self, position: usize) -> &Slot {
        &self.slots[position]
    }

    pub fn is_root(&self) -> bool {
        self.node.id == NodeId::ROOT
    }

    /// The file of the root that leads to this one.
    pub fn top_unit(&self, unit: Unit<'e>) -> Unit<'e> {
        self.top.map_or(unit, |call| call.base.unit)
    }

    /// The stage at which code of this file first runs.
    pub fn stage(&self, unit: Unit) -> usize {
        if self.is_root() { unit.stage } else { self.top.map_or(self.node.stage, Object::stage) }
    }
}

type SecretIds<'e> = FxHashMap<(*const Object<'e>, Option<&'e str>), usize>;

pub struct Walk<'e> {
    pub root: Root<'e>,
    pub pass: Pass,
    pub budget: Budget,
    pub outcome: RefCell<Outcome<'e>>,
    instances: FrozenVec<Box<Instance<'e>>>,
    /// What the origins in marks stand for.
    origins: RefCell<Vec<Origin<'e>>>,
    /// What the objects in causes stand for: an instance, a position in it, and a key.
    pub awaited: RefCell<Vec<(usize, usize, Key)>>,
    /// What the reasons in causes stand for.
    pub reasons: RefCell<Vec<String>>,
    /// It is for a preview, which wants every instance and the reason for every unknown.
    pub sketches_all: bool,
    /// It takes each `terraform_data` as applied, so that its `output` is its `input`.
    pub knows_outputs: bool,
    /// What the secrets in marks stand for, and the id of each by its object and attribute.
    pub secrets: RefCell<(Vec<Secret<'e>>, SecretIds<'e>)>,
    /// The files that resources write. They are looked for when a stage first reads one.
    pub written: OnceCell<Vec<Written>>,
    /// The type of a member's values, and the one that its argument is converted to.
    pub member_types: RefCell<FxHashMap<*const Member, (Type, Type)>>,
    /// The objects of the root that an `import` block leads into. A plan knows their attributes.
    pub imported: FxHashSet<*const Object<'e>>,
    nesting: Cell<usize>,
    objects: Cell<usize>,
}

pub fn not_known() -> Value {
    Value::unknown(Type::Dynamic, Cause::NOT_KNOWN)
}

/// The marks that say where a value came from, without the engines' own.
pub fn provenance(value: &Value) -> Marks {
    value.deep_marks().without(Marks::SENSITIVE | Marks::EPHEMERAL | Marks::MODULE_PATH)
}

impl<'e> Walk<'e> {
    /// A walk that has the root's instance, and has evaluated nothing yet.
    pub fn new(root: Root<'e>, pass: Pass) -> Self {
        let module = root.tree.root().module;
        let targets = module.all(Kind::Import).filter_map(|import| import.refactoring()?.destination());
        let walk = Self {
            root,
            pass,
            budget: Budget::default(),
            outcome: RefCell::default(),
            instances: FrozenVec::new(),
            origins: RefCell::default(),
            awaited: RefCell::default(),
            reasons: RefCell::default(),
            sketches_all: false,
            knows_outputs: false,
            secrets: RefCell::default(),
            written: OnceCell::new(),
            member_types: RefCell::default(),
            imported: targets.filter_map(|target| module.get(target.first())).map(std::ptr::from_ref).collect(),
            nesting: Cell::new(0),
            objects: Cell::new(0),
        };
        let nodes = if pass == Pass::Validate { root.tree.nodes() } else { &root.tree.nodes()[..1] };
        nodes.iter().for_each(|node| _ = walk.add(node, None));
        walk
    }

    pub fn run(root: Root<'e>, pass: Pass) -> Outcome<'e> {
        Self::new(root, pass).finish()
    }

    pub fn finish(self) -> Outcome<'e> {
        (0..self.instances.len()).for_each(|id| self.visit(self.instance(id)));
        self.outcome.into_inner()
    }

    /// The root's is 0. In the validate pass, each node's has the node's number.
    pub fn instance(&self, id: usize) -> &Instance<'e> {
        &self.instances[id]
    }

    /// Takes room for this many instances of a module, if there is that much.
    pub fn reserve(&self, node: NodeId, count: usize) -> bool {
        let size = (self.root.tree[node].module.objects.len() + INSTANCE_OVERHEAD).saturating_mul(count);
        let total = self.objects.get().saturating_add(size);
        (total <= MAX_OBJECTS && !self.budget.is_exhausted()).then(|| self.objects.set(total)).is_some()
    }

    pub fn add(&self, node: &'e Node<'e, 'e>, caller: Option<Caller>) -> usize {
        let id = self.instances.len();
        let top = caller.as_ref().map(|caller| {
            let above = self.instance(caller.instance);
            above.top.unwrap_or(above.object(caller.position))
        });
        let slots = node.module.objects.iter().map(|_| Slot::default()).collect();
        self.instances.push(Box::new(Instance { id, node, caller, top, slots }));
        id
    }

    /// Evaluates all objects of an instance, and of the instances below it.
    pub fn visit(&self, instance: &Instance<'e>) {
        let order = instance.node.module.order();
        for &position in &order.positions {
            if self.pass != Pass::Validate && instance.object(position).call().is_some() {
                let children = self.site(instance, position).children();
                children.iter().flat_map(|children| &children.instances).for_each(|&id| self.visit(self.instance(id)));
                if !order.is_referenced[position] {
                    continue;
                }
            }
            self.value(instance, position);
        }
    }

    pub fn site<'w>(&'w self, instance: &'w Instance<'e>, position: usize) -> Site<'w, 'e> {
        Site::new(self, instance, position)
    }

    /// What a reference to this object gives. It is evaluated, and its faults are recorded, the first time.
    pub fn value(&self, instance: &Instance<'e>, position: usize) -> Value {
        let slot = instance.slot(position);
        if let Some(value) = slot.value.get() {
            return value.clone();
        }
        // A loop is another rule's to report.
        if self.nesting.get() >= MAX_NESTING || slot.is_busy.replace(true) {
            return not_known();
        }
        self.nesting.set(self.nesting.get() + 1);
        let site = self.site(instance, position);
        let value = match &site.object.declaration {
            Declaration::Variable(variable) => site.variable(variable),
            Declaration::Value(value) => site.evaluate(*value),
            Declaration::Output(output) => site.output(output),
            Declaration::Resource(resource) => site.resource(resource),
            Declaration::Call(call) => site.call(call),
            other => {
                site.note_move();
                site.without_value(other);
                not_known()
            }
        };
        self.nesting.set(self.nesting.get() - 1);
        slot.value.get_or_init(|| value).clone()
    }

    pub fn mark_origin(&self, origin: Origin<'e>) -> Marks {
        let mut origins = self.origins.borrow_mut();
        origins.push(origin);
        Marks::origin(origins.len() as u32 - 1)
    }

    pub fn origin(&self, marks: Marks) -> Option<Origin<'e>> {
        self.origins.borrow().get(marks.origin_id()? as usize).copied()
    }

    /// Whether this pass takes at its word something that may yet turn out otherwise.
    pub fn assumes(&self) -> bool {
        let assumes = matches!(self.pass, Pass::Plan | Pass::Survey);
        self.outcome.borrow_mut().has_assumed |= assumes;
        assumes
    }
}
