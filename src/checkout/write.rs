//! Carries out a [`Survey`], so that stopping at any moment loses nothing.

use std::collections::BTreeSet;
use std::fs::{self};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::{Change, Survey};
use crate::blueprint::lock;
use crate::sys::os;

/// Each file is written under this name and then renamed. It is fixed, so that the next build finds what a killed one left.
pub(super) const SCRATCH: &str = ".assemble.tmp";

impl Survey {
    /// The survey must have no diagnostics, and the project's lock must have been held since it was made.
    pub fn write(&self) -> Result<()> {
        _ = fs::remove_file(self.folder.join(SCRATCH));
        if self.is_current() {
            return Ok(());
        }
        // Until the last step the lock vouches for both the old and the new content of each file.
        self.put(lock::NAME, self.old_lock.merged(&self.new_lock).to_string().as_bytes(), false)?;
        for (path, _) in self.changes.iter().filter(|(_, change)| *change == Change::Remove) {
            fs::remove_file(self.folder.join(path)).with_context(|| format!("cannot remove `{}/{path}`", self.name))?;
        }
        for path in self.old_lock.paths().filter(|path| !self.new_lock.lists(path)) {
            let file = self.folder.join(path);
            // This stops at the first folder that still holds something.
            _ = file.ancestors().skip(1).take_while(|folder| *folder != self.folder).try_for_each(fs::remove_dir);
        }
        // On a disk that ignores letter case or the encoding of accents, removing an old name removes the new one too.
        let has_removed = self.count(Change::Remove) > 0;
        let changed: BTreeSet<&String> = self.changes.iter().map(|(path, _)| path).collect();
        for (path, file) in &self.blueprint.files {
            if changed.contains(path) || (has_removed && !self.folder.join(path).exists()) {
                self.put(path, &file.bytes, file.executable)?;
            }
        }
        self.put(lock::NAME, self.new_lock.to_string().as_bytes(), false)
    }

    fn put(&self, path: &str, bytes: &[u8], executable: bool) -> Result<()> {
        let (scratch, target) = (self.folder.join(SCRATCH), self.folder.join(path));
        let result = replace(&scratch, &target, bytes, executable);
        if result.is_err() {
            _ = fs::remove_file(&scratch);
        }
        result.with_context(|| format!("cannot write `{}/{path}`", self.name))
    }
}

/// Puts a file in the place of another in one step, by way of `scratch`.
pub fn replace(scratch: &Path, target: &Path, bytes: &[u8], executable: bool) -> io::Result<()> {
    fs::create_dir_all(target.parent().unwrap_or(target))?;
    if target.is_dir() && !target.is_symlink() {
        WalkDir::new(target).contents_first(true).into_iter().try_for_each(|entry| fs::remove_dir(entry?.path()))?;
    }
    create(scratch, bytes, executable)?;
    fs::rename(scratch, target)
}

/// Writes a file where there is nothing yet, with the folders above it. A failure leaves no part of it behind.
pub fn create(path: &Path, bytes: &[u8], executable: bool) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    os::create_file(path, if executable { 0o777 } else { 0o666 })?
        .write_all(bytes)
        .inspect_err(|_| _ = fs::remove_file(path))
}
