//! Keys, modules, recipes and variables in a manifest.

use lsp_types::CompletionItemKind;

use super::bodies::is_set;
use super::{Offers, Rank, declared_type};
use crate::addr::{Address, Kind};
use crate::base::Engine;
use crate::base::files::{self, FileKind};
use crate::base::source::Span;
use crate::check::Workspace;
use crate::config::Role;
use crate::lsp::scope::Scope;
use crate::lsp::view::View;
use crate::project::recipe::{Recipe, Vocabulary};
use crate::syntax::cursor::{Cursor, Spot};

/// Only inputs, steps and backends do.
pub fn takes_expressions(cursor: &Cursor) -> bool {
    let is_input = cursor.attribute.is_some_and(|it| it.name.text == "inputs");
    match &cursor.blocks[..] {
        [.., last] if matches!(&*last.kind, "backend" | "cloud") => true,
        [stage, steps @ ..] => stage.kind.text == "stage" && (is_input || !steps.is_empty()),
        [] => false,
    }
}

/// What needs no recipe. Gives the text that an offer takes the place of.
pub fn complete(view: &View, cursor: &Cursor, offers: &mut Offers) -> Span {
    view.revision.with(|workspace| {
        let names = |names: &'_ [String], offers: &mut Offers, kind| {
            offers.words(names.iter().map(String::as_str), kind, Rank::Usual)
        };
        match (&cursor.spot, cursor.attribute.map_or("", |it| &it.name)) {
            (Spot::Name, _) => _ = keys(view, workspace, cursor, offers),
            (Spot::Text, "modules" | "add" | "replace") | (Spot::Key { is_quoted: true }, "replace") => {
                names(workspace.all_libraries().names(), offers, CompletionItemKind::MODULE);
            }
            (Spot::Text, "engine") => {
                offers.words(Engine::NAMED.map(|(name, _)| name), CompletionItemKind::ENUM_MEMBER, Rank::Usual)
            }
            (Spot::Text, "recipe") => {
                let all = workspace.roster().iter().filter(|recipe| !view.is_document(recipe.file));
                offers.words(
                    all.flat_map(|recipe| [recipe.base(), &recipe.name]),
                    CompletionItemKind::FILE,
                    Rank::Usual,
                );
            }
            (Spot::Text, "var_files" | "backend_files") => paths(view, workspace, cursor, offers),
            (Spot::Label("include", _), _) => {
                names(workspace.catalog.manifests(), offers, CompletionItemKind::FILE);
                offers.items.retain(|name, _| !view.is_at(&workspace.catalog.path(name)));
                return Span::new(
                    view.text()[..view.offset].rfind('"').map_or(0, |quote| quote + 1),
                    cursor.word.end(),
                );
            }
            (Spot::Code(None), "protect" | "capture") => {
                offers.words(["true", "false"], CompletionItemKind::KEYWORD, Rank::Needed)
            }
            (Spot::Code(None), "when") => {
                offers.words(["create", "destroy"], CompletionItemKind::KEYWORD, Rank::Needed)
            }
            _ => {}
        }
        cursor.word
    })
}

fn keys(view: &View, workspace: &Workspace, cursor: &Cursor, offers: &mut Offers) -> Option<()> {
    let file = workspace.loader.file(&view.document.path, Role::default());
    let mut body = file.body();
    for around in &cursor.blocks {
        body = &body.blocks.iter().find(|block| block.header == around.header)?.body;
    }
    let [keys, blocks] = Vocabulary::of(file, body, workspace.all_libraries())?;
    offers.words(
        keys.iter().map(|it| it.as_str()).filter(|it| !is_set(view, body, it)),
        CompletionItemKind::PROPERTY,
        Rank::Usual,
    );
    offers.words(blocks.iter().map(|it| it.as_str()), CompletionItemKind::STRUCT, Rank::Usual);
    Some(())
}

/// What lies in the folder that is typed so far.
fn paths(view: &View, workspace: &Workspace, cursor: &Cursor, offers: &mut Offers) {
    let typed = &view.text()[cursor.word.start()..view.offset];
    let folder = &typed[..typed.rfind('/').map_or(0, |slash| slash + 1)];
    let entries = workspace.loader.list(&files::join(&view.area.root, folder)).iter().flatten();
    for entry in entries.filter(|entry| !files::is_hidden(&entry.name)) {
        let (end, kind) = if entry.kind == FileKind::Folder {
            ("/", CompletionItemKind::FOLDER)
        } else {
            ("", CompletionItemKind::FILE)
        };
        offers.add(&format!("{folder}{}{end}", entry.name), kind, Rank::Usual, "");
    }
}

/// The keys that name a recipe's variables and stages.
pub fn in_recipe(scope: &Scope, recipe: &Recipe, cursor: &Cursor, offers: &mut Offers) {
    let (Spot::Key { .. }, Some(attribute), module) = (&cursor.spot, cursor.attribute, scope.node.module) else {
        return;
    };
    match (&*attribute.name, &cursor.keys[..]) {
        ("inputs" | "defaults", []) => offers.variables(module, |name| {
            let pairs = attribute.value.as_object().into_iter().flatten();
            pairs.into_iter().any(|(key, _)| key.as_str() == Some(name) && !key.span.contains(cursor.word))
        }),
        ("inputs" | "defaults", [name, keys @ ..]) => {
            module
                .get(Address::new(Kind::Variable, name))
                .and_then(declared_type)
                .into_iter()
                .for_each(|ty| offers.keys(ty, keys));
        }
        ("add", []) => {
            offers.words(recipe.stages.iter().map(|stage| stage.name), CompletionItemKind::FIELD, Rank::Usual)
        }
        _ => {}
    }
}
