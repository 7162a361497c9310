//! `fmt`, as edits to the lines that change.

use std::time::Duration;

use lsp_types::{Range, TextEdit};
use similar::{DiffTag, TextDiff};

use super::document::{Document, Language};
use super::position;
use super::session::Session;
use crate::author::formatting::Styles;
use crate::syntax::canonical;

/// `None` for a file that `fmt` leaves alone. A syntax error shows as a finding, and should not stop a save.
pub fn edits(session: &Session, document: &Document) -> Option<Vec<TextEdit>> {
    let area = session.area_of(document);
    let is_native = !matches!(document.language(), Language::Json | Language::Template);
    (is_native && area.is_none_or(|area| area.may_edit(&document.path))).then_some(())?;
    let styles = match area.filter(|area| area.is_project) {
        Some(area) => area.revision().with(|workspace| Styles::of(workspace, &session.options)),
        None => Styles::outside_a_project(&session.options),
    };
    let old = document.text();
    let new = canonical(document.name(), old.as_bytes(), styles.of_file(&document.real)).ok()?;
    let lines = |text| str::split_inclusive(text, '\n').collect::<Vec<&str>>();
    let (old_lines, new_lines) = (lines(old), lines(&new));
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old_lines, &new_lines);
    let at = |line: usize| position::in_text(old, old_lines[..line].iter().map(|line| line.len()).sum());
    let changes = diff.ops().iter().filter(|change| change.tag() != DiffTag::Equal).map(|change| TextEdit {
        range: Range { start: at(change.old_range().start), end: at(change.old_range().end) },
        new_text: new_lines[change.new_range()].concat(),
    });
    Some(changes.collect())
}
