//! The protocol's positions: lines that end in LF, CRLF or CR, and columns in UTF-16 code units.

use lsp_types::{Position, Range};

use crate::base::source::{Source, Span};

fn line_starts(text: &str) -> impl Iterator<Item = usize> {
    let is_end = |(at, end): &(usize, &str)| *end == "\n" || !text[at + 1..].starts_with('\n');
    std::iter::once(0).chain(text.match_indices(['\n', '\r']).filter(is_end).map(|(at, _)| at + 1))
}

/// A position past the end of its line, or of the text, means that end.
pub fn offset(text: &str, position: Position) -> usize {
    let Some(start) = line_starts(text).nth(position.line as usize) else { return text.len() };
    let line = text[start..].split(['\n', '\r']).next().unwrap_or_default();
    let mut units = 0;
    let past = line.char_indices().find(|(_, character)| {
        units += character.len_utf16();
        units > position.character as usize
    });
    start + past.map_or(line.len(), |(at, _)| at)
}

fn at(line: usize, before: &str) -> Position {
    Position::new(line as u32, before.encode_utf16().count() as u32)
}

pub fn in_text(text: &str, offset: usize) -> Position {
    let (line, start) = line_starts(text).take_while(|start| *start <= offset).enumerate().last().unwrap_or_default();
    at(line, &text[start..offset])
}

/// `has_mark` says that the client's text starts with a byte order mark, which `source` lacks.
pub fn range(source: &Source, span: Span, has_mark: bool) -> Range {
    let has_lone_cr = source.text.contains('\r');
    let [start, end] = [span.start(), span.end()].map(|offset| {
        let offset = source.text.floor_char_boundary(offset);
        let line = source.line_of(offset);
        let position = match has_lone_cr {
            true => in_text(&source.text, offset),
            false => at(line - 1, &source.text[source.line(line).start()..offset]),
        };
        Position { character: position.character + u32::from(has_mark && position.line == 0), ..position }
    });
    Range { start, end }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_utf_16_units_and_every_kind_of_line_end() {
        let text = "é😀a\r\nb\rc\nd";
        for (line, character, rest) in [(0, 3, "a\r\nb\rc\nd"), (1, 0, "b\rc\nd"), (2, 1, "\nd"), (3, 1, "")] {
            let (position, at) = (Position::new(line, character), text.len() - rest.len());
            assert_eq!((offset(text, position), in_text(text, at)), (at, position));
        }
        assert_eq!([(0, 2), (0, 99), (9, 0)].map(|(a, b)| offset(text, Position::new(a, b))), [2, 7, text.len()]);
    }
}
