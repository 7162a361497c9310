//! Text that was read from a file, and positions in it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// The largest file that is parsed, in bytes.
pub const MAX_FILE_SIZE: u64 = 32 * 1024 * 1024;

/// A range of bytes in one [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// Offsets fit in 32 bits because of [`MAX_FILE_SIZE`].
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn start(self) -> usize {
        self.start as usize
    }

    pub fn end(self) -> usize {
        self.end as usize
    }

    pub fn range(self) -> Range<usize> {
        self.start()..self.end()
    }

    /// From the start of this span to the end of `other`.
    pub fn to(self, other: Self) -> Self {
        Self { start: self.start, end: other.end }
    }

    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

/// A line and a column in characters, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A file's text, with LF line ends and no byte order mark.
#[derive(Debug, Default)]
pub struct Source {
    /// The path as reports show it.
    pub name: String,
    pub text: String,
    /// A user's values: no report may quote the text.
    pub private: bool,
    /// Someone is typing in it, so parsing keeps what it can of a block with a syntax error.
    pub is_draft: bool,
    pub saved: Saved,
    line_starts: OnceLock<Vec<u32>>,
    is_ascii: OnceLock<bool>,
}

/// What decoding took out of a file.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Saved {
    pub byte_order_mark: bool,
    pub crlf: bool,
    /// The text is empty, since no engine reads this encoding.
    pub utf16: bool,
    /// Where bytes that were not UTF-8 became U+FFFD, in rising order.
    pub invalid: Vec<usize>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), ..Self::default() }
    }

    pub fn drafted(self, is_draft: bool) -> Self {
        Self { is_draft, ..self }
    }

    /// Whether parsing the two gives one tree.
    pub fn reads_as(&self, other: &Self) -> bool {
        self.text == other.text && self.saved == other.saved && self.is_draft == other.is_draft
    }

    pub fn decode(name: impl Into<String>, mut bytes: Vec<u8>) -> Self {
        let mut source = Self::new(name, "");
        if matches!(bytes[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [1..=127, 0, _, 0, ..] | [0, 1..=127, 0, _, ..]) {
            source.saved.utf16 = true;
            return source;
        }
        if bytes.starts_with("\u{feff}".as_bytes()) {
            source.saved.byte_order_mark = true;
            bytes.drain(..3);
        }
        match String::from_utf8(bytes) {
            Ok(text) if !text.contains('\r') => source.text = text,
            Ok(text) => source.append(&text),
            Err(error) => {
                for chunk in error.as_bytes().utf8_chunks() {
                    source.append(chunk.valid());
                    if !chunk.invalid().is_empty() {
                        source.saved.invalid.push(source.text.len());
                        source.text.push(char::REPLACEMENT_CHARACTER);
                    }
                }
            }
        }
        source
    }

    fn append(&mut self, text: &str) {
        self.saved.crlf |= text.contains("\r\n");
        self.text.push_str(&text.replace("\r\n", "\n"));
    }

    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let later = self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
            std::iter::once(0).chain(later).collect()
        })
    }

    /// The number of the line that holds `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start as usize <= offset)
    }

    /// A line without its line end; empty past the end of the file.
    pub fn line(&self, number: usize) -> Span {
        let starts = self.line_starts();
        let start = starts.get(number.saturating_sub(1)).map_or(self.text.len(), |&at| at as usize);
        let end = starts.get(number).map_or(self.text.len(), |&at| at as usize - 1);
        Span::new(start, end.max(start))
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_of(offset);
        let before = &self.text[self.line(line).start()..offset];
        // Counting is slow on a minified file, whose one line may have many findings.
        let characters =
            if *self.is_ascii.get_or_init(|| self.text.is_ascii()) { before.len() } else { before.chars().count() };
        Position { line, column: characters + 1 }
    }
}

/// A span together with its file.
#[derive(Clone, Debug)]
pub struct Place {
    pub source: Arc<Source>,
    pub span: Span,
}

impl Place {
    pub fn new(source: &Arc<Source>, span: Span) -> Self {
        Self { source: Arc::clone(source), span }
    }

    /// A file or folder as a whole, with no text to show.
    pub fn path(name: impl Into<String>) -> Self {
        Self { source: Arc::new(Source::new(name, "")), span: Span::default() }
    }

    /// The same place, of which no report shows the text.
    pub fn without_text(self) -> Self {
        let source = Source { private: true, ..Source::new(&self.source.name, &self.source.text) };
        Self { source: Arc::new(source), ..self }
    }

    pub fn start(&self) -> Position {
        self.source.position(self.span.start())
    }

    pub fn end(&self) -> Position {
        self.source.position(self.span.end())
    }
}
