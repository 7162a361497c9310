//! A new recipe from the modules that its author names.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::completion::{Addition, Choice, Completer, errors, with};
use super::draft::Draft;
use super::staging::{self, Stages};
use crate::base::Engine;
use crate::base::diagnostic::{Code, Diagnostic, Report};
use crate::base::files::{self, FileKind};
use crate::base::source::Place;
use crate::check::{Options, Revision, Workspace};
use crate::config::Role;
use crate::project::library;
use crate::project::pins::Pin;
use crate::syntax::{self, Block, quote};

pub enum Scaffold {
    Ready { name: String, path: PathBuf, text: String, stages: usize, additions: Vec<Addition> },
    Choices(Vec<Choice>),
    Faults(Report),
}

/// Only a recipe that passes its check is ready.
pub fn scaffold(
    workspace: &Workspace,
    typed: &str,
    modules: &[String],
    description: Option<&str>,
    options: &Options,
) -> Result<Scaffold> {
    let name = free_name(workspace, typed)?;
    let path = workspace.catalog.path(&name);
    let draft = Draft::new(workspace.loader);
    let libraries = libraries(workspace, modules);
    let drafted = |stages: &Stages| {
        let text = manifest(description, options.engine, &libraries, stages);
        (draft.with([(path.clone(), text.clone().into_bytes())]).revision, text)
    };
    let faults = |revision: &Revision| {
        revision.with(|drafted| {
            Vec::from_iter(errors(&drafted.check(&drafted.catalog.family(&name)[0], options).diagnostics).cloned())
        })
    };
    let in_one = |modules: Vec<String>| vec![("main".to_owned(), modules)];

    let (first, _) = drafted(&in_one(modules.to_vec()));
    let is_about_names =
        |found: &Diagnostic| matches!(found.code, Code::UnknownModule | Code::InvalidManifest | Code::NotFetched);
    let unknown: Vec<Diagnostic> = faults(&first).into_iter().filter(is_about_names).collect();
    if !unknown.is_empty() {
        let at_option = |found| Diagnostic { place: Place::path("--with"), stages: Vec::new(), ..found };
        return Ok(Scaffold::Faults(Report::new(unknown.into_iter().map(at_option).collect())));
    }
    let (completion, layouts) = first.with(|workspace| {
        let seed = workspace.catalog.family(&name).swap_remove(0);
        let completion = Completer { workspace, options, wants_providers: true }.complete(&seed, &|_| true);
        let whole = with(&seed, &completion.additions);
        let checked = workspace.check(&whole, options);
        // A rule that the order does not foresee, such as a provider that a child inherits, may still hold in one stage.
        (
            completion,
            [staging::stages(&checked), in_one(checked.members.iter().map(|member| member.name.clone()).collect())],
        )
    });
    if !completion.choices.is_empty() {
        return Ok(Scaffold::Choices(completion.choices));
    }
    let mut found = Vec::new();
    for stages in layouts {
        let (revision, text) = drafted(&stages);
        found = faults(&revision);
        if found.is_empty() {
            return Ok(Scaffold::Ready { name, path, text, stages: stages.len(), additions: completion.additions });
        }
    }
    Ok(Scaffold::Faults(Report::new(found)))
}

/// The name that was typed, if a new recipe can have it.
pub fn free_name(workspace: &Workspace, typed: &str) -> Result<String> {
    let (name, shown) = (workspace.catalog.plain_name(typed), typed.escape_debug());
    let is_plain = |word: &str| !word.is_empty() && !files::is_hidden(word) && !word.contains(char::is_control);
    if typed.starts_with('/') || !name.split('/').all(is_plain) {
        bail!("`{shown}` cannot be a recipe's name, which is a path under `recipes/` such as `azure/web`");
    }
    ensure!(!name.contains('@'), "`{shown}` names a variant; add a `variant` block to the recipe instead");
    ensure!(
        name.rsplit('/').next().is_some_and(|last| !last.starts_with('_')),
        "`{shown}` cannot be a recipe's name: a file whose name starts with `_` is only there to be included"
    );
    let (loader, path) = (workspace.loader, workspace.catalog.path(&name));
    let file = loader.name(&path);
    ensure!(loader.files().kind(&path) == FileKind::Missing, "`{file}` already exists, and is left as it is");
    let folder = path.ancestors().find(|folder| loader.files().kind(folder) != FileKind::Missing);
    ensure!(!folder.is_some_and(|folder| loader.escapes(folder)), "the way to `{file}` leads out of the project");
    Ok(name)
}

/// The blocks that give a new recipe the libraries which these modules name: an `include` of a file that holds nothing
/// else, or else a copy of the pin that most recipes have.
fn libraries(workspace: &Workspace, modules: &[String]) -> Vec<String> {
    let catalog = &workspace.catalog;
    let block = |name: &str| {
        let declares_only_libraries = |manifest: &&String| {
            let body = workspace.loader.file(&catalog.path(manifest), Role::default()).body();
            let is_whole = |block: &Block| {
                block.label(0) == name && ["git", "ref"].iter().all(|key| block.body.value(key).is_some())
            };
            body.attributes.is_empty()
                && body.blocks.iter().all(|it| it.kind.text == "library")
                && body.blocks.iter().any(is_whole)
        };
        if let Some(manifest) = catalog.manifests().iter().find(declares_only_libraries) {
            return Some(format!("include {} {{}}\n", quote(manifest)));
        }
        let users =
            |pin: &Pin| workspace.roster().iter().filter(|it| it.libraries.iter().any(|own| own.pin == *pin)).count();
        let pin = catalog
            .pinned()
            .iter()
            .map(|it| &it.pin)
            .filter(|pin| pin.name == name)
            .rev()
            .max_by_key(|pin| users(pin))?;
        let path = if pin.path == library::FOLDER { String::new() } else { format!("path = {}\n", quote(&pin.path)) };
        Some(syntax::format(&format!(
            "library {} {{\ngit = {}\nref = {}\n{path}}}\n",
            quote(name),
            quote(&pin.git),
            quote(&pin.reference)
        )))
    };
    BTreeSet::from_iter(modules.iter().filter_map(|module| block(library::split(module)?.0))).into_iter().collect()
}

fn manifest(description: Option<&str>, engine: Option<Engine>, libraries: &[String], stages: &Stages) -> String {
    let engine = Engine::NAMED.iter().find(|(_, named)| Some(*named) == engine).map(|(name, _)| *name);
    let keys = [("description", description), ("engine", engine)];
    let keys = keys.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}\n", quote(value?))));
    let stages = stages.iter().map(|(name, modules)| {
        let modules: Vec<String> = modules.iter().map(|module| quote(module)).collect();
        format!("stage {} {{\n  modules = [{}]\n}}\n", quote(name), modules.join(", "))
    });
    keys.chain(libraries.iter().cloned()).chain(stages).collect::<Vec<_>>().join("\n")
}
