//! Reads HCL's JSON syntax into the same tree as native syntax.

use std::sync::Arc;

use jsonc_parser::ast::{Object, ObjectProp, StringLit, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::{CollectOptions, ParseOptions};

use super::mask::MAX_NESTING;
use super::native::repeated_arguments;
use super::*;
use crate::base::diagnostic::Code;
use crate::base::source::{Place, Source};

/// The most values in one file. It bounds the parser's memory.
const MAX_VALUES: usize = 2_000_000;

/// What a property is. JSON alone cannot say: it depends on the language built on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// Blocks with this many labels.
    Block(usize),
    /// An argument whose strings are templates.
    Template,
    /// An argument whose strings are plain text.
    Literal,
    /// An argument whose strings are expressions, as in `depends_on`.
    Expression,
}

/// Gives the reading of a property from the types of the blocks around it and its name.
pub type Grammar = fn(&[&str], &str) -> Reading;

const STRICT: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub fn parse(source: &Arc<Source>, dialect: Dialect, grammar: Grammar) -> Parsed {
    let mut reader = Reader { source, dialect, grammar, parsed: Parsed::default() };
    match document(source) {
        Ok(root) => {
            let mut body = Body::default();
            for object in reader.objects(&root) {
                reader.body(object, &mut Vec::new(), &mut body);
            }
            let may_be_blocks = |value: &Expr| value.as_object().is_some() || value.as_tuple().is_some();
            repeated_arguments(source, &body, dialect, may_be_blocks, &mut reader.parsed.diagnostics);
            reader.parsed.body = body;
        }
        Err(diagnostic) => {
            reader.parsed.diagnostics.push(diagnostic);
            reader.parsed.damaged.push(Span::new(0, source.text.len()));
        }
    }
    reader.parsed
}

fn document(source: &Arc<Source>) -> Result<Value<'_>, Diagnostic> {
    let fail = |code: Code, span: Span, message: String| Diagnostic::error(code, Place::new(source, span), message);
    if source.saved.byte_order_mark {
        let message = "a JSON file cannot start with a byte order mark".to_owned();
        return Err(fail(Code::Syntax, Span::default(), message).help("save it as UTF-8 without one"));
    }
    if source.text.bytes().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count() > MAX_VALUES {
        return Err(fail(
            Code::LimitExceeded,
            Span::default(),
            format!("a JSON file may hold at most {MAX_VALUES} values"),
        ));
    }
    let result = jsonc_parser::parse_to_ast(&source.text, &CollectOptions::default(), &STRICT).map_err(|error| {
        let span = Span::new(error.range().start, error.range().end);
        match error.kind() {
            ParseErrorKind::NestingDepthExceeded => fail(Code::LimitExceeded, span, too_deep()),
            kind => fail(Code::Syntax, span, format!("invalid JSON: {}", kind.to_string().to_lowercase())),
        }
    })?;
    let root = result.value.ok_or_else(|| fail(Code::Syntax, Span::default(), "expected a JSON object".to_owned()))?;
    if depth(&root) > MAX_NESTING {
        return Err(fail(Code::LimitExceeded, Span::default(), too_deep()));
    }
    Ok(root)
}

fn too_deep() -> String {
    format!("JSON may nest at most {MAX_NESTING} levels deep")
}

fn depth(value: &Value) -> usize {
    let inner = match value {
        Value::Object(object) => object.properties.iter().map(|property| depth(&property.value)).max(),
        Value::Array(array) => array.elements.iter().map(depth).max(),
        _ => None,
    };
    inner.map_or(0, |inner| inner + 1)
}

fn span_of(node: &impl Ranged) -> Span {
    Span::new(node.start(), node.end())
}

fn name_of(property: &ObjectProp) -> Name {
    Name { text: property.name.as_str().into(), span: span_of(&property.name) }
}

/// Whether a value is a provider's nested block with a `dynamic` block somewhere inside.
/// Without the provider's schema, any other nested block can be read as an object.
fn holds_dynamic(value: &Value) -> bool {
    match value {
        Value::Object(object) => object.properties.iter().any(|property| {
            let repeats =
                |inner: &ObjectProp| inner.value.as_object().is_none_or(|body| body.get("for_each").is_some());
            let is_dynamic = property.name.as_str() == "dynamic"
                && match &property.value {
                    Value::Object(blocks) => {
                        blocks.properties.iter().all(|inner| is_container(&inner.value) && repeats(inner))
                    }
                    other => other.as_array().is_some_and(|list| list.elements.iter().all(is_container)),
                };
            is_dynamic || holds_dynamic(&property.value)
        }),
        Value::Array(array) => array.elements.iter().any(holds_dynamic),
        _ => false,
    }
}

fn is_container(value: &Value) -> bool {
    matches!(value, Value::Object(_) | Value::Array(_))
}

struct Reader<'s> {
    source: &'s Arc<Source>,
    dialect: Dialect,
    grammar: Grammar,
    parsed: Parsed,
}

