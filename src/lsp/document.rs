//! A file as the editor has it.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{Position, TextDocumentContentChangeEvent, Uri};

use super::{position, uri};
use crate::base::source::Source;
use crate::config::Role;
use crate::syntax::{self, Dialect, Parsed};

/// What a file holds, going by its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Terraform,
    /// Terraform or values, in JSON.
    Json,
    Values,
    /// A manifest, or some other tool's file.
    Hcl,
    /// Anything else may be one.
    Template,
}

pub struct Document {
    pub uri: Uri,
    /// In a real folder. The file itself may be a link.
    pub path: PathBuf,
    pub real: PathBuf,
    pub version: i32,
    /// A project has spoken for it. A half-typed manifest does not make it plain Terraform.
    pub was_owned: bool,
    text: String,
    draft: OnceCell<(Arc<Source>, Parsed)>,
}

impl Document {
    pub fn new(uri: Uri, path: PathBuf, version: i32, text: String) -> Self {
        Self { uri, real: uri::real(&path), path, version, was_owned: false, text, draft: OnceCell::new() }
    }

    pub fn change(&mut self, version: i32, changes: Vec<TextDocumentContentChangeEvent>) {
        (self.version, self.draft) = (version, OnceCell::new());
        for TextDocumentContentChangeEvent { range, text, .. } in changes {
            match range.map(|range| [range.start, range.end].map(|end| position::offset(&self.text, end))) {
                Some([start, end]) => self.text.replace_range(start.min(end)..start.max(end), &text),
                None => self.text = text,
            }
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn has_mark(&self) -> bool {
        self.text.starts_with('\u{feff}')
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn name(&self) -> &str {
        self.path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    pub fn language(&self) -> Language {
        match (Role::of(self.name()), self.name()) {
            (Some(role), _) if !role.json => Language::Terraform,
            (role, name) if role.is_some() || name.ends_with(".tfvars.json") => Language::Json,
            (_, name) if name.ends_with(".tfvars") => Language::Values,
            (_, name) if name.ends_with(".hcl") || name.ends_with(".tfbackend") => Language::Hcl,
            _ => Language::Template,
        }
    }

    fn draft(&self) -> &(Arc<Source>, Parsed) {
        self.draft.get_or_init(|| {
            let source = Arc::new(Source::decode(self.name(), self.text.clone().into_bytes()).drafted(true));
            let is_native = !matches!(self.language(), Language::Json | Language::Template);
            let parsed = if is_native { syntax::parse(&source, Dialect::Current) } else { Parsed::default() };
            (source, parsed)
        })
    }

    /// The text as the analysis has it.
    pub fn source(&self) -> &Arc<Source> {
        &self.draft().0
    }

    /// Its tree, with what can be read of the blocks that have a syntax error.
    pub fn parsed(&self) -> &Parsed {
        &self.draft().1
    }

    /// In [`Self::source`].
    pub fn offset(&self, mut position: Position) -> usize {
        position.character = position.character.saturating_sub(u32::from(self.has_mark() && position.line == 0));
        position::offset(&self.source().text, position)
    }
}
