//! The value of a variable: where it comes from, its conversion, and its validations.

use std::collections::BTreeMap;

use smol_str::SmolStr;

use super::site::Site;
use super::walk::{Pass, not_known, provenance};
use super::{Given, ValueSource};
use crate::addr::Kind;
use crate::base::diagnostic::{Code, Diagnostic, Note};
use crate::base::source::{Place, Source, Span};
use crate::config::{Argument, Object, Unit, Variable};
use crate::eval::{constraint_of, default_of};
use crate::syntax::Expr;
use crate::value::{Cause, Constraint, Marks, Value};

/// Where the parts of a value stand in its file, if it has several lines.
#[derive(Clone, Debug, Default)]
pub struct Entries(BTreeMap<EntryKey, (Span, Entries)>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum EntryKey {
    Index(usize),
    Name(SmolStr),
}

impl Entries {
    pub fn of(source: &Source, written: &Expr) -> Self {
        if source.line_of(written.span.start()) == source.line_of(written.span.end()) {
            return Self::default();
        }
        let listed = written.as_tuple().into_iter().flatten().enumerate().map(|(at, it)| (EntryKey::Index(at), it));
        let items = written.as_object().into_iter().flatten();
        let named = items.filter_map(|(key, it)| Some((EntryKey::Name(key.as_str()?.into()), it)));
        Self(listed.chain(named).map(|(key, part)| (key, (part.span, Self::of(source, part)))).collect())
    }
}

/// Where a value came from, for the note on a fault that it decides.
#[derive(Clone, Copy)]
pub enum Origin<'e> {
    Given(&'e str, &'e Given),
    /// A part of a value that is given in this file.
    Entry(&'e str, &'e Place, Span),
    Default(&'e str, Argument<'e>),
    /// An argument of a module call, or a recipe's input.
    Passed(&'e str, Argument<'e>),
    /// An argument of a resource, with its name.
    ReadBack(&'e Object<'e>, &'e str, Argument<'e>),
}

impl Origin<'_> {
    pub fn is_at(self, unit: Unit, span: Span) -> bool {
        matches!(self, Self::Passed(_, at) if std::ptr::eq(at.unit.file, unit.file) && at.expr.span == span)
    }

    pub fn note(self) -> Note {
        match self {
            Self::Given(name, Given { source: ValueSource::File(place, _), .. }) => {
                Note::at(&format!("`var.{name}` is set"), place.clone())
            }
            Self::Given(name, Given { source: ValueSource::Environment, .. }) => {
                Note::new(format!("`var.{name}` is set by `TF_VAR_{name}`"))
            }
            Self::Given(name, _) => Note::new(format!("`var.{name}` is set by `--var`")),
            Self::Entry(name, file, span) => {
                Note::at(&format!("this part of `var.{name}` is set"), Place::new(&file.source, span))
            }
            Self::Default(name, at) => Note::at(&format!("`var.{name}` has the default"), at.place()),
            Self::Passed(name, at) => Note::at(&format!("`var.{name}` is set"), at.place()),
            Self::ReadBack(resource, name, at) => {
                Note::at(&format!("`{name}` of `{}` is set", resource.address), at.place())
            }
        }
    }
}

/// The error for a value that a variable does not take. `what` says where it comes from.
pub fn misfit(variable: &Object, place: Place, what: &str, why: impl std::fmt::Display) -> Diagnostic {
    let diagnostic =
        Diagnostic::error(Code::InvalidValue, place, format!("this {what} does not fit `{}`: {why}", variable.address));
    match variable.variable().and_then(|variable| variable.declared_type.as_ref()) {
        Some(declared) => diagnostic.also(declared.written.place(), "its type"),
        None => diagnostic,
    }
}

/// A variable's type.
struct Typed<'e> {
    /// Absent when the type is invalid, which is a rule's to report.
    constraint: Option<&'e Constraint>,
}

