//! A recipe's work folder, `.assemble/<name>/`, and the folder in which its engine runs, which is usually the same.

use std::cell::Cell;
use std::fs::{self, File, TryLockError};
use std::io::{Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{console, refusal};
use crate::base::diagnostic::Report;
use crate::base::files;
use crate::blueprint::Blueprint;
use crate::checkout::Survey;
pub use crate::engine::scratch::PROVIDER_LOCK;
use crate::engine::stand_in;
use crate::project::layout;
use crate::project::recipe::{self, Recipe};
use crate::sys::{disk, os, signals};

pub const FOLDER: &str = layout::WORK;
pub const PLAN: &str = ".assemble.plan";
pub const BACKEND_SETTINGS: &str = ".assemble.tfbackend";
/// In a work folder, it stands for the project's root.
const STAND_IN: &str = ".project";
/// In a work folder, it holds the values for an engine that runs in place.
const VALUES: &str = ".values";
/// In the lock file while a command that is soon done holds it.
const READING: &str = "reading";

/// Where a recipe's engine runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Site {
    /// In the work folder. That lies as deep as the blueprint, so a relative path out of either leads to one place.
    Work,
    /// In the folder that the recipe names, just as the user would run it.
    InPlace,
    /// In a stand-in for that, since stages, steps and dependencies change the files during a run.
    StandIn,
}

impl Site {
    pub fn of(recipe: &Recipe) -> Self {
        let is_plain = matches!(&recipe.stages[..], [only] if only.steps.is_empty()) && recipe.dependencies.is_empty();
        match (recipe.is_placed(), is_plain) {
            (false, _) => Self::Work,
            (true, true) => Self::InPlace,
            (true, false) => Self::StandIn,
        }
    }
}

/// The folder in which a recipe's engine runs.
pub fn engine_folder(root: &Path, recipe: &Recipe) -> PathBuf {
    let work = root.join(FOLDER).join(&recipe.name);
    match Site::of(recipe) {
        Site::Work => work,
        Site::InPlace => recipe.folder_in(root),
        Site::StandIn => recipe.folder_in(&work.join(STAND_IN)),
    }
}

pub struct WorkFolder {
    pub site: Site,
    /// Where the engine runs.
    pub path: PathBuf,
    /// `.assemble/<name>/`, for all that is private.
    pub private: PathBuf,
    /// The blueprint's folder, which may not exist yet.
    pub blueprint: PathBuf,
    root: PathBuf,
    name: String,
    /// The one that the engine is held to.
    workspace: Option<String>,
    lock: File,
    is_held: Cell<bool>,
}

/// Makes a folder that only its owner can enter, and that git ignores whatever the project's rules say.
pub fn make_private(folder: &Path) -> Result<()> {
    let make = || {
        fs::create_dir_all(folder)?;
        if os::is_open_to_others(&fs::metadata(folder)?) {
            os::close_to_others(folder)?;
        }
        let rules = folder.join(".gitignore");
        if rules.exists() { Ok(()) } else { fs::write(rules, "*\n") }
    };
    make().with_context(|| format!("cannot make `{}` a private folder", folder.display()))
}

