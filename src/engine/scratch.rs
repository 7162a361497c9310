//! A copy of a blueprint with no backend, in which an engine never sees a state.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::Binary;
use super::stand_in::StandIn;
use super::values::Values;
use crate::blueprint::Blueprint;
use crate::check::Checked;
use crate::project::layout::WORK;
use crate::project::recipe::Recipe;
use crate::project::values::Supplied;
use crate::sys::os;
use crate::sys::process::{self, Captured};

pub const PROVIDER_LOCK: &str = ".terraform.lock.hcl";

/// It goes when this does.
pub struct Scratch {
    pub folder: PathBuf,
    _home: TempDir,
}

/// A private folder inside the project.
pub fn temporary(root: &Path) -> Result<TempDir> {
    let home = root.join(WORK);
    let made = os::create_folders(&home, 0o700);
    made.and_then(|()| TempDir::with_prefix_in("validate-", &home)).context("cannot make a work folder in `.assemble`")
}

/// Where a recipe's choice of providers is committed.
pub fn lock_file(root: &Path, recipe: &Recipe) -> PathBuf {
    recipe.folder_in(root).join(PROVIDER_LOCK)
}

impl Scratch {
    /// With the recipe's values and its lock file.
    pub fn of(root: &Path, checked: &Checked, blueprint: &Blueprint) -> Result<Self> {
        let (home, recipe) = (temporary(root)?, checked.recipe);
        // As deep as the blueprint's folder, so that a relative path out of it leads to the same file.
        let mut folder = recipe.name.split('/').skip(1).fold(home.path().to_path_buf(), |path, word| path.join(word));
        if recipe.is_placed() {
            let stand_in = StandIn::new(root, home.path(), checked, blueprint);
            stand_in.clear().and_then(|()| stand_in.link())?;
            folder = recipe.folder_in(home.path());
        }
        for (path, file) in &blueprint.files {
            let target = folder.join(path);
            fs::create_dir_all(target.parent().unwrap_or(&folder))
                .and_then(|()| fs::write(&target, &file.bytes))
                .with_context(|| format!("cannot write `{}`", target.display()))?;
        }
        // OpenTofu needs values as early as `init`, for a provider's `for_each` or a module's source.
        for (path, text) in Values::gather(checked, &Supplied::default())?.files(recipe.stages.len()) {
            fs::write(folder.join(path), text).context("cannot write values into a work folder")?;
        }
        let pinned = lock_file(root, recipe);
        if pinned.is_file() {
            fs::copy(&pinned, folder.join(PROVIDER_LOCK))
                .with_context(|| format!("cannot copy `{}`", pinned.display()))?;
        }
        Ok(Self { folder, _home: home })
    }

    /// `plugins` is a cache to use when the user has none. With `trusts_it`, a lock file may get no other hash than the cache's.
    pub fn run(&self, binary: &Binary, plugins: &Path, trusts_it: bool, arguments: &[&str]) -> Result<Captured> {
        let mut command = binary.command(&self.folder);
        command.args(arguments).env_remove("TF_DATA_DIR").env_remove("TF_WORKSPACE");
        if std::env::var_os("TF_PLUGIN_CACHE_DIR").is_none() {
            command.env("TF_PLUGIN_CACHE_DIR", plugins);
            command.envs(trusts_it.then_some(("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE", "1")));
        }
        let output = process::capture(&mut command, process::Child::Query)?;
        crate::sys::signals::check().map(|()| output)
    }
}
