//! Parses native syntax one top-level item at a time, and carries on after an error.

use std::sync::Arc;

use hcl::edit::parser;
use rustc_hash::FxHashMap;

use super::lower::Lowering;
use super::mask::{Fault, Goal, MAX_FILE_TOKENS, Objects, mask, too_deep};
use super::{Body, Dialect, Expr, Parsed, legacy, salvage};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::{Place, Source, Span};

/// After this many syntax errors the rest of a file is given up: it is probably no HCL at all.
const MAX_ERRORS: usize = 20;
/// Each repeated argument costs another parse of its block. This bounds the bytes parsed again.
const MAX_REPARSED: usize = 16 * 1024 * 1024;

/// What is left of the work that one file may cost.
struct Budget {
    tokens: usize,
    reparsed: usize,
}

pub fn parse(source: &Arc<Source>, dialect: Dialect) -> Parsed {
    let text = &source.text;
    let mut parsed = Parsed::default();
    let mut at = 0;
    let mut budget = Budget { tokens: MAX_FILE_TOKENS, reparsed: MAX_REPARSED };
    while at < text.len() {
        match item(source, at, dialect, &mut budget, &mut parsed) {
            Ok(length) => at += length,
            Err((fault, _)) if budget.tokens == 0 => {
                let place = Place::new(source, Span::new(at + fault.range.start, at + fault.range.end));
                let diagnostics = vec![Diagnostic::error(Code::LimitExceeded, place, fault.message)];
                return Parsed { diagnostics, damaged: vec![Span::new(0, text.len())], ..Parsed::default() };
            }
            Err((fault, length)) => at = recover(source, at, fault, length, dialect, &mut parsed),
        }
    }
    repeated_arguments(source, &parsed.body, dialect, |_| false, &mut parsed.diagnostics);
    if source.is_draft {
        salvage::add(text, &parsed.damaged, &mut parsed.body);
    }
    parsed.body.blocks.shrink_to_fit();
    parsed
}

/// Parses the item at `start` into `parsed` and gives its length.
/// A failure comes with the item's length too, when that is known.
fn item(
    source: &Arc<Source>,
    start: usize,
    dialect: Dialect,
    budget: &mut Budget,
    parsed: &mut Parsed,
) -> Result<usize, (Fault, Option<usize>)> {
    let rest = &source.text[start..];
    let old = (dialect == Dialect::Legacy).then(|| legacy::item(rest).ok()).flatten();
    if let Some((range, message)) = old.as_ref().and_then(legacy::Item::misread) {
        return Err((Fault::new(range, message), None));
    }
    // The old parser may end a heredoc, and so the item, sooner than today's would.
    let rest = old.map_or(rest, |old| &rest[..old.length]);
    let mut masked =
        mask(rest, Goal::Item, dialect, Objects::AsLists, &mut budget.tokens).map_err(|fault| (fault, None))?;
    let length = masked.len();
    let original = &rest[..length];
    let invalid = &source.saved.invalid;
    let within = invalid[invalid.partition_point(|&at| at < start)..].iter().map(|at| at - start);
    if let Some(at) = within.take_while(|&at| at < length).find(|&at| masked[at] != b' ') {
        return Err((Fault::new(at..at + 3, "this character is not UTF-8; save the file as UTF-8"), Some(length)));
    }
    // What comes before the item is often a licence, which the parser would pass over slowly, more than once.
    let blank = length - masked.trim_ascii_start().len();
    let mut renames = 0;
    loop {
        let text = as_text(&masked[blank..]);
        match parser::parse_body(text) {
            Ok(body) => {
                let locate = &|at| start + blank + at;
                Lowering { original: &original[blank..], masked: text, locate }.body(&body, &mut parsed.body);
                if dialect == Dialect::Legacy
                    && let Err(range) = legacy::item(original)
                {
                    let place = Place::new(source, Span::new(start + range.start, start + range.end));
                    let help = "there, an expression stands inside a string, as in \"${var.name}\"";
                    parsed
                        .diagnostics
                        .push(Diagnostic::error(Code::Syntax, place, "Terraform 0.11 cannot read this").help(help));
                }
                return Ok(length);
            }
            Err(error) if error.message().contains("redefined attribute") && budget.reparsed >= length => {
                budget.reparsed -= length;
                renames += 1;
                rename(&mut masked[blank + error.location().offset()..], renames);
            }
            Err(error) => {
                let again = |text: &str| parser::parse_body(text).err();
                let error = again(as_text(&masked)).unwrap_or(error);
                return Err((explain(original, Goal::Item, dialect, error, again), Some(length)));
            }
        }
    }
}

