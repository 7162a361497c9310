//! YAML.

mod decode;
mod encode;
mod scalar;

use super::encodings::malformed;
use super::{Arguments, Failure, Function, Outcome, any, string};
use crate::base::Engine;
use crate::base::cache::Memo;
use crate::eval::budget::MAX_WEIGHT;
use crate::value::{NODE_WEIGHT, Type, Value};
use decode::Refusal;

/// Each pass over each root that calls a module decodes that module's files again.
static DECODED: Memo<(String, Engine), Result<Value, Refusal>> = Memo::new(16);
const KEPT_LENGTHS: std::ops::Range<usize> = 2048..512 * 1024;

pub fn declare() -> Vec<Function> {
    vec![
        Function::typed("yamldecode", [string("string")], |_| Ok(Type::Dynamic), decode)
            .may_be_null()
            .varies_by_engine(),
        Function::new("yamlencode", [any("value").null().dynamic()], Type::String, |arguments| {
            encode::encode(arguments.wholly_known(0)?, MAX_WEIGHT).map(Value::string).ok_or(Failure::Limit)
        })
        .may_be_null(),
    ]
}

fn decode(arguments: &Arguments) -> Outcome {
    let (text, engine) = (arguments.string(0)?, arguments.engine);
    let read = || decode::decode(text, engine, MAX_WEIGHT / NODE_WEIGHT);
    let decoded =
        if KEPT_LENGTHS.contains(&text.len()) { DECODED.get((text.to_owned(), engine), read) } else { read() };
    decoded.map_err(|refusal| match refusal {
        Refusal::Invalid { problem, line } => malformed("YAML", problem, line.map(|line| line as usize)),
        Refusal::Unsure => Failure::NotKnownHere,
        Refusal::TooLarge => Failure::Limit,
    })
}
