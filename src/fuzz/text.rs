//! The parser and the formatter.

use std::sync::Arc;

use super::render;
use crate::base::diagnostic::Report;
use crate::base::source::Source;
use crate::report::human;
use crate::syntax::{self, Dialect, Style};

/// Spans are true, and text that parses still parses once it is formatted.
pub fn parser(data: &[u8]) {
    let source = Arc::new(Source::decode("main.tf", data.to_vec()));
    for dialect in [Dialect::Legacy, Dialect::Current] {
        _ = syntax::parse_template(&source.text, dialect, &|at| at);
        let parsed = syntax::parse(&source, dialect);
        parsed.body.each_value(&mut |value| {
            value.each_node(&mut |node| {
                let written = &source.text[node.span.range()];
                assert!(
                    value.span.contains(node.span) && node.as_path().is_none_or(|(root, _)| written.starts_with(root))
                );
            });
        });
        if dialect == Dialect::Current && parsed.diagnostics.is_empty() {
            let formatted = Arc::new(Source::new("formatted.tf", syntax::format(&source.text)));
            let again = syntax::parse(&formatted, dialect);
            assert!(again.diagnostics.is_empty(), "{}", human::render(&Report::new(again.diagnostics)));
        }
        render(parsed.diagnostics);
    }
}

/// What `fmt` writes, it can read again. It changes nothing but blanks, unless it is to replace old idioms.
pub fn formatter(data: &[u8]) {
    let without_blanks = |text: &str| text.trim_start_matches('\u{feff}').replace([' ', '\t', '\r'], "");
    // Once its byte order mark is gone, a text with a NUL near its start is taken for UTF-16.
    if data.iter().take(8).any(|byte| *byte == 0) {
        return;
    }
    for style in [Style::Current, Style::SpacingOnly] {
        let Ok(new) = syntax::canonical("main.tf", data, style) else { continue };
        if let Err(faults) = syntax::canonical("main.tf", new.as_bytes(), style) {
            panic!("{}", human::render(&Report::new(faults)));
        }
        if style == Style::SpacingOnly {
            assert_eq!(without_blanks(&new), without_blanks(&String::from_utf8_lossy(data)));
            assert_eq!(legacy_strings(new.as_bytes()), legacy_strings(data));
        }
    }
}

fn legacy_strings(file: &[u8]) -> Vec<String> {
    let mut strings = Vec::new();
    let parsed = syntax::parse(&Arc::new(Source::decode("main.tf", file.to_vec())), Dialect::Legacy);
    parsed.body.each_value(&mut |value| value.each_node(&mut |node| strings.extend(node.as_str().map(str::to_owned))));
    strings
}
