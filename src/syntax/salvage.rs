//! Reads the blocks and arguments of half-typed text, for an editor. A check never sees them.
//!
//! Brackets and quotes cannot be trusted there, so where they do not balance, indentation says where a thing ends.

use super::lexer::{Kind, Lexer, Token};
use super::{Attribute, Block, Body, Dialect, Expr, ExprKind, Name, parse_expression};
use crate::base::source::Span;

/// Of blocks in blocks, and of brackets in a broken value.
const MAX_DEPTH: usize = 32;
/// How many tokens are taken off the end of a broken value in search of one that parses.
const MAX_CUTS: usize = 6;
/// A longer stretch is no block that someone is typing.
const MAX_LENGTH: usize = 256 * 1024;

pub fn add(text: &str, damaged: &[Span], body: &mut Body) {
    for span in damaged.iter().filter(|span| span.range().len() <= MAX_LENGTH) {
        Reader { text: &text[..span.end()], at: span.start() }.body(body, 0);
    }
    body.attributes.sort_by_key(|attribute| attribute.name.span);
    body.blocks.sort_by_key(|block| block.header);
}

/// The tokens of a part of `text`, with offsets in the whole.
pub(super) fn tokens(text: &str, start: usize) -> impl Iterator<Item = Token> {
    let shift = move |token: Token| Token { start: start + token.start, end: start + token.end, ..token };
    Lexer::new(&text[start..], Dialect::Current).map(shift)
}

fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |length| at + length)
}

fn indent_at(text: &str, at: usize) -> usize {
    let line = &text[text[..at].rfind('\n').map_or(0, |end| end + 1)..];
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

struct Reader<'t> {
    text: &'t str,
    at: usize,
}

impl Reader<'_> {
    fn name(&self, start: usize, end: usize) -> Name {
        Name { text: self.text[start..end].trim_matches('"').into(), span: Span::new(start, end) }
    }

    /// Gives the offset of the closing brace, or of where one is missing.
    fn body(&mut self, body: &mut Body, depth: usize) -> usize {
        let is_blank = |token: &Token| matches!(token.kind, Kind::Newline | Kind::Comment);
        while let Some(first) = tokens(self.text, self.at).find(|token| !is_blank(token)) {
            let second = tokens(self.text, first.end).next();
            match (first.kind, second) {
                (Kind::CloseBrace, _) if depth > 0 => {
                    self.at = first.end;
                    return first.start;
                }
                (Kind::Word, Some(equal @ Token { kind: Kind::Equal, .. })) => {
                    let value = self.value(first.start, equal.end);
                    body.attributes.push(Attribute { name: self.name(first.start, first.end), value });
                }
                (Kind::Word, _) if let Some((labels, open)) = self.header(first).filter(|_| depth < MAX_DEPTH) => {
                    if depth > 0 && !labels.is_empty() && self.text[..first.start].ends_with('\n') {
                        self.at = first.start;
                        return first.start - 1;
                    }
                    let kind = self.name(first.start, first.end);
                    let header = kind.span.to(labels.last().unwrap_or(&kind).span);
                    let mut inner = Body::default();
                    self.at = open;
                    let close = self.body(&mut inner, depth + 1);
                    body.blocks.push(Block {
                        kind,
                        labels,
                        body: inner,
                        header,
                        inner: Span::new(open, close.max(open)),
                    });
                }
                (Kind::Word, Some(Token { kind: Kind::CloseBrace, .. })) => self.at = first.end,
                _ => self.at = line_end(self.text, first.start),
            }
        }
        self.at = self.text.len();
        self.at
    }

    /// The labels after a block's type, and the offset after its opening brace.
    fn header(&self, kind: Token) -> Option<(Vec<Name>, usize)> {
        let (mut labels, mut quote) = (Vec::new(), 0);
        for token in tokens(self.text, kind.end) {
            match token.kind {
                Kind::OpenBrace => return Some((labels, token.end)),
                Kind::Word => labels.push(self.name(token.start, token.end)),
                Kind::OpenQuote => quote = token.start,
                Kind::CloseQuote => labels.push(self.name(quote, token.end)),
                Kind::Text | Kind::Comment => {}
                _ => break,
            }
        }
        None
    }

    fn value(&mut self, name: usize, start: usize) -> Expr {
        let text = self.text;
        let mut depth = 0;
        let ends = |token: &Token| {
            depth += token.kind.nesting();
            depth < 0 || (depth == 0 && matches!(token.kind, Kind::Newline | Kind::UnclosedQuote | Kind::Comment))
        };
        let balanced = tokens(text, start).find(ends).map_or(text.len(), |token| token.start);
        if let Some(whole) = parsed(&text[start..balanced], start, balanced) {
            self.at = balanced;
            return whole;
        }
        self.at = balanced.min(end_by_indentation(text, indent_at(text, name), start));
        mended(&text[..self.at], start, 0)
    }
}

/// A value goes on over the lines that are indented further, and over those that close what it has opened.
fn end_by_indentation(text: &str, indent: usize, start: usize) -> usize {
    let mut end = line_end(text, start);
    let mut next = end;
    while next < text.len() {
        let line = &text[next + 1..line_end(text, next + 1)];
        let (own, code) = (indent_at(text, next + 1), line.trim_start());
        let is_closing = || {
            let opener = [('}', '{'), (']', '['), (')', '(')].into_iter().find(|(close, _)| code.starts_with(*close));
            opener.is_some_and(|(close, open)| {
                text[start..end].matches(open).count() > text[start..end].matches(close).count()
            })
        };
        next += 1 + line.len();
        match code {
            "" => {}
            _ if own > indent || (own == indent && is_closing()) => end = next,
            _ => break,
        }
    }
    // The cursor may be on an empty line of a list that is not closed yet.
    let is_open = text[start..end].trim_end().ends_with(['[', '{', '(', ',']);
    if is_open { end.max(text[..next].rfind('\n').filter(|_| next < text.len()).unwrap_or(next)) } else { end }
}

