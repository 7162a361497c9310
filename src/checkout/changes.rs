//! Which recipes a set of changed files reaches. In doubt, it reaches them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Project;
use crate::base::diagnostic::Code;
use crate::base::files;
use crate::base::source::Source;
use crate::blueprint::lock::{self, Lock};
use crate::blueprint::{self};
use crate::check::{Checked, Options, Workspace};
use crate::config::Role;
use crate::project::recipe::Recipe;
use crate::project::{library, pins};
use crate::schema;
use crate::sys::git;
use rayon::prelude::*;

pub struct Changes {
    root: PathBuf,
    paths: BTreeSet<PathBuf>,
    /// Those of `paths` that are gone.
    deleted: Vec<PathBuf>,
    /// `libraries.lock` as it was, if it has changed.
    old_lock: Option<pins::Lock>,
    /// The recipes that depend on one that is reached.
    dependents: BTreeSet<String>,
}

fn is_configuration(path: &Path) -> bool {
    path.file_name().is_some_and(|name| Role::of(&name.to_string_lossy()).is_some())
}

impl Changes {
    pub fn since(project: &Project, reference: &str) -> Result<Self> {
        let (root, base) = (project.root(), git::base(project.root(), reference)?);
        let paths = BTreeSet::from_iter(git::changed_files(root, &base)?);
        let old_lock = paths.contains(&root.join(pins::LOCK)).then(|| {
            let text = git::show(root, &base, pins::LOCK).unwrap_or_default();
            pins::Lock::parse(Source::decode(pins::LOCK, text)).unwrap_or_default()
        });
        let deleted = paths.iter().filter(|path| path.symlink_metadata().is_err()).cloned().collect();
        Ok(Self { root: project.root().to_path_buf(), paths, deleted, old_lock, dependents: BTreeSet::new() })
    }

    /// From now on, what reaches a recipe reaches its dependents.
    pub fn follow_dependencies(&mut self, workspace: &Workspace, options: &Options) {
        let (estate, roster) = (workspace.estate(options), workspace.roster());
        let is_reached =
            |at: &usize| !estate.0[*at].dependents.is_empty() && self.reach(&workspace.check(&roster[*at], options));
        let reached: Vec<usize> = (0..roster.len()).into_par_iter().filter(is_reached).collect();
        self.dependents = estate.downstream(reached).into_iter().map(|at| roster[at].name.clone()).collect();
    }

    pub fn reach(&self, checked: &Checked) -> bool {
        let (recipe, library) = (checked.recipe, self.root.join(library::FOLDER));
        let mentions = recipe.stages.iter().flat_map(|stage| &stage.modules).map(|module| library.join(&module.name));
        let folders: Vec<PathBuf> = mentions.chain(checked.children.iter().cloned()).collect();
        let code = checked.members.iter().flat_map(|member| &member.folder.files).chain([recipe.file]);
        let code = code.map(|file| file.folder.join(&file.name));
        let mut read = code.chain(checked.copies.keys().chain(&recipe.includes).cloned()).chain(self.named_by(recipe));
        let misses_a_file = || {
            let codes = [Code::MissingFile, Code::UnreadableFile, Code::IgnoredFile];
            checked.diagnostics.iter().any(|found| codes.contains(&found.code))
        };
        !self.paths.is_empty()
            && (self.touch_below(&self.root.join(schema::FOLDER))
                || self.dependents.contains(&recipe.name)
                || self.move_a_pin(recipe)
                || self.touch_blueprint(&recipe.folder_in(&self.root))
                || checked.in_place.files.iter().any(|path| self.touch(path) || self.touch_below(path))
                || folders.iter().any(|folder| self.touch_module(folder))
                || read.any(|path| self.touch(&path))
                || self.remove_a_copy(checked, &folders)
                || (!self.deleted.is_empty() && misses_a_file()))
    }

    fn move_a_pin(&self, recipe: &Recipe) -> bool {
        let mut named = recipe.stages.iter().flat_map(|stage| &stage.modules).filter_map(|it| library::split(&it.name));
        self.old_lock.as_ref().is_some_and(|old| {
            named.any(|(name, _)| {
                recipe.libraries.iter().any(|it| it.pin.name == name && old.entries.get(&it.pin) != it.locked.as_ref())
            })
        })
    }

