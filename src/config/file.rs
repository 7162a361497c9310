//! One parsed file, and what its name says about it.

use std::path::PathBuf;
use std::sync::Arc;

use crate::addr::Kind;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files::is_hidden;
use crate::base::source::{Place, Source, Span};
use crate::syntax::json::{self, Reading};
use crate::syntax::{self, Body, Dialect, Parsed};

/// How the engines treat a file, going by its name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Role {
    pub json: bool,
    /// Only OpenTofu loads it, in place of the `.tf` file of the same name.
    pub tofu: bool,
    pub overrides: bool,
    /// It holds a user's values, not configuration.
    pub values: bool,
    /// Those values are shared, and so may be shown.
    pub committed: bool,
}

impl Role {
    /// The role of a configuration file, or `None` for a name that no engine loads.
    pub fn of(name: &str) -> Option<Self> {
        let native = name.strip_suffix(".json");
        let (stem, extension) = native.unwrap_or(name).rsplit_once('.')?;
        (matches!(extension, "tf" | "tofu") && !is_hidden(name)).then(|| Self {
            json: native.is_some(),
            tofu: extension == "tofu",
            overrides: stem == "override" || stem.ends_with("_override"),
            ..Self::default()
        })
    }

    pub fn extension(self) -> &'static str {
        match (self.tofu, self.json) {
            (false, false) => ".tf",
            (false, true) => ".tf.json",
            (true, false) => ".tofu",
            (true, true) => ".tofu.json",
        }
    }
}

/// A file's text and tree, shared by all the names that link to it.
#[derive(Debug)]
pub struct Contents {
    pub source: Arc<Source>,
    pub parsed: Parsed,
    /// Nothing is known of what the file holds.
    pub unreadable: bool,
}

impl Contents {
    pub fn parse(mut source: Source, role: Role, dialect: Dialect) -> Self {
        if source.saved.utf16 {
            let diagnostic =
                Diagnostic::error(Code::Syntax, Place::path(source.name), "this file is UTF-16, which no engine reads");
            return Self::unreadable(
                diagnostic.help("save it as UTF-8; in PowerShell, use `Set-Content -Encoding utf8` in place of `>`"),
            );
        }
        source.private = role.values && !role.committed;
        let source = Arc::new(source);
        let parsed = match role {
            Role { json: true, values: true, .. } => json::parse(&source, dialect, |_, _| Reading::Literal),
            Role { json: true, .. } => json::parse(&source, dialect, grammar),
            _ => syntax::parse(&source, dialect),
        };
        Self { source, parsed, unreadable: false }
    }

    pub fn unreadable(diagnostic: Diagnostic) -> Self {
        let source = Arc::clone(&diagnostic.place.source);
        Self { source, parsed: Parsed { diagnostics: vec![diagnostic], ..Parsed::default() }, unreadable: true }
    }
}

/// A file under one name in one folder.
#[derive(Debug)]
pub struct File {
    pub folder: PathBuf,
    pub name: String,
    pub role: Role,
    /// Its `path.module` and local sources start at the folder of the blueprint, wherever the file itself lies.
    pub is_in_place: bool,
    pub(super) contents: Arc<Contents>,
}

impl File {
    pub fn source(&self) -> &Arc<Source> {
        &self.contents.source
    }

    pub fn body(&self) -> &Body {
        &self.contents.parsed.body
    }

    /// What went wrong in reading and parsing it.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.contents.parsed.diagnostics
    }

    /// The stretches that did not parse.
    pub fn damaged(&self) -> &[Span] {
        &self.contents.parsed.damaged
    }

    /// Whether this text stands in a stretch that did not parse.
    pub fn has_in_damage(&self, text: &str) -> bool {
        self.damaged().iter().any(|span| self.source().slice(*span).contains(text))
    }

    pub fn is_unreadable(&self) -> bool {
        self.contents.unreadable
    }

    /// Whether anything that it holds may be missing from its tree.
    pub fn is_incomplete(&self) -> bool {
        self.is_unreadable() || !self.damaged().is_empty()
    }

    pub fn place(&self, span: Span) -> Place {
        Place::new(self.source(), span)
    }

    /// The name without `.tf`, `.tofu` or `.json`.
    pub fn stem(&self) -> &str {
        self.name.strip_suffix(self.role.extension()).unwrap_or(&self.name)
    }
}

/// The number of labels that a top-level block of this kind takes.
pub fn top_level_labels(kind: Kind) -> usize {
    match kind {
        Kind::Local => 0,
        _ => usize::from(kind.has_name()) + usize::from(kind.has_type()),
    }
}

fn grammar(around: &[&str], name: &str) -> Reading {
    match (around, name) {
        ([], _) => Kind::of_block(name).map_or(Reading::Literal, |kind| Reading::Block(top_level_labels(kind))),
        (["locals"], _) => Reading::Template,
        (["variable"], "validation") | (["output"], "precondition") | (["check"], "assert") => Reading::Block(0),
        (["variable" | "output"], "type") => Reading::Expression,
        (["variable"], _) | (["output"], "description" | "deprecated") | (["provider"], "alias" | "version") => {
            Reading::Literal
        }
        (["check"], "data") => Reading::Block(2),
        (["check", "data", inner @ ..], _) => grammar(&[&["data"], inner].concat(), name),

        (["terraform"], "required_providers" | "cloud" | "encryption") | (["terraform", "cloud"], "workspaces") => {
            Reading::Block(0)
        }
        (["language"], "compatible_with") => Reading::Block(0),
        (["language", ..], _) => Reading::Literal,
        (["terraform"], "backend" | "provider_meta") => Reading::Block(1),
        (["terraform", "encryption", ..], _) => Reading::Template,
        (["terraform", ..], _) => Reading::Literal,

        (["moved" | "removed" | "import"], "from" | "to")
        | ([_], "depends_on")
        | (["module"], "providers")
        | (["resource" | "data" | "ephemeral" | "action" | "import"], "provider")
        | ([_, "lifecycle"], "ignore_changes" | "replace_triggered_by")
        | ([_, "lifecycle", "action_trigger"], "actions" | "events")
        | ([.., "dynamic"], "iterator") => Reading::Expression,

        (["resource" | "data" | "ephemeral" | "removed" | "module"], "lifecycle")
        | ([_, "lifecycle"], "precondition" | "postcondition" | "action_trigger")
        | (["resource" | "removed"] | [_, "provisioner"], "connection")
        | (["action"], "config")
        | ([.., "dynamic"], "content") => Reading::Block(0),
        (["resource" | "removed"], "provisioner") => Reading::Block(1),
        (["resource" | "data" | "ephemeral" | "action" | "provider", ..], "dynamic") => Reading::Block(1),
        _ => Reading::Template,
    }
}
