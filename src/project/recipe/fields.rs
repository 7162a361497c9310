//! Typed access to the keys and blocks of a manifest, with a diagnostic for each mistake.

use rustc_hash::FxHashMap;

use super::{Setting, is_plain_name};
use crate::base::diagnostic::{Code, Diagnostic, listed};
use crate::base::source::Span;
use crate::base::spelling;
use crate::config::File;
use crate::syntax::{Block, Body, Expr, Name};

pub struct Fields<'a> {
    pub file: &'a File,
    pub diagnostics: Vec<Diagnostic>,
    pub vocabulary: super::Vocabulary,
}

impl<'a> Fields<'a> {
    pub fn fail(&mut self, span: Span, message: impl Into<String>, help: Option<String>) {
        self.diagnostics.push(Diagnostic::error(Code::InvalidManifest, self.file.place(span), message).help_if(help));
    }

    /// Reports every key and block of `body` that is not one of these.
    pub fn allow(&mut self, body: &Body, owner: &str, keys: &[&str], blocks: &[&str]) {
        self.vocabulary.note(body, keys, blocks);
        let hint = |name: &str, own: &[&str], what: &str| {
            spelling::hint(name, keys.iter().chain(blocks).copied()).unwrap_or_else(|| match own {
                [] => format!("{owner} takes no {what}"),
                _ => format!("the {what} of {owner} are {}", listed(own)),
            })
        };
        for name in body.attributes.iter().map(|attribute| &attribute.name).filter(|name| !keys.contains(&&***name)) {
            let help = if blocks.contains(&&**name) {
                format!("`{name}` is a block: leave out the `=`")
            } else {
                hint(name, keys, "keys")
            };
            self.fail(name.span, format!("{owner} has no key `{name}`"), Some(help));
        }
        for name in body.blocks.iter().map(|block| &block.kind).filter(|name| !blocks.contains(&&***name)) {
            let help = if keys.contains(&&**name) {
                format!("`{name}` is a key: write `{name} = …`")
            } else {
                hint(name, blocks, "blocks")
            };
            self.fail(name.span, format!("{owner} has no block `{name}`"), Some(help));
        }
    }

    /// The one label of a block.
    pub fn label(&mut self, block: &'a Block) -> Option<&'a Name> {
        if block.labels.len() != 1 {
            let help = format!("write `{} \"NAME\" {{`", block.kind);
            self.fail(block.header, format!("`{}` takes exactly one name", block.kind), Some(help));
        }
        block.labels.first()
    }

    /// The one label of a block, which must do as part of a file's name.
    pub fn name(&mut self, block: &'a Block) -> Option<&'a Name> {
        let name = self.label(block)?;
        if !is_plain_name(name) {
            let help = "use up to 100 letters, digits, `_` and `-`".to_owned();
            self.fail(
                name.span,
                format!("`{}` cannot be the name of a {}", name.escape_debug(), block.kind),
                Some(help),
            );
        }
        Some(name)
    }

    pub fn text(&mut self, expr: &Expr, what: &str) -> Option<String> {
        let text = expr.as_str().map(str::to_owned);
        if text.is_none() {
            self.fail(expr.span, format!("{what} must be a plain string in quotes"), None);
        }
        text
    }

    pub fn flag(&mut self, expr: &Expr, what: &str) -> Option<bool> {
        let flag = expr.as_bool();
        if flag.is_none() {
            self.fail(expr.span, format!("{what} must be `true` or `false`"), None);
        }
        flag
    }

    /// The entries of the object under `key`.
    pub fn settings(&mut self, body: &'a Body, key: &str) -> Vec<Setting<'a>> {
        let Some(value) = body.value(key) else { return Vec::new() };
        let Some(items) = value.as_object() else {
            self.fail(value.span, format!("`{key}` must be an object: `{{ name = value }}`"), None);
            return Vec::new();
        };
        let mut seen = FxHashMap::default();
        let mut settings = Vec::new();
        for (name, value) in items {
            let Some(text) = name.as_str() else {
                self.fail(name.span, format!("the keys of `{key}` must be plain names"), None);
                continue;
            };
            match seen.insert(text, name.span) {
                None => settings.push(Setting {
                    name: text,
                    name_span: name.span,
                    value,
                    file: self.file,
                    inherited: false,
                }),
                Some(first) => self.diagnostics.push(
                    Diagnostic::error(
                        Code::DuplicateDeclaration,
                        self.file.place(name.span),
                        format!("`{text}` is set twice"),
                    )
                    .also(self.file.place(first), "first set here"),
                ),
            }
        }
        settings
    }

    pub fn defaults(&mut self, body: &'a Body) -> Vec<Setting<'a>> {
        let defaults = self.settings(body, "defaults");
        for found in defaults.iter().filter_map(|default| default.value.first_non_constant()) {
            let help = "to compute a variable's value, bind it in a stage's `inputs`".to_owned();
            self.fail(found.span, "a default must be a constant, with no reference or function", Some(help));
        }
        defaults
    }
}
