//! Reads one YAML document. The engines' parser and the one used here are both ports of libyaml, of different ages.

use std::collections::BTreeMap;

use libyaml_safer::{Event, EventData, MappingStyle, Parser, ScalarStyle, SequenceStyle};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::scalar::{self, STANDARD_TAG, UNKNOWN_TAG};
use crate::base::Engine;
use crate::value::{Type, Value, convert};

const MAX_NESTING: usize = 200;

/// The parser panics on a block scalar that the text ends in, so a line break is added. It keeps this one as it is,
/// which lets it be taken off again.
const FINAL_BREAK: char = '\u{2029}';

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    Invalid {
        problem: &'static str,
        line: Option<u64>,
    },
    /// The two parsers may differ here.
    Unsure,
    TooLarge,
}

/// `room` is how many entries merges may copy.
pub fn decode(text: &str, engine: Engine, room: usize) -> Result<Value, Refusal> {
    if may_have_comma_in_tag(text) {
        return Err(Refusal::Unsure);
    }
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let ended = format!("{text}{FINAL_BREAK}");
    let mut parser = Parser::new();
    parser.set_input(if text.ends_with('\n') { text } else { &ended }.as_bytes());
    Reader { parser, text, engine, room, line: 0, anchors: FxHashMap::default() }.document()
}

/// The parser panics on `[!tag, a]`.
fn may_have_comma_in_tag(text: &str) -> bool {
    let has_comma = |word: &str| {
        let mut starts = word.match_indices('!').map(|(at, _)| at);
        starts.any(|at| (at == 0 || word[..at].ends_with(['[', '{', ',', ':', '?'])) && word[at..].contains(','))
    };
    text.contains('!') && text.contains(['[', '{']) && text.split_whitespace().any(has_comma)
}

struct Reader<'a> {
    parser: Parser<&'a [u8]>,
    text: &'a str,
    engine: Engine,
    room: usize,
    line: u64,
    /// None while the anchor's own node is being read.
    anchors: FxHashMap<String, Option<Value>>,
}

#[derive(Clone, Copy, Default)]
struct Within {
    nesting: usize,
    is_flow: bool,
}

