//! What a name is, its type, and its value in each environment.

use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind};

use super::actions::each_declared;
use super::definition::module_at;
use super::record::Unit;
use super::scope::{Scope, expression, is_same};
use super::view::View;
use super::{functions, notation};
use crate::addr::{Kind, Reference};
use crate::base::diagnostic::listed;
use crate::base::source::Span;
use crate::config::{Object, Variable};
use crate::eval::root::datum::Datum;
use crate::eval::root::probe::{Question, Sample, probe};
use crate::schema::{self, Member, Role};
use crate::syntax::Dialect;
use crate::syntax::cursor::{Cursor, Spot};
use crate::value::Type;

/// No more roots are evaluated for one hover.
const MAX_ROOTS: usize = 32;
/// Of the different values in one root.
const MAX_VALUES: usize = 6;
const MAX_TYPE: usize = 600;

/// What one root knows of the thing under the cursor.
#[derive(Default)]
struct Facts {
    span: Span,
    title: String,
    description: Vec<String>,
    /// As it is declared.
    ty: Option<Type>,
    samples: Vec<Sample>,
}

pub fn hover(view: &View) -> Option<Hover> {
    let cursor = view.cursor();
    let (span, value) =
        cursor.as_ref().and_then(|it| function(view, it).or_else(|| module(view, it))).or_else(|| {
            let facts = |unit| Some((unit, in_code(view, unit, cursor.as_ref()).or_else(|| declaration(view, unit))?));
            let all: Vec<(&Unit, Facts)> = view.units.iter().copied().take(MAX_ROOTS).filter_map(facts).collect();
            Some((all.first()?.1.span, page(&all, view.units.len().saturating_sub(MAX_ROOTS))))
        })?;
    let kind = if view.session.client.hovers_markdown { MarkupKind::Markdown } else { MarkupKind::PlainText };
    Some(Hover { contents: HoverContents::Markup(MarkupContent { kind, value }), range: Some(view.range(span)) })
}

fn function(view: &View, cursor: &Cursor) -> Option<(Span, String)> {
    let is_call = cursor.spot == Spot::Code(None) && view.text()[cursor.word.end()..].starts_with('(');
    let is_own = !view.text()[..cursor.word.start()].trim_end_matches("core::").ends_with("::");
    let function = functions::named(view, view.slice(cursor.word)).filter(|_| is_call && is_own)?;
    Some((cursor.word, format!("{}\n\n{}", code(&functions::signature(function)), functions::summary(function))))
}

fn module(view: &View, cursor: &Cursor) -> Option<(Span, String)> {
    view.revision.with(|workspace| {
        let (path, mut declared) = (module_at(view, workspace, cursor)?, Vec::new());
        each_declared(workspace.loader.folder(&path, Dialect::Current), &mut |address| declared.push(address));
        declared.retain(|address| address.kind.has_name());
        declared.sort();
        let lines = declared.chunk_by(|a, b| a.kind == b.kind).map(|group| format!("- {}\n", listed(group)));
        Some((cursor.word, format!("module `{}`\n\n{}", view.slice(cursor.word), lines.collect::<String>())))
    })
}

fn in_code(view: &View, unit: &Unit, cursor: Option<&Cursor>) -> Option<Facts> {
    let cursor = cursor.filter(|it| !it.word.range().is_empty() && matches!(it.spot, Spot::Code(_) | Spot::Name))?;
    view.with_root(unit, |_, root, recipe| {
        let scope = Scope::of(view, root, recipe)?;
        match cursor.spot {
            Spot::Code(before) => path(view, &scope, before.unwrap_or(cursor.word).to(cursor.word)),
            _ => argument(view, &scope, cursor),
        }
    })?
}

