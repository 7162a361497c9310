//! The lists of recipes and of modules. The JSON is a wire format: fields may be added, never changed.

use serde_json::{Value, json};

use super::human::printable;
use super::{BOLD, table};
use crate::author::Stock;
use crate::base::Engine;
use crate::base::diagnostic::{counted, has_errors};
use crate::check::{Options, Workspace};
use crate::project::recipe::Recipe;

const WIDTH: usize = 100;

pub fn recipes(recipes: &[Recipe]) -> String {
    table(recipes.iter().map(|recipe| {
        let about = if has_errors(&recipe.diagnostics) {
            "(has errors: see `assemble check`)"
        } else {
            recipe.description.as_deref().and_then(|text| text.lines().next()).unwrap_or("")
        };
        [recipe.name.clone(), counted(recipe.stages.len(), "stage"), about.to_owned()]
    }))
}

/// On one line, as a CI job's output must be.
fn document(key: &str, items: impl Iterator<Item = Value>) -> String {
    format!("{}\n", json!({ "format_version": 1, key: Vec::from_iter(items) }))
}

pub fn recipes_as_json(recipes: &[Recipe], workspace: &Workspace, options: &Options) -> String {
    let recipe = |recipe: &Recipe| {
        let member = workspace.position(&recipe.name).map(|at| &workspace.estate(options).0[at]);
        let producers = member.into_iter().flat_map(|it| &it.links).map(|link| &workspace.roster()[link.producer].name);
        json!({
            "name": recipe.name,
            "description": recipe.description,
            "file": recipe.file.source().name,
            "blueprint": recipe.folder(),
            "child_module": recipe.is_child_module(),
            "engine": Engine::NAMED.iter().find(|(_, engine)| *engine == recipe.engine).map(|(name, _)| name),
            "stages": Vec::from_iter(recipe.stages.iter().map(|stage| stage.name)),
            "depends_on": std::collections::BTreeSet::from_iter(producers),
            "wave": member.map_or(1, |member| member.wave),
        })
    };
    document("recipes", recipes.iter().map(recipe))
}

pub fn modules(modules: &[Stock]) -> String {
    let module = |module: &Stock| {
        let usage = match &module.used_by[..] {
            [] => "unused".to_owned(),
            [only] => format!("in {}", printable(only)),
            all => format!("in {}", counted(all.len(), "recipe")),
        };
        let (declares, needs) = (wrapped("declares", &module.declares), wrapped("needs", &module.needs));
        let version =
            module.version.as_ref().map(|(reference, _)| format!("at {}, ", printable(reference))).unwrap_or_default();
        format!("{BOLD}{}{BOLD:#}  ({version}{usage})\n{declares}{needs}\n", printable(&module.name))
    };
    let unused = modules.iter().filter(|module| module.used_by.is_empty()).count();
    let list: String = modules.iter().map(module).collect();
    format!("{list}{}, {} of them in a recipe.\n", counted(modules.len(), "module"), modules.len() - unused)
}

fn wrapped(title: &str, words: &[String]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in words.iter().map(|word| printable(word)) {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() + 2 <= WIDTH => line.extend(["  ", &word]),
            last => {
                let title = if last.is_none() { title } else { "" };
                lines.push(format!("  {title:8}  {word}"));
            }
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

pub fn modules_as_json(modules: &[Stock]) -> String {
    let module = |Stock { name, version, declares, needs, used_by }: &Stock| {
        let mut module = json!({ "name": name, "declares": declares, "needs": needs, "used_by": used_by });
        if let Some((reference, commit)) = version {
            (module["ref"], module["commit"]) = (json!(reference), json!(commit));
        }
        module
    };
    document("modules", modules.iter().map(module))
}
