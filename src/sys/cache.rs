//! The folder that holds fetched libraries and remote modules, for all of a user's projects.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::base::files;

const SCRATCH: &str = ".assemble-incomplete";

/// It need not exist yet. `None` for a user with no home.
pub fn folder() -> Option<PathBuf> {
    let named = |name: &str| std::env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    let usual = || named("XDG_CACHE_HOME").or(std::env::home_dir().map(|home| home.join(".cache")));
    let path = std::path::absolute(named("ASSEMBLE_CACHE_DIR").or_else(|| Some(usual()?.join("assemble")))?).ok()?;
    path.ancestors()
        .find_map(|known| Some(files::join(&dunce::canonicalize(known).ok()?, path.strip_prefix(known).ok()?)))
}

/// The cache, which one fetch at a time may write to. A folder gets there whole or not at all.
pub struct Cache {
    pub path: PathBuf,
    _lock: File,
}

impl Cache {
    /// `waiting` is called before a wait for another fetch.
    pub fn open(waiting: impl FnOnce()) -> Result<Self> {
        let path = folder().context("there is no home folder for the cache; set `ASSEMBLE_CACHE_DIR`")?;
        let open = || {
            fs::create_dir_all(&path)?;
            let lock = File::options().create(true).truncate(false).write(true).open(path.join(".lock"))?;
            // Some network disks cannot lock.
            if let Err(TryLockError::WouldBlock) = lock.try_lock() {
                waiting();
                lock.lock()?;
            }
            _ = fs::remove_dir_all(path.join(SCRATCH));
            fs::create_dir_all(path.join(SCRATCH)).map(|()| lock)
        };
        let lock = open().with_context(|| {
            format!("cannot use `{}` as the cache; set `ASSEMBLE_CACHE_DIR` to another folder", path.display())
        })?;
        Ok(Self { path, _lock: lock })
    }

    /// The next fetch removes one that an interrupted fetch has left.
    pub fn scratch(&self) -> Result<TempDir> {
        TempDir::new_in(self.path.join(SCRATCH)).with_context(|| format!("cannot write in `{}`", self.path.display()))
    }

    /// Moves a folder of a scratch folder to its home, in the place of whatever is there.
    pub fn install(&self, folder: &Path, home: &Path) -> Result<()> {
        let old = self.scratch()?;
        _ = fs::rename(home, old.path().join("old"));
        let installed = fs::create_dir_all(home.parent().unwrap_or(home)).and_then(|()| fs::rename(folder, home));
        installed.with_context(|| format!("cannot write `{}`", home.display()))
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        _ = fs::remove_dir(self.path.join(SCRATCH));
    }
}
