//! Saves a file that `fmt` has laid out.

use std::fs;
use std::io::Write;

use anyhow::{Context, Result, ensure};

use crate::author::Rewrite;

/// The file changes at once or not at all, and keeps its permissions. A copy of a secret is never open to others.
pub fn save_formatted(Rewrite { path, old, new, .. }: &Rewrite) -> Result<()> {
    let permissions = fs::metadata(path).context("cannot read this")?.permissions();
    ensure!(!permissions.readonly(), "this file is read-only, so it is left as it is");
    let mut scratch = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path)).context("cannot write this")?;
    scratch.write_all(new).context("cannot write this")?;
    scratch
        .as_file()
        .set_permissions(permissions)
        .and_then(|()| scratch.as_file().sync_all())
        .context("cannot write this")?;
    ensure!(fs::read(path).is_ok_and(|now| now == *old), "this file was saved meanwhile, so it is left as it is");
    scratch.persist(path).map(drop).context("cannot write this")
}
