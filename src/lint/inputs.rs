//! A recipe's `defaults`, `inputs` and steps fit the variables, and can be compiled into the blueprint.

use super::context::{Context, Findings, Staging};
use super::undeclared;
use super::variables::check_value;
use crate::addr::{Address, Kind};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Place;
use crate::config::{Object, Variable};
use crate::project::recipe::{Action, RESERVED_PREFIX};
use crate::project::values::literal;
use crate::value::Value;

pub fn check<'a>(context: &Context<'_, 'a>, staging: &Staging<'_, 'a>, findings: &mut Findings) {
    defaults(context, staging, findings);
    for input in context.module.all(Kind::Input) {
        findings.extend(input.stage(), binding(context, staging, input));
        findings.extend(input.stage(), committed_secret(context, staging, input));
    }
    for needed in context.module.needed_by_settings().filter(|needed| needed.address.kind == Kind::Variable) {
        if let Some(input) = context.module.get(needed.address.with_kind(Kind::Input)) {
            let message =
                format!("the backend or the engine's settings use `{}`, so it cannot be bound", needed.address);
            findings.push(
                0,
                Diagnostic::error(Code::InvalidInput, input.place(), message).help("give it a value in `defaults`"),
            );
        }
    }
    own_files(context, staging, findings);
    steps(context, staging, findings);
    if context.is_legacy() {
        unparsed_blocks(context, staging, findings);
    }
    for object in context
        .module
        .objects
        .iter()
        .filter(|object| object.address.name.starts_with(RESERVED_PREFIX) && !object.is_from_recipe())
    {
        let message = format!("names that start with `{RESERVED_PREFIX}` are kept for generated code");
        findings.push(object.stage(), Diagnostic::error(Code::ReservedName, object.place(), message).help("rename it"));
    }
}

/// Binding a variable rewrites its declaration and each use of it, and a user's own file is never rewritten.
fn own_files<'a>(context: &Context<'_, 'a>, staging: &Staging<'_, 'a>, findings: &mut Findings) {
    for input in context.module.all(Kind::Input).filter(|_| staging.recipe.is_placed()) {
        let variable = input.address.with_kind(Kind::Variable);
        let layers = context.module.get(variable).into_iter().flat_map(|object| object.layers().iter());
        let uses = context.module.uses().map(|(_, found)| found).filter(|found| found.address() == Some(variable));
        let mut places = layers.map(|it| (it.unit, it.place())).chain(uses.map(|it| (it.unit, it.place())));
        if let Some((_, place)) = places.find(|(unit, _)| staging.is_own(*unit)) {
            let message = format!("a file of your own has `{variable}`, so the recipe cannot bind it");
            let error = Diagnostic::error(Code::InvalidInput, input.place(), message).also(place, "that file");
            findings.push(input.stage(), error.help("move that code into a module of the library"));
        }
    }
}

fn defaults<'a>(context: &Context<'_, 'a>, staging: &Staging<'_, 'a>, findings: &mut Findings) {
    let last = staging.recipe.stages.len().saturating_sub(1);
    for default in &staging.recipe.defaults {
        let address = Address::new(Kind::Variable, default.name);
        let Some(variable) = context.module.get(address) else {
            let is_for_others =
                default.inherited && !staging.library.suppliers(address, context.engine().dialect()).is_empty();
            let is_fault = !is_for_others && !context.is_already_explained(address);
            findings.extend(last, is_fault.then(|| undeclared::report(context, address, default.place(), last)));
            continue;
        };
        let is_secret = variable.variable().is_some_and(Variable::is_secret);
        let shown = |place: Place| if is_secret { place.without_text() } else { place };
        let (value, place) =
            (literal(default.value, context.engine()), || shown(default.file.place(default.value.span)));
        if is_secret && holds_text(&value) {
            let message = format!("`{address}` is a secret, and this default goes into the committed blueprint");
            let help = format!("move it to `vars/{}.tfvars`, or set `TF_VAR_{}`", staging.recipe.name, default.name);
            findings.push(
                variable.stage(),
                Diagnostic::warning(Code::CommittedSecret, shown(default.place()), message).help(help),
            );
        }
        findings.extend(variable.stage(), check_value(variable, context.engine(), &value, place, "default"));
        if let Some(input) = context.module.get(address.with_kind(Kind::Input)) {
            let diagnostic = Diagnostic::warning(
                Code::UnusedValue,
                shown(default.place()),
                format!("`{address}` is bound, so this default is not used"),
            );
            findings.push(input.stage(), diagnostic.also(input.place(), "bound here"));
        }
    }
}

fn committed_secret(context: &Context, staging: &Staging, input: &Object) -> Option<Diagnostic> {
    let address = input.address.with_kind(Kind::Variable);
    let is_secret = context.module.get(address)?.variable()?.is_secret();
    (is_secret && holds_text(&literal(input.value()?.expr, context.engine()))).then(|| {
        let message = format!("`{address}` is a secret, and this input goes into the committed blueprint");
        let help = format!("move it to `vars/{}.tfvars`, or set `TF_VAR_{}`", staging.recipe.name, address.name);
        Diagnostic::warning(Code::CommittedSecret, input.place().without_text(), message).help(help)
    })
}

