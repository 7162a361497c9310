//! A whole file as `tofu fmt` writes it: the layout, and the old idioms that it replaces.

use std::sync::Arc;

use super::format::format_as;
use super::lexer::{Kind, Lexer, Token};
use super::{Attribute, Block, Body, Dialect, Edits, parse, quote};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::{Place, Source, Span};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Style {
    Current,
    /// Only spaces change. Terraform 0.11 needs the quotes that today's engines take off.
    SpacingOnly,
}

/// The file's new text, or why it is left as it is. Each line keeps its own line end.
pub fn canonical(name: &str, saved: &[u8], style: Style) -> Result<String, Vec<Diagnostic>> {
    let source = Arc::new(Source::decode(name, saved.to_vec()));
    let refuse =
        |place, message: &str| Err(vec![Diagnostic::error(Code::Syntax, place, message).help("save it as UTF-8")]);
    if source.saved.utf16 {
        return refuse(Place::path(name), "this file is UTF-16, which no engine reads");
    }
    if let Some(&at) = source.saved.invalid.first() {
        return refuse(Place::new(&source, Span::new(at, at + 3)), "this character is not UTF-8");
    }
    let dialect = if style == Style::Current { Dialect::Current } else { Dialect::Legacy };
    let parsed = parse(&source, dialect);
    if !parsed.damaged.is_empty() || parsed.diagnostics.iter().any(Diagnostic::is_error) {
        return Err(parsed.diagnostics);
    }
    let text = &source.text;
    let mut idioms = Idioms { text, edits: Edits::default(), dropped: Vec::new() };
    if style == Style::Current {
        idioms.body(&parsed.body, false, true);
    }
    let mut laid_out = format_as(&idioms.edits.apply(text, Span::new(0, text.len())), dialect);
    // The engines keep the blanks at the very end of a file, as spaces.
    let last = Lexer::new(text, dialect).last().map_or(0, |token| token.end);
    laid_out.extend(std::iter::repeat_n(' ', text.len() - last));
    if !source.saved.crlf {
        return Ok(laid_out);
    }
    let were_crlf = saved.split_inclusive(|byte| *byte == b'\n').map(|line| line.ends_with(b"\r\n"));
    let ends = text.match_indices('\n').zip(were_crlf);
    let mut kept = ends.filter(|((at, _), _)| !idioms.dropped.iter().any(|span| span.range().contains(at)));
    let line = |line: &str| match line.strip_suffix('\n') {
        Some(content) if kept.next().is_some_and(|(_, is_crlf)| is_crlf) => format!("{content}\r\n"),
        _ => line.to_owned(),
    };
    Ok(laid_out.split_inclusive('\n').map(line).collect())
}

struct Idioms<'t> {
    text: &'t str,
    edits: Edits,
    /// The stretches whose line ends are gone.
    dropped: Vec<Span>,
}

impl Idioms<'_> {
    fn replace(&mut self, span: Span, text: impl Into<String>) {
        self.dropped.extend(self.text[span.range()].contains('\n').then_some(span));
        self.edits.replace(span, text);
    }

    fn body(&mut self, body: &Body, is_variable: bool, is_top: bool) {
        for attribute in &body.attributes {
            match is_variable && attribute.name.text == "type" {
                true => self.old_type(attribute),
                false => _ = self.lone_interpolation(attribute.value.span),
            }
        }
        for block in &body.blocks {
            self.labels(block);
            self.body(&block.body, is_top && block.kind.text == "variable", false);
        }
    }

    fn labels(&mut self, block: &Block) {
        if let Some(last) = block.labels.last() {
            let quoted: String = block.labels.iter().map(|label| format!(" {}", quote(label))).collect();
            self.replace(Span::new(block.kind.span.end(), last.span.end().max(block.header.end())), quoted);
        }
    }

    fn old_type(&mut self, Attribute { value, .. }: &Attribute) {
        let new = match &self.text[value.span.range()] {
            bare @ ("list" | "map" | "set") => format!("{bare}(any)"),
            quoted @ ("\"list\"" | "\"map\"") => format!("{}(string)", quoted.trim_matches('"')),
            "\"string\"" => "string".to_owned(),
            _ => return,
        };
        self.replace(value.span, new);
    }

    /// Takes `"${` and `}"` off a value that is nothing else.
    fn lone_interpolation(&mut self, value: Span) -> Option<()> {
        let written = Some(&self.text[value.range()]).filter(|written| written.starts_with("\"${"))?;
        let tokens: Vec<Token> = Lexer::new(written, Dialect::Current).collect();
        let [_, _, inside @ .., close, quote] = &tokens[..] else { return None };
        let mut strings = 0;
        let is_of_outer_string = |token: &Token| {
            strings += i32::from(token.kind == Kind::OpenQuote) - i32::from(token.kind == Kind::CloseQuote);
            strings <= 0 && token.kind == Kind::CloseSequence
        };
        if (close.kind, quote.kind) != (Kind::CloseSequence, Kind::CloseQuote) || inside.iter().any(is_of_outer_string)
        {
            return None;
        }
        // The engines count a line's end as part of the comment before it.
        let is_comment = |token: &Token| token.kind == Kind::Comment && !written[token.range()].starts_with("/*");
        let is_break = |at: &usize| inside[*at].kind == Kind::Newline && (*at == 0 || !is_comment(&inside[*at - 1]));
        let first = (0..inside.len()).find(|at| !is_break(at))?;
        let last = (0..inside.len()).rfind(|at| !is_break(at))?;
        let is_enclosed = (inside[first].kind, inside[last].kind) == (Kind::OpenParen, Kind::CloseParen);
        let needs_parentheses = !is_enclosed && (first..last).any(|at| is_break(&at));
        let (open, close) = if needs_parentheses { ("(", ")") } else { ("", "") };
        // `tofu fmt` would write a file that no longer parses.
        let bare = format!("a = {open}{}{close}\n", &written[inside[first].start..inside[last].end]);
        parse(&Arc::new(Source::new("", bare)), Dialect::Current).damaged.is_empty().then_some(())?;
        self.replace(Span::new(value.start(), value.start() + inside[first].start), open);
        self.replace(Span::new(value.start() + inside[last].end, value.end()), close);
        Some(())
    }
}
