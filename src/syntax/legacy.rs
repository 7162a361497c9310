//! Recognises the grammar of Terraform 0.11, to tell which side of that change a piece of text is on.

use std::ops::Range;

use super::Dialect;
use super::lexer::{Kind, Lexer, Token};

/// The tokens outside strings, with each string or heredoc as one [`Kind::Text`].
fn outline(text: &str) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut depth = 0_usize;
    for token in Lexer::new(text, Dialect::Legacy) {
        match token.kind {
            Kind::OpenQuote | Kind::OpenHeredoc => {
                if depth == 0 {
                    tokens.push(Token { kind: Kind::Stray, ..token });
                }
                depth += 1;
            }
            Kind::CloseQuote | Kind::CloseHeredoc => {
                depth = depth.saturating_sub(1);
                if let (0, Some(string)) = (depth, tokens.last_mut()) {
                    *string = Token { kind: Kind::Text, start: string.start, end: token.end };
                }
            }
            Kind::UnclosedQuote => break,
            Kind::Newline | Kind::Comment => {}
            // There, `a.b` is one name and `0x1F` one number.
            Kind::Dot | Kind::Word | Kind::Number if depth == 0 => match tokens.last_mut() {
                Some(last) if last.end == token.start && matches!(last.kind, Kind::Word | Kind::Number) => {
                    last.end = token.end
                }
                _ => tokens.push(token),
            },
            _ if depth == 0 => tokens.push(token),
            _ => {}
        }
    }
    tokens
}

/// The first token that the old parser would refuse.
pub fn first_unreadable(text: &str) -> Option<Range<usize>> {
    let mut open: Vec<Token> = Vec::new();
    let mut has_key = false;
    let mut after_equal = false;
    for token in outline(text) {
        let in_list = open.last().is_some_and(|bracket| bracket.kind == Kind::OpenBracket);
        let wants_value = after_equal || in_list;
        let fits = match token.kind {
            Kind::Minus if wants_value => continue,
            Kind::Word if wants_value => matches!(&text[token.range()], "true" | "false"),
            Kind::Word | Kind::Text => true,
            Kind::Number | Kind::OpenBracket => wants_value,
            Kind::Equal => has_key,
            Kind::OpenBrace => has_key || wants_value,
            Kind::Comma => !has_key && !after_equal,
            Kind::CloseBracket => in_list && open.pop().is_some(),
            Kind::CloseBrace => !has_key && !wants_value && open.pop().is_some(),
            _ => false,
        };
        if !fits {
            return Some(token.range());
        }
        if token.kind.nesting() > 0 {
            open.push(token);
        }
        has_key = !wants_value && matches!(token.kind, Kind::Word | Kind::Text);
        after_equal = token.kind == Kind::Equal;
    }
    let unfinished = (has_key || after_equal).then_some(text.len()..text.len());
    open.pop().map(Token::range).or(unfinished)
}

/// Whether the old parser reads `text`, which today's refuses at `offset`.
pub fn alone_reads(text: &str, offset: usize) -> bool {
    let in_string =
        outline(text).iter().any(|token| token.kind == Kind::Text && token.start < offset && offset < token.end);
    // Inside an interpolation the one difference is a name that starts with a digit: `aws_eip.1st.id`.
    let before = text.get(..offset).unwrap_or_default();
    let digit_first = before.ends_with(|c: char| c.is_ascii_digit())
        && before.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with('.')
        && text[offset..].starts_with(|c: char| c.is_alphabetic() || c == '_');
    (!in_string || digit_first) && first_unreadable(text).is_none()
}
