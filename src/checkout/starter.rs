//! Writes a new project from the library and recipes that are embedded in the binary.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::write::create;
use crate::config::Role;
use crate::sys::gitignore::Ignores;

/// Each file's path, content and executable bit, as `build.rs` found them.
const SHIPPED: &[(&str, &[u8], bool)] = &include!(concat!(env!("OUT_DIR"), "/shipped.rs"));

/// Git keeps no empty folder.
const BARE: &[(&str, &[u8], bool)] = &[("library/.gitkeep", b"", false), ("recipes/.gitkeep", b"", false)];

const GITIGNORE: &str = "\
# Values, state and plans hold secrets. Blueprints are meant to be committed.
/vars/
/state/
/.assemble/
.terraform/
*.tfstate
*.tfstate.*
*.plan
";

/// What `init` did.
#[derive(Default)]
pub struct Started {
    pub created: usize,
    /// The shipped files that were not written, because something else is in their place.
    pub kept: Vec<&'static str>,
    /// The lines that a `.gitignore` which was there already still needs.
    pub unignored: Vec<String>,
}

/// Replaces nothing, and writes through no link.
pub fn start(root: &Path, is_empty: bool) -> Result<Started> {
    fs::create_dir_all(root).with_context(|| format!("cannot make the folder `{}`", root.display()))?;
    let root = &dunce::canonicalize(root).with_context(|| format!("cannot open `{}`", root.display()))?;
    let mut started = Started::default();
    for &(name, bytes, executable) in
        [(".gitignore", GITIGNORE.as_bytes(), false)].iter().chain(if is_empty { BARE } else { SHIPPED })
    {
        let path = root.join(name);
        if path.is_file() && fs::read(&path).is_ok_and(|found| found == bytes) {
            continue;
        }
        if path.symlink_metadata().is_ok() || is_in_foreign_folder(root, name) {
            started.kept.push(name);
        } else {
            create(&path, bytes, executable).with_context(|| format!("cannot write `{}`", path.display()))?;
            started.created += 1;
        }
    }
    let ignores = Ignores::new(root);
    let samples = [("vars", "a.tfvars"), ("state", "a.tfstate"), (".assemble", "plan")];
    let exposed = samples.iter().filter(|(folder, file)| !ignores.cover(&root.join(folder).join(file)));
    started.unignored = exposed.map(|(folder, _)| format!("/{folder}/")).collect();
    Ok(started)
}

/// Whether the way to a shipped file is no real folder, or ends in a module of the user's, which it would join.
fn is_in_foreign_folder(root: &Path, name: &str) -> bool {
    let Some((folder, _)) = name.rsplit_once('/') else { return false };
    let is_blocked = |part: &Path| root.join(part).symlink_metadata().is_ok_and(|found| !found.is_dir());
    let is_foreign = |file: &str| {
        Role::of(file).is_some() && !SHIPPED.iter().any(|(shipped, ..)| *shipped == format!("{folder}/{file}"))
    };
    let mut entries = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
    Path::new(folder).ancestors().any(is_blocked)
        || entries.any(|entry| is_foreign(&entry.file_name().to_string_lossy()))
}
