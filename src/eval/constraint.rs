//! Type constraints and defaults of variables. They are constant, so each is evaluated once.

use std::sync::LazyLock;

use super::constant;
use crate::base::Engine;
use crate::config::{DeclaredType, InvalidType, TypeConstraint, Variable};
use crate::value::{Constraint, Type, Value};

static ANY: LazyLock<Constraint> = LazyLock::new(|| Constraint::new(Type::Dynamic, Vec::new()));

/// Evaluates the defaults of its optional attributes.
pub fn evaluated(written: &TypeConstraint, engine: Engine) -> Result<Constraint, InvalidType> {
    let parts = written.parts.iter().map(|part| evaluated(part, engine)).collect::<Result<_, _>>()?;
    let constraint = Constraint::new(written.ty.clone(), parts);
    let Some(expr) = written.default else { return Ok(constraint) };
    let (value, faults) = constant(expr, engine);
    if let Some(fault) = faults.into_iter().find(|fault| fault.is_certain) {
        let message = fault.message.replacen("{subject}", "this value", 1);
        return Err(InvalidType { span: fault.span, message, help: fault.help.into_iter().next() });
    }
    constraint
        .with_default(&value)
        .map_err(|why| InvalidType::new(expr, format!("this default does not fit its type: {why}")))
}

/// That of a `type` argument. Without one, anything fits.
pub fn constraint_of<'d>(
    declared: Option<&'d DeclaredType>,
    engine: Engine,
) -> Result<&'d Constraint, &'d InvalidType> {
    let Some(declared) = declared else { return Ok(&ANY) };
    let written = declared.constraint.as_ref()?;
    declared.evaluated.get_or_init(|| evaluated(written, engine)).as_ref()
}

/// A variable's default, converted to its type. `None` when it has none, or when either is at fault.
pub fn default_of<'v>(variable: &'v Variable, engine: Engine) -> Option<&'v Value> {
    let convert = || {
        let (value, faults) = constant(variable.default?.expr, engine);
        constraint_of(variable.declared_type.as_ref(), engine).ok().filter(|_| faults.is_empty())?.apply(&value).ok()
    };
    variable.converted_default.get_or_init(convert).as_ref()
}
