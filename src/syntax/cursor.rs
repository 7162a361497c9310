//! What stands around an offset in text that may be half typed. It goes by tokens, so it needs no sound expression.

use super::lexer::{Kind, Lexer, Token};
use super::{Attribute, Block, Body, Dialect, Expr, salvage};
use crate::base::source::Span;

pub struct Cursor<'t> {
    /// The blocks around it, outermost first.
    pub blocks: Vec<&'t Block>,
    /// The argument in whose value it is.
    pub attribute: Option<&'t Attribute>,
    pub spot: Spot<'t>,
    /// The keys of the objects in whose values it is, outermost first.
    pub keys: Vec<&'t str>,
    /// The innermost call around it, and the index of the argument.
    pub call: Option<(&'t str, usize)>,
    /// The symbols of each `for` around it with the collection, outermost first.
    pub loops: Vec<(Vec<&'t str>, Expr)>,
    /// The word that it touches, or the contents of its string. It may be empty.
    pub word: Span,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Spot<'t> {
    /// Where the name of an argument or the type of a block goes.
    Name,
    /// In a label of a block of this type, after these labels.
    Label(&'t str, Vec<&'t str>),
    /// Where a key of an object goes, bare or quoted.
    Key { is_quoted: bool },
    /// In a quoted string.
    Text,
    /// In an expression. After a dot, with all that the step is applied to, such as `var.a[0]`.
    Code(Option<Span>),
    /// In a comment, a number, or the plain text of a heredoc or a template.
    Nowhere,
}

/// An open bracket or string.
struct Frame<'t> {
    /// Its index among the tokens.
    at: usize,
    commas: usize,
    /// In an object, the key whose value is being read.
    key: Option<&'t str>,
    /// The index of the token with which the current key or element starts.
    item: usize,
}

impl<'t> Cursor<'t> {
    /// `body` is the tree of `text`, parsed as a draft.
    pub fn in_file(text: &'t str, mut body: &'t Body, offset: usize) -> Self {
        let mut blocks = Vec::new();
        while let Some(block) = body.blocks.iter().find(|it| (it.inner.start()..=it.inner.end()).contains(&offset)) {
            blocks.push(block);
            body = &block.body;
        }
        let holds = |it: &&Attribute| {
            let (before, after) = (text.get(it.name.span.end()..offset), text.get(it.value.span.end()..offset));
            before.is_some_and(|it| it.contains('=')) && after.is_none_or(|it| !it.contains('\n'))
        };
        if let Some(attribute) = body.attributes.iter().rfind(holds) {
            let mut all = salvage::tokens(text, attribute.name.span.end()).skip_while(|it| it.kind != Kind::Equal);
            all.next();
            return Self {
                blocks,
                attribute: Some(attribute),
                ..Self::in_code(text, all, offset, attribute.value.span.end())
            };
        }
        let ends =
            body.attributes.iter().map(|it| it.value.span.end()).chain(body.blocks.iter().map(|it| it.span().end()));
        let start =
            ends.chain(blocks.last().map(|it| it.inner.start())).filter(|end| *end <= offset).max().unwrap_or(0);
        let before: Vec<Token> = salvage::tokens(text, start).take_while(|token| token.start < offset).collect();
        let is_line_end = |token: &Token| matches!(token.kind, Kind::Newline | Kind::UnclosedQuote);
        let (spot, word) = in_header(text, before.rsplit(is_line_end).next().unwrap_or_default(), offset);
        Self { blocks, attribute: None, spot, keys: Vec::new(), call: None, loops: Vec::new(), word }
    }

    pub fn in_template(text: &'t str, offset: usize) -> Self {
        let mut cursor = Self::in_code(text, Lexer::template(text, Dialect::Current), offset, text.len());
        let mut depth = 0;
        let before = Lexer::template(text, Dialect::Current).take_while(|token| token.end <= offset);
        before.for_each(|token| depth += token.kind.nesting());
        if depth <= 0 {
            cursor.spot = Spot::Nowhere;
        }
        cursor
    }

