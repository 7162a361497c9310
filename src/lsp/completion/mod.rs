//! Completion. The cursor says what kind of thing is wanted, and each root that reads the file says which there are.

mod bodies;
mod expressions;
mod library;
mod manifests;

use std::collections::BTreeMap;

use lsp_types::{CompletionItem, CompletionItemKind, CompletionList, CompletionTextEdit, Documentation, TextEdit};

use super::document::Language;
use super::scope::Scope;
use super::view::View;
use crate::addr::Kind;
use crate::config::{Module, Object};
use crate::syntax::cursor::Spot;
use crate::value::Type;

/// No more roots are asked for one list.
const MAX_ROOTS: usize = 8;

/// What comes first in the list.
#[derive(Clone, Copy)]
enum Rank {
    Needed,
    Usual,
    Rare,
    NotInRecipe,
}

/// By label. The first offer of a label stands.
#[derive(Default)]
struct Offers {
    items: BTreeMap<String, CompletionItem>,
    /// Typing on may bring up others.
    is_incomplete: bool,
}

impl Offers {
    fn add(
        &mut self,
        label: &str,
        kind: CompletionItemKind,
        rank: Rank,
        detail: impl Into<String>,
    ) -> &mut CompletionItem {
        self.items.entry(label.to_owned()).or_insert_with(|| CompletionItem {
            label: label.to_owned(),
            kind: Some(kind),
            detail: Some(detail.into()).filter(|detail| !detail.is_empty()),
            sort_text: Some(format!("{}{label}", rank as u8)),
            ..CompletionItem::default()
        })
    }

    fn words<'w>(&mut self, words: impl IntoIterator<Item = &'w str>, kind: CompletionItemKind, rank: Rank) {
        words.into_iter().for_each(|word| _ = self.add(word, kind, rank, ""));
    }

    fn object(&mut self, label: &str, object: &Object, rank: Rank) {
        let detail = declared_type(object).map_or_else(|| object.address.kind.noun().to_owned(), Type::to_string);
        let description = object.variable().map(|variable| variable.description).filter(|text| !text.is_empty());
        self.add(label, item_kind(object.address.kind), rank, detail).documentation =
            description.map(|it| Documentation::String(it.to_owned()));
    }

    /// The variables of a module as keys, less those that are set already.
    fn variables(&mut self, module: &Module, is_set: impl Fn(&str) -> bool) {
        for object in module.all(Kind::Variable).filter(|object| !is_set(object.address.name)) {
            let is_required = object.variable().is_some_and(|variable| variable.is_required);
            self.object(object.address.name, object, if is_required { Rank::Needed } else { Rank::Usual });
        }
    }

    fn attributes(&mut self, ty: &Type) {
        if let Type::Object(object) = ty {
            for (name, ty) in &object.attributes {
                self.add(
                    name,
                    CompletionItemKind::FIELD,
                    Rank::Usual,
                    if ty.is_dynamic() { String::new() } else { ty.to_string() },
                );
            }
        }
    }

    /// The keys of the object that stands under `keys` in a value of this type.
    fn keys(&mut self, ty: &Type, keys: &[&str]) {
        match (ty, keys) {
            (Type::List(element) | Type::Set(element), _) => self.keys(element, keys),
            (Type::Map(element), [_, rest @ ..]) => self.keys(element, rest),
            (Type::Object(object), [key, rest @ ..]) => {
                object.attributes.get(*key).into_iter().for_each(|it| self.keys(it, rest))
            }
            _ => self.attributes(ty),
        }
    }
}

fn declared_type<'o>(object: &'o Object) -> Option<&'o Type> {
    Some(&object.variable()?.declared_type.as_ref()?.constraint.as_ref().ok()?.ty)
}

fn item_kind(kind: Kind) -> CompletionItemKind {
    match kind {
        Kind::Module | Kind::Dependency => CompletionItemKind::MODULE,
        kind if kind.has_type() => CompletionItemKind::CLASS,
        _ => CompletionItemKind::VARIABLE,
    }
}

pub fn complete(view: &View) -> CompletionList {
    let Some(cursor) = view.cursor().filter(|cursor| cursor.spot != Spot::Nowhere) else {
        return CompletionList::default();
    };
    let (language, mut offers, mut word) = (view.document.language(), Offers::default(), cursor.word);
    let is_code = match language {
        Language::Terraform => !bodies::constants(&cursor, &mut offers),
        Language::Hcl => view.is_manifest() && manifests::takes_expressions(&cursor),
        _ => language == Language::Template,
    };
    let is_expression = is_code && matches!(cursor.spot, Spot::Code(_));
    let mut lacking = library::Lacking::default();
    if view.is_manifest() {
        word = manifests::complete(view, &cursor, &mut offers);
    }
    for unit in view.units.iter().take(MAX_ROOTS) {
        view.with_root(unit, |workspace, root, recipe| {
            let scope = Scope::of(view, root, recipe)?;
            match language {
                _ if is_expression => {
                    expressions::complete(view, &scope, &cursor, &mut offers);
                    lacking.note(view, workspace, &scope, recipe?, &cursor);
                }
                Language::Terraform => bodies::complete(view, workspace, &scope, &cursor, &mut offers),
                Language::Values => bodies::values(view, &scope, &cursor, &mut offers),
                _ if view.is_manifest() => manifests::in_recipe(&scope, recipe?, &cursor, &mut offers),
                _ => {}
            }
            Some(())
        });
    }
    lacking.offer(view, &mut offers);
    if is_expression && cursor.spot == Spot::Code(None) && (language != Language::Template || !offers.items.is_empty())
    {
        expressions::functions(view, &mut offers);
    }
    let range = view.range(word);
    let with_edit = |item: CompletionItem| {
        let text_edit = Some(CompletionTextEdit::Edit(TextEdit { range, new_text: item.label.clone() }));
        CompletionItem { text_edit, ..item }
    };
    CompletionList { is_incomplete: offers.is_incomplete, items: offers.items.into_values().map(with_edit).collect() }
}
