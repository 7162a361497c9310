//! Splits a shell script into statements and words. It runs nothing and expands nothing.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Operator,
    /// A line end or `;`.
    End,
    Comment,
    /// The lines of a here-document, with its closing marker.
    Document,
}

#[derive(Clone, Debug)]
pub struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
    pub range: Range<usize>,
}

/// The end of the piece of a word that starts at `start`: a character, an escape, a quotation or a substitution.
pub fn piece_end(text: &str, start: usize) -> usize {
    let mut closers = Vec::new();
    let mut characters = text[start..].char_indices().peekable();
    while let Some((_, character)) = characters.next() {
        let inside = closers.last().copied();
        match character {
            _ if inside == Some(character) => _ = closers.pop(),
            _ if inside == Some('\'') => {}
            '\\' => _ = characters.next(),
            '$' => {
                closers.extend(characters.next_if(|(_, next)| matches!(next, '(' | '{')).map(|(_, open)| closer(open)))
            }
            '`' | '"' => closers.push(character),
            '\'' if inside != Some('"') => closers.push(character),
            '(' if inside == Some(')') => closers.push(')'),
            _ => {}
        }
        if closers.is_empty() {
            break;
        }
    }
    characters.peek().map_or(text.len(), |(at, _)| start + at)
}

fn closer(open: char) -> char {
    if open == '(' { ')' } else { '}' }
}

pub fn tokens(text: &str) -> Vec<Token<'_>> {
    const OPERATORS: [&str; 11] = ["&&", "||", ">>", "<<<", "<<-", "<<", "|", "&", ">", "<", "("];
    let mut tokens: Vec<Token> = Vec::new();
    let mut marker: Option<&str> = None;
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let (kind, length) = match first {
            ' ' | '\t' => (None, 1),
            '\\' if rest.starts_with("\\\n") => (None, 2),
            '\n' if marker.is_some() => {
                (Some(Kind::Document), document_length(rest, marker.take().unwrap_or_default()))
            }
            '\n' | ';' => (Some(Kind::End), 1),
            '#' => (Some(Kind::Comment), rest.find('\n').unwrap_or(rest.len())),
            ')' => (Some(Kind::Operator), 1),
            _ => match OPERATORS.iter().find(|operator| rest.starts_with(**operator)) {
                Some(operator) => (Some(Kind::Operator), operator.len()),
                None => (Some(Kind::Word), word_length(rest)),
            },
        };
        if let Some(kind) = kind {
            if kind == Kind::Word && tokens.last().is_some_and(|last| matches!(last.text, "<<" | "<<-")) {
                marker = Some(rest[..length].trim_matches(['\'', '"', '\\']));
            }
            tokens.push(Token { kind, text: &rest[..length], range: at..at + length });
        }
        at += length;
    }
    tokens
}

fn word_length(text: &str) -> usize {
    let mut end = 0;
    while end < text.len() && !text[end..].starts_with([' ', '\t', '\n', ';', '&', '|', '<', '>', '(', ')']) {
        end = piece_end(text, end);
    }
    end
}

/// From the line end before a here-document to the end of its marker.
fn document_length(text: &str, marker: &str) -> usize {
    let mut length = 0;
    for line in text.split('\n').skip(1) {
        length += 1 + line.len();
        if line.trim_start_matches('\t') == marker {
            break;
        }
    }
    length
}

/// The top-level statements. A compound command is one statement, and a comment on a line of its own is one too.
pub fn statements<'s, 't>(tokens: &'s [Token<'t>]) -> Vec<&'s [Token<'t>]> {
    let mut found = Vec::new();
    let (mut start, mut depth, mut parentheses) = (0, 0_usize, 0_usize);
    let (mut starts_command, mut goes_on) = (true, false);
    for (index, token) in tokens.iter().enumerate() {
        match (token.kind, token.text) {
            (Kind::Word, "if" | "for" | "while" | "until" | "case" | "select") if starts_command => depth += 1,
            (Kind::Word, "{") => depth += 1,
            (Kind::Word, "fi" | "done" | "esac" | "}") if starts_command => depth = depth.saturating_sub(1),
            (Kind::Operator, "(") => parentheses += 1,
            (Kind::Operator, ")") => parentheses = parentheses.saturating_sub(1),
            (Kind::End, _) if depth + parentheses == 0 && !goes_on => {
                found.push(&tokens[start..index]);
                start = index + 1;
            }
            _ => {}
        }
        starts_command = token.kind != Kind::Word
            || token.text == "{"
            || (starts_command
                && matches!(token.text, "if" | "then" | "else" | "elif" | "while" | "until" | "do" | "!"));
        if !matches!(token.kind, Kind::End | Kind::Comment) {
            goes_on = matches!(token.text, "&&" | "||" | "|");
        }
    }
    found.push(&tokens[start..]);
    found.retain(|statement| !statement.is_empty());
    found
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn split(text: &str) -> Vec<&str> {
        let whole = |statement: &[Token]| &text[statement[0].range.start..statement[statement.len() - 1].range.end];
        statements(&tokens(text)).into_iter().map(whole).collect()
    }

    #[test]
    fn a_statement_ends_only_outside_quotes_and_compound_commands() {
        let parts = [
            "echo \"a\n$(b \"c;\") it's\"",
            "if [ -z $x ]; then\n  echo done\nfi",
            "one \\\n  two &&\n  three",
            "cat <<'END'\nit's\nEND",
            "case $1 in\n a) b ;;\nesac",
            "f() {\n  g\n}",
            "# it's",
        ];
        assert_eq!(split(&parts.join("\n")), parts);
    }

    proptest! {
        #[test]
        fn any_text_can_be_split(text in "[a-cé \n\"'`$(){}<>;#&|\\\\]{0,40}") {
            prop_assert!(split(&text).iter().all(|statement| !statement.is_empty()));
        }
    }
}