    fn in_code(text: &'t str, all: impl Iterator<Item = Token>, offset: usize, end: usize) -> Self {
        let mut all: Vec<Token> = all.take_while(|token| token.start < offset.max(end)).collect();
        let is_in_comment = all.iter().any(|token| is_in_comment(text, *token, offset));
        all.retain(|token| token.kind != Kind::Comment);
        let before = &all[..all.partition_point(|token| token.start < offset)];
        let (frames, mut loops) = frames(text, before);
        let kind_of = |frame: &Frame| before[frame.at].kind;
        let is_loop = |frame: &Frame| header_of_loop(text, &all[frame.at + 1..]).is_some();
        let is_at_key = |frame: &Frame| kind_of(frame) == Kind::OpenBrace && frame.key.is_none() && !is_loop(frame);

        loops.extend(frames.iter().map(|frame| frame.at).filter(|at| before[*at].kind != Kind::OpenSequence));
        loops.sort_unstable();
        let loops = loops.into_iter().filter_map(|at| {
            let (symbols, collection) = header_of_loop(text, &all[at + 1..])?;
            let (first, last) = (collection.first()?, collection.last()?);
            (last.end < offset).then(|| (symbols, salvage::mended(&text[..last.end], first.start, 0)))
        });
        let call = frames.iter().rev().filter(|frame| kind_of(frame) == Kind::OpenParen).find_map(|frame| {
            let name = &before[start_of_name(&before[..frame.at])?..frame.at];
            Some((&text[name[0].start..name.last()?.end], frame.commas))
        });

        let mut word = word_at(text, offset);
        let earlier = &before[..before.partition_point(|token| token.start < word.start())];
        let spot = match (frames.split_last(), earlier) {
            _ if is_in_comment => Spot::Nowhere,
            (Some((top, _)), _) if kind_of(top) == Kind::OpenHeredoc => Spot::Nowhere,
            (Some((top, outer)), _) if kind_of(top) == Kind::OpenQuote => {
                word = contents(text, &all[top.at..], offset);
                if outer.last().is_some_and(is_at_key) { Spot::Key { is_quoted: true } } else { Spot::Text }
            }
            (_, [path @ .., Token { kind: Kind::Dot, .. }]) => start_of_path(text, path)
                .map_or(Spot::Nowhere, |at| Spot::Code(Some(Span::new(path[at].start, path[path.len() - 1].end)))),
            _ if text[word.range()].starts_with(|c: char| c.is_ascii_digit()) => Spot::Nowhere,
            (Some((top, _)), _) if is_at_key(top) => Spot::Key { is_quoted: false },
            _ => Spot::Code(None),
        };
        let keys = frames.iter().filter_map(|frame| frame.key).collect();
        Self { blocks: Vec::new(), attribute: None, spot, keys, call, loops: loops.collect(), word }
    }
}

/// Whether a line may be put before the one that starts at `offset`, which it may not inside a string or a comment.
pub fn is_between_tokens(text: &str, offset: usize) -> bool {
    let before: Vec<Token> = Lexer::new(text, Dialect::Current).take_while(|token| token.start < offset).collect();
    let is_string = |frame: &Frame| matches!(before[frame.at].kind, Kind::OpenQuote | Kind::OpenHeredoc);
    before.last().is_none_or(|last| last.end <= offset) && !frames(text, &before).0.last().is_some_and(is_string)
}

fn is_in_comment(text: &str, token: Token, offset: usize) -> bool {
    let is_closed = text[token.range()].starts_with("/*");
    token.kind == Kind::Comment && token.start < offset && offset + usize::from(is_closed) <= token.end
}