fn as_text(masked: &[u8]) -> &str {
    std::str::from_utf8(masked).expect("masking replaces whole characters with ASCII")
}

/// Overwrites the name at the start of `text` with the `number`th made-up name of its length.
fn rename(text: &mut [u8], mut number: usize) {
    for byte in text.iter_mut().take_while(|byte| !matches!(byte, b' ' | b'\t' | b'=')) {
        *byte = b'A' + (number % 26) as u8;
        number /= 26;
    }
}

/// Words a parser error in terms of what the user wrote.
fn explain(
    original: &str,
    goal: Goal,
    dialect: Dialect,
    error: parser::Error,
    parse_again: impl Fn(&str) -> Option<parser::Error>,
) -> Fault {
    // hcl-edit takes quadratic time over a large object, so only small items are parsed as written.
    let as_written = (original.len() < 64 * 1024)
        .then(|| mask(original, goal, dialect, Objects::AsWritten, &mut { MAX_FILE_TOKENS }).ok())
        .flatten();
    let error = as_written
        .and_then(|masked| parse_again(as_text(&masked)))
        .filter(|again| !again.message().contains("redefined"))
        .unwrap_or(error);
    let at = original.floor_char_boundary(error.location().offset());
    let found = original[at..].chars().next();
    let range = at..at + found.filter(|&c| c != '\n').map_or(0, char::len_utf8);
    let message = match (found, error.message()) {
        (_, message) if message.contains("nesting depth") => return too_deep(range),
        (_, message) if message.contains("chained binary") => {
            return Fault::limit(range, "at most 128 operators may be chained; group them with locals");
        }
        (Some('“' | '”' | '‘' | '’' | '„'), _) => "this is a curly quote; write a straight `\"`".to_owned(),
        (Some('\u{a0}' | '\u{200b}' | '\u{feff}'), _) => "this is an invisible character, not a plain space".to_owned(),
        (_, message) if message.starts_with("invalid expression") => "expected an expression".to_owned(),
        (_, message) if message.starts_with("invalid escape") => {
            "this is no escape sequence; write `\\\\` for a backslash".to_owned()
        }
        (Some('%'), "unexpected token") => "this directive is unknown, or closes nothing".to_owned(),
        (_, "expected newline or eof") => "expected the end of the line".to_owned(),
        (_, message) if message.starts_with("invalid block body") => {
            "expected `}`; a block on one line holds one argument and nothing else".to_owned()
        }
        (_, message) => message.to_owned(),
    };
    Fault::new(range, message)
}

/// Records a fault in the item at `start`, and gives the offset at which to go on.
fn recover(
    source: &Arc<Source>,
    start: usize,
    fault: Fault,
    length: Option<usize>,
    dialect: Dialect,
    parsed: &mut Parsed,
) -> usize {
    let text = &source.text;
    let at = start + fault.range.start;
    let begin = discard_earlier_half(text, start, &mut parsed.body);
    let old_length = legacy::item(&text[begin..])
        .ok()
        .filter(legacy::Item::is_valid)
        .map(|old| old.length)
        .filter(|length| at <= begin + length && start < begin + length);
    let only_legacy = !fault.is_limit && old_length.is_some();
    let end = match length {
        _ if only_legacy && dialect == Dialect::Legacy => begin + old_length.unwrap_or_default(),
        _ if parsed.damaged.len() + 1 >= MAX_ERRORS => text.len(),
        Some(length) if begin == start => start + length,
        _ => next_block(text, at),
    };
    parsed.damaged.push(Span::new(begin, end));
    let place = Place::new(source, Span::new(at, start + fault.range.end));
    parsed.diagnostics.push(match dialect {
        _ if fault.is_limit => Diagnostic::error(Code::LimitExceeded, place, fault.message),
        Dialect::Legacy if only_legacy => Diagnostic::warning(
            Code::LegacySyntax,
            place,
            "only Terraform 0.11's parser reads this, so its block is not checked",
        )
        .help(format!("later engines say: {}", fault.message)),
        _ => Diagnostic::error(Code::Syntax, place, fault.message)
            .help_if(only_legacy.then_some("only Terraform 0.11's parser reads this form")),
    });
    end
}

