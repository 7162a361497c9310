//! Calls of functions.

use super::{Evaluator, is_untyped, ordered, own_cause, provenance};
use crate::base::Engine;
use crate::base::diagnostic::Code;
use crate::base::source::Span;
use crate::config::{InvalidType, TypeConstraint};
use crate::eval::budget::STEP;
use crate::eval::functions::{self, Context, Function, Refusal};
use crate::eval::{Fault, Host, constraint};
use crate::syntax::{Call, Expr};
use crate::value::{Cause, Constraint, Marks, Mismatch, Type, Value};

impl Evaluator<'_> {
    pub(super) fn call(&mut self, call: &Call, span: Span) -> Value {
        let Some(host) = self.scope.host() else {
            return self.fail(Fault::new(Code::InvalidReference, "a constant cannot call a function").at(span));
        };
        let name = functions::plain_name(&call.name);
        if let Some(fault) = functions::check_call(call, self.engine) {
            return self.fail(fault);
        }
        if self.is_barred_in_template(call) {
            return Value::dynamic(Cause::FAILED);
        }
        let (written, expanded) = match self.expand(call) {
            Ok(arguments) => arguments,
            Err(result) => return result,
        };
        match (name, written) {
            ("try", _) => return self.first_to_succeed(written, expanded),
            ("can", _) => return self.succeeds(written, expanded),
            // Terraform knows the time only once it plans.
            ("plantimestamp", []) if self.engine == Engine::Terraform && host.is_validating() => {
                return Value::unknown(Type::String, Cause::IMPURE);
            }
            ("convert", [value, ty]) => return self.convert(value, ty),
            ("templatestring", [template, variables]) if self.engine == Engine::Terraform => {
                return self.template_reference(template, variables, span);
            }
            _ => {}
        }
        let (mut arguments, has_failed) =
            self.watched(|this| written.iter().map(|argument| this.evaluate(argument)).collect::<Vec<_>>());
        arguments.extend(expanded);
        if has_failed {
            return Value::dynamic(Cause::FAILED).marked(provenance(&arguments));
        }
        self.trouble.deciding |= provenance(&arguments).control();
        arguments.iter().for_each(|argument| self.depend_on(argument));
        match (name, &arguments[..], functions::lookup(name, self.engine)) {
            ("templatefile", [path, variables], _) => self.template_file(host, call, path, variables, span),
            ("templatestring", [text, variables], _) => self.template_string(call, text, variables, span),
            (_, _, Some(function)) => self.built_in(host, function, call, &arguments, span),
            // A provider's function is not ours to know.
            (_, _, None) => {
                let marks = arguments.iter().map(Value::deep_marks).collect();
                self.not_known(Type::Dynamic, Cause::NOT_KNOWN).marked(marks)
            }
        }
    }

    /// The arguments that are expressions, and the elements of one with `...` after it. Without those elements, it
    /// fails with the value of the whole call.
    fn expand<'e>(&mut self, call: &'e Call) -> Result<(&'e [Expr], Vec<Value>), Value> {
        let Some((last, written)) = call.arguments.split_last().filter(|_| call.expands) else {
            return Ok((&call.arguments, Vec::new()));
        };
        let (list, has_failed) = self.watched(|this| ordered(this.evaluate(last)));
        self.depend_on(&list);
        if has_failed {
            return Err(Value::dynamic(Cause::FAILED).marked(provenance([&list])));
        }
        if list.is_null() || !(is_untyped(&list) || list.ty().is_sequence()) {
            let message = format!("`...` expands a list, but {{subject}} is {}", list.noun());
            let help = list.ty().is_mapping().then_some("take its `values()` first");
            let fault = Fault::new(Code::InvalidValue, message).at(last.span).subject(last.span).help_if(help);
            return Err(self.fail(fault.marked(list.marks())));
        }
        let Some(items) = list.as_sequence() else {
            let cause = own_cause(&list).unwrap_or(Cause::FAILED);
            let (others, _) = self.quietly(|this| written.iter().map(|expr| this.evaluate(expr)).collect::<Vec<_>>());
            return Err(Value::dynamic(cause).marked(provenance(others.iter().chain([&list]))));
        };
        if let Some(fault) = functions::check_arity(&call.name, written.len() + items.len(), false, self.engine) {
            let message = match list.marks().is_hidden() {
                true => format!("this list gives `{}` the wrong number of arguments", call.name),
                false => fault.message,
            };
            return Err(self.fail(Fault::new(Code::InvalidFunctionCall, message).at(last.span).marked(list.marks())));
        }
        if !self.budget.spend(items.len() * STEP) {
            return Err(self.past_limit(Type::Dynamic));
        }
        Ok((written, items.iter().map(|item| item.clone().marked(list.marks())).collect()))
    }

    fn built_in(&mut self, host: &dyn Host, function: &Function, call: &Call, given: &[Value], span: Span) -> Value {
        if let ("contains", [_, wanted]) = (function.name, given)
            && wanted.is_null()
        {
            let fault = |code, message| Fault::new(code, message).at(argument_span(call, 1)).marked(wanted.marks());
            let help = "test for null first, or give the variable a default that is not null";
            if self.engine == Engine::Terraform {
                return self.fail(fault(Code::InvalidFunctionCall, "`contains` cannot look for null").help(help));
            }
            let message = "`contains` can look for null only in OpenTofu 1.13 and later";
            self.may_fail(fault(Code::EngineDependent, message).help(help), Cause::NOT_KNOWN);
        }
        let reply = match functions::call(function, given, Context { engine: self.engine, host, budget: self.budget }) {
            Ok(reply) => reply,
            Err(Refusal { fault, argument }) => {
                return self.fail(fault.at(argument.map_or(span, |index| argument_span(call, index))));
            }
        };
        let value = reply.value;
        if reply.may_fail || (value.is_known_better_by_engine() && !given.is_empty()) {
            self.trouble.doubt(value.open_cause());
        } else if let Some(argument) =
            given.iter().find(|it| !value.is_wholly_known() && it.is_known_better_by_engine())
        {
            self.trouble.doubt(argument.open_cause());
        }
        let path = given.first().filter(|_| function.takes_path());
        let is_private = path.is_some_and(|path| path.as_str().is_some_and(|text| host.is_private(text, path.marks())));
        value.marked(if is_private { Marks::PRIVATE } else { Marks::NONE })
    }

    fn convert(&mut self, expr: &Expr, ty: &Expr) -> Value {
        let (value, has_failed) = self.watched(|this| this.evaluate(expr));
        let constraint =
            TypeConstraint::parse_strictly(ty).and_then(|written| constraint::evaluated(&written, self.engine));
        let constraint = match constraint {
            Ok(_) if has_failed => return Value::dynamic(Cause::FAILED).marked(provenance([&value])),
            Ok(constraint) => constraint,
            Err(InvalidType { span, message, help }) => {
                return self.fail(Fault::new(Code::InvalidType, message).at(span).help_if(help));
            }
        };
        if !self.budget.spend(value.weight() + ty.span.range().len() * STEP) {
            return self.past_limit(constraint.ty());
        }
        self.depend_on_all_of(&value);
        let result = match self.engine {
            Engine::Terraform => converted_by_terraform(&value, &constraint),
            Engine::Either => match (constraint.apply(&value), converted_by_terraform(&value, &constraint)) {
                (Ok(a), Ok(b)) => Ok(functions::agreed(a, b)),
                (Err(why), Err(_)) => Err(why),
                (Ok(value), _) | (_, Ok(value)) => {
                    self.trouble.doubt(Cause::NOT_KNOWN);
                    Ok(value)
                }
            },
            _ => constraint.apply(&value),
        };
        match result {
            Ok(result) => self.budget.admit(result.marked(provenance([&value]))),
            Err(why) => {
                let fault = Fault::new(Code::InvalidFunctionCall, format!("`convert` cannot take this value: {why}"));
                self.fail(fault.at(expr.span).marked(value.deep_marks()))
            }
        }
    }
}

/// Terraform converts before it fills in the defaults, moves marks to the whole, and does not look at an unknown.
fn converted_by_terraform(value: &Value, constraint: &Constraint) -> Result<Value, Mismatch> {
    let result = match own_cause(value) {
        Some(cause) => Value::unknown(constraint.ty(), cause),
        None => constraint.with_defaults(&constraint.convert(&value.deeply_unmarked(Marks::ENGINE))?),
    };
    Ok(result.marked(value.deep_marks()))
}

/// The last argument stands for all that it expands to.
pub(super) fn argument_span(call: &Call, index: usize) -> Span {
    call.arguments.get(index).or(call.arguments.last()).map_or(call.name.span, |argument| argument.span)
}
