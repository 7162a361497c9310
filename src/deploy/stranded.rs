//! States that lie where a run would not see them, so that it would make everything a second time.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde_json::Value;
use walkdir::WalkDir;

use super::{folder, rescue};
use crate::base::files;
use crate::check::{Options, Workspace};
use crate::engine::state::State;
use crate::eval::root::Defaults;
use crate::project::recipe::{Recipe, backend};
use crate::run::journal::Journal;
use crate::run::outline::Outline;
use crate::run::progress::Progress;

/// In a work folder, it holds the `blueprint` of the last run.
const LAST_FOLDER: &str = ".assemble.folder";

/// A state whose recipe has gone.
pub struct Ownerless {
    /// The name that the recipe had.
    pub name: String,
    /// The file, if the state is local, or else the work folder that remembers it. From the project's root.
    pub path: String,
    pub is_local: bool,
    /// Its resources and module calls.
    pub present: BTreeSet<String>,
}

/// Whether a state file may hold anything. One that cannot be read, or is encrypted, may.
pub fn may_hold_anything(path: &Path) -> bool {
    let is_empty = |bytes: Vec<u8>| {
        let state: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let has_no_outputs = state["outputs"].as_object().is_none_or(|outputs| outputs.is_empty());
        bytes.is_empty() || (state["resources"].as_array().is_some_and(Vec::is_empty) && has_no_outputs)
    };
    path.exists() && !fs::read(path).is_ok_and(is_empty)
}

pub fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "/@._-".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

pub fn is_encrypted(state: &[u8]) -> bool {
    serde_json::from_slice::<Value>(state).is_ok_and(|state| state.get("encrypted_data").is_some())
}

/// Fails when the recipe's own state is not where the engine will look.
pub fn ensure_none(root: &Path, recipe: &Recipe, resolved: &backend::Backend) -> Result<()> {
    let name = &recipe.name;
    let work = folder::engine_folder(root, recipe);
    if let Some(path) = rescue::find(&work).or_else(|| rescue::find(&root.join(folder::FOLDER).join(name))) {
        bail!("an earlier run could not save its state, which is now in {}", rescue::advice(&path, name));
    }
    ensure!(
        fs::metadata(work.join(rescue::ERRORED)).ok().is_none_or(|found| found.len() == 0),
        "an earlier run could not save its state, and `{}/{}` has only a part of it\n\
         Look for the whole in that run's output, and save it with `assemble exec {name} -- state push FILE`. \
         Then move the part away.",
        files::relative(&work, root),
        rescue::ERRORED
    );
    ensure_none_in_folder(root, recipe, resolved)?;
    let flat_name = name.replace('/', "-");
    let (flat, own) = (backend::local_state(&flat_name), backend::local_state(name));
    let manifest =
        format!("{}/{}.hcl", crate::project::recipe::FOLDER, flat_name.split('@').next().unwrap_or_default());
    let is_named_by_backend = resolved.local_paths().is_some_and(|[(_, path), _]| path == Path::new(&flat));
    if root.join(manifest).exists() || is_named_by_backend || !root.join(&flat).exists() {
        return Ok(());
    }
    ensure!(
        !may_hold_anything(&root.join(&own)),
        "both `{flat}` and `{own}` are states of `{name}`\nKeep the right one as `{own}`, and move the other away."
    );
    let folder = own.rsplit_once('/').map_or("", |(folder, _)| folder);
    let [folder, from, to] = [folder, &flat, &own].map(shell_word);
    bail!(
        "the state of `{name}` is in `{flat}`, where a run would not see it\n\
         Move it, from the project's root: mkdir -p {folder} && mv {from} {to}"
    )
}

