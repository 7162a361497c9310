//! Decodes an object's blocks into a [`Declaration`]. What is malformed is passed over here, and reported by a rule.

use std::sync::OnceLock;

use super::declaration::*;
use super::type_constraint::TypeConstraint;
use super::{Definition, Form, Item, Layers, Unit};
use crate::addr::{Kind, Target, reference};
use crate::base::Engine;
use crate::syntax::Block;

const CALL_ARGUMENTS: [&str; 7] =
    ["source", "version", "count", "for_each", "providers", "depends_on", "ignore_nested_deprecations"];

/// The arguments and the blocks that belong to the language, in a block whose other contents are not the language's.
pub fn meta(kind: Kind) -> (&'static [&'static str], &'static [&'static str]) {
    const ARGUMENTS: &[&str] = &["count", "depends_on", "for_each", "provider"];
    match kind {
        Kind::Module => (&CALL_ARGUMENTS, &["lifecycle"]),
        Kind::Provider => (&["alias", "for_each", "version"], &[]),
        Kind::Resource => (ARGUMENTS, &["connection", "lifecycle", "provisioner"]),
        _ => (ARGUMENTS, &["lifecycle"]),
    }
}

pub(super) fn decode<'a>(kind: Kind, layers: Layers<'_, 'a>, engine: Engine) -> Declaration<'a> {
    if let Some(value) = layers.value() {
        return Declaration::Value(value);
    }
    match kind {
        Kind::Variable => Declaration::Variable(Box::new(variable(layers, engine))),
        Kind::Output => Declaration::Output(Box::new(output(layers, engine))),
        Kind::Resource | Kind::Data | Kind::Ephemeral | Kind::Action => {
            Declaration::Resource(Box::new(resource(kind, layers)))
        }
        Kind::Module => Declaration::Call(Box::new(call(layers))),
        Kind::Provider => Declaration::Provider(Box::new(Provider {
            repetition: layers.argument("for_each").map_or(Repetition::Single, Repetition::ForEach),
            version: layers.argument("version"),
            items: items(kind, layers),
        })),
        Kind::Check => Declaration::Check(conditions(layers.blocks_of("assert"))),
        Kind::Moved | Kind::Import | Kind::Removed => {
            let endpoint =
                |name| layers.argument(name).map(|written| Endpoint { written, target: Target::parse(written.expr) });
            Declaration::Refactoring(Box::new(Refactoring {
                from: endpoint("from"),
                to: endpoint("to"),
                repetition: repetition(layers),
                id: layers.argument("id").or_else(|| layers.argument("identity")),
                is_by_identity: layers.argument("id").is_none(),
                only_forgets: layers
                    .blocks_of("lifecycle")
                    .any(|(_, it)| it.body.value("destroy").and_then(|it| it.as_bool()) == Some(false)),
            }))
        }
        Kind::Step => {
            let arguments = layers.attributes().filter(|(_, attribute)| attribute.name.text != "when");
            Declaration::Step(arguments.map(|(unit, attribute)| Argument { unit, expr: &attribute.value }).collect())
        }
        Kind::Settings | Kind::Local | Kind::Input | Kind::Dependency => Declaration::Settings,
    }
}

/// `None` when it is absent. One that is no literal counts as `unclear`.
fn flag(layers: Layers, name: &str, unclear: bool) -> Option<bool> {
    layers.argument(name).map(|argument| argument.expr.as_bool().unwrap_or(unclear))
}

/// A flag is no literal, or stands in half-typed text, where it may have been read as a part of something else.
fn may_be_secret(layers: Layers) -> bool {
    ["sensitive", "ephemeral"].into_iter().any(|name| {
        let is_in_damage = |layer: &Definition| {
            let file = layer.unit.file;
            file.damaged().iter().any(|span| span.contains(layer.header) && file.source().slice(*span).contains(name))
        };
        layers.argument(name).is_some_and(|it| it.expr.as_bool().is_none()) || layers.iter().any(is_in_damage)
    })
}

fn declared_type<'a>(layers: Layers<'_, 'a>, engine: Engine) -> Option<DeclaredType<'a>> {
    layers.argument("type").map(|written| DeclaredType {
        written,
        constraint: TypeConstraint::parse(written.expr, engine),
        evaluated: OnceLock::new(),
    })
}

fn conditions<'a>(blocks: impl Iterator<Item = (Unit<'a>, &'a Block)>) -> Vec<Condition<'a>> {
    let condition = |(unit, block): (Unit<'a>, &'a Block)| {
        let argument = |name| block.body.value(name).map(|expr| Argument { unit, expr });
        Some(Condition { test: argument("condition")?, message: argument("error_message") })
    };
    blocks.filter_map(condition).collect()
}