fn word_at(text: &str, offset: usize) -> Span {
    let is_part = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    let start = text[..offset].trim_end_matches(is_part).len();
    let start = offset - text[start..offset].trim_start_matches('-').len();
    Span::new(start, text.len() - text[offset..].trim_start_matches(is_part).len())
}

/// What lies between the quotes of the string that `tokens` start with. One that is not closed ends at `offset`.
fn contents(text: &str, tokens: &[Token], offset: usize) -> Span {
    let mut depth = 0;
    let close = tokens.iter().find(|token| {
        depth += i32::from(token.kind == Kind::OpenQuote);
        depth -= i32::from(matches!(token.kind, Kind::CloseQuote | Kind::UnclosedQuote));
        depth == 0
    });
    // In `["a, "b"]`, the quote that seems to close the first string opens the second.
    let is_own =
        |close: &&Token| close.kind == Kind::CloseQuote && !text[close.end..].starts_with(char::is_alphanumeric);
    Span::new(tokens[0].end, close.filter(is_own).map_or(offset, |close| close.start.max(offset)))
}

/// `line` has the tokens of the line before `offset`.
fn in_header<'t>(text: &'t str, line: &[Token], offset: usize) -> (Spot<'t>, Span) {
    let word = word_at(text, offset);
    let quotes: Vec<&Token> = line.iter().filter(|it| matches!(it.kind, Kind::OpenQuote | Kind::CloseQuote)).collect();
    match (line, quotes.last()) {
        ([.., last], _) if is_in_comment(text, *last, offset) => (Spot::Nowhere, word),
        ([], _) => (Spot::Name, word),
        ([only], _) if only.kind == Kind::Word && only.end >= offset => (Spot::Name, word),
        ([first, ..], Some(open)) if first.kind == Kind::Word && open.kind == Kind::OpenQuote => {
            let labels = quotes.chunks_exact(2).map(|pair| &text[pair[0].end..pair[1].start]).collect();
            (Spot::Label(&text[first.range()], labels), word)
        }
        _ => (Spot::Nowhere, word),
    }
}

/// What is open after these tokens, and the indexes of the `%{ for }` directives that are.
fn frames<'t>(text: &'t str, tokens: &[Token]) -> (Vec<Frame<'t>>, Vec<usize>) {
    let (mut open, mut directives): (Vec<Frame>, Vec<usize>) = Default::default();
    for (at, token) in tokens.iter().enumerate() {
        let is_directive = at > 0 && text[tokens[at - 1].range()].starts_with("%{");
        match (token.kind, open.last_mut()) {
            (Kind::Word, _) if is_directive && &text[token.range()] == "for" => directives.push(at - 1),
            (Kind::Word, _) if is_directive && &text[token.range()] == "endfor" => _ = directives.pop(),
            (kind, _) if kind.nesting() > 0 || matches!(kind, Kind::OpenQuote | Kind::OpenHeredoc) => {
                open.push(Frame { at, commas: 0, key: None, item: at + 1 });
            }
            (Kind::CloseQuote | Kind::UnclosedQuote | Kind::CloseHeredoc, _) => _ = open.pop(),
            (kind, _) if kind.nesting() < 0 => _ = open.pop(),
            (Kind::Comma | Kind::Newline, Some(top)) => {
                top.commas += usize::from(token.kind == Kind::Comma);
                (top.key, top.item) = (None, at + 1);
            }
            (Kind::Equal | Kind::Colon, Some(top)) if top.key.is_none() && tokens[top.at].kind == Kind::OpenBrace => {
                top.key = Some(text[tokens[top.item].start..token.start].trim().trim_matches('"'));
            }
            _ => {}
        }
    }
    (open, directives)
}

