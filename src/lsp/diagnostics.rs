//! Findings as the editor shows them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lsp_types::{self as lsp, DiagnosticSeverity, NumberOrString, PublishDiagnosticsParams, Uri};

use super::area::Area;
use super::document::Language;
use super::session::Session;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Place;

pub const METHOD: &str = "textDocument/publishDiagnostics";
/// A message names this many recipes, and counts the others.
const MAX_STAGES: usize = 16;

/// What the editor has been told, by the text of each file's URI.
#[derive(Default)]
pub struct Shown(BTreeMap<String, (Option<i32>, Vec<lsp::Diagnostic>)>);

impl Shown {
    /// All that differs. The documents in `edited` are told of even if nothing does, once for each version.
    pub fn all(&mut self, session: &Session, edited: &BTreeSet<PathBuf>) -> Vec<PublishDiagnosticsParams> {
        let mut found = findings(session, None);
        let open = edited.iter().filter_map(|path| session.documents.get(path)).map(|it| it.uri.as_str().to_owned());
        let open: BTreeSet<String> = open.collect();
        self.0.keys().chain(&open).for_each(|uri| _ = found.entry(uri.clone()).or_default());
        let changed = found.into_iter().filter_map(|(uri, all)| self.tell(session, open.contains(&uri), uri, all));
        changed.collect()
    }

    pub fn one(&mut self, session: &Session, path: &Path) -> Vec<PublishDiagnosticsParams> {
        let uri = session.uri(path).as_str().to_owned();
        let all = findings(session, Some(&uri)).remove(&uri).unwrap_or_default();
        self.tell(session, true, uri, all).into_iter().collect()
    }

    fn tell(
        &mut self,
        session: &Session,
        is_edited: bool,
        uri: String,
        all: Vec<lsp::Diagnostic>,
    ) -> Option<PublishDiagnosticsParams> {
        let version = session.documents.values().find(|it| it.uri.as_str() == uri).map(|it| it.version);
        let is_known = self.0.get(&uri).is_some_and(|(told, old)| *old == all && (!is_edited || *told == version));
        let parsed: Uri = uri.parse().ok()?;
        match version.is_none() && all.is_empty() {
            true => self.0.remove(&uri),
            false => self.0.insert(uri, (version, all.clone())),
        };
        (!is_known).then(|| PublishDiagnosticsParams::new(parsed, all, version))
    }
}

fn findings(session: &Session, only: Option<&str>) -> BTreeMap<String, Vec<lsp::Diagnostic>> {
    let mut by_file: BTreeMap<String, Vec<lsp::Diagnostic>> = BTreeMap::new();
    let mut uris: BTreeMap<PathBuf, Uri> = BTreeMap::new();
    for area in &session.areas {
        // A module that several open folders call is reported by each of them.
        let earlier: BTreeMap<String, usize> = by_file.iter().map(|(uri, all)| (uri.clone(), all.len())).collect();
        for found in area.ledger.report().diagnostics() {
            for (path, place) in places(session, area, found) {
                let uri = uris.entry(path.clone()).or_insert_with(|| session.uri(&path)).as_str();
                if only.is_none_or(|only| only == uri) {
                    let (new, all) =
                        (converted(session, area, found, &path, place), by_file.entry(uri.to_owned()).or_default());
                    let is_same = |old: &lsp::Diagnostic| (old.range, &old.code) == (new.range, &new.code);
                    if !all.iter().take(earlier.get(uri).copied().unwrap_or(0)).any(is_same) {
                        all.push(new);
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
