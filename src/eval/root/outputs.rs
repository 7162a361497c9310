//! The value of an output, and what may not reach one.

use super::site::Site;
use super::walk::{not_known, provenance};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::config::Output;
use crate::eval::constraint_of;
use crate::value::{Marks, Value};

impl<'e> Site<'_, 'e> {
    pub fn output(&self, output: &'e Output<'e>) -> Value {
        let holds = self.conditions(&output.preconditions, "precondition");
        let Some(written) = output.value.filter(|_| holds) else { return not_known() };
        let (address, mut value) = (self.object.address, self.evaluate(written));
        let marks = value.deep_marks();
        if let Some(declared) = &output.declared_type {
            value = match constraint_of(Some(declared), self.engine()).map(|constraint| constraint.apply(&value)) {
                Ok(Ok(converted)) => converted,
                Ok(Err(why)) => {
                    let message = format!("this value does not fit the type of `{address}`: {why}");
                    self.fail(written, Code::InvalidValue, marks, message, None);
                    not_known().marked(provenance(&value))
                }
                Err(_) => not_known().marked(provenance(&value)),
            };
        }
        let is_of_root = self.instance.is_root() && self.walk.root.inputs.is_some();
        if marks.contains(Marks::EPHEMERAL) && !output.ephemeral {
            let help =
                "wrap it in `ephemeralasnull()`, or in a child module declare the output with `ephemeral = true`";
            let message = format!("`{address}` holds an ephemeral value, which may not be stored");
            self.fail(written, Code::EphemeralValue, marks, message, Some(help));
            return not_known().marked(provenance(&value));
        }
        if marks.contains(Marks::SENSITIVE) && !output.sensitive && is_of_root && !output.ephemeral {
            self.refuse(written, Code::SensitiveOutput, marks, |place| {
                let error =
                    Diagnostic::error(Code::SensitiveOutput, place, format!("`{address}` holds a sensitive value"));
                Diagnostic { notes: self.secret_notes(&value), ..error }
                    .help("add `sensitive = true` to the output, or leave the secret out of it")
            });
        }
        let sensitive = if output.sensitive { self.secret(None) } else { Marks::NONE };
        let ephemeral = if output.ephemeral { Marks::EPHEMERAL | Marks::PRIVATE } else { Marks::NONE };
        let doubtful = if output.may_be_secret { Marks::PRIVATE } else { Marks::NONE };
        value.marked(sensitive | ephemeral | doubtful)
    }
}