impl Typed<'_> {
    fn unknown(&self) -> Value {
        self.constraint.map_or_else(not_known, |it| Value::unknown(it.ty(), Cause::NOT_KNOWN))
    }
}

/// A value that something hands to a variable, and the site that answers for it.
pub struct Passed<'s, 'w, 'e> {
    pub by: &'s Site<'w, 'e>,
    pub argument: Argument<'e>,
    pub value: Value,
}

impl<'w, 'e> Site<'w, 'e> {
    fn typed(&self, variable: &'e Variable) -> Typed<'e> {
        Typed { constraint: constraint_of(variable.declared_type.as_ref(), self.engine()).ok() }
    }

    pub fn variable(&self, variable: &'e Variable<'e>) -> Value {
        let (module, name) = (self.instance.node.module, self.object.address.name);
        let typed = self.typed(variable);
        if let Some(position) = module.position(self.object.address.with_kind(Kind::Input))
            && let Some(argument) = module.objects[position].value()
        {
            let (by, value) = (self.walk.site(self.instance, position), self.walk.value(self.instance, position));
            let value = self.receive(variable, Passed { by: &by, argument, value });
            return if self.is_validating() { self.marked(variable, typed.unknown()) } else { value };
        }
        let value = match &self.instance.caller {
            _ if self.is_validating() => typed.unknown(),
            None => self.of_root(variable, &typed),
            Some(caller) => {
                let by =
                    self.walk.site(self.walk.instance(caller.instance), caller.position).with_key(caller.key.clone());
                match by.object.call().and_then(|call| call.input(name)).map(|input| input.value()) {
                    Some(Some(argument)) => {
                        return self.receive(variable, Passed { by: &by, argument, value: by.evaluate(argument) });
                    }
                    Some(None) => typed.unknown(),
                    None => self.default(variable, &typed),
                }
            }
        };
        self.validated(variable, &typed, value, None)
    }

    fn default(&self, variable: &'e Variable<'e>, typed: &Typed) -> Value {
        let Some(written) = variable.default.filter(|_| !self.is_validating()) else { return typed.unknown() };
        let value = default_of(variable, self.engine()).cloned().unwrap_or_else(not_known);
        value.marked(self.walk.mark_origin(Origin::Default(self.object.address.name, written)))
    }

    fn of_root(&self, variable: &'e Variable<'e>, typed: &Typed) -> Value {
        let Some(inputs) = self.walk.root.inputs.filter(|inputs| !inputs.are_in_doubt) else {
            return typed.unknown();
        };
        let name = self.object.address.name;
        let mut marks = Marks::NONE;
        // A null falls through to the default when the variable is not nullable.
        for given in [&inputs.given, &inputs.defaults].into_iter().filter_map(|values| values.get(name)) {
            let own = self.walk.mark_origin(Origin::Given(name, given)) | provenance(&given.value);
            if variable.nullable || !given.value.is_null() {
                let converted = typed.constraint.and_then(|constraint| constraint.apply(&given.value).ok());
                let is_settled = |value: &Value| variable.nullable || value.is_known() || variable.is_required;
                let value = converted.filter(is_settled).unwrap_or_else(|| typed.unknown());
                let value = match &given.source {
                    ValueSource::File(file, entries) => self.with_entries(value, file, entries),
                    _ => value,
                };
                return value.marked(own | marks);
            }
            marks = own;
        }
        let is_trusted = variable.default.is_some() && (inputs.are_final || self.walk.assumes());
        let lacking =
            || Value::unknown(typed.unknown().ty(), self.walk.because(|| format!("give `var.{name}` a value")));
        if is_trusted { self.default(variable, typed) } else { lacking() }.marked(marks)
    }

    /// Converts and validates what a module call or an input hands to this variable.
    pub fn receive(&self, variable: &'e Variable<'e>, passed: Passed<'_, 'w, 'e>) -> Value {
        let (typed, Passed { by, argument, value }) = (self.typed(variable), &passed);
        let is_input = by.object.address.kind == Kind::Input;
        let what = if is_input { "input" } else { "argument" };
        let refuse = |why: &dyn std::fmt::Display| {
            by.refuse(*argument, Code::InvalidValue, value.deep_marks(), |place| misfit(self.object, place, what, why));
            self.marked(variable, typed.unknown())
        };
        if value.deep_marks().contains(Marks::EPHEMERAL) && !variable.ephemeral && !is_input {
            let message = format!("this value is ephemeral, and `{}` of the child is not", self.object.address);
            by.fail(
                *argument,
                Code::EphemeralValue,
                value.deep_marks(),
                message,
                Some("declare it with `ephemeral = true`"),
            );
            return self.marked(variable, typed.unknown());
        }
        let converted = match typed.constraint.map(|constraint| constraint.apply(value)) {
            Some(Err(why)) => return refuse(&why),
            Some(Ok(converted)) if variable.nullable => converted,
            Some(Ok(converted)) if converted.is_null() && variable.is_required => {
                return refuse(&"it is null, but `nullable` is false and there is no default");
            }
            Some(Ok(converted)) if converted.is_null() => self.default(variable, &typed).marked(provenance(value)),
            // An unknown may turn out to be null, and so the default, of which its refinements do not hold.
            Some(Ok(converted)) if !converted.is_known() && !converted.is_never_null() => {
                let cause = converted.cause().unwrap_or(Cause::NOT_KNOWN);
                Value::unknown(typed.unknown().ty(), cause).marked(provenance(value))
            }
            Some(Ok(converted)) => converted,
            None => typed.unknown().marked(provenance(value)),
        };
        let has_origin = converted.deep_marks().origin_id().is_some();
        let origin = || self.walk.mark_origin(Origin::Passed(self.object.address.name, *argument));
        let converted = if has_origin { converted } else { converted.marked(origin()) };
        self.validated(variable, &typed, converted, Some(&passed))
    }

    /// A value that fails a validation becomes unknown, as an engine goes no further with it.
    fn validated(
        &self,
        variable: &'e Variable<'e>,
        typed: &Typed,
        value: Value,
        passed: Option<&Passed<'_, 'w, 'e>>,
    ) -> Value {
        let is_settled =
            variable.nullable || value.is_known() || matches!(value.cause(), Some(Cause::UntilApply { .. }));
        let value = self.marked(variable, if is_settled || self.is_validating() { value } else { value.not_null() });
        if variable.validations.is_empty() || self.walk.pass == Pass::Survey {
            return value;
        }
        let is_valid = self.with_own(value.clone()).validations(&variable.validations, passed);
        if is_valid { value } else { self.marked(variable, typed.unknown().marked(provenance(&value))) }
    }

    fn marked(&self, variable: &Variable, value: Value) -> Value {
        let sensitive = if variable.sensitive { self.secret(None) } else { Marks::NONE };
        let ephemeral = if variable.ephemeral { Marks::EPHEMERAL | Marks::PRIVATE } else { Marks::NONE };
        let doubtful = if variable.may_be_secret { Marks::PRIVATE } else { Marks::NONE };
        value.marked(sensitive | ephemeral | doubtful)
    }

    /// Gives each part its own place in the file as its origin.
    fn with_entries(&self, value: Value, file: &'e Place, entries: &'e Entries) -> Value {
        if entries.0.is_empty() || value.is_set() {
            return value;
        }
        let mut names = value.as_mapping().map(|items| items.keys());
        let mut indexes = 0..;
        value.map_parts(|part| {
            let key = match &mut names {
                Some(names) => names.next().cloned().map(EntryKey::Name),
                None => indexes.next().map(EntryKey::Index),
            };
            let Some((span, inner)) = key.and_then(|key| entries.0.get(&key)) else { return part.clone() };
            let origin = self.walk.mark_origin(Origin::Entry(self.object.address.name, file, *span));
            self.with_entries(part.clone(), file, inner).marked(origin)
        })
    }
}
