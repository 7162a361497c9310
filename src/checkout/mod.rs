//! The disk: finding a project, reading it, and writing blueprints into it.

mod assembly;
mod changes;
mod formatted;
mod inspection;
mod manifests;
mod renaming;
mod schemas;
mod stale;
pub mod starter;
mod survey;
mod write;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

pub use assembly::{Assembly, Destination, Mode, Order};
pub use changes::Changes;
pub use formatted::save_formatted;
pub use inspection::Inspection;
pub use renaming::Renaming;
pub use schemas::Demand;
pub use survey::{Change, LockState, Survey};
pub use write::{create as create_file, replace as replace_file};

use crate::check::Workspace;
use crate::config::{Extent, Loader};
use crate::project::{library, pins, recipe};
use crate::report::Paths;
use crate::sys::commit::Commit;
use crate::sys::{Disk, cache, git};
use std::sync::Arc;

/// For a report whose names start at `base`.
pub fn report_paths(base: &Path) -> Paths {
    Paths { base: base.to_path_buf(), top: git::top(base).to_path_buf() }
}

/// The files of a loader as a commit has them. `values` and the cache are taken from the disk.
pub fn at_commit(loader: &Loader, folder: &Path, reference: &str, values: &[PathBuf]) -> Result<Loader> {
    let private = values.iter().cloned().chain([folder.join("vars")]).chain(loader.cache().map(Path::to_path_buf));
    Ok(loader.revised(Arc::new(Commit::open(folder, reference, Arc::clone(loader.files()), private.collect())?)))
}

/// A folder with `library/` and `recipes/`.
pub struct Project {
    root: PathBuf,
    loader: Loader,
}

fn has_library_block(folder: &Path) -> bool {
    let loader = Loader::new(Arc::new(Disk::default()), Extent::Project(folder.to_path_buf()));
    recipe::Catalog::new(&loader, folder).mentions(&["library \""])
}

impl Project {
    /// The nearest project at or above `start`.
    pub fn find(start: &Path) -> Result<Self> {
        let start = dunce::canonicalize(start).with_context(|| format!("cannot open `{}`", start.display()))?;
        let is_project = |folder: &&Path| {
            // Git keeps no empty folder, and all the modules may come from other libraries.
            let pins_libraries = || folder.join(pins::LOCK).is_file() || has_library_block(folder);
            folder.join(recipe::FOLDER).is_dir() && (folder.join(library::FOLDER).is_dir() || pins_libraries())
        };
        let Some(root) = start.ancestors().find(is_project) else {
            if let Some(top) = start.ancestors().find(|it| it.join(crate::project::layout::IMPORT_JOURNAL).is_file()) {
                bail!(
                    "an import of `{}` was interrupted\nRun `assemble import . --in-place` there again.",
                    top.display()
                );
            }
            bail!(
                "there is no project at or above `{}`\nA project is a folder with `library/` and `recipes/`. \
                 Start one with `assemble init`, name one with `-C DIR`, or check plain Terraform with `assemble check --dir PATH`.",
                start.display()
            );
        };
        let loader = Loader::new(Arc::new(Disk::in_project(root)), Extent::Project(root.to_path_buf()))
            .with_cache(cache::folder());
        if let Some(name) = [library::FOLDER, recipe::FOLDER].into_iter().find(|name| loader.escapes(&root.join(name)))
        {
            bail!("`{name}` is a link that leads out of the project at `{}`, so it is not followed", root.display());
        }
        Ok(Self { root: root.to_path_buf(), loader })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn workspace(&self) -> Workspace<'_> {
        Workspace::new(&self.loader, &self.root)
    }

    /// The project as a commit has it, with the user's own values and the cache as they are now.
    pub fn at(&self, reference: &str, values: &[PathBuf]) -> Result<Self> {
        Ok(Self { root: self.root.clone(), loader: at_commit(&self.loader, &self.root, reference, values)? })
    }

    /// Waits until no other build is writing in this project.
    pub fn lock(&self) -> Option<File> {
        crate::sys::disk::lock(&self.root)
    }
}
