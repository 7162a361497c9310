//! Knowing less adds no error, and changes no result to another known one.

use super::{Outcome, World, describe, evaluate_text};
use crate::base::Engine;
use crate::value::{Cause, Marks, Type, Value};

pub const OPERAND: &str = "local.operand";

/// The ways in which a value can be less known: whole, with its type or without, and in each of its parts.
fn vaguer_forms(value: &Value) -> Vec<Value> {
    let mut forms = vec![
        value.replaced_by_unknown(value.ty(), Cause::NOT_KNOWN),
        value.replaced_by_unknown(Type::Dynamic, Cause::NOT_KNOWN),
    ];
    let count = value.as_sequence().map(<[Value]>::len).or(value.as_mapping().map(|items| items.len()));
    for wanted in 0..count.unwrap_or(0).min(3) {
        let mut places = 0..;
        forms.push(value.map_parts(|part| match places.next() == Some(wanted) {
            true => part.replaced_by_unknown(part.ty(), Cause::NOT_KNOWN),
            false => part.clone(),
        }));
    }
    forms
}

/// Whether nothing that `vague` claims is untrue of `exact`.
pub fn admits(vague: &Value, exact: &Value) -> bool {
    // The engines drop marks from some unknowns, and have them again at apply.
    let is_plain = exact.is_wholly_known() && !exact.deep_marks().contains(Marks::SENSITIVE);
    if is_plain && vague.marks().contains(Marks::SENSITIVE) {
        return false;
    }
    if !vague.ty().may_equal(&exact.ty()) {
        return false;
    }
    if !vague.is_known()
        || !exact.is_known()
        || (vague.is_set() && !(vague.is_wholly_known() && exact.is_wholly_known()))
    {
        return vague.equals(exact) != Some(false) || !exact.is_wholly_known();
    }
    match (vague.as_sequence().zip(exact.as_sequence()), vague.as_mapping().zip(exact.as_mapping())) {
        (Some((a, b)), _) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| admits(a, b)),
        (_, Some((a, b))) => a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| admits(a, b)),
        _ => vague.equals(exact) == Some(true),
    }
}

/// How many vaguer forms of the input `name` were tried. Those that mislead go to `faults`.
pub fn try_input(text: &str, name: &str, world: &mut World, engine: Engine, faults: &mut Vec<String>) -> usize {
    let input = world.inputs[name].clone();
    let exact: Outcome = evaluate_text(text, world, engine);
    // The engines drop the mark from a null in a collection, and keep it on an unknown. We must follow both.
    let is_marked_null = input.is_null() && input.marks().intersects(Marks::ENGINE);
    let (Ok(expected), true) = (&exact, input.is_wholly_known() && !is_marked_null) else { return 0 };
    let forms = vaguer_forms(&input);
    for form in &forms {
        world.inputs.insert(name.to_owned(), form.clone());
        let vague = evaluate_text(text, world, engine);
        if !vague.as_ref().is_ok_and(|vague| admits(vague, expected)) {
            let (exact, vague, ty) = (describe(&exact), describe(&vague), form.ty());
            faults.push(format!("{text}\n  with {name} = {input:?}: {exact}\n  with {form:?} of type {ty}: {vague}"));
            break;
        }
    }
    world.inputs.insert(name.to_owned(), input);
    forms.len()
}
