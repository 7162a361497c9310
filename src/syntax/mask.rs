//! Rewrites text, byte for byte, into a form that hcl-edit reads as the engines read the original.
//!
//! Nothing moves, so every span that the parser gives is true of the original:
//!
//! - Comments, and line ends where the language ignores them, become spaces.
//! - An object becomes a list of keys and values in turn, since hcl-edit refuses
//!   a repeated key and takes quadratic time to look for one.
//! - A heredoc line that merely starts with the marker is disguised, and an
//!   empty heredoc becomes a string.
//! - A number that is too large for a double becomes zero.
//! - A string of plain text becomes a name, which hcl-edit reads several times faster.
//!
//! On the way it refuses what hcl-edit would wrongly accept, most of it line
//! ends in places where they matter.

use std::ops::Range;

use super::Dialect;
use super::lexer::{Kind, Lexer, Token};

/// The most tokens in one top-level item. It bounds the parser's memory.
const MAX_TOKENS: usize = 2_000_000;
/// The most in one file. It bounds the syntax tree's.
pub const MAX_FILE_TOKENS: usize = 5_000_000;
/// Bytes that are copied at a time, since where an item ends is not known beforehand.
const READ_AHEAD: usize = 512;
/// hcl-edit's own limit.
pub const MAX_NESTING: usize = 64;

#[derive(Debug)]
pub struct Fault {
    pub range: Range<usize>,
    pub message: String,
    /// The text may be valid, but is past one of our limits.
    pub is_limit: bool,
}

impl Fault {
    pub fn new(range: Range<usize>, message: impl Into<String>) -> Self {
        Self { range, message: message.into(), is_limit: false }
    }

    pub fn limit(range: Range<usize>, message: impl Into<String>) -> Self {
        Self { is_limit: true, ..Self::new(range, message) }
    }
}

/// What a text is read as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// The first attribute or block, and whatever blank lines come before it.
    Item,
    Expression,
    Template,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Objects {
    AsLists,
    /// Left alone, so that the parser's error speaks of what the user wrote.
    AsWritten,
}

/// How far one `key = value` item has come.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Item {
    Start,
    Key,
    Value,
}

#[derive(Clone, Copy)]
enum Scope {
    Body(Item),
    /// An object, and how many `?` in its current key still wait for their `:`.
    Object(Item, usize),
    /// Anywhere that line ends mean nothing.
    Loose,
    Template,
}

struct Frame {
    scope: Scope,
    opener: Token,
}

struct Masker<'a> {
    text: &'a str,
    dialect: Dialect,
    objects: Objects,
    out: Vec<u8>,
    frames: Vec<Frame>,
    top: Scope,
    previous: Token,
    /// The `%{` whose keyword comes next.
    directive: Option<Token>,
    /// Each `%{ if` and `%{ for` that is not ended yet, with the number of frames around it.
    directives: Vec<(Range<usize>, usize)>,
}

/// Masks the start of `text`. The result is as long as the part that was taken.
/// Each token is taken off `allowance`, which a file's items share.
pub fn mask(
    text: &str,
    goal: Goal,
    dialect: Dialect,
    objects: Objects,
    allowance: &mut usize,
) -> Result<Vec<u8>, Fault> {
    let (mut lexer, top) = match goal {
        Goal::Item => (Lexer::new(text, dialect), Scope::Body(Item::Start)),
        Goal::Expression => (Lexer::new(text, dialect), Scope::Loose),
        Goal::Template => (Lexer::template(text, dialect), Scope::Template),
    };
    let previous = Token { kind: Kind::Newline, start: 0, end: 0 };
    let mut masker = Masker {
        text,
        dialect,
        objects,
        out: Vec::new(),
        frames: Vec::new(),
        top,
        previous,
        directive: None,
        directives: Vec::new(),
    };
    let mut count = 0;
    while let Some(token) = lexer.next() {
        if masker.out.len() < token.end {
            masker.out.extend_from_slice(&text.as_bytes()[masker.out.len()..text.len().min(token.end + READ_AHEAD)]);
        }
        let ends_item = token.kind == Kind::Newline
            && masker.frames.is_empty()
            && matches!(masker.top, Scope::Body(Item::Key | Item::Value));
        masker.token(token, &lexer)?;
        if ends_item {
            masker.out.truncate(token.end);
            return Ok(masker.out);
        }
        if matches!(token.kind, Kind::Newline | Kind::Comment | Kind::Text) {
            continue;
        }
        count += 1;
        *allowance = allowance
            .checked_sub(1)
            .ok_or_else(|| Fault::limit(token.range(), format!("a file may hold at most {MAX_FILE_TOKENS} tokens")))?;
        if count > MAX_TOKENS {
            return Err(Fault::limit(token.range(), format!("one block may hold at most {MAX_TOKENS} tokens")));
        }
    }
    match masker.frames.last() {
        Some(frame) => Err(masker.unclosed(frame.opener)),
        None => {
            masker.directives_are_ended()?;
            masker.out.resize(text.len(), b' ');
            Ok(masker.out)
        }
    }
}