/// A `}` too many closes its block early, and the rest of the block then parses as
/// top-level items until one fails. Takes all that back, and gives where it began.
fn discard_earlier_half(text: &str, start: usize, body: &mut Body) -> usize {
    let in_first_column = |at: usize| at == 0 || text.as_bytes()[at - 1] == b'\n';
    if !text[start..].trim_start().starts_with('}') {
        return start;
    }
    let Some(index) = body.blocks.iter().rposition(|block| in_first_column(block.header.start())) else {
        return start;
    };
    let begin = body.blocks[index].header.start();
    body.blocks.truncate(index);
    body.attributes.retain(|attribute| attribute.name.span.start() < begin);
    begin
}

/// The start of the first line after `at` that looks like the header of a top-level block.
fn next_block(text: &str, at: usize) -> usize {
    let mut lines = text[at..].split_inclusive('\n');
    let mut offset = at + lines.next().map_or(0, str::len);
    for line in lines {
        let header = line.split_once('{').map_or("", |(header, _)| header);
        let labelled = header.contains(" \"") && !header.contains(['=', '$', '(', ':']);
        if header.starts_with(|c: char| c.is_ascii_lowercase())
            && (labelled || matches!(header.trim_end(), "locals" | "terraform" | "moved" | "import" | "removed"))
        {
            break;
        }
        offset += line.len();
    }
    offset
}

/// `may_repeat` picks the values that may stand for blocks, and so are no arguments at all.
pub(super) fn repeated_arguments(
    source: &Arc<Source>,
    body: &Body,
    dialect: Dialect,
    may_repeat: fn(&Expr) -> bool,
    found: &mut Vec<Diagnostic>,
) {
    const SCAN_UP_TO: usize = 16;
    const MAX_REPORTED: usize = 1000;
    let mut seen = FxHashMap::default();
    for (index, attribute) in body.attributes.iter().enumerate() {
        let name = &attribute.name;
        let first = if body.attributes.len() <= SCAN_UP_TO {
            body.attributes[..index].iter().map(|earlier| &earlier.name).find(|earlier| earlier.text == name.text)
        } else {
            seen.insert(&name.text, name)
        };
        if let Some(first) = first.filter(|_| found.len() < MAX_REPORTED && !may_repeat(&attribute.value)) {
            let new = if dialect == Dialect::Legacy { Diagnostic::warning } else { Diagnostic::error };
            let diagnostic =
                new(Code::DuplicateDeclaration, Place::new(source, name.span), format!("`{name}` is set twice"));
            found.push(diagnostic.also(Place::new(source, first.span), "first set here"));
        }
    }
    // A repeated local is a second declaration, which is the checker's to report.
    for block in body.blocks.iter().filter(|block| block.kind.text != "locals" || dialect == Dialect::Legacy) {
        repeated_arguments(source, &block.body, dialect, may_repeat, found);
    }
}

/// A syntax error in a text that is not a file of its own.
#[derive(Debug)]
pub struct SyntaxError {
    pub span: Span,
    pub message: String,
    pub code: Code,
}

/// Parses a template. `locate` maps an offset in `text` to one in the file that holds it.
pub fn parse_template(text: &str, dialect: Dialect, locate: &dyn Fn(usize) -> usize) -> Result<Expr, SyntaxError> {
    fragment(text, Goal::Template, dialect, locate, parser::parse_template, |lowering, tree| {
        lowering.bare_template(tree)
    })
}

/// Parses one expression, as [`parse_template`] does a template.
pub fn parse_expression(text: &str, locate: &dyn Fn(usize) -> usize) -> Result<Expr, SyntaxError> {
    let indent = text.len() - text.trim_start().len();
    let parse = |masked: &str| parser::parse_expr(masked.trim_end());
    fragment(text.trim(), Goal::Expression, Dialect::Current, &|at| locate(indent + at), parse, |lowering, tree| {
        lowering.expression(tree)
    })
}

fn fragment<T>(
    original: &str,
    goal: Goal,
    dialect: Dialect,
    locate: &dyn Fn(usize) -> usize,
    parse: impl Fn(&str) -> Result<T, parser::Error>,
    lower: impl Fn(&Lowering, &T) -> Expr,
) -> Result<Expr, SyntaxError> {
    let lowered = mask(original, goal, dialect, Objects::AsLists, &mut { MAX_FILE_TOKENS }).and_then(|masked| {
        let masked = as_text(&masked);
        match parse(masked) {
            Ok(tree) => Ok(lower(&Lowering { original, masked, locate }, &tree)),
            Err(error) => Err(explain(original, goal, dialect, error, |text| parse(text).err())),
        }
    });
    lowered.map_err(|fault| SyntaxError {
        span: Span::new(locate(fault.range.start), locate(fault.range.end)),
        message: fault.message,
        code: if fault.is_limit { Code::LimitExceeded } else { Code::Syntax },
    })
}
