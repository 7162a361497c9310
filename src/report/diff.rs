//! Changes to files, as a unified diff.

use std::fmt::Write;
use std::time::Duration;

use annotate_snippets::renderer::{AnsiColor, Style};
use similar::TextDiff;

use super::BOLD;
use super::human::printable;

/// Past this, a longer diff will do in place of the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

/// `None` is a file that is not there.
pub fn render(path: &str, old: Option<&[u8]>, new: Option<&[u8]>) -> String {
    let side = |prefix: &str, content: Option<&[u8]>| {
        content.map_or_else(|| "/dev/null".to_owned(), |_| format!("{prefix}/{}", printable(path)))
    };
    let (from, to) = (side("a", old), side("b", new));
    let (Some(old), Some(new)) = (as_text(old), as_text(new)) else {
        return format!("Binary files {from} and {to} differ\n");
    };
    let mut out = format!("{BOLD}--- {from}{BOLD:#}\n{BOLD}+++ {to}{BOLD:#}\n");
    let hunks = lines(old, new).unified_diff().to_string();
    for line in hunks.split_terminator('\n') {
        let style = match line.chars().next() {
            Some('+') => AnsiColor::Green.on_default(),
            Some('-') => AnsiColor::Red.on_default(),
            Some('@') => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        _ = writeln!(out, "{style}{line}{style:#}");
    }
    out
}

/// A change of nothing but the executable bit.
pub fn of_mode(path: &str, executable: bool) -> String {
    let (old, new) = if executable { (644, 755) } else { (755, 644) };
    format!("{BOLD}diff --git a/{0} b/{0}{BOLD:#}\nold mode 100{old}\nnew mode 100{new}\n", printable(path))
}

/// Text that a terminal would act on counts as binary.
fn as_text(content: Option<&[u8]>) -> Option<&str> {
    let is_plain = |text: &&str| !text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\r' | '\t'));
    str::from_utf8(content.unwrap_or_default()).ok().filter(is_plain)
}

pub fn lines<'t>(old: &'t str, new: &'t str) -> TextDiff<'t, 't, 't, str> {
    TextDiff::configure().timeout(PATIENCE).diff_lines(old, new)
}
