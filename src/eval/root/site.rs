//! A place from which expressions are evaluated: one instance of one object. It records their faults.

use smol_str::SmolStr;

use super::expansion::Key;
use super::outcome::{Finding, Reach, is_always_wrong};
use super::references::References;
use super::variables::Origin;
use super::walk::{Instance, Pass, Walk, not_known, provenance};
use crate::addr::Kind;
use crate::base::Engine;
use crate::base::diagnostic::{Code, Diagnostic, Note};
use crate::base::source::{Place, Span};
use crate::config::{Argument, Declaration, Object, Unit, Usage};
use crate::eval::fault::Maker;
use crate::eval::{Evaluator, Fault};
use crate::value::{Marks, Value};

/// The text of an expression is quoted in a message up to this length.
const MAX_SUBJECT: usize = 100;

#[derive(Clone)]
pub struct Site<'w, 'e> {
    pub walk: &'w Walk<'e>,
    pub instance: &'w Instance<'e>,
    pub position: usize,
    pub object: &'e Object<'e>,
    pub key: Key,
    /// `self`; in a validation, the variable's own value.
    pub own: Option<Value>,
    /// The iterators of the `dynamic` blocks around.
    pub symbols: Vec<(SmolStr, Value)>,
    pub reach: Reach,
}

impl<'w, 'e> Site<'w, 'e> {
    pub fn new(walk: &'w Walk<'e>, instance: &'w Instance<'e>, position: usize) -> Self {
        let object = instance.object(position);
        Self { walk, instance, position, object, key: Key::None, own: None, symbols: Vec::new(), reach: Reach::Certain }
    }

    pub fn with_key(&self, key: Key) -> Self {
        Self { key, ..self.clone() }
    }

    pub fn with_own(&self, own: Value) -> Self {
        Self { own: Some(own), ..self.clone() }
    }

    pub fn with_symbol(&self, name: &str, value: Value) -> Self {
        let mut site = self.clone();
        site.symbols.push((name.into(), value));
        site
    }

    /// This site, for code that is no surer than `reach` to be evaluated.
    pub fn at_most(&self, reach: Reach) -> Self {
        Self { reach: self.reach.max(reach), ..self.clone() }
    }

    pub fn engine(&self) -> Engine {
        self.instance.node.module.engine
    }

    pub fn is_validating(&self) -> bool {
        self.walk.pass == Pass::Validate
    }

    /// Runs the expression evaluator in this scope, and gives its faults without recording them.
    pub fn attempt(&self, unit: Unit<'e>, run: impl FnOnce(&mut Evaluator) -> Value) -> (Value, Vec<Fault>) {
        let references = References { site: self, unit };
        let mut evaluator = Evaluator::new(&references, self.engine(), &self.walk.budget).with_symbols(&self.symbols);
        (run(&mut evaluator), evaluator.into_faults())
    }

    /// An expression that fails gives an unknown, so that its readers do not fail for the same cause.
    pub fn evaluate(&self, argument: Argument<'e>) -> Value {
        let (value, faults) = self.attempt(argument.unit, |evaluator| evaluator.evaluate(argument.expr));
        if self.walk.budget.take_limit_reached() {
            self.note_limit(argument);
        }
        let has_failed = faults.iter().any(|fault| fault.is_certain);
        faults.into_iter().for_each(|fault| self.fault(argument.unit, fault));
        if has_failed { not_known().marked(provenance(&value)) } else { value }
    }

    pub fn note_limit(&self, argument: Argument) {
        self.walk.outcome.borrow_mut().limit_reached.get_or_insert_with(|| argument.place());
    }

    pub fn note_unreached(&self, unit: Unit<'e>, span: Span) {
        if self.is_validating() {
            self.walk.outcome.borrow_mut().unreached.push((unit.file, span));
        }
    }

    pub fn fault(&self, unit: Unit<'e>, fault: Fault) {
        let reach = if fault.is_certain { self.reach } else { Reach::Possible };
        let inner = fault.within.as_ref().map(|place| place.span);
        let report = Report { unit, span: fault.span, inner, code: fault.code, marks: fault.marks, reach };
        self.record(report, fault.maker, |place| {
            let source = &fault.within.as_ref().unwrap_or(&place).source;
            let quoted = |span| {
                let text = source.slice(span);
                ((1..=MAX_SUBJECT).contains(&text.len()) && !text.contains('\n')).then(|| format!("`{text}`"))
            };
            let subject = fault.subject.and_then(quoted).unwrap_or("this value".to_owned());
            let element = |(collection, key): &(Span, Option<String>)| {
                let collection = quoted(*collection).unwrap_or("the collection".to_owned());
                Some(Note::new(format!("it fails for element {} of {collection}", key.as_ref()?)))
            };
            let notes = fault.elements.iter().rev().filter_map(element).collect();
            let message = fault.message.replacen("{subject}", &subject, 1);
            let diagnostic = match &fault.within {
                Some(inside) if !inside.source.name.is_empty() => {
                    let message = format!("in {}:{}, {message}", inside.source.name, inside.start().line);
                    Diagnostic::error(fault.code, place, message).also(inside.clone(), "the template fails here")
                }
                _ => Diagnostic::error(fault.code, place, message),
            };
            Diagnostic { notes, ..diagnostic }.help_if(&fault.help)
        });
    }

