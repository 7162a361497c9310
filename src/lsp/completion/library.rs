//! Names from modules that a recipe lacks, each with the edit that adds its module.

use std::collections::BTreeMap;

use lsp_types::Command;

use super::expressions::{can_be_named, prefix};
use super::{Offers, Rank, item_kind};
use crate::addr::{Kind, Reference};
use crate::check::Workspace;
use crate::config::NodeId;
use crate::lsp::actions::{ADD_MODULE, Addition, each_declared, fits, is_child};
use crate::lsp::scope::{Scope, expression};
use crate::lsp::view::View;
use crate::project::recipe::Recipe;
use crate::syntax::Dialect;
use crate::syntax::cursor::Cursor;

/// Of the library's names in one list. Typing on narrows them.
const MAX_NAMES: usize = 200;

#[derive(Default)]
pub struct Lacking {
    /// What the library has that goes with the typed text: the label, the kind and the module.
    names: Option<Vec<(String, Kind, String)>>,
    /// For each module that would fit, the stage by recipe.
    stages: BTreeMap<String, BTreeMap<String, String>>,
}

impl Lacking {
    pub fn note(&mut self, view: &View, workspace: &Workspace, scope: &Scope, recipe: &Recipe, cursor: &Cursor) {
        let Some(stage) = scope.stage.and_then(|at| recipe.stages.get(at)).filter(|_| scope.node.id == NodeId::ROOT)
        else {
            return;
        };
        let (module, prefix) = (scope.node.module, prefix(view, cursor));
        let is_past_the_address = expression(prefix.trim_end_matches('.')).is_some_and(|it| {
            !scope.is_reference(&it) || Reference::parse(&it, module.engine, view.is_manifest()).is_some()
        });
        if is_past_the_address {
            return;
        }
        let typed = &view.text()[cursor.word.start()..view.offset];
        for (.., name) in self.names.get_or_insert_with(|| matching(view, workspace, &prefix, typed)).iter() {
            let is_known = self.stages.get(name).is_some_and(|stages| stages.contains_key(&recipe.name));
            let library = workspace.catalog.library_of(recipe);
            if !is_known && library.find(name).is_ok() && fits(library.load(name, Dialect::Current), module) {
                self.stages.entry(name.clone()).or_default().insert(recipe.name.clone(), stage.name.to_owned());
            }
        }
    }

    pub fn offer(self, view: &View, offers: &mut Offers) {
        offers.is_incomplete = self.names.is_some();
        for (label, kind, module) in self.names.into_iter().flatten() {
            let Some(stages) = self.stages.get(&module).cloned() else { continue };
            // Of several modules that declare a name, each is a choice of its own.
            let key = format!("{label} {module}");
            let addition = Addition { project: view.area.root.clone(), module, stages };
            let item = offers.add(&key, item_kind(kind), Rank::NotInRecipe, addition.title());
            item.label = label;
            // An item can edit only its own document. For any other, the editor runs a command.
            let edits = view.is_manifest().then(|| view.revision.with(|it| addition.edits(view.area, it)));
            match edits.filter(|edits| !edits.is_empty() && edits.iter().all(|edit| view.is_at(&edit.path))) {
                Some(edits) => {
                    item.additional_text_edits =
                        Some(edits.iter().map(|it| view.session.edit(&it.path, &it.place, &it.text)).collect());
                }
                None => {
                    item.command = Some(Command::new(
                        addition.title(),
                        ADD_MODULE.to_owned(),
                        Some(vec![serde_json::json!(addition)]),
                    ))
                }
            }
        }
    }
}

/// With nothing typed there are none, since the whole library would bury what is in scope.
fn matching(view: &View, workspace: &Workspace, prefix: &str, typed: &str) -> Vec<(String, Kind, String)> {
    let (library, mut found) = (workspace.all_libraries(), Vec::new());
    for name in library.names().iter().filter(|_| !prefix.is_empty() || !typed.is_empty()) {
        let (folder, count) = (library.load(name, Dialect::Current), found.len());
        each_declared(folder, &mut |address| {
            let written = can_be_named(address.kind, view.is_manifest()).then(|| address.to_string());
            let label = written.as_ref().and_then(|it| it.strip_prefix(prefix));
            let label = label.filter(|label| label.split('.').any(|part| part.starts_with(typed)));
            found.extend(label.map(|label| (label.to_owned(), address.kind, name.clone())));
        });
        if found.len() > count && is_child(view.area, &folder.path, name, workspace) {
            found.truncate(count);
        }
        if found.len() >= MAX_NAMES {
            break;
        }
    }
    found
}
