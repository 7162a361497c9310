//! Evaluates one expression in a small, fixed world, for tests and fuzzing.

pub mod soundness;
pub mod world;

use super::{Budget, Evaluator, Fault};
use crate::base::Engine;
use crate::syntax::{self, Expr};
use crate::value::Value;
pub use world::World;

pub fn parse(text: &str) -> Expr {
    syntax::parse_expression(text, &|offset| offset).unwrap_or_else(|error| panic!("{error:?} in {text}"))
}

/// The value, or the first fault that the engine is sure to meet.
pub type Outcome = Result<Value, Box<Fault>>;

pub fn evaluate(expr: &Expr, world: &World, engine: Engine) -> Outcome {
    let budget = Budget::default();
    let mut evaluator = Evaluator::new(world, engine, &budget);
    let value = evaluator.evaluate(expr);
    evaluator.into_faults().into_iter().find(|fault| fault.is_certain).map_or(Ok(value), |fault| Err(Box::new(fault)))
}

pub fn evaluate_text(text: &str, world: &World, engine: Engine) -> Outcome {
    evaluate(&parse(text), world, engine)
}

pub fn world(engine: Engine) -> World {
    World::new(|expr, world| evaluate(expr, world, engine).unwrap())
}

pub fn describe(outcome: &Outcome) -> String {
    match outcome {
        Ok(value) => format!("{value:?} of type {}", value.ty()),
        Err(fault) => format!("fails: {}", fault.message),
    }
}
