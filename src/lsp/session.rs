//! What the editor has open, and the areas that this touches.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lsp_types::{Location, Range, TextEdit, Uri};

use super::area::Area;
use super::capabilities::Client;
use super::document::{Document, Language};
use super::{position, uri};
use crate::base::source::Place;
use crate::check::Options;
use crate::checkout::Project;

/// By [`Document::path`].
pub type Documents = BTreeMap<PathBuf, Document>;

#[derive(Default)]
pub struct Session {
    pub options: Options,
    pub client: Client,
    pub documents: Documents,
    pub areas: Vec<Area>,
    /// The editor's workspace folders: the real path of each, and the one that the editor knows.
    pub folders: Vec<(PathBuf, PathBuf)>,
}

fn project_at(path: &Path) -> Option<PathBuf> {
    Some(Project::find(path.ancestors().find(|folder| folder.is_dir())?).ok()?.root().to_path_buf())
}

impl Session {
    /// Makes an area for each project and plain folder that the editor has open, and drops the others. Which files
    /// are plain is known only once the projects are checked. Tells whether anything changed.
    pub fn update_areas(&mut self) -> bool {
        let places =
            self.folders.iter().map(|(real, _)| real.as_path()).chain(self.documents.values().map(Document::folder));
        let mut wanted: BTreeSet<(bool, PathBuf)> = places.filter_map(project_at).map(|root| (true, root)).collect();
        let is_known =
            |root: &PathBuf| self.areas.iter().any(|it| it.is_project && it.root == *root && it.ledger.is_settled());
        let is_decided = wanted.iter().all(|(_, root)| is_known(root));
        for document in self.documents.values_mut() {
            document.was_owned |= self.areas.iter().any(|area| area.owns(document));
            let is_plain = matches!(document.language(), Language::Terraform | Language::Json | Language::Values)
                && !document.was_owned;
            let has_area = || self.areas.iter().any(|area| !area.is_project && area.root == document.folder());
            if is_plain && (is_decided || has_area()) {
                wanted.insert((false, document.folder().to_path_buf()));
            }
        }
        let count = self.areas.len();
        self.areas.retain(|area| wanted.remove(&(area.is_project, area.root.clone())));
        let has_changed = count != self.areas.len() || !wanted.is_empty();
        self.areas.extend(wanted.iter().map(|(is_project, root)| Area::new(root, *is_project, &self.documents)));
        has_changed
    }

    pub fn area_of(&self, document: &Document) -> Option<&Area> {
        let around = |is_project| {
            let all =
                self.areas.iter().filter(move |it| it.is_project == is_project && document.path.starts_with(&it.root));
            all.max_by_key(|area| area.root.as_os_str().len())
        };
        self.areas.iter().find(|area| area.owns(document)).or_else(|| around(false)).or_else(|| around(true))
    }

    /// The open document that has this file's text, under this name if it is open under several.
    pub fn document(&self, path: &Path) -> Option<&Document> {
        self.documents.get(path).or_else(|| {
            let real = uri::real(path);
            self.documents.values().find(|document| document.real == real)
        })
    }

    /// The names under which a file is open, or else its own.
    pub fn names(&self, path: &Path) -> Vec<PathBuf> {
        let real = uri::real(path);
        let open: Vec<PathBuf> =
            self.documents.values().filter(|it| it.real == real).map(|it| it.path.clone()).collect();
        if open.is_empty() { vec![path.to_path_buf()] } else { open }
    }

    /// As the editor spells it.
    pub fn uri(&self, path: &Path) -> Uri {
        self.document(path).map_or_else(|| self.uri_on_disk(path), |document| document.uri.clone())
    }

    /// The editor may know a workspace folder by way of a link.
    pub fn uri_on_disk(&self, path: &Path) -> Uri {
        let known = self.folders.iter().find_map(|(real, known)| Some(known.join(path.strip_prefix(real).ok()?)));
        uri::of_path(known.as_deref().unwrap_or(path))
    }

    pub fn range(&self, path: &Path, place: &Place) -> Range {
        let has_mark = place.source.saved.byte_order_mark && self.document(path).is_some_and(Document::has_mark);
        position::range(&place.source, place.span, has_mark)
    }

    pub fn location(&self, path: &Path, place: &Place) -> Location {
        Location { uri: self.uri(path), range: self.range(path, place) }
    }

    /// The new text gets the file's own line ends.
    pub fn edit(&self, path: &Path, place: &Place, text: &str) -> TextEdit {
        let new_text = if place.source.saved.crlf { text.replace('\n', "\r\n") } else { text.to_owned() };
        TextEdit { range: self.range(path, place), new_text }
    }
}

/// A change to one file, in the offsets of the analysis.
#[derive(Clone)]
pub struct Edit {
    pub path: PathBuf,
    pub place: Place,
    pub text: String,
}

impl Session {
    #[allow(clippy::mutable_key_type, reason = "the protocol's own map has URIs for keys")]
    pub fn workspace_edit(&self, edits: &[Edit]) -> lsp_types::WorkspaceEdit {
        let mut changes = std::collections::HashMap::<Uri, Vec<TextEdit>>::new();
        for Edit { path, place, text } in edits {
            changes.entry(self.uri(path)).or_default().push(self.edit(path, place, text));
        }
        lsp_types::WorkspaceEdit::new(changes)
    }
}
