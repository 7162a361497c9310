//! JSON.

mod decode;

use std::fmt::Write;

use super::encodings::malformed;
use super::{Arguments, Failure, Function, Outcome, any, string};
use crate::value::{Type, Value};
use decode::Refusal;

pub fn declare() -> Vec<Function> {
    vec![
        Function::typed("jsondecode", [string("string")], decoded_type, decode).may_be_null(),
        Function::new("jsonencode", [any("value").null().unknown().dynamic()], Type::String, encode),
    ]
}

/// What the start of an unknown document tells.
fn decoded_type(arguments: &Arguments) -> Result<Type, Failure> {
    match arguments[0].refinement().prefix.trim().chars().next().filter(|_| !arguments[0].is_known()) {
        None | Some('{' | '[' | 'n') => Ok(Type::Dynamic),
        Some('"') => Ok(Type::String),
        Some('t' | 'f') => Ok(Type::Bool),
        Some('-' | '.' | '0'..='9') => Ok(Type::Number),
        Some(_) => Err(malformed("JSON", "no value starts with its first character", None)),
    }
}

fn decode(arguments: &Arguments) -> Outcome {
    decode::decode(arguments.string(0)?).map_err(|refusal| match refusal {
        Refusal::Invalid { problem, line } => malformed("JSON", problem, Some(line)),
        Refusal::TooLarge => Failure::Limit,
    })
}

fn encode(arguments: &Arguments) -> Outcome {
    let value = &arguments[0];
    if value.is_wholly_known() {
        return to_json(value).map(Value::string).ok_or_else(|| Failure::argument(0, "JSON has no infinity"));
    }
    let opening = match value.ty() {
        _ if !value.is_never_null() => "",
        Type::String => "\"",
        ty if ty.is_mapping() => "{",
        ty if ty.is_sequence() => "[",
        _ => "",
    };
    Ok(arguments.unknown(Type::String).with_prefix(opening))
}

/// None if it holds an infinity. The value must be wholly known.
pub fn to_json(value: &Value) -> Option<String> {
    let mut text = String::new();
    write_value(value, &mut text).map(|()| text)
}

fn write_value(value: &Value, text: &mut String) -> Option<()> {
    if let Some(items) = value.as_sequence() {
        text.push('[');
        for (index, item) in items.iter().enumerate() {
            text.extend((index > 0).then_some(','));
            write_value(item, text)?;
        }
        text.push(']');
    } else if let Some(entries) = value.as_mapping() {
        text.push('{');
        for (index, (key, item)) in entries.iter().enumerate() {
            text.extend((index > 0).then_some(','));
            write_string(key, text);
            text.push(':');
            write_value(item, text)?;
        }
        text.push('}');
    } else if let Some(string) = value.as_str() {
        write_string(string, text);
    } else if let Some(number) = value.as_number() {
        write!(text, "{}", Some(number).filter(|number| !number.is_infinite())?).ok()?;
    } else {
        text.push_str(value.as_bool().map_or("null", |is_true| if is_true { "true" } else { "false" }));
    }
    Some(())
}

/// Go also escapes what would be unsafe in HTML.
pub fn write_string(string: &str, text: &mut String) {
    text.push('"');
    let is_special = |byte: u8| matches!(byte, ..b' ' | b'"' | b'\\' | b'<' | b'>' | b'&' | 0xE2);
    let mut rest = string;
    loop {
        let (plain, special) = rest.split_at(rest.bytes().position(is_special).unwrap_or(rest.len()));
        text.push_str(plain);
        let Some(c) = special.chars().next() else { break };
        rest = &special[c.len_utf8()..];
        match c {
            '"' | '\\' => text.extend(['\\', c]),
            '\x08' => text.push_str(r"\b"),
            '\x0c' => text.push_str(r"\f"),
            '\n' => text.push_str(r"\n"),
            '\r' => text.push_str(r"\r"),
            '\t' => text.push_str(r"\t"),
            ..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => _ = write!(text, "\\u{:04x}", u32::from(c)),
            _ => text.push(c),
        }
    }
    text.push('"');
}
