//! What an expression can reach: names, and the files that functions read.

use std::path::Path;
use std::sync::Arc;

use super::{Fault, Template};
use crate::syntax::Expr;
use crate::value::{Marks, Value};

pub trait Scope {
    /// The value that a path starts with, and how many of its steps that took: `var.a.b` takes one. The root of
    /// `path` is none of the evaluator's own symbols. `None` where no reference is allowed.
    fn reference(&self, path: &Expr) -> Option<(Value, usize)>;

    /// `None` where no function may be called.
    fn host(&self) -> Option<&dyn Host>;
}

/// The outside world, for the functions that read it. Paths are as the code wrote them, with the marks of the value.
pub trait Host {
    fn read(&self, path: &str, marks: Marks) -> Lookup<Arc<[u8]>>;

    /// Parsed once for all callers.
    fn template(&self, path: &str, marks: Marks) -> Lookup<Arc<Template>>;

    /// `Found(false)` when nothing is there.
    fn exists(&self, path: &str, marks: Marks) -> Lookup<bool>;

    /// Each regular file at or below a folder, relative to it, to at most `depth` levels. None if there is no folder.
    fn files_below(&self, folder: &str, marks: Marks, depth: Option<usize>) -> Lookup<Vec<String>>;

    /// Whether no report may show what is there.
    fn is_private(&self, path: &str, marks: Marks) -> bool;

    fn working_folder(&self) -> Option<&Path>;

    fn home(&self) -> Option<&Path>;

    /// Whether this is the engine's `validate`, which also starts each plan.
    fn is_validating(&self) -> bool {
        false
    }
}

pub enum Lookup<T> {
    Found(T),
    NotKnownHere,
    /// The host words the fault, and the evaluator gives it the span of the argument.
    Failed(Box<Fault>),
}
