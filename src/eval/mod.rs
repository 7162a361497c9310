//! Evaluation: expressions and the functions that they call.

pub mod budget;
mod constraint;
pub mod expr;
pub mod fault;
pub mod functions;
#[cfg(test)]
mod generator;
pub mod root;
pub mod scope;
mod template;
#[cfg(test)]
mod tests;
#[cfg(any(test, fuzzing))]
pub mod trial;

pub use budget::Budget;
pub use constraint::{constraint_of, default_of};
pub use expr::{Evaluator, constant};
pub use fault::Fault;
pub use scope::{Host, Lookup, Scope};
pub use template::Template;
