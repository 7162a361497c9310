//! The evaluator, on one expression and an operand for it.

use std::sync::LazyLock;

use super::{POOL, SEPARATOR};
use crate::base::Engine;
use crate::eval::trial::soundness::{OPERAND, try_input};
use crate::eval::trial::{World, describe, evaluate, world};
use crate::syntax::parse_expression;

static WORLDS: LazyLock<[(Engine, World); 2]> =
    LazyLock::new(|| [Engine::OpenTofu, Engine::Terraform].map(|engine| (engine, world(engine))));

/// Any expression gives a value or a fault. After a separator comes what `local.operand` stands for, and knowing less
/// of that must not mislead.
pub fn evaluator(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let (text, operand) = text.split_once(char::from(SEPARATOR)).unwrap_or((&text, "null"));
    POOL.install(|| {
        let [Ok(expr), Ok(operand)] = [text, operand].map(|text| parse_expression(text, &|at| at)) else { return };
        for (engine, world) in &*WORLDS {
            let Ok(operand) = evaluate(&operand, world, *engine) else { continue };
            let (mut world, mut faults) = (world.clone(), Vec::new());
            world.inputs.insert(OPERAND.to_owned(), operand);
            describe(&evaluate(&expr, &world, *engine));
            if text.contains(OPERAND) {
                try_input(text, OPERAND, &mut world, *engine, &mut faults);
            }
            assert!(faults.is_empty(), "{engine:?}: {}", faults.join("\n"));
        }
    });
}