/// The symbols and the collection of the `for` that these tokens start with.
fn header_of_loop<'t, 'k>(text: &'t str, tokens: &'k [Token]) -> Option<(Vec<&'t str>, &'k [Token])> {
    let first = tokens.iter().position(|token| token.kind != Kind::Newline)?;
    let rest = tokens[first + 1..].as_ref();
    (&text[tokens[first].range()] == "for" && rest.first()?.kind == Kind::Word).then_some(())?;
    let at = rest.iter().take(4).position(|token| &text[token.range()] == "in")?;
    let symbols = rest[..at].iter().filter(|token| token.kind == Kind::Word).map(|token| &text[token.range()]);
    let (mut depth, mut conditions) = (0, 0);
    let length = rest[at + 1..].iter().position(|token| {
        depth += token.kind.nesting();
        conditions += i32::from(depth == 0 && token.kind == Kind::Question);
        conditions -= i32::from(depth == 0 && token.kind == Kind::Colon);
        depth < 0 || conditions < 0
    });
    Some((symbols.collect(), &rest[at + 1..][..length.unwrap_or(rest.len() - at - 1)]))
}

/// The index at which the name that these tokens end with starts, with its namespace.
fn start_of_name(tokens: &[Token]) -> Option<usize> {
    match tokens {
        [rest @ .., Token { kind: Kind::DoubleColon, .. }, Token { kind: Kind::Word, .. }] => start_of_name(rest),
        [rest @ .., Token { kind: Kind::Word, .. }] => Some(rest.len()),
        _ => None,
    }
}

/// The same for a name, a call or brackets, with the steps that follow.
fn start_of_path(text: &str, tokens: &[Token]) -> Option<usize> {
    let mut at = tokens.len().checked_sub(1)?;
    loop {
        let token = tokens[at];
        if token.kind.nesting() < 0 {
            let mut depth = 0;
            at = tokens[..=at].iter().rposition(|token| {
                depth += token.kind.nesting();
                depth == 0
            })?;
            let is_applied =
                |it: &Token| it.end == tokens[at].start && (it.kind == Kind::Word || it.kind.nesting() < 0);
            if !tokens[..at].last().is_some_and(is_applied) {
                return Some(at);
            }
            at -= 1;
        } else if at > 1 && matches!(tokens[at - 1].kind, Kind::Dot | Kind::DoubleColon) {
            (matches!(token.kind, Kind::Word | Kind::Number) || &text[token.range()] == "*").then_some(())?;
            at -= 2;
        } else {
            return (token.kind == Kind::Word).then_some(at);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::base::source::Source;

    #[test]
    fn the_spot_is_found_in_half_typed_text() {
        for (marked, expected) in [
            ("locals {\n  a = f(1, var.x[0].|\n}\n", "after var.x[0] in f#1"),
            ("locals {\n  a = \"x-${[for k, v in local.m : v.|\n}\n", "after v for k,v"),
            ("locals {\n  a = { b = { |\n}\n", "Key { is_quoted: false } under b"),
            ("locals {\n  a = 1 # var.|\n}\n", "Nowhere"),
            ("locals {\n  a = 1\n  b|\n}\n", "Name"),
            ("locals {\n  a = |\n}\n", "Code(None)"),
            ("stage \"s\" {\n  modules = [\n    \"a|\n", "Text"),
            ("resource \"a\" \"|", "Label(\"resource\", [\"a\"])"),
        ] {
            let source = Arc::new(Source::new("", marked.replace('|', "")).drafted(true));
            let parsed = crate::syntax::parse(&source, Dialect::Current);
            let cursor = Cursor::in_file(&source.text, &parsed.body, marked.find('|').unwrap());
            let mut found = match cursor.spot {
                Spot::Code(Some(path)) => format!("after {}", source.slice(path)),
                other => format!("{other:?}"),
            };
            found.extend(cursor.call.map(|(name, index)| format!(" in {name}#{index}")));
            found.extend(cursor.loops.iter().map(|(symbols, _)| format!(" for {}", symbols.join(","))));
            found.extend(cursor.keys.iter().map(|key| format!(" under {key}")));
            assert_eq!(found, expected, "{marked}");
        }
    }
}
