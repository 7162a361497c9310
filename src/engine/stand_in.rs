//! A folder that stands in for a blueprint's own, where the files of that one must not change during a run.
//!
//! It lies as deep below its top as the blueprint does below the project, among links to all else, so that a relative
//! path is spelled as it would be there and leads to the same file.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::files;
use crate::blueprint::Blueprint;
use crate::check::Checked;
use crate::config::Role;
use crate::project::layout::WORK;

pub struct StandIn<'s> {
    project: &'s Path,
    top: &'s Path,
    blueprint: PathBuf,
    generated: BTreeSet<PathBuf>,
    /// These are folders there too. An engine follows a link to a child module, and `path.module` would show that.
    folders: BTreeSet<PathBuf>,
}

/// Whether an entry of a blueprint's folder is code, values or state, or something that an engine keeps there.
pub fn is_the_engines(name: &str) -> bool {
    [".terraform", ".assemble"].iter().any(|start| name.starts_with(start))
        || [".tfstate", ".tfvars"].iter().any(|part| name.contains(part))
        || Role::of(name).is_some()
}

impl<'s> StandIn<'s> {
    pub fn new(project: &'s Path, top: &'s Path, checked: &Checked, blueprint: &Blueprint) -> Self {
        let folder = checked.recipe.folder_in(project);
        let generated: BTreeSet<PathBuf> = blueprint.files.keys().map(|path| folder.join(path)).collect();
        let parents = generated.iter().filter_map(|path| path.parent());
        let ends = parents.chain(checked.in_place.children.iter().chain([&folder]).map(PathBuf::as_path));
        let folders =
            ends.flat_map(Path::ancestors).filter(|it| it.starts_with(project)).map(Path::to_path_buf).collect();
        Self { project, top, blueprint: folder, generated, folders }
    }

    fn counterpart(&self, path: &Path) -> PathBuf {
        files::join(self.top, files::relative(path, self.project))
    }

    /// Makes the folders, with none of the links of an earlier run. What an engine has written there stays.
    pub fn clear(&self) -> Result<()> {
        for folder in self.folders.iter().map(|folder| self.counterpart(folder)) {
            let clear = || {
                fs::create_dir_all(&folder)?;
                let entries = fs::read_dir(&folder)?.flatten().map(|entry| entry.path());
                entries.filter(|path| path.is_symlink()).try_for_each(fs::remove_file)
            };
            clear().with_context(|| format!("cannot use `{}`", folder.display()))?;
        }
        Ok(())
    }

    pub fn link(&self) -> Result<()> {
        for folder in &self.folders {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
                let holds_generated = || self.generated.iter().any(|file| file.parent() == Some(folder));
                let is_withheld = (*folder == self.blueprint && is_the_engines(&name))
                    || (Role::of(&name).is_some() && holds_generated())
                    || self.generated.contains(&path)
                    || name == WORK;
                let link = self.counterpart(&path);
                if !is_withheld && link.symlink_metadata().is_err() {
                    crate::sys::disk::link(&path, &link)
                        .with_context(|| format!("cannot link `{}`", link.display()))?;
                }
            }
        }
        Ok(())
    }
}