/// The path up to the word under the cursor, or as much more as makes an address.
fn path(view: &View, scope: &Scope, mut span: Span) -> Option<Facts> {
    let (module, in_recipe) = (scope.node.module, view.is_manifest());
    let mut expr = expression(view.slice(span))?;
    while scope.is_reference(&expr) && Reference::parse(&expr, module.engine, in_recipe).is_none() {
        let rest = view.text()[span.end()..].strip_prefix('.')?;
        let length = rest.find(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).unwrap_or(rest.len());
        span = Span::new(span.start(), span.end() + 1 + length);
        expr = expression(view.slice(span))?;
    }
    expr.first_non_constant()?;
    let mut facts = Facts { span, title: format!("`{}`", view.slice(span)), ..Facts::default() };
    let reference = Reference::parse(&expr, module.engine, in_recipe).filter(|_| scope.is_reference(&expr));
    if let Some((reference, address)) = reference.and_then(|it| Some((it, it.address()?))) {
        let object = module.get(address)?;
        let steps = reference.rest.get(usize::from(object.repetition().has_keys())..).unwrap_or_default();
        let structure = scope.root.surroundings.schema(scope.node.id, object);
        let member = structure.and_then(|(_, it)| schema::path::follow(&it.shape, steps, false).members.pop());
        let output = || {
            scope.root.tree[scope.node.child(address)?]
                .module
                .get(crate::addr::Address::new(Kind::Output, steps.first()?.name()?))
        };
        match (member, output()) {
            (Some((_, member)), _) => facts.member(member),
            (_, Some(output)) => facts.object(output, steps.len() == 1),
            _ => facts.object(object, reference.rest.is_empty()),
        }
    }
    facts.samples = scope.values(&expr);
    facts.keep_known(
        reference.is_some_and(|it| it.rest.is_empty() && it.address().is_some_and(|it| it.kind.has_type())),
    );
    Some(facts)
}

/// The name of an argument of a resource or of a module call.
fn argument(view: &View, scope: &Scope, cursor: &Cursor) -> Option<Facts> {
    let (name, holder) = (view.slice(cursor.word), scope.holder?);
    let mut facts = Facts { span: cursor.word, title: format!("`{name}`"), ..Facts::default() };
    let is_secret = if let Some(child) = scope.node.child(holder.address).filter(|_| cursor.blocks.len() == 1) {
        let variable = scope.root.tree[child].module.get(crate::addr::Address::new(Kind::Variable, name))?;
        facts.object(variable, true);
        variable.variable().is_some_and(|it| it.is_secret() || it.may_be_secret)
    } else {
        let member = scope.members_in(&cursor.blocks)?.get(name)?;
        facts.member(member);
        let is_in_secret = |depth| {
            scope.members_in(&cursor.blocks[..depth]).and_then(|it| it.get(cursor.blocks[depth].effective_kind()))
        };
        has_secret(member) || (1..cursor.blocks.len()).filter_map(is_in_secret).any(|it| it.sensitive || it.write_only)
    };
    match cursor.blocks.last()?.body.value(name) {
        Some(_) if is_secret => facts.hide(),
        Some(value) => facts.samples = scope.values(value),
        None => {}
    }
    Some(facts)
}

fn has_secret(member: &Member) -> bool {
    member.sensitive || member.write_only || member.shape.members().iter().any(has_secret)
}

/// A declaration, or a key that gives a variable its value.
fn declaration(view: &View, unit: &Unit) -> Option<Facts> {
    let found = view.occurrence_in(unit)?;
    view.with_root(&found.symbol.unit, |_, root, _| {
        let object = found.symbol.object(root)?;
        let mut facts = Facts { span: found.place.span, title: format!("`{}`", object.address), ..Facts::default() };
        facts.object(object, true);
        if object.output().is_some_and(|it| it.sensitive || it.ephemeral)
            || object.variable().is_some_and(Variable::is_secret)
        {
            facts.hide();
        } else if matches!(object.address.kind, Kind::Variable | Kind::Local | Kind::Output | Kind::Module) {
            facts.samples = probe(root, |other| is_same(other, object), &Question::Own);
        }
        Some(facts)
    })?
}

