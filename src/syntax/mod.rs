//! HCL, native and JSON, as one syntax tree with true spans.
//!
//! hcl-rs does the parsing. [`mask`] first rewrites what that parser would
//! misread, byte for byte, and [`native`] hands it one top-level item at a time
//! so that a syntax error costs one block and not the file.

mod ast;
mod canonical;
pub mod cursor;
mod edit;
mod format;
pub mod json;
mod legacy;
mod lexer;
mod literals;
mod lower;
mod mask;
mod native;
mod salvage;

pub use ast::*;
pub use canonical::{Style, canonical};
pub use edit::{Edits, escape, is_identifier, quote};
pub use format::{format, format_as};
pub use native::{SyntaxError, parse, parse_expression, parse_template};

use crate::base::Engine;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;

/// Which generation of the language a file is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    Current,
    /// Terraform 0.11, which has no template directives and lets an argument repeat.
    Legacy,
}

impl Engine {
    pub fn dialect(self) -> Dialect {
        if self == Self::Legacy { Dialect::Legacy } else { Dialect::Current }
    }
}

/// All that could be read of a file.
#[derive(Debug, Default)]
pub struct Parsed {
    pub body: Body,
    /// The stretches that did not parse, which are missing from `body`.
    pub damaged: Vec<Span>,
    pub diagnostics: Vec<Diagnostic>,
}

#[cfg(test)]
mod tests;