/// Replaces a file in one step.
pub fn write_atomically(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let write = || {
        let mut file = os::temporary_file(path.parent().unwrap_or(path), mode)?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().with_context(|| format!("cannot write `{}`", path.display()))
}

/// A few characters that tell one folder from another.
pub fn short_hash(folder: &Path) -> String {
    Sha256::digest(folder.as_os_str().as_encoded_bytes())[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A `TF_DATA_DIR` that leads out of the work folder, and so would be every recipe's.
fn shared_data(folder: &Path) -> Option<PathBuf> {
    let named = PathBuf::from(std::env::var_os("TF_DATA_DIR")?);
    (named.is_absolute() || named.components().any(|part| part == Component::ParentDir))
        .then(|| files::join(folder, named))
}

/// Where the engine keeps the plugins of a work folder, and its note of the backend.
pub fn data(folder: &Path) -> PathBuf {
    let own =
        || folder.join(std::env::var_os("TF_DATA_DIR").filter(|path| !path.is_empty()).unwrap_or(".terraform".into()));
    shared_data(folder).map_or_else(own, |shared| shared.join(format!("assemble-{}", short_hash(folder))))
}

/// What [`WorkFolder::workspace`] will give for a recipe that names none, before its folder is opened.
pub fn coming_workspace(root: &Path, recipe: &Recipe) -> String {
    let folder = if recipe.is_placed() { recipe.folder_in(root) } else { engine_folder(root, recipe) };
    let data = shared_data(&folder).filter(|_| !data(&folder).exists()).unwrap_or_else(|| data(&folder));
    let chosen = [std::env::var("TF_WORKSPACE").ok(), fs::read_to_string(data.join("environment")).ok()];
    chosen.iter().flatten().map(|name| name.trim()).find(|name| !name.is_empty()).unwrap_or("default").to_owned()
}

/// The `type` and `config` of the backend that the engine last used with this data folder.
pub fn backend_note(data: &Path) -> Option<Value> {
    let mut note: Value = serde_json::from_slice(&fs::read(data.join("terraform.tfstate")).ok()?).ok()?;
    Some(note.get_mut("backend")?.take()).filter(Value::is_object)
}

impl WorkFolder {
    /// A reader that finds a run at work goes on without the lock, and then changes nothing here.
    pub fn open(root: &Path, recipe: &Recipe, is_reader: bool, patience: Duration) -> Result<Self> {
        let (started, name, site) = (Instant::now(), &recipe.name, Site::of(recipe));
        make_private(&root.join(FOLDER))?;
        let (private, path) = (root.join(FOLDER).join(name), engine_folder(root, recipe));
        let open = || {
            [&private, &path].into_iter().try_for_each(fs::create_dir_all)?;
            File::options().create(true).truncate(false).write(true).open(private.join(layout::BUSY))
        };
        let lock = open().with_context(|| format!("cannot use `{FOLDER}/{name}`"))?;
        // A stand-in is in the workspace that the user has selected in the real folder.
        let selected = (site == Site::StandIn).then(|| coming_workspace(root, recipe)).filter(|it| it != "default");
        let folder = Self {
            site,
            path,
            private,
            blueprint: recipe.folder_in(root),
            root: root.into(),
            name: name.clone(),
            workspace: recipe.workspace().map(str::to_owned).or(selected),
            lock,
            is_held: Cell::new(false),
        };
        folder.inherit_workspace().context("cannot use `TF_DATA_DIR`")?;
        while !folder.try_lock(if is_reader { READING.to_owned() } else { std::process::id().to_string() })? {
            match folder.holder() {
                holder if holder == READING || holder.is_empty() => pause()?,
                _ if is_reader => break,
                _ if started.elapsed() < patience => pause()?,
                holder => bail!(
                    "another run of `{name}` (process {holder}) holds the lock on `{FOLDER}/{name}`\nTry again when it has ended, or wait for it with `--lock-timeout`."
                ),
            }
        }
        Ok(folder)
    }

    fn holder(&self) -> String {
        fs::read_to_string(self.private.join(layout::BUSY)).unwrap_or_default()
    }

    fn try_lock(&self, holder: String) -> Result<bool> {
        // Some network disks cannot lock; there the engine's own lock on the state has to do.
        if let Err(TryLockError::WouldBlock) = self.lock.try_lock() {
            return Ok(false);
        }
        self.is_held.set(true);
        self.lock
            .set_len(0)
            .and_then(|()| (&self.lock).rewind())
            .and_then(|()| (&self.lock).write_all(holder.as_bytes()))
            .context("cannot write a lock")?;
        Ok(true)
    }

    pub fn is_held(&self) -> bool {
        self.is_held.get()
    }

    /// Lets other commands in during a long wait. Tells whether one came.
    pub fn while_unlocked(&self, wait: impl FnOnce() -> Result<()>) -> Result<bool> {
        let own = std::process::id().to_string();
        _ = self.lock.unlock();
        self.is_held.set(false);
        let waited = wait();
        let mut was_used = self.holder() != own;
        let mut is_back = self.try_lock(own.clone())?;
        waited?;
        if !is_back {
            console::say("Waiting for another run of this recipe to end.");
        }
        while !is_back {
            pause()?;
            (was_used, is_back) = (true, self.try_lock(own.clone())?);
        }
        Ok(was_used)
    }

    /// Makes the engine's folder hold these files. What the engine wrote there stays.
    ///
    /// For a folder of the user's they are values alone, and that gets at most links to them, with `may_link`.
    pub fn fill(&self, module: Blueprint, may_link: bool) -> Result<()> {
        if !self.is_held() {
            return Ok(());
        }
        let home = self.filled();
        let names: Vec<String> = module.files.keys().filter(|_| may_link).cloned().collect();
        let survey = Survey::of(&self.root, home.clone(), files::relative(&home, &self.root), module, true)?;
        if !survey.diagnostics.is_empty() {
            return Err(refusal(&Report::new(survey.diagnostics)));
        }
        survey.write()?;
        if self.site != Site::InPlace {
            return Ok(());
        }
        // The file whose name sorts last wins.
        let link = |name: &str| format!("~{name}");
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        let old = entries.filter(|it| it.file_name().to_string_lossy().starts_with(&link(layout::PRIVATE_VALUES)));
        let relink = || {
            old.map(|entry| entry.path()).filter(|path| path.is_symlink()).try_for_each(fs::remove_file)?;
            names.iter().try_for_each(|name| disk::link(&home.join(name), &self.path.join(link(name))))
        };
        relink().with_context(|| format!("cannot hand values to the engine in `{}`", self.path.display()))
    }

    /// Where [`Self::fill`] writes.
    pub fn filled(&self) -> PathBuf {
        if self.site == Site::InPlace { self.private.join(VALUES) } else { self.path.clone() }
    }

    /// How the engine is told of a file in the private folder.
    pub fn argument(&self, name: &str) -> String {
        files::relative(&self.private.join(name), &self.path)
    }

    pub fn remove_scratch_files(&self) {
        for name in [PLAN, BACKEND_SETTINGS].into_iter().filter(|_| self.is_held()) {
            _ = fs::remove_file(self.private.join(name));
        }
    }

    pub fn stand_in_top(&self) -> PathBuf {
        self.private.join(STAND_IN)
    }

    /// Links to what the user keeps in the blueprint's folder, so that `file("key.pub")` finds it from here too.
    pub fn link_users_files(&self) -> Result<()> {
        let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
        for entry in entries(&self.path).filter(|entry| entry.path().is_symlink() && !entry.path().exists()) {
            _ = fs::remove_file(entry.path());
        }
        let has_blueprints_inside = self.root.join(recipe::FOLDER).join(&self.name).is_dir();
        for entry in entries(&self.blueprint) {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_generated = name == "files" || (has_blueprints_inside && entry.path().is_dir());
            let link = self.path.join(entry.file_name());
            if !stand_in::is_the_engines(&name) && !is_generated && link.symlink_metadata().is_err() {
                disk::link(&entry.path(), &link).with_context(|| format!("cannot link `{}`", link.display()))?;
            }
        }
        Ok(())
    }

    /// The blueprint's choice of providers is the one that counts, even when it has been deleted to choose anew.
    pub fn fetch_provider_lock(&self) -> Result<()> {
        let (theirs, ours) = (self.blueprint.join(PROVIDER_LOCK), self.path.join(PROVIDER_LOCK));
        if self.site == Site::InPlace {
            return Ok(());
        }
        if !theirs.exists() {
            _ = fs::remove_file(ours);
            return Ok(());
        }
        write_atomically(
            &ours,
            &fs::read(&theirs).with_context(|| format!("cannot read `{}`", theirs.display()))?,
            0o666,
        )
    }

    pub fn return_provider_lock(&self) -> Result<()> {
        let Ok(new) = fs::read(self.path.join(PROVIDER_LOCK)) else { return Ok(()) };
        let theirs = self.blueprint.join(PROVIDER_LOCK);
        let old = fs::read(&theirs).ok();
        // A plan may come before the first build, and its choice of providers must last.
        if old.as_ref() != Some(&new) && fs::create_dir_all(&self.blueprint).is_ok() {
            write_atomically(&dunce::canonicalize(&theirs).unwrap_or(theirs.clone()), &new, 0o666)?;
            let verb = if old.is_some() { "Updated" } else { "Created" };
            console::say(&format!("{verb} {}; commit it.", files::relative(&theirs, &self.root)));
        }
        Ok(())
    }

    pub fn data(&self) -> PathBuf {
        data(&self.path)
    }

    /// Points an engine command at this folder's own data and workspace.
    pub fn point_here(&self, mut command: Command) -> Command {
        command.envs(shared_data(&self.path).map(|_| ("TF_DATA_DIR", self.data())));
        command.envs(self.workspace.as_ref().map(|name| ("TF_WORKSPACE", name)));
        command
    }

    /// A new data folder inside a shared one starts in the workspace that is selected there.
    fn inherit_workspace(&self) -> std::io::Result<()> {
        let Some(shared) = shared_data(&self.path).filter(|_| !self.data().exists()) else { return Ok(()) };
        os::create_folders(&self.data(), 0o700)?;
        let selected = shared.join("environment");
        if selected.exists() { fs::copy(selected, self.data().join("environment")).map(drop) } else { Ok(()) }
    }

    pub fn journal_path(&self) -> PathBuf {
        self.private.join(format!(".assemble.{}.json", self.workspace().replace('/', "-")))
    }

    /// The engine's workspace.
    pub fn workspace(&self) -> String {
        let chosen = [
            self.workspace.clone(),
            std::env::var("TF_WORKSPACE").ok(),
            fs::read_to_string(self.data().join("environment")).ok(),
        ];
        let mut names = chosen.iter().flatten().map(|name| name.trim());
        names.find(|name| !name.is_empty()).unwrap_or("default").to_owned()
    }
}

fn pause() -> Result<()> {
    std::thread::sleep(Duration::from_millis(50));
    signals::check()
}
