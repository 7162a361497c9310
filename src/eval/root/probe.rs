//! The value of an expression that is no part of the code, as it would be at some place in the code.

use std::cell::RefCell;

use super::Root;
use super::datum::Datum;
use super::site::Site;
use super::survey::each_site;
use super::walk::not_known;
use crate::config::Object;
use crate::syntax::Expr;
use crate::value::{Cause, Marks, Type, Value};

/// No more values are worked out than this, however many instances and elements there are.
const MAX_SAMPLES: usize = 32;

/// Names that are in scope at the place.
pub enum Binding {
    /// The symbols of a `for`: the element alone, or its key and the element.
    Loop(Vec<String>, Expr),
    /// The iterator of a `dynamic` block.
    Iterator(String, Expr),
    /// Each attribute of an object, as a template has them.
    Variables(Expr),
}

pub enum Question<'q> {
    /// What a reference to the object itself gives.
    Own,
    Expression(&'q [Binding], &'q Expr),
}

/// One value. `ty` and `datum` may be shown as they are: neither tells the keys of what is hidden.
#[derive(PartialEq)]
pub struct Sample {
    pub datum: Datum,
    pub ty: Type,
}

/// The different values that the question has in the instances of the objects that `is_wanted` picks.
pub fn probe(root: Root, is_wanted: impl Fn(&Object) -> bool, question: &Question) -> Vec<Sample> {
    let (samples, asked) = (RefCell::new(Vec::new()), RefCell::new(0));
    let has_room = || *asked.borrow() < MAX_SAMPLES;
    let keep = |site: &Site, value: Value| {
        *asked.borrow_mut() += 1;
        let datum = site.walk.datum(&value, site.instance.stage(site.object.base.unit));
        let sample = Sample { datum, ty: public_type(&value) };
        if !samples.borrow().contains(&sample) {
            samples.borrow_mut().push(sample);
        }
    };
    each_site(root, is_wanted, |site| match question {
        _ if !has_room() => {}
        Question::Own => keep(site, site.walk.value(site.instance, site.position)),
        Question::Expression(bindings, expr) => site.each_instance(|site| {
            site.each_scope(bindings, &has_room, &|site| keep(site, site.value_of(expr)));
        }),
    });
    samples.into_inner()
}

/// The type of a value, with nothing in it that a hidden part decides.
fn public_type(value: &Value) -> Type {
    match value.ty() {
        ty if !value.deep_marks().is_hidden() || ty.is_primitive() => ty,
        Type::Object(_) if let Some(parts) = value.as_mapping().filter(|_| !value.marks().is_hidden()) => {
            Type::object(parts.iter().map(|(name, part)| (name.clone(), public_type(part))))
        }
        ty if ty.element().is_some_and(Type::is_primitive) => ty,
        _ => Type::Dynamic,
    }
}

/// The keys and the elements of a collection. One with none to show gives one pair of unknowns.
fn elements(collection: &Value) -> Vec<(Value, Value)> {
    let pairs: Vec<(Value, Value)> = match (collection.as_sequence(), collection.as_mapping()) {
        (Some(items), _) if collection.is_set() => items.iter().map(|it| (it.clone(), it.clone())).collect(),
        (Some(items), _) => items.iter().enumerate().map(|(at, it)| (Value::number(at), it.clone())).collect(),
        (_, Some(items)) => items.iter().map(|(key, it)| (Value::string(key.clone()), it.clone())).collect(),
        _ => Vec::new(),
    };
    let element = collection.ty().element().cloned().unwrap_or(Type::Dynamic);
    let unknown = pairs.is_empty().then(|| (not_known(), Value::unknown(element, Cause::NOT_KNOWN)));
    let marks = collection.marks();
    pairs.into_iter().chain(unknown).map(|(key, value)| (key.marked(marks), value.marked(marks))).collect()
}

impl Site<'_, '_> {
    fn value_of(&self, expr: &Expr) -> Value {
        let (value, faults) = self.attempt(self.object.base.unit, |evaluator| evaluator.evaluate(expr));
        let hidden = if value.deep_marks().is_hidden() { Marks::PRIVATE } else { Marks::NONE };
        if faults.iter().any(|fault| fault.is_certain) { not_known().marked(hidden) } else { value }
    }

    fn each_scope(&self, bindings: &[Binding], has_room: &dyn Fn() -> bool, visit: &dyn Fn(&Self)) {
        let go_on = |site: Self| site.each_scope(&bindings[1..], has_room, visit);
        match bindings.first() {
            _ if !has_room() => {}
            None => visit(self),
            Some(Binding::Variables(object)) => {
                let object = self.value_of(object);
                let bind = |site: Self, (name, value): (&smol_str::SmolStr, &Value)| {
                    site.with_symbol(name, value.clone().marked(object.marks()))
                };
                go_on(object.as_mapping().into_iter().flatten().fold(self.clone(), bind));
            }
            Some(Binding::Loop(symbols, collection)) => {
                for (key, value) in elements(&self.value_of(collection)) {
                    let named = symbols.iter().rev().zip([value, key]);
                    go_on(named.fold(self.clone(), |site, (name, value)| site.with_symbol(name, value)));
                }
            }
            Some(Binding::Iterator(name, collection)) => {
                for (key, value) in elements(&self.value_of(collection)) {
                    go_on(self.with_symbol(name, Value::object([("key".into(), key), ("value".into(), value)].into())));
                }
            }
        }
    }
}
