//! What each kind of block says, with its overrides merged in.

use std::sync::OnceLock;

use super::type_constraint::{InvalidType, TypeConstraint};
use super::{Item, Unit, Use};
use crate::addr::{Address, Target};
use crate::base::source::Place;
use crate::syntax::{Block, Expr};
use crate::value::{Constraint, Value};

/// An expression, and the file that it stands in.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    pub unit: Unit<'a>,
    pub expr: &'a Expr,
}

impl<'a> Argument<'a> {
    pub fn place(self) -> Place {
        self.unit.place(self.expr.span)
    }

    pub fn holds(self, found: &Use) -> bool {
        std::ptr::eq(found.unit.file, self.unit.file) && self.expr.span.contains(found.expr.span)
    }

    /// The expression as it is written.
    pub fn text(self) -> &'a str {
        self.unit.file.source().slice(self.expr.span)
    }
}

#[derive(Debug)]
pub enum Declaration<'a> {
    Variable(Box<Variable<'a>>),
    /// A local value, or a recipe's input.
    Value(Argument<'a>),
    Output(Box<Output<'a>>),
    /// A managed or ephemeral resource, a data source or an action.
    Resource(Box<Resource<'a>>),
    Call(Box<ModuleCall<'a>>),
    Provider(Box<Provider<'a>>),
    /// The assertions of a `check` block. Its data source is an object of its own.
    Check(Vec<Condition<'a>>),
    /// A `moved`, `removed` or `import` block.
    Refactoring(Box<Refactoring<'a>>),
    /// The expressions of a recipe's step.
    Step(Vec<Argument<'a>>),
    /// [`Settings`](super::settings::Settings) reads all of a module's together.
    Settings,
}

/// A `validation`, `precondition`, `postcondition` or `assert` block.
#[derive(Clone, Copy, Debug)]
pub struct Condition<'a> {
    pub test: Argument<'a>,
    pub message: Option<Argument<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub enum Repetition<'a> {
    Single,
    Count(Argument<'a>),
    ForEach(Argument<'a>),
    Enabled(Argument<'a>),
}

impl<'a> Repetition<'a> {
    /// The name of the meta-argument, and its expression.
    pub fn argument(self) -> Option<(&'static str, Argument<'a>)> {
        match self {
            Self::Single => None,
            Self::Count(argument) => Some(("count", argument)),
            Self::ForEach(argument) => Some(("for_each", argument)),
            Self::Enabled(argument) => Some(("enabled", argument)),
        }
    }

    pub fn is_single(self) -> bool {
        matches!(self, Self::Single)
    }

    /// Whether the instances have keys.
    pub fn has_keys(self) -> bool {
        matches!(self, Self::Count(_) | Self::ForEach(_))
    }
}

/// A `type` argument.
#[derive(Debug)]
pub struct DeclaredType<'a> {
    pub written: Argument<'a>,
    pub constraint: Result<TypeConstraint<'a>, InvalidType>,
    /// Kept for the evaluator.
    pub evaluated: OnceLock<Result<Constraint, InvalidType>>,
}

#[derive(Debug)]
pub struct Variable<'a> {
    pub declared_type: Option<DeclaredType<'a>>,
    pub default: Option<Argument<'a>>,
    /// Kept for the evaluator.
    pub converted_default: OnceLock<Option<Value>>,
    /// Terraform 0.11 may write a map's default as a block, which `default` does not hold.
    pub is_required: bool,
    pub description: &'a str,
    pub sensitive: bool,
    pub ephemeral: bool,
    /// It cannot be told whether it is sensitive or ephemeral, so its value is not shown.
    pub may_be_secret: bool,
    pub nullable: bool,
    /// `const = true`: its value is needed before anything else is evaluated.
    pub is_const: bool,
    pub validations: Vec<Condition<'a>>,
}

impl Variable<'_> {
    pub fn is_secret(&self) -> bool {
        self.sensitive || self.ephemeral
    }

    /// Whether `-var` and `TF_VAR_*` give it their text as a string, and not as HCL.
    pub fn takes_plain_text(&self) -> bool {
        let keyword = self.declared_type.as_ref().map(|declared| declared.written.expr.as_keyword());
        matches!(keyword, None | Some(Some("string" | "number" | "bool")))
    }
}

#[derive(Debug)]
pub struct Output<'a> {
    pub value: Option<Argument<'a>>,
    pub declared_type: Option<DeclaredType<'a>>,
    pub sensitive: bool,
    pub ephemeral: bool,
    /// As for a variable.
    pub may_be_secret: bool,
    pub depends_on: Option<Argument<'a>>,
    pub preconditions: Vec<Condition<'a>>,
}

#[derive(Debug)]
pub struct Resource<'a> {
    pub repetition: Repetition<'a>,
    /// The `provider` argument.
    pub provider: Option<Argument<'a>>,
    /// What its provider's schema defines.
    pub items: Vec<Item<'a>>,
    pub preconditions: Vec<Condition<'a>>,
    pub postconditions: Vec<Condition<'a>>,
    pub ignore_changes: Option<Argument<'a>>,
    pub replace_triggered_by: Option<Argument<'a>>,
    pub prevent_destroy: Option<Argument<'a>>,
    pub provisioners: Vec<Provisioner<'a>>,
    pub connection: Option<(Unit<'a>, &'a Block)>,
}

impl Resource<'_> {
    /// Whether `ignore_changes` covers this argument, or a part of it.
    pub fn ignores(&self, argument: &str) -> bool {
        self.ignore_changes.is_some_and(|Argument { expr, .. }| {
            expr.as_tuple().unwrap_or(std::slice::from_ref(expr)).iter().any(|item| {
                let root = item.as_path().map(|(root, _)| root).or_else(|| item.as_str()?.split(['.', '[']).next());
                root.is_some_and(|root| root == argument || matches!(root, "all" | "*"))
            })
        })
    }
}

#[derive(Debug)]
pub struct Provisioner<'a> {
    /// Its arguments, and its own `connection` block.
    pub items: Vec<Item<'a>>,
}

#[derive(Debug)]
pub struct ModuleCall<'a> {
    pub source: Option<Argument<'a>>,
    pub version: Option<Argument<'a>>,
    pub repetition: Repetition<'a>,
    /// `None` when it inherits the default configurations.
    pub providers: Option<Vec<PassedProvider<'a>>>,
    /// What it gives the child's variables, sorted by name. Only Terraform 0.11 may write one as a block.
    pub inputs: Vec<Item<'a>>,
}

impl<'a> ModuleCall<'a> {
    pub fn input(&self, name: &str) -> Option<&Item<'a>> {
        self.inputs.binary_search_by(|input| input.name.cmp(name)).ok().map(|index| &self.inputs[index])
    }

    pub fn passed(&self) -> &[PassedProvider<'a>] {
        self.providers.as_deref().unwrap_or_default()
    }

    /// The caller's provider configuration that the child knows by this address.
    pub fn outer_provider(&self, inner: Address<'a>) -> Option<Address<'a>> {
        match self.passed().iter().find(|passed| passed.inner == inner) {
            Some(passed) => Some(passed.outer),
            None => (self.passed().is_empty() && inner.name.is_empty()).then_some(inner),
        }
    }
}

/// One entry of a module call's `providers`.
#[derive(Clone, Copy, Debug)]
pub struct PassedProvider<'a> {
    /// As the child knows it.
    pub inner: Address<'a>,
    /// As the caller does.
    pub outer: Address<'a>,
}

#[derive(Debug)]
pub struct Provider<'a> {
    pub repetition: Repetition<'a>,
    pub version: Option<Argument<'a>>,
    pub items: Vec<Item<'a>>,
}

#[derive(Debug)]
pub struct Refactoring<'a> {
    pub from: Option<Endpoint<'a>>,
    pub to: Option<Endpoint<'a>>,
    pub repetition: Repetition<'a>,
    /// An import's `id` or `identity`.
    pub id: Option<Argument<'a>>,
    /// It is `identity` that is set.
    pub is_by_identity: bool,
    /// A `removed` block that leaves the object alive.
    pub only_forgets: bool,
}

/// The `from` or `to` of a refactoring block.
#[derive(Debug)]
pub struct Endpoint<'a> {
    pub written: Argument<'a>,
    /// `None` when it is no address.
    pub target: Option<Target<'a>>,
}

impl<'a> Refactoring<'a> {
    pub fn source(&self) -> Option<&Target<'a>> {
        self.from.as_ref()?.target.as_ref()
    }

    pub fn destination(&self) -> Option<&Target<'a>> {
        self.to.as_ref()?.target.as_ref()
    }
}
