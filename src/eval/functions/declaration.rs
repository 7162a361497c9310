//! How a function is declared.

use std::ops::RangeInclusive;

use super::{Arguments, Failure, Outcome};
use crate::base::Engine;
use crate::value::{Type, Value};

pub type Body = fn(&Arguments) -> Outcome;
pub type TypeRule = fn(&Arguments) -> Result<Type, Failure>;

/// Its argument is converted to its type before the function sees it.
pub struct Parameter {
    pub name: &'static str,
    pub ty: Type,
    pub allows_null: bool,
    pub allows_unknown: bool,
    pub allows_dynamic: bool,
    pub(super) allows_partial: bool,
    pub(super) marking: Marking,
}

/// What becomes of the engines' marks on an argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Marking {
    /// They are taken off at any depth, and put on the result.
    Moved,
    /// They are put on the result, and also left where they are.
    Copied,
    /// Those of the whole go to the result. The parts keep theirs.
    OuterMoved,
    /// The body sees to them.
    Left,
}

pub fn parameter(name: &'static str, ty: Type) -> Parameter {
    Parameter {
        name,
        ty,
        allows_null: false,
        allows_unknown: false,
        allows_dynamic: false,
        allows_partial: false,
        marking: Marking::Moved,
    }
}

pub fn string(name: &'static str) -> Parameter {
    parameter(name, Type::String)
}

pub fn number(name: &'static str) -> Parameter {
    parameter(name, Type::Number)
}

pub fn any(name: &'static str) -> Parameter {
    parameter(name, Type::Dynamic)
}

impl Parameter {
    /// Otherwise a null is a fault.
    pub fn null(self) -> Self {
        Self { allows_null: true, ..self }
    }

    /// Otherwise an unknown gives an unknown result, and the body is not run. It may always hold unknowns inside.
    pub fn unknown(self) -> Self {
        Self { allows_unknown: true, ..self }
    }

    /// Otherwise the engines' marks are taken off at any depth, and put on the result.
    pub fn marked(self) -> Self {
        Self { marking: Marking::Left, ..self }
    }

    /// Otherwise an argument of dynamic type gives an unknown of dynamic type.
    pub fn dynamic(self) -> Self {
        Self { allows_dynamic: true, ..self }
    }

    /// All of the above.
    pub fn untouched(self) -> Self {
        self.null().unknown().marked().dynamic()
    }

    /// Its parts keep their marks, and those of the whole go to the result. The engines lose the latter on a null, and
    /// when an unknown keeps them from running the body.
    pub fn marked_parts(self) -> Self {
        Self { marking: Marking::OuterMoved, ..self }
    }

    /// No part of it gets into the result, so its marks go there without the work of taking them off.
    pub fn only_read(self) -> Self {
        Self { marking: Marking::Copied, ..self }
    }

    /// Otherwise a partial object is like any other unknown of dynamic type.
    pub fn partial(self) -> Self {
        Self { allows_partial: true, ..self }
    }

    /// Whether the body is not run because this argument has no type.
    pub(super) fn stops_at_type_of(&self, value: &Value) -> bool {
        let is_untyped = (!value.is_known() || value.is_null()) && value.ty().is_dynamic();
        is_untyped && !self.allows_dynamic && !self.takes_partial(value)
    }

    /// Whether the body is not run because this argument is unknown.
    pub(super) fn stops_at_unknown(&self, value: &Value) -> bool {
        !value.is_known() && !self.allows_unknown && !self.takes_partial(value)
    }

    fn takes_partial(&self, value: &Value) -> bool {
        self.allows_partial && value.as_partial().is_some()
    }
}

pub(super) enum Returns {
    Fixed(Type),
    Computed(TypeRule),
}

pub struct Function {
    pub name: &'static str,
    pub parameters: Vec<Parameter>,
    pub variadic: Option<Parameter>,
    pub arity: RangeInclusive<usize>,
    /// The one engine that has it in this form.
    pub owner: Option<Engine>,
    pub is_impure: bool,
    pub reads_file: bool,
    pub(super) returns: Returns,
    pub(super) body: Body,
    pub(super) may_be_null: bool,
    pub(super) varies_by_engine: bool,
    pub(super) handles_open_types: bool,
    pub(super) pays_its_way: bool,
}

impl Function {
    /// One whose result has a fixed type.
    pub fn new(name: &'static str, parameters: impl Into<Vec<Parameter>>, returns: Type, body: Body) -> Self {
        let parameters = parameters.into();
        Self {
            name,
            arity: parameters.len()..=parameters.len(),
            parameters,
            variadic: None,
            owner: None,
            is_impure: false,
            reads_file: false,
            returns: Returns::Fixed(returns),
            body,
            may_be_null: false,
            varies_by_engine: false,
            handles_open_types: false,
            pays_its_way: false,
        }
    }

    /// One whose result's type depends on the arguments. The rule sees unknown arguments too, and may fail.
    pub fn typed(name: &'static str, parameters: impl Into<Vec<Parameter>>, rule: TypeRule, body: Body) -> Self {
        Self { returns: Returns::Computed(rule), ..Self::new(name, parameters, Type::Dynamic, body) }
    }

    /// It takes any number of these after the others.
    pub fn variadic(self, parameter: Parameter) -> Self {
        Self { variadic: Some(parameter), arity: self.parameters.len()..=usize::MAX, ..self }
    }

    /// For a variadic function that refuses some counts when it runs.
    pub fn arity(self, arity: RangeInclusive<usize>) -> Self {
        Self { arity, ..self }
    }

    /// Declare a name once for each engine where their parameters differ.
    pub fn only_in(self, engine: Engine) -> Self {
        Self { owner: Some(engine), ..self }
    }

    /// The body looks at [`Arguments::engine`], so it is run for each engine when either may be used.
    pub fn varies_by_engine(self) -> Self {
        Self { varies_by_engine: true, ..self }
    }

    /// It gives another result on every run, so a plan does not know it. The body is not run.
    pub fn impure(self) -> Self {
        Self { is_impure: true, ..self }
    }

    /// It fails unless its first argument names a file.
    pub fn reads_file(self) -> Self {
        Self { reads_file: true, ..self }
    }

    /// Otherwise an unknown result is known not to be null.
    pub fn may_be_null(self) -> Self {
        Self { may_be_null: true, ..self }
    }

    /// Its type rule and body are sound for an argument with an open type. Otherwise such an argument gives an unknown
    /// of dynamic type, if the result's type depends on the arguments.
    pub fn handles_open_types(self) -> Self {
        Self { handles_open_types: true, ..self }
    }

    /// It does not go through all of its arguments, so it is not charged their weight: it reserves what it builds.
    pub fn pays_its_way(self) -> Self {
        Self { pays_its_way: true, ..self }
    }

    /// Whether its first argument names a file or a folder, which need not exist.
    pub fn takes_path(&self) -> bool {
        self.reads_file || matches!(self.name, "fileexists" | "fileset")
    }

    /// `None` when it depends on the arguments.
    pub fn result_type(&self) -> Option<&Type> {
        match &self.returns {
            Returns::Fixed(ty) if !ty.is_dynamic() => Some(ty),
            _ => None,
        }
    }

    /// The parameter that takes the argument at `index`.
    pub fn parameter(&self, index: usize) -> Option<&Parameter> {
        self.parameters.get(index).or(self.variadic.as_ref())
    }
}
