//! One place in one document, with the roots that the document is a part of.

use std::path::{Path, PathBuf};

use lsp_types::{Position, Range};

use super::area::Area;
use super::document::{Document, Language};
use super::position;
use super::record::{self, Unit};
use super::session::Session;
use crate::author::formatting::is_manifest;
use crate::base::files;
use crate::base::source::Span;
use crate::check::{Revision, Workspace};
use crate::config::{File, Role};
use crate::eval::root::Root;
use crate::project::recipe::Recipe;
use crate::syntax::cursor::Cursor;

pub struct View<'s> {
    pub session: &'s Session,
    pub area: &'s Area,
    pub revision: &'s Revision,
    pub document: &'s Document,
    pub offset: usize,
    /// The roots that read the document.
    pub units: Vec<&'s Unit>,
}

pub fn path_of(file: &File) -> PathBuf {
    file.folder.join(&file.name)
}

impl<'s> View<'s> {
    pub fn new(session: &'s Session, document: &'s Document, position: Position) -> Option<Self> {
        let area = session.area_of(document)?;
        let is_template = document.language() == Language::Template;
        let records = area.ledger.records.iter().filter(|(_, record)| {
            !area.is_project
                || record.reads.contains(&document.real)
                || (is_template && record.is_around(&document.real))
        });
        let (revision, units) = (area.draft(&session.documents), records.map(|(unit, _)| unit).collect());
        Some(Self { session, area, revision, document, offset: document.offset(position), units })
    }

    pub fn text(&self) -> &'s str {
        &self.document.source().text
    }

    pub fn slice(&self, span: Span) -> &'s str {
        self.document.source().slice(span)
    }

    pub fn range(&self, span: Span) -> Range {
        position::range(self.document.source(), span, self.document.has_mark())
    }

    pub fn is_manifest(&self) -> bool {
        self.area.is_project && is_manifest(&self.area.root, &self.document.path)
    }

    /// `None` in JSON.
    pub fn cursor(&self) -> Option<Cursor<'s>> {
        match self.document.language() {
            Language::Json => None,
            Language::Template => Some(Cursor::in_template(self.text(), self.offset)),
            _ => Some(Cursor::in_file(self.text(), &self.document.parsed().body, self.offset)),
        }
    }

    pub fn is_document(&self, file: &File) -> bool {
        file.source().text.len() == self.text().len() && self.is_at(&path_of(file))
    }

    pub fn is_at(&self, path: &Path) -> bool {
        record::real(self.revision.loader(), path) == self.document.real
    }

    pub fn with_root<T>(&self, unit: &Unit, act: impl FnOnce(&Workspace, Root, Option<&Recipe>) -> T) -> Option<T> {
        self.revision.with(|workspace| {
            unit.with_root(workspace, &self.session.options, |root, recipe| act(workspace, root, recipe))
        })
    }

    /// Every root that may name what the document declares. For plain Terraform, each folder in the editor's workspace.
    pub fn all_units(&self) -> Vec<Unit> {
        let mut all: Vec<Unit> = self.area.ledger.records.keys().cloned().collect();
        let tops = self.session.folders.iter().map(|(real, _)| real).filter(|top| self.area.root.starts_with(top));
        if let Some(top) = tops.min().filter(|_| !self.area.is_project) {
            let folders = files::folders(&**self.revision.loader().files(), top, &|_| false).into_iter();
            let with_code =
                folders.filter(|(_, entries)| entries.iter().flatten().any(|it| Role::of(&it.name).is_some()));
            all.extend(with_code.map(|(path, _)| path).filter(|path| *path != self.area.root).map(Unit::Folder));
        }
        all
    }
}