    /// Records that a value does not do where it stands. `describe` is handed the place.
    pub fn refuse(&self, at: Argument<'e>, code: Code, marks: Marks, describe: impl FnOnce(Place) -> Diagnostic) {
        let report = Report { unit: at.unit, span: at.expr.span, inner: None, code, marks, reach: self.reach };
        self.record(report, None, describe);
    }

    /// The same, with a message and perhaps a line of help.
    pub fn fail(&self, at: Argument<'e>, code: Code, marks: Marks, message: impl Into<String>, help: Option<&str>) {
        self.refuse(at, code, marks, |place| Diagnostic::error(code, place, message).help_if(help));
    }

    fn record(&self, report: Report<'e>, maker: Option<Maker>, describe: impl FnOnce(Place) -> Diagnostic) {
        let Report { unit, span, inner, code, marks, reach } = report;
        // Terraform 0.11 has other types and conversions, so only what does not rest on them is held against it.
        let is_about_names =
            matches!(code, Code::MissingFile | Code::MissingTemplateVariable | Code::UnknownFunction | Code::Syntax);
        if self.walk.pass == Pass::Survey
            || (reach == Reach::Possible && !is_always_wrong(code))
            || (self.engine() == Engine::Legacy && !is_about_names)
        {
            return;
        }
        // What a remote module's own code does wrong under any call is judged with the rules' findings.
        let remote = self.instance.node.remote.as_ref().filter(|_| !self.is_validating());
        if remote.is_some() && reach != Reach::Certain {
            return;
        }
        let identity = match remote {
            Some(remote) => (std::ptr::from_ref(remote).cast(), span, inner, code),
            None => (std::ptr::from_ref(unit.file), span, inner, code),
        };
        let origin = self.walk.origin(marks);
        let make = || Finding {
            identity,
            object: std::ptr::from_ref(self.object).cast(),
            stage: self.instance.stage(unit),
            diagnostic: match (describe(unit.place(span)), remote) {
                (found, Some(remote)) => found.at_call(remote.call.clone(), &remote.title),
                (found, None) => found,
            },
            reach,
            instance: self.instance_address(),
            repeats: 0,
            is_read_back: matches!(origin, Some(Origin::ReadBack(..))),
            maker,
        };
        let note = origin.filter(|origin| !origin.is_at(unit, span)).map(Origin::note);
        self.walk.outcome.borrow_mut().record(identity, reach, note, make);
    }

    /// `None` when the code has this one instance, or no particular one is meant.
    fn instance_address(&self) -> Option<String> {
        if self.is_validating() || (self.instance.is_root() && matches!(self.key, Key::None)) {
            return None;
        }
        Some(format!("{}{}{}", self.walk.module_prefix(self.instance, true), self.object.address, self.key))
    }

    /// Evaluates the blocks that nothing can refer to.
    pub fn without_value(&self, declaration: &'e Declaration<'e>) {
        match declaration {
            Declaration::Provider(provider) => {
                let reach = match self.walk.root.tree.usage(self.instance.node.id, self.object.address) {
                    Usage::Used => Reach::Certain,
                    Usage::Possible | Usage::Likely => Reach::Likely,
                    Usage::Unused => {
                        let blocks = self.object.layers().iter().filter_map(|it| Some((it.unit, it.block?)));
                        blocks.for_each(|(unit, block)| self.note_unreached(unit, block.inner));
                        Reach::Possible
                    }
                };
                self.at_most(reach).each_instance(|site| site.provider(provider));
            }
            Declaration::Check(assertions) => {
                // A plan passes over the assertions, with a warning, when the block's data source cannot be read.
                let is_own = |data: &Object| data.check == Some(self.object.address.name);
                let may_be_skipped = !self.is_validating() && self.instance.node.module.all(Kind::Data).any(is_own);
                self.at_most(if may_be_skipped { Reach::Likely } else { Reach::Certain })
                    .conditions(assertions, "assertion");
            }
            Declaration::Refactoring(block) if self.object.address.kind == Kind::Import => {
                // Not every engine heeds an import in a child module.
                let site = self.at_most(if self.instance.is_root() { Reach::Certain } else { Reach::Likely });
                site.each_instance(|site| site.import(block));
            }
            Declaration::Step(arguments) => arguments.iter().for_each(|argument| _ = self.evaluate(*argument)),
            _ => {}
        }
    }
}

struct Report<'e> {
    unit: Unit<'e>,
    span: Span,
    inner: Option<Span>,
    code: Code,
    marks: Marks,
    reach: Reach,
}

impl<'e> Walk<'e> {
    /// The calls that lead to an instance, as in `module.a["x"].module.b.`.
    pub fn module_prefix(&self, instance: &Instance<'e>, with_keys: bool) -> String {
        let Some(caller) = &instance.caller else { return String::new() };
        let above = self.instance(caller.instance);
        let key = if with_keys { caller.key.to_string() } else { String::new() };
        format!("{}{}{key}.", self.module_prefix(above, with_keys), above.object(caller.position).address)
    }
}