    fn below(&self, folder: &Path) -> impl Iterator<Item = &PathBuf> {
        self.paths.range(folder.to_path_buf()..).take_while(move |path| path.starts_with(folder))
    }

    pub fn touch_below(&self, folder: &Path) -> bool {
        self.below(folder).next().is_some()
    }

    /// Whether a path changed, or a link or submodule on the way to it, or what a link there leads to.
    pub fn touch(&self, path: &Path) -> bool {
        const MAX_LINKS: usize = 40;
        let follow = |path: &PathBuf| {
            let (link, target) = path.ancestors().find_map(|part| Some((part, fs::read_link(part).ok()?)))?;
            Some(files::join(link.parent()?, target.join(path.strip_prefix(link).ok()?)))
        };
        let mut spellings = std::iter::successors(Some(path.to_path_buf()), follow).take(MAX_LINKS);
        spellings.any(|path| path.ancestors().any(|part| self.paths.contains(part)))
    }

    /// A module owns the Terraform files directly in it. An ignore rule decides which others it may copy.
    fn touch_module(&self, folder: &Path) -> bool {
        let real = dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_path_buf());
        self.touch(folder)
            || self.below(&real).any(|path| path.parent() == Some(&real) && is_configuration(path))
            || real
                .ancestors()
                .take_while(|above| *above != self.root)
                .any(|above| self.paths.contains(&above.join(".gitignore")))
    }

    /// The blueprint of `a/b` lies in the folder of `a`, and is no part of it.
    fn touch_blueprint(&self, folder: &Path) -> bool {
        let is_blueprint =
            |inner: &Path| inner.join(lock::NAME).exists() || self.paths.contains(&inner.join(lock::NAME));
        self.touch(folder)
            || self
                .below(folder)
                .any(|path| !path.ancestors().skip(1).take_while(|inner| *inner != folder).any(is_blueprint))
    }

    /// A recipe's values, its producers' manifests, and what its steps may run.
    fn named_by(&self, recipe: &Recipe) -> Vec<PathBuf> {
        let stems = [recipe.name.clone(), recipe.name.replace('/', "-")];
        let values = stems.iter().flat_map(|stem| [format!("vars/{stem}.tfvars"), format!("vars/{stem}.tfvars.json")]);
        let steps = recipe.stages.iter().flat_map(|stage| &stage.steps);
        let words = steps.filter_map(|step| step.block.body.value("command")?.as_tuple()).flatten();
        let words = words.filter_map(|word| word.as_str().map(str::to_owned));
        let shared =
            recipe.placement.var_files.iter().chain(&recipe.placement.backend_files).map(|file| file.name.clone());
        // A producer that is gone has no dependents to follow.
        let producers = recipe.dependencies.iter().filter_map(|it| it.producer.as_ref()?.name.split('@').next());
        let manifests = producers.map(|name| format!("{}/{name}.hcl", crate::project::recipe::FOLDER));
        values.chain(words).chain(shared).chain(manifests).map(|path| files::join(&self.root, path)).collect()
    }

    /// A file that is gone is no longer among the copies. The blueprint's lock tells whether it was;
    /// with no lock, any file may have been that lay in a module or beside a copy.
    fn remove_a_copy(&self, checked: &Checked, folders: &[PathBuf]) -> bool {
        let lock = checked.recipe.folder_in(&self.root).join(lock::NAME);
        if let Ok(text) = fs::read_to_string(lock) {
            let lock = Lock::parse(&text);
            let was_copied = |path: &PathBuf| lock.lists(&blueprint::copy_name(&files::relative(path, &self.root)));
            return self.deleted.iter().any(was_copied);
        }
        let holds_code = |folder: &Path| {
            fs::read_dir(folder).is_ok_and(|entries| entries.flatten().any(|entry| is_configuration(&entry.path())))
        };
        let is_read = |folder: &Path| {
            folders.iter().any(|own| own == folder) || checked.copies.keys().any(|copy| copy.parent() == Some(folder))
        };
        self.deleted.iter().filter(|path| !is_configuration(path)).any(|path| {
            path.ancestors().skip(1).find(|folder| is_read(folder) || holds_code(folder)).is_some_and(is_read)
        })
    }
}
