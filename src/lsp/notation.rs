//! Evaluated values as a hover writes them. What is hidden is never looked into.

use crate::eval::root::datum::{Datum, Unknown};
use crate::syntax::{is_identifier, quote};

/// A collection that fits in this many characters stays on one line.
const WIDTH: usize = 72;
const MAX_TEXT: usize = 400;
const MAX_ELEMENTS: usize = 40;
const MAX_LINES: usize = 40;

pub const SENSITIVE: &str = "(sensitive value)";

pub fn written(datum: &Datum) -> String {
    let whole = write(datum);
    let lines: Vec<&str> = whole.lines().take(MAX_LINES + 1).collect();
    if lines.len() > MAX_LINES { lines[..MAX_LINES].join("\n") + "\n…" } else { whole }
}

fn write(datum: &Datum) -> String {
    let key = |name: &str| if is_identifier(name) { name.to_owned() } else { quote(name) };
    match datum {
        Datum::Null => "null".to_owned(),
        Datum::Bool(flag) => flag.to_string(),
        Datum::Number(digits) => digits.clone(),
        Datum::Text(text) if text.len() > MAX_TEXT => quote(&text[..text.floor_char_boundary(MAX_TEXT)]) + "…",
        Datum::Text(text) => quote(text),
        Datum::List(items) => collection(items.iter().map(write), ["[", "]"], ""),
        Datum::Map(fields) => {
            collection(fields.iter().map(|(name, it)| format!("{} = {}", key(name), write(it))), ["{", "}"], " ")
        }
        Datum::Blocks(blocks, _) => collection(blocks.iter().map(|it| write(&Datum::Map(it.clone()))), ["[", "]"], ""),
        Datum::Unknown(Unknown::UntilApply(_) | Unknown::EarlierStage(..)) => "(known after apply)".to_owned(),
        Datum::Unknown(Unknown::NotHere(reason)) => format!("(not known here: {reason})"),
        Datum::Hidden(_, true) => SENSITIVE.to_owned(),
        Datum::Hidden(..) => "(hidden)".to_owned(),
    }
}

fn collection(elements: impl ExactSizeIterator<Item = String>, [open, close]: [&str; 2], pad: &str) -> String {
    let more = (elements.len() > MAX_ELEMENTS).then(|| "…".to_owned());
    let elements: Vec<String> = elements.take(MAX_ELEMENTS).chain(more).collect();
    match elements.join(", ") {
        line if line.is_empty() => format!("{open}{close}"),
        line if line.len() <= WIDTH && !line.contains('\n') => format!("{open}{pad}{line}{pad}{close}"),
        _ => format!(
            "{open}\n  {}\n{close}",
            elements.join(if pad.is_empty() { ",\n" } else { "\n" }).replace('\n', "\n  ")
        ),
    }
}