impl Masker<'_> {
    fn scope(&mut self) -> &mut Scope {
        self.frames.last_mut().map_or(&mut self.top, |frame| &mut frame.scope)
    }

    fn unclosed(&self, opener: Token) -> Fault {
        let written = self.text[opener.range()].trim_end();
        let message = match opener.kind {
            Kind::OpenHeredoc => "no line holds this heredoc's closing marker alone".to_owned(),
            Kind::OpenQuote => "this string is not closed on its line".to_owned(),
            _ => format!("this `{written}` is never closed"),
        };
        Fault::new(opener.start..opener.start + written.len(), message)
    }

    fn token(&mut self, token: Token, lexer: &Lexer) -> Result<(), Fault> {
        match token.kind {
            Kind::Comment => {
                self.out[token.range()].fill(b' ');
                return Ok(());
            }
            Kind::Stray => return Err(self.stray(token)),
            Kind::Text => self.literal(token),
            Kind::Number
                if self.previous.kind == Kind::Dot
                    && self.dialect == Dialect::Current
                    && self.text[token.range()].contains('.') =>
            {
                return Err(Fault::new(
                    token.range(),
                    "two dotted indexes in a row read as one number; write `[0][1]`",
                ));
            }
            Kind::Number if self.text[token.range()].parse().is_ok_and(f64::is_infinite) => {
                self.out[token.range()].fill(b'0');
            }
            _ => {}
        }
        self.follow_directives(token)?;
        let opens_block = matches!(self.scope(), Scope::Body(Item::Key));
        match *self.scope() {
            Scope::Body(item) => *self.scope() = Scope::Body(self.in_body(item, token)?),
            Scope::Object(item, questions) => *self.scope() = self.in_object(item, questions, token)?,
            Scope::Loose if token.kind == Kind::Newline => self.out[token.start] = b' ',
            Scope::Loose | Scope::Template => {}
        }
        match token.kind {
            Kind::OpenBrace if opens_block => self.open(Scope::Body(Item::Start), token)?,
            Kind::OpenBrace => {
                if self.starts_loop(lexer)? {
                    self.open(Scope::Loose, token)?;
                } else {
                    self.flatten(token, b'[');
                    self.open(Scope::Object(Item::Start, 0), token)?;
                }
            }
            Kind::OpenBracket | Kind::OpenParen | Kind::OpenSequence => self.open(Scope::Loose, token)?,
            Kind::OpenQuote | Kind::OpenHeredoc => self.open(Scope::Template, token)?,
            Kind::CloseBrace => self.close(Kind::OpenBrace, token)?,
            Kind::CloseBracket => self.close(Kind::OpenBracket, token)?,
            Kind::CloseParen => self.close(Kind::OpenParen, token)?,
            Kind::CloseSequence => self.close(Kind::OpenSequence, token)?,
            Kind::CloseQuote => {
                self.plain_string(token);
                self.close(Kind::OpenQuote, token)?;
            }
            Kind::UnclosedQuote => return Err(self.unclosed(self.frames.last().map_or(token, |frame| frame.opener))),
            Kind::CloseHeredoc => {
                if self.previous.kind == Kind::OpenHeredoc {
                    let whole = &mut self.out[self.previous.start..token.end];
                    whole.fill(b' ');
                    whole[0] = b'"';
                    whole[whole.len() - 1] = b'"';
                }
                self.close(Kind::OpenHeredoc, token)?;
            }
            _ => {}
        }
        // The `*` of `.*` ends a value as a name does.
        let is_splat = self.previous.kind == Kind::Dot && token.kind == Kind::Operator;
        self.previous = if is_splat { Token { kind: Kind::Word, ..token } } else { token };
        Ok(())
    }

    /// Whether the braces just opened hold a `for` expression. The parser would take a `for` with no name after it for a key.
    fn starts_loop(&self, lexer: &Lexer) -> Result<bool, Fault> {
        let mut next = lexer.clone().filter(|next| !matches!(next.kind, Kind::Newline | Kind::Comment));
        let is_for = |first: &Token| &self.text[first.range()] == "for" && self.dialect == Dialect::Current;
        let Some(keyword) = next.next().filter(is_for) else { return Ok(false) };
        if next.next().is_none_or(|name| name.kind != Kind::Word) {
            return Err(Fault::new(
                keyword.range(),
                "expected a name after `for`; as an object's first key, it takes quotes",
            ));
        }
        Ok(true)
    }

    /// The parser would read on past the end of the string, and report a fault far from its cause.
    fn follow_directives(&mut self, token: Token) -> Result<(), Fault> {
        match (token.kind, self.directive) {
            (Kind::OpenSequence, _) if self.text.as_bytes()[token.start] == b'%' => self.directive = Some(token),
            (Kind::CloseQuote | Kind::CloseHeredoc, _) => self.directives_are_ended()?,
            (Kind::Newline, _) | (_, None) => {}
            (_, Some(opener)) => {
                self.directive = None;
                let depth = self.frames.len() - 1;
                match &self.text[token.range()] {
                    "if" | "for" if self.directives.len() > MAX_NESTING => return Err(too_deep(token.range())),
                    "if" | "for" => self.directives.push((opener.start..token.end, depth)),
                    "else" => {}
                    // The parser reports any other word, and an end of the wrong kind.
                    _ => _ = self.directives.pop_if(|(_, own)| *own == depth),
                }
            }
        }
        Ok(())
    }

    fn directives_are_ended(&self) -> Result<(), Fault> {
        let Some((start, _)) = self.directives.last().filter(|(_, depth)| *depth == self.frames.len()) else {
            return Ok(());
        };
        let word = if self.text[start.clone()].ends_with("if") { "if" } else { "for" };
        Err(Fault::new(start.clone(), format!("this `{word}` directive has no `%{{ end{word} }}`")))
    }

    fn stray(&self, token: Token) -> Fault {
        let written = &self.text[token.range()];
        let message = match written {
            "<<" => "a heredoc starts with `<<MARKER` and then a line end".to_owned(),
            "'" => "strings take double quotes, not single ones".to_owned(),
            ";" => "arguments are separated by line ends, not by `;`".to_owned(),
            "\r" => "a carriage return alone is no line end; save the file with LF or CRLF".to_owned(),
            _ if written.starts_with("/*") => "this comment is never closed".to_owned(),
            _ => "this character has no meaning outside a string".to_owned(),
        };
        Fault::new(token.start..token.end.min(token.start + 2), message)
    }

    fn open(&mut self, scope: Scope, opener: Token) -> Result<(), Fault> {
        // A string and its interpolation are two frames but one level of the parser.
        if self.frames.len() > 2 * MAX_NESTING {
            return Err(too_deep(opener.range()));
        }
        self.frames.push(Frame { scope, opener });
        Ok(())
    }

    fn close(&mut self, opener: Kind, token: Token) -> Result<(), Fault> {
        let written = &self.text[token.range()];
        match self.frames.pop() {
            Some(frame) if frame.opener.kind == opener => {
                if matches!(frame.scope, Scope::Object(..)) {
                    self.flatten(token, b']');
                }
                Ok(())
            }
            Some(frame) => {
                let open = &self.text[frame.opener.range()];
                Err(Fault::new(token.range(), format!("found `{written}` while a `{open}` is still open")))
            }
            None => Err(Fault::new(token.range(), format!("this `{written}` closes nothing"))),
        }
    }

    fn flatten(&mut self, token: Token, byte: u8) {
        if self.objects == Objects::AsLists {
            self.out[token.start] = byte;
        }
    }

    /// Turns the string that `closer` ends into a name, unless it would then run into its neighbours or need unescaping.
    fn plain_string(&mut self, closer: Token) {
        let Some(Frame { opener, .. }) = self.frames.last().filter(|_| self.objects == Objects::AsLists) else {
            return;
        };
        let (before, after) = (&self.text.as_bytes()[..opener.start], &self.text.as_bytes()[closer.end..]);
        let is_plain = self.previous.start == opener.end
            && !self.text.as_bytes()[self.previous.range()].iter().any(|byte| matches!(byte, b'\\' | b'{'));
        let stands_apart = matches!(before.last(), Some(b' ' | b'(' | b'['))
            && !before.trim_ascii_end().ends_with(b".")
            && matches!(after.first(), Some(b' ' | b'\n' | b',' | b')' | b']'))
            && !matches!(after.trim_ascii_start(), [b'(' | b'.' | b'[' | b'#' | b'/', ..] | [b':', b':', ..]);
        if is_plain && stands_apart {
            self.out[opener.start..closer.end].fill(b'_');
        }
    }

    fn literal(&mut self, token: Token) {
        let text = &self.text[token.range()];
        if self.dialect == Dialect::Legacy {
            for (at, _) in text.match_indices("%{") {
                self.out[token.start + at + 1] = b'_';
            }
        }
        if let Some(Frame { opener, .. }) = self.frames.last()
            && opener.kind == Kind::OpenHeredoc
        {
            let marker = self.text[opener.range()].trim_start_matches(['<', '-']).trim_end();
            let line = text.trim_start_matches([' ', '\t']);
            if line.starts_with(marker) {
                let at = token.end - line.len();
                self.out[at..at + marker.len()].fill(b'.');
            }
        }
    }

    /// Refuses the end of an item straight after something that needs more.
    fn complete(&self) -> Result<(), Fault> {
        use Kind::{Bang, Colon, Dot, DoubleColon, Equal, Minus, Operator, Question};
        if matches!(self.previous.kind, Bang | Colon | Dot | DoubleColon | Equal | Minus | Operator | Question) {
            let written = &self.text[self.previous.range()];
            let message = format!(
                "nothing follows `{written}`; only inside parentheses can an expression go on to the next line"
            );
            return Err(Fault::new(self.previous.range(), message));
        }
        Ok(())
    }

    fn in_body(&self, item: Item, token: Token) -> Result<Item, Fault> {
        Ok(match (item, token.kind) {
            (Item::Key, Kind::Newline) if self.previous.kind != Kind::CloseBrace => {
                return Err(Fault::new(self.previous.range(), "expected `=` or `{` after this, on the same line"));
            }
            (_, Kind::Newline) => self.complete().map(|()| Item::Start)?,
            (_, Kind::CloseBrace) => item,
            (Item::Start, Kind::Word) => Item::Key,
            (Item::Start, Kind::OpenQuote) => {
                return Err(Fault::new(token.range(), "the name of an argument or block takes no quotes"));
            }
            (Item::Start, _) => return Err(Fault::new(token.range(), "expected an argument or a block")),
            (_, Kind::Comma) => {
                return Err(Fault::new(
                    token.range(),
                    "each argument of a block takes a line of its own, with no comma",
                ));
            }
            (Item::Key, Kind::Equal) => Item::Value,
            _ => item,
        })
    }

    fn in_object(&mut self, item: Item, questions: usize, token: Token) -> Result<Scope, Fault> {
        Ok(match (item, token.kind) {
            (Item::Start, Kind::Newline | Kind::CloseBrace) => Scope::Object(item, 0),
            (Item::Start, Kind::Comma | Kind::Equal | Kind::Colon) => {
                return Err(Fault::new(token.range(), "expected a key"));
            }
            (Item::Key, Kind::Newline | Kind::Comma | Kind::CloseBrace) => {
                return Err(Fault::new(self.previous.range(), "expected `=` and a value after this key"));
            }
            (Item::Key, Kind::Question) => Scope::Object(item, questions + 1),
            (Item::Key, Kind::Colon) if questions > 0 => Scope::Object(item, questions - 1),
            (Item::Key, Kind::Equal | Kind::Colon) => {
                self.flatten(token, b',');
                Scope::Object(Item::Value, 0)
            }
            (Item::Value, Kind::Newline | Kind::Comma | Kind::CloseBrace) => {
                self.complete()?;
                if token.kind == Kind::Newline {
                    self.flatten(token, b',');
                }
                Scope::Object(Item::Start, 0)
            }
            (Item::Start, _) => Scope::Object(Item::Key, 0),
            _ => Scope::Object(item, questions),
        })
    }
}

pub fn too_deep(range: Range<usize>) -> Fault {
    Fault::limit(range, format!("blocks and expressions may nest at most {MAX_NESTING} levels deep"))
}