/// Fails when a state in the folder that a recipe names holds something, although its backend is another.
fn ensure_none_in_folder(root: &Path, recipe: &Recipe, resolved: &backend::Backend) -> Result<()> {
    let (folder, name) = (recipe.folder_in(root), &recipe.name);
    let state = folder.join(backend::LOCAL_KEYS[0].1);
    let is_in_use = resolved.local_paths().is_some_and(|[(_, path), _]| root.join(path) == state);
    let has_moved = || folder::backend_note(&folder::data(&folder)).is_some();
    ensure!(
        !recipe.is_placed() || is_in_use || !may_hold_anything(&state) || has_moved(),
        "`{}` holds objects, but `{name}` has a backend that keeps its state elsewhere\n\
         To copy them there, run `assemble build {name}`, and then the engine's `init -migrate-state` in `{}`. \
         Otherwise move that file away.",
        files::relative(&state, root),
        recipe.folder()
    );
    Ok(())
}

/// Remembers the folder that a recipe names. Fails when its state is empty, and the folder that it named before has one.
pub fn follow_folder(root: &Path, recipe: &Recipe, is_empty: bool) -> Result<()> {
    let (note, name) = (root.join(folder::FOLDER).join(&recipe.name).join(LAST_FOLDER), &recipe.name);
    let last = fs::read_to_string(&note).ok();
    if let Some(old) = last.as_ref().filter(|old| is_empty && **old != recipe.folder()) {
        let states =
            WalkDir::new(root.join(old)).max_depth(3).into_iter().filter_entry(|it| it.file_name() != ".terraform");
        let is_own = |path: &PathBuf| {
            path.parent() == Some(&root.join(old)) || path.starts_with(root.join(old).join(backend::LOCAL_KEYS[1].1))
        };
        let mut states = states.flatten().map(walkdir::DirEntry::into_path).filter(is_own);
        if let Some(state) = states.find(|path| path.extension() == Some("tfstate".as_ref()) && may_hold_anything(path))
        {
            bail!(
                "the state of `{name}` is empty, but `{}`, in the folder that it had before, holds objects\n\
                 Move that file to where the recipe now keeps its state. To start from nothing instead, delete `{}`.",
                files::relative(&state, root),
                files::relative(&note, root)
            );
        }
    }
    if recipe.is_placed() && last != Some(recipe.folder()) {
        folder::write_atomically(&note, recipe.folder().as_bytes(), 0o600)?;
    }
    Ok(())
}

/// An engine takes a file of no bytes for an empty state, and would soon overwrite the backup.
pub fn ensure_not_truncated(root: &Path, state: &Path) -> Result<()> {
    let backup = state.with_added_extension("backup");
    let [state_name, backup_name] = [state, &backup].map(|path| files::relative(path, root));
    ensure!(
        !fs::metadata(state).is_ok_and(|found| found.len() == 0) || !may_hold_anything(&backup),
        "`{state_name}` has no bytes, as after a crash or a full disk, but its backup `{backup_name}` holds objects\n\
         The backup may lack the last apply. To go on from it, from the project's root: cp {} {}\n\
         To start from nothing instead, move both files away.",
        shell_word(&backup_name),
        shell_word(&state_name)
    );
    Ok(())
}

