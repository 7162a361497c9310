//! Evaluation that judges nothing: of one expression before the module tree is known, and of the paths that code makes.

use std::cell::RefCell;

use super::Root;
use super::site::Site;
use super::walk::{Instance, Pass, Walk};
use crate::config::{Argument, Module, Object};
use crate::eval::functions;
use crate::value::{Marks, Value};

/// What becomes of a root variable that has only its own default.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Defaults {
    Trusted,
    Unknown,
}

/// The value of an expression of the root module that stands outside any block, such as a module's source.
pub fn early<'e>(root: Root<'e>, argument: Argument<'e>, defaults: Defaults) -> Value {
    let pass = match (root.inputs, defaults) {
        (None, _) => Pass::Validate,
        (_, Defaults::Trusted) => Pass::Survey,
        (_, Defaults::Unknown) => Pass::CertainPlan,
    };
    let walk = Walk::new(root, pass);
    let instance = walk.instance(0);
    let holds = |object: &Object| {
        let mut holds = false;
        object.each_argument(&mut |own| {
            holds |= std::ptr::eq(own.unit.file, argument.unit.file) && own.expr.span.contains(argument.expr.span)
        });
        holds
    };
    // Any object has the module's names in scope, for an expression that none of them holds.
    let objects = &instance.node.module.objects;
    match objects.iter().position(holds).or(objects.first().map(|_| 0)) {
        Some(position) => walk.site(instance, position).evaluate(argument),
        None => crate::eval::constant(argument.expr, instance.node.module.engine).0,
    }
}

/// An expression whose value is, or holds, a path that starts at `path.module`.
pub struct PathUse<'e> {
    pub stage: usize,
    pub module: &'e Module<'e>,
    pub argument: Argument<'e>,
    pub value: Value,
    /// It is the argument of a function that reads a file or a folder.
    pub is_read: bool,
}

/// Calls `visit` on the objects that `is_wanted` picks in every module instance, and once in a module that has none.
pub(super) fn each_site<'e>(root: Root<'e>, is_wanted: impl Fn(&Object) -> bool, mut visit: impl FnMut(&Site<'_, 'e>)) {
    let walk = Walk::new(root, Pass::Survey);
    let is_on_the_way = root.tree.having(&is_wanted);
    let mut pending = vec![0];
    while let Some(id) = pending.pop() {
        let instance: &Instance = walk.instance(id);
        for &position in &instance.node.module.order().positions {
            let site = walk.site(instance, position);
            if is_wanted(site.object) {
                visit(&site);
            }
            if instance.node.child_at(position).is_some_and(|child| is_on_the_way[child.index()]) {
                pending.extend(site.children().into_iter().flat_map(|children| &children.instances));
            }
        }
    }
}

/// The paths in the objects that `is_wanted` picks. `before` is told the stage of the reads that the host sees next.
pub fn survey<'e>(root: Root<'e>, is_wanted: impl Fn(&Object) -> bool, before: impl Fn(usize)) -> Vec<PathUse<'e>> {
    let mut found = Vec::new();
    each_site(root, is_wanted, |site| {
        before(site.instance.stage(site.object.base.unit));
        site.paths(&mut found);
    });
    found
}

/// One instance of an object.
pub struct Visit<'v, 'e> {
    pub object: &'e Object<'e>,
    pub evaluate: &'v dyn Fn(Argument<'e>) -> Value,
}

/// An object with no instances is visited once.
pub fn visit_instances<'e>(root: Root<'e>, is_wanted: impl Fn(&Object) -> bool, visit: impl FnMut(Visit<'_, 'e>)) {
    let visit = RefCell::new(visit);
    each_site(root, is_wanted, |site| {
        site.each_instance(|site| visit.borrow_mut()(Visit { object: site.object, evaluate: &|it| site.evaluate(it) }));
    });
}

impl<'e> Site<'_, 'e> {
    fn paths(&self, found: &mut Vec<PathUse<'e>>) {
        let found = RefCell::new(found);
        // The object's own evaluation has the iterators and symbols that its parts lack when they are taken alone.
        if self.object.call().is_none() {
            self.walk.value(self.instance, self.position);
        }
        self.each_instance(|site| {
            let look_at = |argument: Argument<'e>, is_read: bool| {
                let value = site.evaluate(argument);
                if value.deep_marks().contains(Marks::MODULE_PATH) {
                    let stage = site.instance.stage(argument.unit);
                    found.borrow_mut().push(PathUse {
                        stage,
                        module: site.instance.node.module,
                        argument,
                        value,
                        is_read,
                    });
                }
            };
            for used in site.object.uses.iter() {
                if let Some(call) = used.call().filter(|call| functions::takes_path(functions::plain_name(&call.name)))
                {
                    call.arguments
                        .first()
                        .into_iter()
                        .for_each(|expr| look_at(Argument { unit: used.unit, expr }, true));
                }
            }
            if site.object.resource().is_some() || site.object.call().is_some() {
                site.object.each_argument(&mut |argument| look_at(argument, false));
            }
        });
    }
}