/// Null, an empty string and an empty collection say only that there is no secret yet.
pub(super) fn holds_text(value: &Value) -> bool {
    let mut inner =
        value.as_sequence().into_iter().flatten().chain(value.as_mapping().into_iter().flat_map(|map| map.values()));
    value.as_str().is_some_and(|text| !text.is_empty()) || value.as_number().is_some() || inner.any(holds_text)
}

fn binding<'a>(context: &Context<'_, 'a>, staging: &Staging<'_, 'a>, input: &Object<'a>) -> Option<Diagnostic> {
    let address = input.address.with_kind(Kind::Variable);
    let Some(variable) = context.module.get(address) else {
        return (!context.is_already_explained(address))
            .then(|| undeclared::report(context, address, input.place(), input.stage()));
    };
    if variable.stage() > input.stage() {
        let help = format!(
            "move this input to stage `{}`, which has module `{}`",
            staging.stage(variable.stage()),
            staging.owner(variable.base.unit)
        );
        let diagnostic = Diagnostic::error(
            Code::DeclaredLater,
            input.place(),
            format!("{} is not declared until a later stage", address.described()),
        );
        return Some(diagnostic.also(variable.place(), "declared here").help(help));
    }
    let cannot_keep = |what: &str, place| {
        let message = format!("`{address}` cannot be bound: {what} would be lost");
        Diagnostic::error(Code::InvalidInput, input.place(), message).also(place, "this cannot be kept")
    };
    if let Some(found) =
        variable.uses.iter().find(|found| found.call().is_some_and(|call| call.name.starts_with("provider::")))
    {
        return Some(cannot_keep("a validation that calls a provider's function", found.place()));
    }
    let outputs = input
        .uses
        .iter()
        .filter_map(|found| context.module.get(found.address()?))
        .filter(|target| target.address.kind == Kind::Output);
    let waits = outputs.filter_map(|output| output.output()?.depends_on).find(|_| context.is_legacy())?;
    Some(cannot_keep("in Terraform 0.11, an output's `depends_on`", waits.place()))
}

fn steps<'a>(context: &Context<'_, 'a>, staging: &Staging<'_, 'a>, findings: &mut Findings) {
    let steps = || {
        staging
            .recipe
            .stages
            .iter()
            .enumerate()
            .flat_map(|(index, stage)| stage.steps.iter().map(move |step| (index, step)))
    };
    let mut in_use: Vec<_> = steps().map(|(_, step)| (step.name, step.file.place(step.block.header))).collect();
    for (stage, step) in steps() {
        for (name, span) in step.former_names() {
            if let Some((_, other)) = in_use.iter().find(|(own, _)| *own == name) {
                let message = format!("the record of step `{name}` would belong to two steps");
                let diagnostic = Diagnostic::error(Code::NameCollision, step.file.place(span), message);
                let help = "take the name out of `renamed_from`, or give the other step another name";
                findings.push(stage, diagnostic.also(other.clone(), "also named here").help(help));
            }
            in_use.push((name, step.file.place(span)));
        }
    }
    for (stage, step) in steps().filter(|(_, step)| context.is_legacy() && matches!(step.action, Action::Run { .. })) {
        let message = "a `run` step is recorded in a `terraform_data` resource, which Terraform 0.11 lacks";
        findings.push(stage, Diagnostic::error(Code::EngineMismatch, step.file.place(step.block.header), message));
    }
    for (_, found) in context.module.uses() {
        let Some(name) = found.address().filter(|address| address.kind == Kind::Step).map(|address| address.name)
        else {
            continue;
        };
        if let Some((_, step)) =
            steps().find(|(_, step)| step.name == name && step.action != Action::Run { capture: true })
        {
            let diagnostic =
                Diagnostic::error(Code::InvalidReference, found.place(), format!("step `{name}` captures nothing"));
            let help = "only a `run` step with `capture = true` has a value";
            findings.push(
                found.unit.stage,
                diagnostic.also(step.file.place(step.block.header), "declared here").help(help),
            );
        }
    }
}

/// A block that only Terraform 0.11 parses is copied as it is, which is wrong if anything in it needs rewriting.
fn unparsed_blocks(context: &Context, staging: &Staging, findings: &mut Findings) {
    let bound =
        context.module.names(Kind::Input).flat_map(|name| [format!("var.{name}"), format!("variable \"{name}\"")]);
    let with_default = staging.recipe.defaults.iter().map(|default| format!("variable \"{}\"", default.name));
    let rewritten: Vec<String> =
        bound.chain(with_default).chain(["path.module", "\"./", "\"../"].map(str::to_owned)).collect();
    for unit in &context.module.units {
        for found in unit.file.diagnostics().iter().filter(|found| found.code == Code::LegacySyntax) {
            let block = unit
                .file
                .damaged()
                .iter()
                .find(|span| span.contains(found.place.span))
                .map_or("", |span| unit.file.source().slice(*span));
            if let Some(text) = rewritten.iter().find(|text| block.contains(*text)) {
                let message =
                    format!("this block holds `{text}`, which must be rewritten for the blueprint, and so must parse");
                findings.push(
                    unit.stage,
                    Diagnostic::error(Code::InvalidInput, found.place.clone(), message).help_if(found.help.clone()),
                );
            }
        }
    }
}