impl Reader<'_> {
    fn fail(&mut self, code: Code, span: Span, message: impl Into<String>) {
        self.parsed.diagnostics.push(Diagnostic::error(code, Place::new(self.source, span), message));
    }

    /// Wherever a block's body or labels are expected, a list of objects may stand for one.
    fn objects<'v, 't>(&mut self, value: &'v Value<'t>) -> Vec<&'v Object<'t>> {
        let items = value.as_array().map_or(std::slice::from_ref(value), |array| &array.elements);
        let mut objects = Vec::new();
        for item in items {
            match item {
                Value::Object(object) => objects.push(object),
                Value::NullKeyword(_) => {}
                _ => self.fail(Code::Syntax, span_of(item), "expected a JSON object"),
            }
        }
        objects
    }

    fn body<'v>(&mut self, object: &'v Object, around: &mut Vec<&'v str>, into: &mut Body) {
        for property in object.properties.iter().filter(|property| property.name.as_str() != "//") {
            let name = property.name.as_str();
            let reading = match (self.grammar)(around, name) {
                Reading::Template
                    if (self.grammar)(around, "dynamic") != Reading::Template && holds_dynamic(&property.value) =>
                {
                    Reading::Block(0)
                }
                reading => reading,
            };
            if let Reading::Block(labels) = reading {
                around.push(name);
                self.blocks(&name_of(property), &[], labels, &property.value, around, into);
                around.pop();
            } else {
                into.attributes
                    .push(Attribute { name: name_of(property), value: self.value(&property.value, reading) });
            }
        }
    }

    fn blocks<'v>(
        &mut self,
        kind: &Name,
        labels: &[Name],
        wanted: usize,
        value: &'v Value,
        around: &mut Vec<&'v str>,
        into: &mut Body,
    ) {
        for object in self.objects(value) {
            if labels.len() < wanted {
                for property in &object.properties {
                    let labels = [labels, &[name_of(property)]].concat();
                    self.blocks(kind, &labels, wanted, &property.value, around, into);
                }
                continue;
            }
            let mut body = Body::default();
            self.body(object, around, &mut body);
            let header = labels.last().unwrap_or(kind).span;
            let inner = Span::new(object.start() + 1, object.end() - 1);
            into.blocks.push(Block { kind: kind.clone(), labels: labels.to_vec(), body, header, inner });
        }
    }

    fn value(&mut self, value: &Value, reading: Reading) -> Expr {
        let kind = match value {
            Value::NullKeyword(_) => ExprKind::Null,
            Value::BooleanLit(boolean) => ExprKind::Bool(boolean.value),
            Value::NumberLit(number) => ExprKind::Number(number.value.into()),
            Value::StringLit(string) => return self.string(string, reading),
            Value::Array(array) => {
                ExprKind::Tuple(array.elements.iter().map(|item| self.value(item, reading)).collect())
            }
            Value::Object(object) => {
                let pairs = object.properties.iter().map(|property| {
                    let key = StringLit { range: property.name.range(), value: property.name.as_str().into() };
                    // This object may be a nested block, in which that key starts a comment.
                    let reading = if key.value == "//" { Reading::Literal } else { reading };
                    (self.string(&key, reading), self.value(&property.value, reading))
                });
                ExprKind::Object(pairs.collect())
            }
        };
        Expr { kind, span: span_of(value) }
    }

    fn string(&mut self, string: &StringLit, reading: Reading) -> Expr {
        let span = span_of(string);
        let text: &str = &string.value;
        let literal = || Expr { kind: ExprKind::String(text.into()), span };
        if reading == Reading::Literal || (reading == Reading::Template && !text.contains("${") && !text.contains("%{"))
        {
            return literal();
        }
        let offsets = raw_offsets(self.source.slice(span), text);
        let locate = |at: usize| offsets.get(at).map_or(span.end() - 1, |raw| span.start() + raw);
        let parsed = match reading {
            Reading::Expression => Ok(parse_expression(text, &locate).unwrap_or_else(|_| literal())),
            _ => parse_template(text, self.dialect, &locate),
        };
        match parsed {
            Ok(path) if path.as_path().is_some() => path,
            Ok(parsed) => Expr { kind: parsed.kind, span },
            Err(error) => {
                self.fail(error.code, error.span, error.message);
                Expr { kind: ExprKind::Template(Box::default()), span }
            }
        }
    }
}

/// For each byte of a string's value, the offset in the quoted text of the character or escape that gave it.
fn raw_offsets(raw: &str, value: &str) -> Vec<usize> {
    let mut offsets = Vec::with_capacity(value.len());
    let mut at = 1;
    for character in value.chars() {
        offsets.extend(std::iter::repeat_n(at, character.len_utf8()));
        at += match raw.as_bytes().get(at..).unwrap_or_default() {
            [b'\\', b'u', ..] => 6 * character.len_utf16(),
            [b'\\', ..] => 2,
            _ => character.len_utf8(),
        };
    }
    offsets
}