impl Facts {
    /// `is_whole` says that the object itself is meant, and no part of it.
    fn object(&mut self, object: &Object, is_whole: bool) {
        let source = object.base.unit.file.source();
        self.title += &format!(
            ": {}{} in `{}`",
            if is_whole { "" } else { "part of the " },
            object.address.kind.noun(),
            source.name
        );
        let written = object.layers().attributes().filter(|(_, it)| it.name.text == "description").last();
        let is_described = matches!(object.address.kind, Kind::Variable | Kind::Output);
        self.description
            .extend(written.filter(|_| is_described).and_then(|(_, it)| it.value.as_str()).map(str::to_owned));
        let declared = object.variable().and_then(|it| it.declared_type.as_ref()?.constraint.as_ref().ok());
        self.ty = declared.filter(|_| is_whole).map(|it| it.ty.clone());
    }

    fn member(&mut self, member: &Member) {
        self.title += &format!(": {}", role(member));
        self.ty = (!member.is_block()).then(|| member.shape.value_type());
    }

    fn hide(&mut self) {
        self.samples = vec![Sample { datum: Datum::Hidden(Box::new(Datum::Null), true), ty: Type::Dynamic }];
    }

    /// Of a whole resource, only the attributes that have a value are worth the room.
    fn keep_known(&mut self, is_resource: bool) {
        for sample in self.samples.iter_mut().filter(|_| is_resource) {
            sample.ty = Type::Dynamic;
            if let Datum::Map(fields) = &mut sample.datum {
                fields.retain(|_, field| !matches!(field, Datum::Null | Datum::Unknown(_)));
            }
        }
    }
}

pub fn role(member: &Member) -> String {
    let role = match member.role {
        Role::Required => "required",
        Role::Optional | Role::Field => "optional",
        Role::OptionalComputed => "optional, or else chosen by the provider",
        Role::Computed => "set by the provider",
        Role::Block { min: 0, .. } => "optional block",
        Role::Block { .. } => "required block",
    };
    let marks = [(member.sensitive, "sensitive"), (member.write_only, "write-only"), (member.deprecated, "deprecated")];
    marks.iter().filter(|(has, _)| *has).fold(role.to_owned(), |all, (_, mark)| format!("{all}, {mark}"))
}

fn code(text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}hcl\n{text}\n{fence}")
}

/// Recipes that have the same values go together.
fn page(all: &[(&Unit, Facts)], left_out: usize) -> String {
    let first = &all[0].1;
    let mut parts = [std::slice::from_ref(&first.title), &first.description[..]].concat();
    let evaluated = all.iter().flat_map(|(_, facts)| &facts.samples).map(|it| &it.ty).find(|ty| !ty.is_dynamic());
    let ty = first.ty.as_ref().filter(|ty| !ty.is_dynamic()).or(evaluated).map(Type::to_string);
    parts.extend(ty.map(|ty| {
        format!("Type: `{}{}`", &ty[..ty.floor_char_boundary(MAX_TYPE)], if ty.len() > MAX_TYPE { "…" } else { "" })
    }));
    let mut groups: Vec<(String, Vec<&str>)> = Vec::new();
    for (unit, facts) in all.iter().filter(|(_, facts)| !facts.samples.is_empty()) {
        let mut values: Vec<String> = Vec::new();
        for value in facts.samples.iter().map(|sample| notation::written(&sample.datum)) {
            values.extend(Some(value).filter(|value| !values.contains(value)));
        }
        let more = if values.len() > MAX_VALUES { "\n…" } else { "" };
        let values = values[..values.len().min(MAX_VALUES)].join("\n") + more;
        let name = if let Unit::Recipe(name) = unit { name } else { "Value" };
        match groups.iter_mut().find(|(own, _)| *own == values) {
            Some((_, names)) => names.push(name),
            None => groups.push((values, vec![name])),
        }
    }
    parts.extend(groups.iter().map(|(values, names)| format!("**{}**\n{}", names.join(", "), code(values))));
    parts.extend((left_out > 0).then(|| format!("{left_out} more recipes use this file, and were not evaluated.")));
    parts.join("\n\n")
}
