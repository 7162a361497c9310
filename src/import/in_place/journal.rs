//! Carries a plan out so that it may be stopped at any moment.
//!
//! The whole plan is saved first, and a later run completes it. Until it is complete, each adopted folder holds a file
//! that no engine accepts: with only some of its code, a plan there would destroy the rest.

use std::fs;
use std::io;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::plan::{Edit, Plan};
use crate::base::files;
use crate::blueprint::lock::hash;
use crate::checkout::replace_file;
use crate::project::{library, recipe};
use crate::sys::disk;

const NAME: &str = crate::project::layout::IMPORT_JOURNAL;
const GUARD: &str = "assemble-import.tf";
const GUARD_TEXT: &str = "# This folder is half converted. Run `assemble import --in-place` again to complete it.\n\
                          run_assemble_import_again {}\n";
const SCRATCH: &str = ".assemble.tmp";

#[derive(Serialize, Deserialize)]
pub struct Journal {
    /// The adopted ones. All paths start at the source's top.
    folders: Vec<String>,
    steps: Vec<Step>,
}

#[derive(Serialize, Deserialize)]
struct Step {
    path: String,
    /// What [`look`] gives before the step, and after it.
    before: String,
    after: String,
    action: Action,
}

#[derive(Serialize, Deserialize)]
enum Action {
    Write { base64: String, executable: bool },
    Link(String),
    Remove,
}

fn look(path: &Path) -> io::Result<String> {
    match fs::read_link(path)
        .map(|target| format!("link {}", target.display()))
        .or_else(|_| fs::read(path).map(|it| hash(&it)))
    {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        found => found,
    }
}

fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

impl Journal {
    pub fn of(top: &Path, plan: &Plan) -> Result<Self> {
        let mut steps = Vec::new();
        for (path, edit) in &plan.edits {
            let (after, action) = match edit {
                Edit::Write { bytes, executable } => {
                    (hash(bytes), Action::Write { base64: BASE64_STANDARD.encode(bytes), executable: *executable })
                }
                Edit::Link(target) => {
                    let way = files::relative(target, path.parent().unwrap_or(top));
                    (format!("link {way}"), Action::Link(files::relative(target, top)))
                }
                Edit::Remove => (String::new(), Action::Remove),
            };
            let name = files::relative(path, top);
            let leaves = path.ancestors().skip(1).take_while(|it| *it != top).any(Path::is_symlink);
            ensure!(!leaves, "the way to `{name}` goes through a link, so nothing was changed");
            let before = look(path).with_context(|| format!("cannot use `{name}`, so nothing was changed"))?;
            steps.push(Step { path: name, before, after, action });
        }
        // A file is in the library before any link leads there, and links are led there before it goes.
        steps.sort_by_key(|step| match step.action {
            Action::Write { .. } if Path::new(&step.path).starts_with(library::FOLDER) => 0,
            Action::Write { .. } if Path::new(&step.path).starts_with(recipe::FOLDER) => 4,
            Action::Link(_) => 1,
            Action::Write { .. } => 2,
            Action::Remove => 3,
        });
        Ok(Self { folders: plan.sites.iter().map(|site| site.name.clone()).collect(), steps })
    }

    /// What an interrupted import has left to do. If it has changed nothing yet, its traces go.
    pub fn left_in(top: &Path) -> Result<Option<Self>> {
        let Ok(bytes) = fs::read(top.join(NAME)) else { return Ok(None) };
        let undo = format!("Undo that import with git, delete `{NAME}` and each `{GUARD}`, and import again.");
        let journal: Self = serde_json::from_slice(&bytes)
            .with_context(|| format!("`{NAME}`, of an interrupted import, is damaged\n{undo}"))?;
        let mut has_begun = false;
        for Step { path, before, after, .. } in &journal.steps {
            let found = look(&top.join(path)).ok().filter(|_| files::join(top, path).starts_with(top));
            let is_expected = found.as_ref().is_some_and(|found| found == before || found == after);
            ensure!(is_expected, "an import was interrupted, and `{path}` has changed since\n{undo}");
            has_begun |= found.as_ref() != Some(before);
        }
        if has_begun { Ok(Some(journal)) } else { journal.finish(top).map(|()| None) }
    }

    /// One for each file, marked as git's short status would.
    pub fn lines(&self) -> Vec<String> {
        let mut steps: Vec<&Step> = self.steps.iter().collect();
        steps.sort_by_key(|step| &step.path);
        let line = |step: &Step| match &step.action {
            Action::Remove => format!("D {}", step.path),
            Action::Link(target) => format!("M {} -> {target}", step.path),
            Action::Write { .. } => format!("{} {}", if step.before.is_empty() { 'A' } else { 'M' }, step.path),
        };
        steps.into_iter().map(line).collect()
    }

    pub fn carry_out(&self, top: &Path) -> Result<()> {
        let write = |path: &Path, bytes: &[u8], executable| {
            let scratch = path.with_file_name(SCRATCH);
            remove(&scratch).and_then(|()| replace_file(&scratch, path, bytes, executable))
        };
        let failure =
            |path: &str| format!("cannot write `{path}`; once that is mended, import again to complete what was begun");
        write(&top.join(NAME), &serde_json::to_vec(self)?, false)
            .with_context(|| format!("cannot write `{NAME}`, so nothing was changed"))?;
        for folder in &self.folders {
            write(&top.join(folder).join(GUARD), GUARD_TEXT.as_bytes(), false).with_context(|| failure(folder))?;
        }
        for step in self.steps.iter().filter(|step| look(&top.join(&step.path)).ok().as_ref() != Some(&step.after)) {
            let path = top.join(&step.path);
            let scratch = path.with_file_name(SCRATCH);
            let done = match &step.action {
                Action::Write { base64, executable } => write(&path, &BASE64_STANDARD.decode(base64)?, *executable),
                Action::Link(target) => remove(&scratch)
                    .and_then(|()| disk::link(&top.join(target), &scratch))
                    .and_then(|()| fs::rename(&scratch, &path)),
                Action::Remove => remove(&path),
            };
            done.with_context(|| failure(&step.path))?;
        }
        self.finish(top)
    }

    fn finish(&self, top: &Path) -> Result<()> {
        for path in self.steps.iter().map(|step| top.join(&step.path)) {
            _ = fs::remove_file(path.with_file_name(SCRATCH));
            // This stops at the first folder that still holds something.
            _ = path.ancestors().skip(1).take_while(|folder| *folder != top).try_for_each(fs::remove_dir);
        }
        let mut traces = self.folders.iter().map(|folder| top.join(folder).join(GUARD)).chain([top.join(NAME)]);
        traces.try_for_each(|path| remove(&path).with_context(|| format!("cannot remove `{}`", path.display())))
    }
}