fn parsed(code: &str, start: usize, end: usize) -> Option<Expr> {
    parse_expression(code, &|at| (start + at).min(end)).ok()
}

/// As much as can be read of the value from `start` to the end of `text`. What cannot is unknown.
pub(super) fn mended(text: &str, start: usize, depth: usize) -> Expr {
    let all: Vec<Token> = tokens(text, start).filter(|token| token.kind != Kind::Comment).collect();
    let first = all.iter().position(|token| token.kind != Kind::Newline).unwrap_or(all.len());
    let all = &all[first..];
    let span = Span::new(all.first().map_or(text.len(), |token| token.start), text.len());
    let is_loop = all.iter().skip(1).find(|it| it.kind != Kind::Newline).is_some_and(|it| &text[it.range()] == "for");
    let part = |tokens: &[Token]| Some(mended(&text[..tokens.last()?.end], tokens[0].start, depth + 1));
    let kind = match all.first().map(|token| token.kind) {
        _ if depth >= MAX_DEPTH => None,
        Some(Kind::OpenBracket) if !is_loop => Some(ExprKind::Tuple(items(&all[1..]).filter_map(part).collect())),
        Some(Kind::OpenBrace) if !is_loop => {
            let pair = |item: &[Token]| {
                let at = item.iter().position(|token| matches!(token.kind, Kind::Equal | Kind::Colon))?;
                let key = match item[..at] {
                    [word @ Token { kind: Kind::Word, .. }] => Expr {
                        kind: ExprKind::String(text[word.range()].into()),
                        span: Span::new(word.start, word.end),
                    },
                    _ => part(&item[..at])?,
                };
                Some((key, part(&item[at + 1..]).unwrap_or_else(|| mended(&text[..item[at].end], item[at].end, depth))))
            };
            Some(ExprKind::Object(items(&all[1..]).filter_map(pair).collect()))
        }
        _ => (0..all.len()).rev().take(MAX_CUTS).find_map(|last| closed(text, &all[..=last])).map(|expr| expr.kind),
    };
    Expr { kind: kind.unwrap_or(ExprKind::Template(Box::default())), span }
}

/// The elements of a list or an object, up to its closing bracket.
fn items(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    let mut depth = 0;
    let end = tokens.iter().position(|token| {
        depth += token.kind.nesting();
        depth < 0
    });
    let mut depth = 0;
    let separates = move |token: &Token| {
        depth += token.kind.nesting();
        depth == 0 && matches!(token.kind, Kind::Comma | Kind::Newline | Kind::UnclosedQuote)
    };
    tokens[..end.unwrap_or(tokens.len())].split(separates).filter(|item| !item.is_empty())
}

/// These tokens, with dots that lead nowhere taken out and with all that is open closed.
fn closed(text: &str, tokens: &[Token]) -> Option<Expr> {
    let (start, end) = (tokens[0].start, tokens.last()?.end);
    let (mut code, mut open) = (text[start..end].to_owned(), Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        let is_step =
            |next: &Token| matches!(next.kind, Kind::Word | Kind::Number | Kind::Operator) && next.start == token.end;
        match token.kind {
            Kind::Dot if !tokens.get(index + 1).is_some_and(is_step) => {
                code.replace_range(token.start - start..token.end - start, " ");
            }
            Kind::OpenBrace | Kind::OpenSequence => open.push('}'),
            Kind::OpenBracket => open.push(']'),
            Kind::OpenParen => open.push(')'),
            Kind::OpenQuote => open.push('"'),
            kind if kind == Kind::CloseQuote || kind.nesting() < 0 => _ = open.pop(),
            _ => {}
        }
    }
    code.extend(open.into_iter().rev());
    parsed(&code, start, end)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::base::source::Source;

    fn outline(body: &Body) -> String {
        let attributes = body.attributes.iter().map(|it| match &it.value.kind {
            ExprKind::Tuple(items) => format!("{}[{}]", it.name, items.len()),
            ExprKind::Object(items) => format!("{}:{}", it.name, items.len()),
            _ => it.name.to_string(),
        });
        let blocks = body.blocks.iter().map(|it| format!("{}{}({})", it.kind, it.labels.len(), outline(&it.body)));
        attributes.chain(blocks).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_block_with_a_syntax_error_keeps_its_other_parts() {
        for (text, expected) in [
            ("locals {\n  a = var.\n  b = 1\n}\n", "locals0(a b)"),
            ("locals {\n  a = f(\"${x\n  b = 1\n}\n", "locals0(a b)"),
            ("locals {\n  a = {\n    x =\n    y = 2\n  }\n  b\n  c = 1\n}\n", "locals0(a:2 c)"),
            ("stage \"s\" {\n  modules = [\"a\", \"b\n}\n", "stage1(modules[2])"),
            (
                "resource \"a\" \"b\" {\n  c {\n    d =\n\noutput \"e\" {\n  value = 1\n}\n",
                "resource2(c0(d)) output1(value)",
            ),
            ("variable \"a\" { default = }\n", "variable1(default)"),
        ] {
            let parsed = crate::syntax::parse(&Arc::new(Source::new("", text).drafted(true)), Dialect::Current);
            assert_eq!(outline(&parsed.body), expected, "{text}");
        }
    }
}
