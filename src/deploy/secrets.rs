//! The secret values that a run has come across, to be masked in what the engine and the steps print.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde_json::Value;

use crate::syntax;

pub const MASK: &str = "(sensitive value)";

/// Shorter text is too likely to be an ordinary word too, and masking that would garble a plan.
const MIN_LENGTH: usize = 6;

/// Longest first, so that a secret inside another does not leave the rest of that one showing.
#[derive(Default)]
pub struct Secrets(BTreeSet<(Reverse<usize>, String)>);

impl Secrets {
    /// Output is masked a line at a time, so each line counts, as does the whole in quotes.
    pub fn add(&mut self, secret: &str) {
        let escaped = syntax::escape(secret);
        let forms = secret.lines().chain([escaped.as_str()]).map(str::trim);
        self.0.extend(forms.filter(|form| form.len() >= MIN_LENGTH).map(|form| (Reverse(form.len()), form.to_owned())));
    }

    /// Every string in a value.
    pub fn add_all(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.add(text),
            Value::Array(items) => items.iter().for_each(|item| self.add_all(item)),
            Value::Object(map) => map.values().for_each(|item| self.add_all(item)),
            _ => {}
        }
    }

    /// The parts of a value that are `true` in `marks`, which has the same shape.
    pub fn add_marked(&mut self, value: &Value, marks: &Value) {
        match marks {
            Value::Bool(true) => self.add_all(value),
            Value::Array(items) => items.iter().enumerate().for_each(|(at, mark)| self.add_marked(&value[at], mark)),
            Value::Object(map) => map.iter().for_each(|(key, mark)| self.add_marked(&value[key], mark)),
            _ => {}
        }
    }

    pub fn mask(&self, text: &str) -> String {
        // A stand-in that no secret holds, so that one secret is not found in another's mask.
        let mut masked = text.replace('\0', "");
        for (_, secret) in self.0.iter().filter(|(_, secret)| text.contains(secret)) {
            masked = masked.replace(secret, "\0");
        }
        masked.replace('\0', MASK)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_each_line_the_quoted_form_and_the_longest_match() {
        let mut secrets = Secrets::default();
        ["hunter", "hunter2-long", "first\"line\nsecond line", "sensitive", "yes"].iter().for_each(|s| secrets.add(s));
        assert_eq!(secrets.mask("yes hunter2-long sensitive"), format!("yes {MASK} {MASK}"));
        assert_eq!(secrets.mask("> second line"), format!("> {MASK}"));
        assert_eq!(secrets.mask(r#""first\"line\nsecond line""#), format!("\"{MASK}\""));
    }
}