/// Local states, and the journals of remote ones, that hold objects and belong to no recipe.
pub fn ownerless(root: &Path, workspace: &Workspace) -> Vec<Ownerless> {
    let files_in = |folder: &str| {
        let entries = WalkDir::new(root.join(folder)).sort_by_file_name().into_iter();
        let entries = entries
            .filter_entry(|entry| entry.file_name() != ".terraform" && entry.path().extension() != Some("d".as_ref()));
        entries.flatten().map(|entry| files::relative(entry.path(), root))
    };
    let is_gone = |name: &str| {
        let manifest = workspace.catalog.path(name.split('@').next().unwrap_or(name));
        !manifest.exists() || workspace.catalog.find(name).is_err()
    };
    // A repository that was adopted in place may have a root of its own there.
    let is_beside_code = |path: &str| {
        let mut entries = root.join(path).parent().map(|it| workspace.loader.list(it)).into_iter().flatten().flatten();
        entries.any(|entry| crate::config::Role::of(&entry.name).is_some())
    };
    let local = files_in(backend::STATE_FOLDER).filter(|path| !is_beside_code(path)).filter_map(|path| {
        let name = path.strip_suffix(".tfstate")?.split_once('/')?.1.to_owned();
        let state = State::parse(&fs::read_to_string(is_gone(&name).then(|| root.join(&path))?).ok()?).ok()??;
        Some(Ownerless { name, path, is_local: true, present: Progress::of(&Outline::default(), &state).present })
    });
    let remote = files_in(folder::FOLDER).filter_map(|journal| {
        let path = journal.strip_suffix("/.assemble.default.json")?.to_owned();
        let name = path.split_once('/')?.1.to_owned();
        let note = folder::backend_note(&folder::data(&root.join(&path)))?;
        let is_remote = is_gone(&name) && note["type"] != "local";
        let Journal { present, .. } =
            serde_json::from_slice(&fs::read(is_remote.then(|| root.join(&journal))?).ok()?).ok()?;
        Some(Ownerless { name, path, is_local: false, present })
    });
    let mut found: Vec<Ownerless> = local.chain(remote).filter(|own| !own.present.is_empty()).collect();
    // A recipe may name any file as its state.
    for recipe in workspace.catalog.each().take(if found.is_empty() { 0 } else { usize::MAX }) {
        let named = workspace.backend(&recipe, &Options::default(), Defaults::Trusted);
        let path: Option<PathBuf> = named.local_paths().map(|[(_, path), _]| path);
        found.retain(|own| {
            !own.is_local || named.kind != "local" || path.as_ref().is_some_and(|path| *path != Path::new(&own.path))
        });
    }
    found
}

/// For a recipe whose own workspace is empty: fails when this checkout last saw its objects in another.
pub fn ensure_same_workspace(root: &Path, name: &str, own: &str) -> Result<()> {
    let entries = fs::read_dir(root.join(folder::FOLDER).join(name)).into_iter().flatten().flatten();
    let held = entries.map(|entry| entry.path()).find_map(|path| {
        let other = path.file_name()?.to_str()?.strip_prefix(".assemble.")?.strip_suffix(".json")?.to_owned();
        let journal: Journal = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        (other != own && !journal.present.is_empty()).then(|| (other, files::relative(&path, root)))
    });
    let Some((other, journal)) = held else { return Ok(()) };
    bail!(
        "the workspace `{own}` of `{name}` is empty, but this checkout last saw its objects in `{other}`\n\
         To take them along, give the recipe that workspace again and run `assemble exec {name} -- state pull > FILE`. \
         Then change it, and run `assemble exec {name} -- state push FILE`, with an absolute path.\n\
         To start from nothing and leave them there, delete `{journal}`."
    )
}

/// For a recipe whose state is empty: fails when it seems to have had another name, and a state under that.
pub fn ensure_not_renamed(ownerless: &[Ownerless], outline: &Outline) -> Result<()> {
    let is_alike = |old: &&Ownerless| old.present.iter().all(|address| outline.stage_of(address).is_some());
    let Some(Ownerless { name: old, path, is_local, .. }) = ownerless.iter().find(is_alike) else { return Ok(()) };
    let (name, own) = (&outline.name, backend::local_state(&outline.name));
    let [folder, from, to] = [own.rsplit_once('/').map_or("", |(folder, _)| folder), path, &own].map(shell_word);
    let cause =
        format!("the state of `{name}` is empty, but that of `{old}`, which is no recipe any more, holds its objects");
    match is_local {
        true => bail!(
            "{cause}\nIf the recipe was renamed, move the state, from the project's root: mkdir -p {folder} && mv {from} {to}\n\
             If not, move `{path}` out of `{}/`.",
            backend::STATE_FOLDER
        ),
        false => bail!(
            "{cause}\nIf the recipe was renamed, give it the backend that `{old}` had, apply, and then change that with `--migrate-state`.\n\
             If not, delete `{path}`."
        ),
    }
}
