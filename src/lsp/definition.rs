//! Going to a definition, and finding references.

use std::path::{Path, PathBuf};

use lsp_types::{Location, Range};

use super::occurrences::{Occurrence, Part, distinct};
use super::record::Unit;
use super::scope::Scope;
use super::view::{View, path_of};
use crate::base::files::{self, FileKind};
use crate::check::Workspace;
use crate::config::{self, Module, Role};
use crate::syntax::Dialect;
use crate::syntax::cursor::{Cursor, Spot};

/// A name has the same declaration in most recipes, so no more than this many are asked.
const MAX_ROOTS: usize = 64;

pub fn definition(view: &View) -> Vec<Location> {
    let named: Vec<Occurrence> =
        view.units.iter().take(MAX_ROOTS).filter_map(|unit| view.occurrence_in(unit)).collect();
    let Some(first) = named.first() else {
        return view.cursor().and_then(|it| elsewhere(view, &it)).into_iter().collect();
    };
    let declared = distinct(named.iter().flat_map(|it| view.declarations(&it.symbol)).collect());
    let declared = if declared.is_empty() { in_library(view, first) } else { declared };
    declared.iter().map(|it| view.session.location(&it.path, &it.place)).collect()
}

pub fn references(view: &View, with_declarations: bool) -> Vec<Location> {
    let Some(start) = view.occurrence() else { return mentions(view).unwrap_or_default() };
    let mut all = view.family(&start);
    if all.iter().all(|it| it.part != Part::Declares) {
        all.extend(in_library(view, &start).iter().flat_map(|declaration| view.family(declaration)));
    }
    let wanted = distinct(all).into_iter().filter(|it| with_declarations || it.part != Part::Declares);
    wanted.map(|it| view.session.location(&it.path, &it.place)).collect()
}

/// The declarations in modules that the root lacks.
pub fn in_library(view: &View, named: &Occurrence) -> Vec<Occurrence> {
    let modules: Vec<String> = view.revision.with(|workspace| {
        let is_fragment = view.area.is_project && named.symbol.node == 0;
        let suppliers =
            is_fragment.then(|| workspace.all_libraries().suppliers(named.symbol.address(), Dialect::Current));
        suppliers.into_iter().flatten().map(str::to_owned).collect()
    });
    let in_module =
        |name| view.declarations(&super::occurrences::Symbol { unit: Unit::Module(name), ..named.symbol.clone() });
    modules.into_iter().flat_map(in_module).collect()
}

/// The folder of the module whose name in a manifest the cursor is on.
pub fn module_at(view: &View, workspace: &Workspace, cursor: &Cursor) -> Option<PathBuf> {
    let is_name = view.is_manifest() && matches!(cursor.spot, Spot::Text | Spot::Key { is_quoted: true });
    let key = cursor.attribute.filter(|it| is_name && matches!(&*it.name, "modules" | "add" | "replace"));
    key.and_then(|_| {
        workspace.all_libraries().find(&workspace.all_libraries().plain_name(view.slice(cursor.word))).ok()
    })
}

/// Where manifests name the same module.
fn mentions(view: &View) -> Option<Vec<Location>> {
    view.revision.with(|workspace| {
        let (folder, library) = (module_at(view, workspace, &view.cursor()?)?, workspace.all_libraries());
        let all = workspace.roster().iter().flat_map(|recipe| &recipe.stages).flat_map(|stage| &stage.modules);
        let mut places: Vec<_> =
            all.filter(|it| library.find(&it.name).as_ref() == Ok(&folder)).map(|it| &it.place).collect();
        places.sort_by_key(|place| (&place.source.name, place.span));
        places.dedup_by_key(|place| (place.source.name.clone(), place.span));
        Some(places.iter().map(|place| view.session.location(&view.area.path_of(&place.source.name), place)).collect())
    })
}

/// What is no address: a module, a manifest, a file, or a template's variable.
fn elsewhere(view: &View, cursor: &Cursor) -> Option<Location> {
    if cursor.spot == Spot::Code(None) {
        return view.units.iter().find_map(|unit| {
            view.with_root(unit, |_, root, recipe| {
                let passed = Scope::of(view, root, recipe)?.passed?;
                let key = passed
                    .expr
                    .as_object()
                    .into_iter()
                    .flatten()
                    .find(|(key, _)| key.as_str() == Some(view.slice(cursor.word)));
                Some(view.session.location(&path_of(passed.unit.file), &passed.unit.place(key?.0.span)))
            })?
        });
    }
    let path = view.revision.with(|workspace| {
        let manifest = |typed: &str| {
            let name = workspace.catalog.plain_name(typed);
            workspace.catalog.path(name.split('@').next().unwrap_or_default())
        };
        let (written, key) = (view.slice(cursor.word), cursor.attribute.map_or("", |it| &it.name));
        let path = match &cursor.spot {
            _ if let Some(folder) = module_at(view, workspace, cursor) => folder,
            Spot::Label("include", _) if view.is_manifest() => {
                let mut blocks = view.document.parsed().body.blocks_of("include");
                manifest(blocks.find(|it| (it.header.start()..it.header.end()).contains(&view.offset))?.label(0))
            }
            Spot::Text if view.is_manifest() && key == "recipe" => manifest(written),
            Spot::Text if view.is_manifest() => files::join(&view.area.root, written),
            Spot::Text if key == "source" || cursor.call.is_some() || written.starts_with("${path.module}/") => {
                // The paths of an in-place module start at the folder of a blueprint.
                let placed =
                    view.units.iter().filter_map(|unit| view.area.ledger.records[*unit].standing.folder.as_ref());
                let starts = [view.document.folder()].into_iter().chain(placed.map(|(folder, _)| folder.as_path()));
                let mut paths = starts.map(|start| files::join(start, written.trim_start_matches("${path.module}/")));
                paths.find(|path| file_of(workspace, path).is_some())?
            }
            _ => return None,
        };
        file_of(workspace, &path).filter(|_| !written.is_empty())
    })?;
    Some(Location { uri: view.session.uri(&path), range: Range::default() })
}

/// An editor opens files, so a folder is stood for by its `main.tf`, or else by its first file that declares anything.
fn file_of(workspace: &Workspace, path: &Path) -> Option<PathBuf> {
    match workspace.loader.files().kind(path) {
        FileKind::File => Some(path.to_path_buf()),
        FileKind::Folder => {
            let files =
                workspace.loader.folder(path, Dialect::Current).files.iter().filter(|it| Role::of(&it.name).is_some());
            let is_empty = |file| {
                let mut is_empty = true;
                Module::declarations(config::Unit { file, stage: 0 }, &mut |_| is_empty = false);
                is_empty
            };
            files.min_by_key(|file| (file.stem() != "main", is_empty(file))).map(path_of)
        }
        _ => None,
    }
}
