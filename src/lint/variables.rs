//! A variable has a valid name and type, and a default that fits. An output has a valid type.

use super::context::{Context, Findings};
use crate::addr::Kind;
use crate::base::Engine;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Place;
use crate::config::{Argument, DeclaredType, InvalidType, Object};
use crate::eval::root::misfit;
use crate::eval::{constant, constraint_of, default_of};
use crate::value::{Constraint, Value};

const RESERVED_NAMES: [&str; 8] =
    ["source", "version", "count", "for_each", "providers", "depends_on", "lifecycle", "locals"];

pub fn check(context: &Context, findings: &mut Findings) {
    let engine = context.engine();
    for object in &context.module.objects {
        let mut fail = |diagnostic| findings.push(object.stage(), diagnostic);
        if let Some(Err(invalid)) = object.output().map(|output| constraint(output.declared_type.as_ref(), engine)) {
            fail(invalid);
        }
        let Some(variable) = object.variable() else { continue };
        let name = object.address.name;
        if !context.is_legacy() && RESERVED_NAMES.contains(&name) {
            let message = format!("no variable may be called `{name}`, since that has a meaning in a `module` block");
            fail(Diagnostic::error(Code::InvalidBlock, object.place(), message));
        }
        let has_sound_default = || default_of(variable, engine).is_some_and(|it| variable.nullable || !it.is_null());
        match (constraint(variable.declared_type.as_ref(), engine), variable.default) {
            (Err(invalid), _) => fail(invalid),
            (Ok(constraint), Some(default)) if !context.is_legacy() && !has_sound_default() => {
                let place = || if variable.is_secret() { default.place().without_text() } else { default.place() };
                match constant_value(default, engine, place) {
                    Ok(value) if value.is_null() && !variable.nullable => {
                        fail(misfit(object, place(), "default", "it is null, but `nullable` is false"));
                    }
                    Ok(value) => constraint
                        .apply(&value)
                        .err()
                        .into_iter()
                        .for_each(|why| fail(misfit(object, place(), "default", why))),
                    Err(fault) => fault.into_iter().for_each(fail),
                }
            }
            _ => {}
        }
    }
}

fn constraint<'d>(declared: Option<&'d DeclaredType>, engine: Engine) -> Result<&'d Constraint, Diagnostic> {
    constraint_of(declared, engine).map_err(|InvalidType { span, message, help }| {
        let place = declared.map_or_else(|| Place::path(""), |declared| declared.written.unit.place(*span));
        Diagnostic::error(Code::InvalidType, place, message.clone()).help_if(help.clone())
    })
}

/// Fails with `None` for what is no constant, which is reported where constants are demanded.
/// The fault's own words are left out, since they may show the value.
pub fn constant_value(
    written: Argument,
    engine: Engine,
    place: impl Fn() -> Place,
) -> Result<Value, Option<Diagnostic>> {
    let (value, faults) = constant(written.expr, engine);
    match faults.iter().find(|fault| fault.is_certain) {
        None => Ok(value),
        Some(_) if written.expr.first_non_constant().is_some() => Err(None),
        Some(fault) => Err(Some(Diagnostic::error(fault.code, place(), "this constant cannot be evaluated"))),
    }
}

/// Holds a value from elsewhere against a variable's type. `what` says where it comes from.
pub fn check_value(
    variable: &Object,
    engine: Engine,
    value: &Value,
    place: impl FnOnce() -> Place,
    what: &str,
) -> Option<Diagnostic> {
    let decoded = variable.variable().filter(|_| variable.address.kind == Kind::Variable)?;
    if value.is_null() && !decoded.nullable && decoded.is_required {
        return Some(misfit(variable, place(), what, "it is null, but `nullable` is false and there is no default"));
    }
    let why = constraint_of(decoded.declared_type.as_ref(), engine).ok()?.apply(value).err()?;
    Some(misfit(variable, place(), what, why))
}
