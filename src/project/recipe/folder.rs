//! `blueprint` and `child_module`: the folder that a recipe names, and the backend that it finds there.

use std::path::Path;

use super::{Catalog, Mention, Recipe, name_part};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files::{self, FileKind};
use crate::base::source::Place;
use crate::config::{Claims, File, Loader};
use crate::project::layout::RESERVED_FOLDERS;
use crate::syntax::{Block, Expr, ExprKind, Part};

/// Completes a recipe whose includes and variant have been applied.
pub(super) fn settle<'a>(catalog: &Catalog<'a>, recipe: &mut Recipe<'a>) {
    match recipe.placement.blueprint.map(|(file, written)| named(catalog, &recipe.name, file, written)) {
        Some(Ok(folder)) => recipe.own_folder = Some(folder),
        Some(Err(fault)) => {
            // The user's own files are missing from it now.
            recipe.diagnostics.push(fault);
            recipe.incomplete = true;
        }
        None => {
            let usual = |place| Mention { name: recipe.folder(), place };
            recipe.own_folder = recipe.placement.child_module.clone().map(usual);
        }
    }
    if let Some(place) = recipe.placement.child_module.clone() {
        let faults = meant_for_roots(recipe).into_iter().map(|(what, at)| {
            let message = format!("a child module takes no {what}");
            let error = Diagnostic::error(Code::InvalidManifest, at.unwrap_or_else(|| place.clone()), message);
            error.help("its callers give it its values and keep its state")
        });
        recipe.diagnostics.extend(faults);
    } else if recipe.is_placed() && recipe.placement.backend.is_none() {
        recipe.placement.backend = backend_in_code(catalog, recipe);
        recipe.placement.is_backend_in_code = recipe.placement.backend.is_some();
    }
}

/// A string in which only `recipe.name` and its like are interpolated.
fn text(written: &Expr, recipe: &str) -> Option<String> {
    let part = |expr: &Expr| match expr.as_path()? {
        ("recipe", [step]) => name_part(recipe, step.attribute()?).map(str::to_owned),
        _ => None,
    };
    let ExprKind::Template(parts) = &written.kind else { return written.as_str().map(str::to_owned).or(part(written)) };
    let parts = parts.iter().map(|piece| match piece {
        Part::Text(text) => Some(text.to_string()),
        Part::Interpolation(inner, _) => part(inner),
        Part::Directive(_) => None,
    });
    parts.collect()
}

fn named(catalog: &Catalog, recipe: &str, file: &File, written: &Expr) -> Result<Mention, Diagnostic> {
    let (place, project, loader) = (file.place(written.span), catalog.library.project(), catalog.loader);
    let error = |code, message: String| Diagnostic::error(code, place.clone(), message);
    let Some(typed) = text(written, recipe).filter(|it| !it.is_empty() && !it.contains(char::is_control)) else {
        let help = "write one such as \"live/prod\" or \"live/${recipe.environment}\"";
        return Err(error(Code::InvalidManifest, "`blueprint` must be a path in quotes".to_owned()).help(help));
    };
    let (typed, start) = (typed.replace('\\', "/"), "paths start at the project's root");
    let path = files::join(project, &typed);
    let mut way = path.ancestors().take_while(|part| *part != project);
    if Path::new(&typed).has_root() || !path.starts_with(project) || way.clone().any(|part| loader.escapes(part)) {
        return Err(error(Code::OutsideProject, format!("`{typed}` lies outside the project")).help(start));
    }
    let name = files::relative(&path, project);
    let top = name.split('/').next().unwrap_or_default().to_lowercase();
    let why = if RESERVED_FOLDERS.contains(&&*top) {
        format!("`{top}/` has a meaning of its own in a project")
    } else if let Some(link) = way.clone().find(|part| loader.files().link_target(part).is_some()) {
        format!("`{}` is a link; name the folder that it leads to", loader.name(link))
    } else if let Some(file) = way.find(|part| matches!(loader.files().kind(part), FileKind::File | FileKind::Special))
    {
        format!("`{}` is a file", loader.name(file))
    } else {
        return Ok(Mention { name, place });
    };
    Err(error(Code::InvalidManifest, format!("`{name}` cannot hold a blueprint: {why}")))
}

/// What a recipe says that only a root module can heed, each with its place.
fn meant_for_roots(recipe: &Recipe) -> Vec<(&'static str, Option<Place>)> {
    let (placement, stages) = (&recipe.placement, || recipe.stages.iter());
    let places = [
        ("backend", placement.backend.map(|(file, block)| file.place(block.header))),
        ("`var_files`", placement.var_files.first().map(|it| it.place.clone())),
        ("`backend_files`", placement.backend_files.first().map(|it| it.place.clone())),
        ("`workspace`", placement.workspace.as_ref().map(|it| it.place.clone())),
        ("`defaults`", recipe.defaults.first().map(|it| it.place())),
        ("`dependency`", recipe.dependencies.first().map(|it| it.file.place(it.block.header))),
        ("`inputs`", stages().find_map(|stage| stage.inputs.first()).map(|it| it.place())),
        ("step", stages().find_map(|stage| stage.steps.first()).map(|it| it.file.place(it.block.header))),
    ];
    let found = places.into_iter().filter(|(_, place)| place.is_some());
    found.chain(recipe.is_protected().then_some(("`protect`", None))).collect()
}

/// The block that counts among the in-place modules and the user's own files: the last override's, if there is one.
fn backend_in_code<'a>(catalog: &Catalog<'a>, recipe: &Recipe) -> Option<(&'a File, &'a Block)> {
    let (loader, engine) = (catalog.loader, recipe.engine);
    let modules = catalog.folders_of(recipe).into_iter().filter(|folder| loader.is_in_place(folder));
    let own = loader.own_files(&recipe.folder_in(catalog.library.project()), engine.dialect());
    let folders = modules.map(|folder| loader.folder(&folder, engine.dialect())).chain([own]);
    let blocks = folders.flat_map(|folder| folder.loaded_by(engine)).flat_map(|file| {
        let inside = file.body().blocks_of("terraform").flat_map(|settings| &settings.body.blocks);
        inside.filter(|block| matches!(&*block.kind, "backend" | "cloud")).map(move |block| (file, block))
    });
    blocks.max_by_key(|(file, _)| file.role.overrides)
}

/// The folders that a module call may lead to before they are built. A recipe that changes its modules' text, as by
/// binding a variable, has to be read as it was built.
pub fn claims(loader: &Loader) -> Claims {
    let Some(project) = loader.root() else { return Claims::default() };
    let catalog = Catalog::new(loader, project);
    if !catalog.mentions(&["blueprint"]) && !catalog.mentions(&["child_module"]) {
        return Claims::default();
    }
    let is_plain = |recipe: &Recipe| recipe.defaults.is_empty() && recipe.stages.iter().all(|it| it.inputs.is_empty());
    let recipes = catalog.each().filter(|recipe| recipe.is_placed() && is_plain(recipe));
    recipes.map(|recipe| (recipe.folder_in(project), catalog.folders_of(&recipe))).collect()
}
