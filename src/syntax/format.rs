//! Lays out native syntax as the engines' `fmt` does, so that rewritten blocks stay formatted.

use unicode_segmentation::UnicodeSegmentation;

use super::Dialect;
use super::lexer::{Kind, Lexer, Token};

/// One line in the three columns that get aligned: `name`, `= value` and a comment.
#[derive(Default)]
struct Line {
    code: String,
    assignment: Option<String>,
    comment: Option<String>,
}

pub fn format(text: &str) -> String {
    format_as(text, Dialect::Current)
}

pub fn format_as(text: &str, dialect: Dialect) -> String {
    let tokens: Vec<Token> = Lexer::new(text, dialect).collect();
    let mut open: Vec<isize> = Vec::new();
    let mut lines: Vec<Line> =
        tokens.split(|token| token.kind == Kind::Newline).map(|tokens| line(text, tokens, &mut open)).collect();
    align(&mut lines, |line| &mut line.assignment);
    align(&mut lines, |line| &mut line.comment);
    lines.into_iter().map(|line| line.code).collect::<Vec<_>>().join("\n")
}

fn line(text: &str, mut tokens: &[Token], open: &mut Vec<isize>) -> Line {
    let net = |tokens: &[Token]| tokens.iter().map(|token| token.kind.nesting()).sum::<isize>();
    let mut line = Line::default();
    if let [rest @ .., last] = tokens
        && last.kind == Kind::Comment
        && !rest.is_empty()
        && (!text[last.range()].starts_with("/*") || text[last.end..].bytes().all(|byte| matches!(byte, b' ' | b'\t')))
    {
        line.comment = Some(text[last.range()].to_owned());
        tokens = rest;
    }
    if let Some(equal) = tokens.iter().position(|token| token.kind == Kind::Equal)
        && equal > 0
        && net(&tokens[equal..]) == 0
    {
        line.assignment = Some(spaced(text, &tokens[equal..]));
        tokens = &tokens[..equal];
    }
    // However many brackets a line opens, it indents what follows by one step.
    let mut change = net(tokens.split(|token| token.kind == Kind::OpenHeredoc).next().unwrap_or_default());
    while change < 0
        && let Some(last) = open.pop()
    {
        change += last;
        if change > 0 {
            open.push(std::mem::take(&mut change));
        }
    }
    if !tokens.is_empty() {
        line.code = "  ".repeat(open.len()) + &spaced(text, tokens);
    }
    if change > 0 {
        open.push(change);
    }
    line
}

/// Appends one cell to each line that has it, at the same column throughout a run of such lines.
fn align(lines: &mut [Line], cell: fn(&mut Line) -> &mut Option<String>) {
    let cells: Vec<Option<String>> = lines.iter_mut().map(|line| cell(line).take()).collect();
    let mut first = 0;
    for run in cells.chunk_by(|a, b| a.is_some() == b.is_some()) {
        let lines = &mut lines[first..first + run.len()];
        first += run.len();
        let widest = lines.iter().map(|line| width(&line.code)).max().unwrap_or(0);
        for (line, cell) in lines.iter_mut().zip(run.iter().flatten()) {
            let padding = widest + 1 - width(&line.code);
            line.code.extend(std::iter::repeat_n(' ', padding));
            line.code.push_str(cell);
        }
    }
}

fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.graphemes(true).count() }
}

fn spaced(text: &str, tokens: &[Token]) -> String {
    let mut out = String::new();
    for (index, token) in tokens.iter().enumerate() {
        let written = &text[token.range()];
        out.push_str(written);
        // The engines do not count `=>` among the operators after which a minus is a sign.
        let kind_of = |token: Token| if &text[token.range()] == "=>" { Kind::Stray } else { token.kind };
        let before = index.checked_sub(1).map(|index| kind_of(tokens[index]));
        if tokens.get(index + 1).is_some_and(|next| takes_space(before, token.kind, written, next.kind)) {
            out.push(' ');
        }
    }
    out
}

fn takes_space(before: Option<Kind>, this: Kind, written: &str, next: Kind) -> bool {
    use Kind::*;
    match (this, next) {
        (Word, OpenParen | DoubleColon) | (DoubleColon, Word) | (Dot, _) | (_, Dot | Comma | Ellipsis) => false,
        (Comma, _) => true,
        (Text | OpenQuote | OpenHeredoc, _) | (_, Text | CloseQuote | CloseHeredoc) => false,
        (Word, _) if written == "in" && before == Some(Word) => true,
        (Word | Number | CloseBrace | CloseBracket | CloseParen | CloseSequence, OpenBracket) | (Bang, _) => false,
        (Minus, _) => !matches!(
            before,
            None | Some(
                OpenParen | OpenBrace | OpenBracket | Equal | Colon | Comma | Question | Operator | Minus | Bang
            )
        ),
        (OpenBrace, CloseBrace) | (CloseSequence, OpenSequence) => false,
        (OpenBrace, _) | (_, CloseBrace) | (OpenSequence, OpenBrace) | (CloseBrace, CloseSequence) => true,
        _ => this.nesting() <= 0 && next.nesting() >= 0,
    }
}