fn variable<'a>(layers: Layers<'_, 'a>, engine: Engine) -> Variable<'a> {
    Variable {
        declared_type: declared_type(layers, engine),
        default: layers.argument("default"),
        converted_default: OnceLock::new(),
        is_required: !layers.sets("default"),
        description: layers.argument("description").and_then(|text| text.expr.as_str()).unwrap_or_default(),
        sensitive: flag(layers, "sensitive", false) == Some(true),
        ephemeral: flag(layers, "ephemeral", false) == Some(true),
        may_be_secret: may_be_secret(layers),
        nullable: flag(layers, "nullable", true) != Some(false),
        is_const: flag(layers, "const", true) == Some(true),
        validations: conditions(layers.blocks_of("validation")),
    }
}

fn output<'a>(layers: Layers<'_, 'a>, engine: Engine) -> Output<'a> {
    Output {
        value: layers.argument("value"),
        declared_type: declared_type(layers, engine),
        sensitive: flag(layers, "sensitive", true) == Some(true),
        ephemeral: flag(layers, "ephemeral", false) == Some(true),
        may_be_secret: may_be_secret(layers),
        depends_on: layers.argument("depends_on"),
        preconditions: conditions(layers.blocks_of("precondition")),
    }
}

/// An override may add `for_each` to a block with `count`. The engines then heed `count`.
fn repetition<'a>(layers: Layers<'_, 'a>) -> Repetition<'a> {
    let count = layers.argument("count").map(Repetition::Count);
    count
        .or_else(|| layers.argument("for_each").map(Repetition::ForEach))
        .or_else(|| layers.lifecycle("enabled").map(Repetition::Enabled))
        .unwrap_or(Repetition::Single)
}

/// All that is not the language's own.
fn items<'a>(kind: Kind, layers: Layers<'_, 'a>) -> Vec<Item<'a>> {
    let (arguments, blocks) = meta(kind);
    let mut items = Vec::new();
    for item in layers.attributes().map(Item::of_attribute).chain(layers.blocks().filter_map(Item::of_block)) {
        match item.form {
            // The way to set an argument that has the name of a meta-argument.
            _ if item.name == "_" && item.bodies().is_some() => {
                items.extend(item.bodies().into_iter().flatten().flat_map(|(_, inner)| inner));
            }
            Form::Value(_) if arguments.contains(&item.name) => {}
            Form::Block(_) if blocks.contains(&item.name) => {}
            _ => items.push(item),
        }
    }
    items
}

fn resource<'a>(kind: Kind, layers: Layers<'_, 'a>) -> Resource<'a> {
    let in_lifecycle = |name: &'static str| {
        let lifecycles = layers.blocks_of("lifecycle");
        conditions(lifecycles.flat_map(move |(unit, block)| block.body.blocks_of(name).map(move |inner| (unit, inner))))
    };
    let provisioner = |(unit, block): (Unit<'a>, &'a Block)| {
        let mut items = Item::of_body(unit, &block.body);
        items.retain(|item| !matches!(item.name, "when" | "on_failure"));
        Provisioner { items }
    };
    // Terraform 0.11 may write `lifecycle` as an argument.
    let as_field = |name| {
        let Argument { unit, expr } = layers.argument("lifecycle")?;
        Some(Argument { unit, expr: expr.field(name)? })
    };
    Resource {
        repetition: repetition(layers),
        provider: layers.argument("provider"),
        items: items(kind, layers),
        preconditions: in_lifecycle("precondition"),
        postconditions: in_lifecycle("postcondition"),
        ignore_changes: layers.lifecycle("ignore_changes").or_else(|| as_field("ignore_changes")),
        replace_triggered_by: layers.lifecycle("replace_triggered_by"),
        prevent_destroy: layers.lifecycle("prevent_destroy"),
        provisioners: layers.blocks_of("provisioner").map(provisioner).collect(),
        connection: layers.blocks_of("connection").next(),
    }
}

fn call<'a>(layers: Layers<'_, 'a>) -> ModuleCall<'a> {
    let providers = layers.argument("providers").map(|map| {
        let pairs = map.expr.as_object().into_iter().flatten();
        let passed = pairs.filter_map(|(inner, outer)| {
            Some(PassedProvider { inner: reference::provider(inner)?, outer: reference::provider(outer)? })
        });
        passed.collect()
    });
    let mut inputs = items(Kind::Module, layers);
    inputs.sort_by_key(|input| input.name);
    ModuleCall {
        source: layers.argument("source"),
        version: layers.argument("version"),
        repetition: repetition(layers),
        providers,
        inputs,
    }
}
