//! Findings as the editor shows them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lsp_types::{self as lsp, DiagnosticSeverity, NumberOrString, PublishDiagnosticsParams};

use super::area::Area;
use super::document::Language;
use super::session::Session;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Place;

pub const METHOD: &str = "textDocument/publishDiagnostics";
/// A message names this many recipes, and counts the others.
const MAX_STAGES: usize = 16;

/// The findings of one file, and the name by which the editor knows it.
type ByFile = BTreeMap<PathBuf, PublishDiagnosticsParams>;

/// What the editor has been told.
#[derive(Default)]
pub struct Shown(ByFile);

impl Shown {
    /// All that differs. The documents in `edited` are told of even if nothing does, once for each version.
    pub fn all(&mut self, session: &Session, edited: &BTreeSet<PathBuf>) -> Vec<PublishDiagnosticsParams> {
        let mut found = findings(session, None);
        let open = edited.iter().filter(|path| session.documents.contains_key(*path));
        self.0.keys().chain(open).for_each(|path| _ = entry(&mut found, session, path));
        found.into_iter().flat_map(|(path, new)| self.tell(edited.contains(&path), path, new)).collect()
    }

    pub fn one(&mut self, session: &Session, path: &Path) -> Vec<PublishDiagnosticsParams> {
        let new = entry(&mut findings(session, Some(path)), session, path).clone();
        self.tell(true, path.to_path_buf(), new)
    }

    fn tell(&mut self, is_edited: bool, path: PathBuf, new: PublishDiagnosticsParams) -> Vec<PublishDiagnosticsParams> {
        let old = match new.version.is_none() && new.diagnostics.is_empty() {
            true => self.0.remove(&path),
            false => self.0.insert(path, new.clone()),
        };
        match old {
            // Some editors take two spellings of a URI for two files, and others for one. Clearing first suits both.
            Some(old) if old.uri != new.uri && !old.diagnostics.is_empty() => {
                vec![PublishDiagnosticsParams::new(old.uri, Vec::new(), None), new]
            }
            Some(old) if old.diagnostics == new.diagnostics && (!is_edited || old.version == new.version) => Vec::new(),
            _ => vec![new],
        }
    }
}

fn entry<'f>(all: &'f mut ByFile, session: &Session, path: &Path) -> &'f mut PublishDiagnosticsParams {
    all.entry(path.to_path_buf()).or_insert_with(|| match session.documents.get(path) {
        Some(document) => PublishDiagnosticsParams::new(document.uri.clone(), Vec::new(), Some(document.version)),
        None => PublishDiagnosticsParams::new(session.uri_on_disk(path), Vec::new(), None),
    })
}

fn findings(session: &Session, only: Option<&Path>) -> ByFile {
    let (mut by_file, mut names) = (ByFile::new(), BTreeMap::<PathBuf, Vec<PathBuf>>::new());
    for area in &session.areas {
        // A module that several open folders call is reported by each of them.
        let earlier: BTreeMap<PathBuf, usize> =
            by_file.iter().map(|(path, it)| (path.clone(), it.diagnostics.len())).collect();
        for found in area.ledger.report().diagnostics() {
            for (path, place) in places(session, area, found) {
                let names = names.entry(path).or_insert_with_key(|path| session.names(path));
                for path in names.iter().filter(|path| only.is_none_or(|only| only == *path)) {
                    let (new, all) = (converted(session, area, found, path, place), entry(&mut by_file, session, path));
                    let is_same = |old: &lsp::Diagnostic| (old.range, &old.code) == (new.range, &new.code);
                    if !all.diagnostics.iter().take(earlier.get(path).copied().unwrap_or(0)).any(is_same) {
                        all.diagnostics.push(new);
                    }
                }
            }
        }
    }
    by_file
}

/// Where a finding shows. One that a template causes stands at the call, and in the template too while that is open.
pub fn places<'d>(session: &Session, area: &Area, found: &'d Diagnostic) -> Vec<(PathBuf, &'d Place)> {
    let located = |place: &'d Place| (area.path_of(&place.source.name), place);
    let is_template =
        |(path, _): &(PathBuf, _)| session.document(path).is_some_and(|it| it.language() == Language::Template);
    let inside = found.related.iter().filter(|(place, _)| place.source.name != found.place.source.name);
    [located(&found.place)].into_iter().chain(inside.map(|(place, _)| located(place)).filter(is_template)).collect()
}

pub fn converted(session: &Session, area: &Area, found: &Diagnostic, path: &Path, place: &Place) -> lsp::Diagnostic {
    let stages = found.stages.iter().take(MAX_STAGES).map(|it| format!("in stage `{}` of {}", it.stage, it.recipe));
    let more = found.stages.len().checked_sub(MAX_STAGES).filter(|more| *more > 0);
    let lines = [found.message.clone()].into_iter().chain(stages).chain(more.map(|more| format!("and in {more} more")));
    let notes = found.notes.iter().map(|note| format!("note: {}", note.text));
    let lines: Vec<String> = lines.chain(notes).chain(found.help.iter().map(|help| format!("help: {help}"))).collect();
    let others = [(&found.place, "the template is rendered here")].into_iter().chain(found.places());
    let related = others.filter(|(other, _)| !std::ptr::eq(*other, place)).map(|(other, message)| {
        let location = session.location(&area.path_of(&other.source.name), other);
        lsp::DiagnosticRelatedInformation { location, message: message.to_owned() }
    });
    lsp::Diagnostic {
        range: session.range(path, place),
        severity: Some(if found.is_error() { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
        code: Some(NumberOrString::String(found.code.name().to_owned())),
        source: Some("assemble".to_owned()),
        message: lines.join("\n"),
        related_information: Some(related.collect::<Vec<_>>())
            .filter(|all| session.client.takes_related && !all.is_empty()),
        tags: (found.code == Code::Deprecated).then(|| vec![lsp::DiagnosticTag::DEPRECATED]),
        ..lsp::Diagnostic::default()
    }
}