impl Reader<'_> {
    fn invalid(&self, problem: &'static str) -> Refusal {
        Refusal::Invalid { problem, line: Some(self.line + 1) }
    }

    fn next(&mut self) -> Result<Event, Refusal> {
        let event = self.parser.parse().map_err(|error| match error.problem() {
            // The engines take `[a:]` and `"\'"`.
            "found unexpected ':'" => Refusal::Unsure,
            "found unknown escape character" if self.text.contains(r"\'") => Refusal::Unsure,
            problem => Refusal::Invalid { problem, line: error.problem_mark().map(|mark| mark.line + 1) },
        })?;
        self.line = event.start_mark.line;
        Ok(event)
    }

    fn document(&mut self) -> Result<Value, Refusal> {
        self.next()?;
        match self.next()?.data {
            EventData::DocumentStart { version_directive: Some(version), .. } if version.minor != 1 => {
                return Err(self.invalid("it asks for a version other than 1.1"));
            }
            EventData::DocumentStart { .. } => {}
            _ => return Err(Refusal::Invalid { problem: "it holds no document", line: None }),
        }
        let value = self.next().and_then(|event| self.node(event, Within::default()))?;
        self.next()?;
        match self.next()?.data {
            EventData::StreamEnd => Ok(value),
            _ => Err(self.invalid("it holds more than one document")),
        }
    }

    fn node(&mut self, event: Event, within: Within) -> Result<Value, Refusal> {
        let (anchor, value) = match &event.data {
            EventData::Alias { anchor } => {
                let value = self.anchors.get(anchor).cloned().flatten();
                return value.ok_or_else(|| self.invalid("an alias names no anchor that is complete before it"));
            }
            EventData::Scalar { anchor, plain_implicit, tag, .. } => {
                let value = self.scalar(&event, within)?;
                // A block is read for its meaning and then made a string, so `|-` and `yes` give "true".
                (anchor, if tag.is_none() && !plain_implicit { as_string(&value) } else { value })
            }
            EventData::SequenceStart { anchor, tag, style, .. } => {
                let within = self.open(anchor, tag, "seq", within, *style == SequenceStyle::Flow)?;
                (anchor, self.sequence(within)?)
            }
            EventData::MappingStart { anchor, tag, style, .. } => {
                let within = self.open(anchor, tag, "map", within, *style == MappingStyle::Flow)?;
                (anchor, self.mapping(within)?)
            }
            _ => return Err(Refusal::Unsure),
        };
        self.anchors.extend(anchor.clone().map(|anchor| (anchor, Some(value.clone()))));
        Ok(value)
    }

    fn open(
        &mut self,
        anchor: &Option<String>,
        tag: &Option<String>,
        kind: &str,
        within: Within,
        is_flow: bool,
    ) -> Result<Within, Refusal> {
        if tag.as_ref().is_some_and(|tag| tag.strip_prefix(STANDARD_TAG) != Some(kind)) {
            return Err(self.invalid(UNKNOWN_TAG));
        }
        self.anchors.extend(anchor.clone().map(|anchor| (anchor, None)));
        if within.nesting < MAX_NESTING {
            Ok(Within { nesting: within.nesting + 1, is_flow })
        } else {
            Err(Refusal::TooLarge)
        }
    }

    fn scalar(&self, event: &Event, within: Within) -> Result<Value, Refusal> {
        let EventData::Scalar { tag, value, style, .. } = &event.data else {
            return Err(self.invalid("a key is not a plain value"));
        };
        let source = self.text.get(event.start_mark.index as usize..event.end_mark.index as usize);
        let text = match style {
            ScalarStyle::Plain if within.is_flow && value.contains('?') => {
                return Err(self.invalid("a `?` between brackets or braces must be quoted"));
            }
            ScalarStyle::DoubleQuoted if source.is_some_and(|source| source.replace(r"\\", "").contains(r"\/")) => {
                return Err(self.invalid(r"`\/` is no escape in YAML 1.1"));
            }
            ScalarStyle::Literal | ScalarStyle::Folded if source.is_none() => {
                value.strip_suffix(FINAL_BREAK).unwrap_or(value)
            }
            _ => value,
        };
        let is_quoted = matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted);
        scalar::resolve(text, tag.as_deref(), is_quoted).map_err(|problem| self.invalid(problem))
    }

    fn sequence(&mut self, within: Within) -> Result<Value, Refusal> {
        let mut items = Vec::new();
        loop {
            let event = self.next()?;
            if event.data == EventData::SequenceEnd {
                return Ok(Value::tuple(items));
            }
            items.push(self.node(event, within)?);
        }
    }

    /// A key that comes again takes the later value, whether it was written or merged.
    fn mapping(&mut self, within: Within) -> Result<Value, Refusal> {
        let mut entries = BTreeMap::new();
        loop {
            let event = self.next()?;
            let key = match &event.data {
                EventData::MappingEnd => return Ok(Value::object(entries)),
                EventData::Scalar { tag: None, value, .. } if value == "<<" => None,
                EventData::Scalar { tag: Some(tag), .. }
                    if self.engine == Engine::OpenTofu && tag.strip_prefix(STANDARD_TAG) == Some("merge") =>
                {
                    None
                }
                _ => {
                    let key = as_string(&self.scalar(&event, within)?);
                    Some(key.as_str().map(SmolStr::from).ok_or_else(|| self.invalid("a key is null"))?)
                }
            };
            let value = self.next().and_then(|event| self.node(event, within))?;
            match key {
                Some(key) => _ = entries.insert(key, value),
                None => self.merge(&value, &mut entries)?,
            }
        }
    }

    fn merge(&mut self, value: &Value, entries: &mut BTreeMap<SmolStr, Value>) -> Result<(), Refusal> {
        let sources = match value.as_sequence() {
            Some(_) if self.engine != Engine::OpenTofu => {
                return Err(self.invalid("`<<` is given a sequence, which only OpenTofu merges"));
            }
            Some(sources) => sources,
            None => std::slice::from_ref(value),
        };
        for source in sources {
            let source =
                source.as_mapping().ok_or_else(|| self.invalid("`<<` is given something other than a mapping"))?;
            self.room = self.room.checked_sub(source.len() + 1).ok_or(Refusal::TooLarge)?;
            entries.extend(source.iter().map(|(key, value)| (key.clone(), value.clone())));
        }
        Ok(())
    }
}

fn as_string(scalar: &Value) -> Value {
    convert(scalar, &Type::String).unwrap_or_else(|_| scalar.clone())
}
