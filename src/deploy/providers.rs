//! Renews the blueprints' lock files, with no backend and no state.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::folder::write_atomically;
use super::{console, refusal};
use crate::base::diagnostic::{Report, counted, has_errors};
use crate::base::source::Source;
use crate::base::{Engine, files};
use crate::blueprint::{Blueprint, State};
use crate::check::{Options, Workspace};
use crate::config::settings::plain_source;
use crate::engine::Binary;
use crate::engine::scratch::{self, PROVIDER_LOCK, Scratch};
use crate::project::recipe::Recipe;
use crate::syntax::{self, Dialect};

pub enum Renewal {
    /// The newest versions that the constraints allow.
    Upgrade,
    /// The same versions, with these flags of the engine's `providers lock`.
    Lock(Vec<String>),
}

/// A lock file as it should be.
pub struct Renewed {
    path: PathBuf,
    /// From the project's root.
    pub name: String,
    text: String,
    /// A line for each provider that differs.
    pub changes: Vec<String>,
}

/// Each provider's version, and its hashes.
fn entries(text: &str) -> BTreeMap<String, (String, BTreeSet<String>)> {
    let body = syntax::parse(&Source::new("", text).into(), Dialect::Current).body;
    let entry = |block: &syntax::Block| {
        let hashes = block.body.value("hashes").and_then(|it| it.as_tuple()).into_iter().flatten();
        let hashes = hashes.filter_map(|hash| hash.as_str().map(str::to_owned)).collect();
        Some((block.label(0).to_owned(), (block.body.value("version")?.as_str()?.to_owned(), hashes)))
    };
    body.blocks_of("provider").filter_map(entry).collect()
}

fn changes(old: &str, new: &str) -> Vec<String> {
    let (old, new) = (entries(old), entries(new));
    let change = |address: &String| {
        let what = match (old.get(address), new.get(address)) {
            (Some((was, _)), Some((now, _))) if was != now => format!("{was} -> {now}"),
            (Some((_, had)), Some((now, has))) if had != has => {
                format!("{now}, with {}", counted(has.difference(had).count(), "new checksum"))
            }
            (None, Some((now, _))) => format!("{now}, new"),
            (Some(_), None) => "no longer needed".to_owned(),
            _ => return None,
        };
        Some(format!("{} {what}", plain_source(address)))
    };
    BTreeSet::from_iter(old.keys().chain(new.keys())).into_iter().filter_map(change).collect()
}

/// Asks the engine for every recipe before anything is written. Those with nothing to renew are left out.
pub fn renew<'a>(
    workspace: &Workspace<'a>,
    recipes: &[Recipe<'a>],
    renewal: &Renewal,
    options: &Options,
    engine_path: Option<&Path>,
) -> Result<Vec<Renewed>> {
    let (root, mut renewed) = (workspace.library().project(), Vec::new());
    let plugins = scratch::temporary(root)?;
    for recipe in recipes {
        let checked = workspace.check(recipe, options);
        if has_errors(&checked.diagnostics) {
            return Err(refusal(&Report::new(checked.diagnostics)));
        }
        // Terraform 0.11 has no lock file, and a child module's is not heeded.
        if checked.engine == Engine::Legacy || recipe.is_child_module() {
            continue;
        }
        let blueprint = Blueprint::generate(&checked, workspace.loader, State::Detached)
            .and_then(|blueprint| blueprint.with_own_files(&checked, workspace.loader))
            .map_err(|diagnostic| refusal(&Report::new(vec![diagnostic])))?;
        let (binary, copy) = (Binary::find(checked.engine, engine_path)?, Scratch::of(root, &checked, &blueprint)?);
        console::say(&format!("Asking the engine for the providers of {}.", recipe.name));
        let commands: Vec<Vec<&str>> = match renewal {
            Renewal::Upgrade => vec![vec!["init", "-no-color", "-backend=false", "-input=false", "-upgrade"]],
            Renewal::Lock(flags) => {
                let lock = ["providers", "lock", "-no-color"].into_iter().chain(flags.iter().map(String::as_str));
                vec![vec!["get", "-no-color"], lock.collect()]
            }
        };
        for arguments in commands {
            let output = copy.run(&binary, plugins.path(), false, &arguments)?;
            let (name, errors) = (&recipe.name, output.stderr.trim());
            ensure!(output.status.success(), "the engine failed on `{name}`, so no lock file was changed\n{errors}");
        }
        let path = scratch::lock_file(root, recipe);
        let [old, text] =
            [&path, &copy.folder.join(PROVIDER_LOCK)].map(|it| fs::read_to_string(it).unwrap_or_default());
        if !text.is_empty() && text.lines().ne(old.lines()) {
            renewed.push(Renewed { name: files::relative(&path, root), changes: changes(&old, &text), path, text });
        }
    }
    Ok(renewed)
}

impl Renewed {
    /// Recipes may share one lock file through a link.
    pub fn write(&self) -> Result<()> {
        let folder = self.path.parent().unwrap_or(&self.path);
        fs::create_dir_all(folder).with_context(|| format!("cannot write `{}`", self.name))?;
        write_atomically(&dunce::canonicalize(&self.path).unwrap_or(self.path.clone()), self.text.as_bytes(), 0o666)
    }
}
