//! The names that an expression can use here, and the attributes of what stands before a dot.

use lsp_types::{CompletionItemKind, Documentation};

use super::{Offers, Rank, declared_type};
use crate::addr::{Kind, Reference, Subject};
use crate::config::{Object, Repetition};
use crate::eval::functions as table;
use crate::eval::root::datum::Datum;
use crate::lsp::scope::{Scope, expression};
use crate::lsp::view::View;
use crate::lsp::{functions, hover};
use crate::schema::{self, Shape};
use crate::syntax::cursor::{Cursor, Spot};
use crate::syntax::{Step, StepKind, is_identifier};
use crate::value::Type;

/// What is typed of an address before the word at the cursor, with its dot.
pub fn prefix(view: &View, cursor: &Cursor) -> String {
    match cursor.spot {
        Spot::Code(Some(before)) => format!("{}.", view.slice(before)),
        _ => String::new(),
    }
}

pub fn can_be_named(kind: Kind, in_recipe: bool) -> bool {
    match kind {
        Kind::Output | Kind::Step | Kind::Dependency => in_recipe,
        _ => {
            matches!(kind, Kind::Variable | Kind::Local | Kind::Module | Kind::Resource | Kind::Data | Kind::Ephemeral)
        }
    }
}

pub fn complete(view: &View, scope: &Scope, cursor: &Cursor, offers: &mut Offers) {
    let (prefix, module) = (prefix(view, cursor), scope.node.module);
    if scope.passed.is_none() && scope.symbols().all(|symbol| prefix.split(['.', '[']).next() != Some(symbol)) {
        // A variable that an input binds has no value before that stage.
        let is_ready =
            |object: &Object| scope.sees(object) && module.binding(object.address).is_none_or(|it| scope.sees(it));
        let is_other =
            |object: &Object| scope.holder.is_none_or(|it| it.address != object.address || it.variable().is_some());
        for object in module.objects.iter().filter(|it| can_be_named(it.address.kind, view.is_manifest())) {
            if let Some(label) =
                object.address.to_string().strip_prefix(&prefix).filter(|_| is_ready(object) && is_other(object))
            {
                offers.object(label, object, Rank::Usual);
            }
        }
        let own = built_in(view, scope, cursor);
        offers.words(
            own.iter().filter_map(|name| name.strip_prefix(&prefix)),
            CompletionItemKind::KEYWORD,
            Rank::Usual,
        );
    }
    match cursor.spot {
        Spot::Code(Some(before)) => _ = attributes(view, scope, view.slice(before), offers),
        _ => {
            offers.words(scope.symbols(), CompletionItemKind::VARIABLE, Rank::Needed);
            if let Some(passed) = scope.passed {
                scope.values(passed.expr).iter().for_each(|sample| offers.attributes(&sample.ty));
                let keys = passed.expr.as_object().into_iter().flatten().filter_map(|(key, _)| key.as_str());
                offers.words(keys, CompletionItemKind::FIELD, Rank::Usual);
            }
        }
    }
}

fn built_in(view: &View, scope: &Scope, cursor: &Cursor) -> Vec<&'static str> {
    let mut names = vec!["path.root", "path.cwd", "terraform.workspace"];
    names.extend(if view.is_manifest() {
        &["recipe.name", "recipe.base", "recipe.environment"][..]
    } else {
        &["path.module"]
    });
    let is_in_repetition =
        cursor.blocks.len() == 1 && cursor.attribute.is_some_and(|it| matches!(&*it.name, "count" | "for_each"));
    names.extend(match scope.holder.filter(|_| !is_in_repetition).map(Object::repetition) {
        Some(Repetition::Count(_)) => &["count.index"][..],
        Some(Repetition::ForEach(_)) => &["each.key", "each.value"],
        _ => &[],
    });
    let has_self =
        cursor.blocks.iter().any(|block| matches!(&*block.kind, "provisioner" | "connection" | "postcondition"));
    names.extend(has_self.then_some("self"));
    names
}

/// Declarations say more than values do, and say it of hidden values too, so they are asked first.
fn attributes(view: &View, scope: &Scope, before: &str, offers: &mut Offers) -> Option<()> {
    let (expr, module) = (expression(before)?, scope.node.module);
    if scope.is_reference(&expr) {
        let reference = Reference::parse(&expr, module.engine, view.is_manifest())?;
        let declared = match reference.subject {
            Subject::Own => Some((scope.holder?, reference.rest)),
            Subject::Declared(address) => {
                let object = module.get(address)?;
                reference.rest.get(usize::from(object.repetition().has_keys())..).map(|steps| (object, steps))
            }
            Subject::Builtin(..) => None,
        };
        if declared.is_some_and(|(object, steps)| of_object(scope, object, steps, offers).is_some()) {
            return Some(());
        }
    }
    for sample in scope.values(&expr) {
        offers.attributes(&sample.ty);
        if let Datum::Map(fields) = &sample.datum {
            offers.words(fields.keys().map(String::as_str), CompletionItemKind::FIELD, Rank::Usual);
        }
    }
    offers.items.retain(|label, _| label.split('.').all(is_identifier));
    Some(())
}

fn of_object(scope: &Scope, object: &Object, steps: &[Step], offers: &mut Offers) -> Option<()> {
    if let Some(child) = scope.node.child(object.address).filter(|_| steps.is_empty()) {
        scope.root.tree[child].module.all(Kind::Output).for_each(|it| offers.object(it.address.name, it, Rank::Usual));
    } else if let Some(ty) = declared_type(object) {
        let step = |ty: &'_ Type, step: &Step| match ty {
            Type::Object(object) => object.attributes.get(step.name()?).cloned(),
            _ => ty.element().cloned(),
        };
        offers.attributes(
            &steps.iter().try_fold(ty.clone(), |ty, it| step(&ty, it)).filter(|ty| matches!(ty, Type::Object(_)))?,
        );
    } else {
        let start = &scope.root.surroundings.schema(scope.node.id, object)?.1.shape;
        let walk = schema::path::follow(start, steps, false);
        let is_splat = steps.last().is_some_and(|step| matches!(step.kind, StepKind::Splat | StepKind::AttributeSplat));
        let end = walk.end.or_else(|| Some(walk.members.last()?.1.shape.element()).filter(|_| is_splat))?;
        let (Shape::Object(members) | Shape::Nested(members)) = end else { return None };
        for member in members.iter() {
            let rank = if member.deprecated { Rank::Rare } else { Rank::Usual };
            offers.add(&member.name, CompletionItemKind::FIELD, rank, detail(member));
        }
    }
    Some(())
}

pub fn detail(member: &schema::Member) -> String {
    match member.shape.element().is_primitive() {
        true => format!("{}, {}", member.shape.value_type(), hover::role(member)),
        false => hover::role(member),
    }
}

pub fn functions(view: &View, offers: &mut Offers) {
    let engine = view.session.options.engine.unwrap_or_default();
    for function in table::names(engine).filter_map(|name| table::lookup(name, engine)) {
        let item = offers.add(function.name, CompletionItemKind::FUNCTION, Rank::Rare, functions::signature(function));
        item.documentation = Some(Documentation::String(functions::summary(function).to_owned()));
    }
    offers.words(["true", "false", "null"], CompletionItemKind::KEYWORD, Rank::Rare);
}
