//! The new project before it is written, and the writing of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::origin::Origin;
use crate::base::files::{self, Files};
use crate::project::{library, recipe};
use crate::sys::os;

const PRIVATE: [&str; 2] = ["vars", "state"];
/// The recipes are written here and then renamed, so that until all else is whole there is no project.
const UNFINISHED: &str = ".unfinished-import";
const IGNORED: &str = "/vars/\n/state/\n/.assemble/\n.terraform/\n";

#[derive(PartialEq, Eq)]
pub enum Content {
    /// A real path in the old tree.
    Copy(PathBuf),
    Text(String),
}

/// Files by their paths in the project.
#[derive(Default)]
pub struct Draft {
    files: BTreeMap<PathBuf, Content>,
    ignored: BTreeSet<PathBuf>,
    /// For each real file of the old tree, the files that are made of it.
    made_of: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
}

impl Draft {
    pub fn add(&mut self, path: impl Into<PathBuf>, content: Content) -> Result<()> {
        let path = path.into();
        if self.files.get(&path).is_some_and(|first| *first != content) {
            bail!("two different files would both become `{}`; rename one of them", path.display());
        }
        if let Content::Copy(real) = &content {
            self.note_source(real, &path);
        }
        self.files.insert(path, content);
        Ok(())
    }

    pub fn note_source(&mut self, real: &Path, path: &Path) {
        self.made_of.entry(real.to_path_buf()).or_default().insert(path.to_path_buf());
    }

    pub fn is_made_of(&self, real: &Path) -> bool {
        self.made_of.contains_key(real)
    }

    /// Each old file that has become several.
    pub fn forks(&self) -> impl Iterator<Item = (&PathBuf, &BTreeSet<PathBuf>)> {
        self.made_of.iter().filter(|(_, copies)| copies.len() > 1)
    }

    pub fn has(&self, path: &Path) -> bool {
        self.files.contains_key(path)
    }

    /// Keeps a file or folder out of git.
    pub fn ignore(&mut self, path: impl Into<PathBuf>) {
        self.ignored.insert(path.into());
    }

    /// Fills `out`, which is empty or absent. After a failure it is as it was.
    pub fn write(&self, origin: &Origin, out: &Path) -> Result<()> {
        let existed = out.exists();
        fs::create_dir_all(out).with_context(|| format!("cannot create `{}`", out.display()))?;
        // This comes first: it guards the secrets that follow, and only one of two imports at once can create it.
        let mut rules =
            File::create_new(out.join(".gitignore")).with_context(|| format!("cannot write in `{}`", out.display()))?;
        let result = rules.write_all(self.rules().as_bytes()).map_err(Into::into).and_then(|()| self.fill(origin, out));
        if result.is_err() {
            let tops = self.files.keys().filter_map(|path| path.iter().next());
            for top in tops.chain([library::FOLDER, UNFINISHED, ".gitignore"].map(AsRef::as_ref)) {
                _ = fs::remove_dir_all(out.join(top)).or_else(|_| fs::remove_file(out.join(top)));
            }
            if !existed {
                _ = fs::remove_dir(out);
            }
        }
        result
    }

    fn rules(&self) -> String {
        let rule = |path: &PathBuf| format!("/{}\n", crate::sys::gitignore::literal(&files::slashed(path)));
        self.ignored.iter().map(rule).fold(IGNORED.to_owned(), |rules, rule| rules + &rule)
    }

    fn fill(&self, origin: &Origin, out: &Path) -> Result<()> {
        for folder in [UNFINISHED, library::FOLDER] {
            fs::create_dir(out.join(folder)).with_context(|| format!("cannot write in `{}`", out.display()))?;
        }
        for (path, content) in &self.files {
            let in_private_folder = PRIVATE.iter().any(|folder| path.starts_with(folder));
            let mode = match content {
                _ if in_private_folder || self.ignored.contains(path) => 0o600,
                Content::Copy(from) if origin.is_executable(from) => 0o777,
                _ => 0o666,
            };
            let target = path.strip_prefix(recipe::FOLDER).map_or(out.join(path), |it| out.join(UNFINISHED).join(it));
            let failure = || format!("cannot write `{}`", target.display());
            let mut file =
                create(&target, mode, if in_private_folder { 0o700 } else { 0o777 }).with_context(failure)?;
            match content {
                Content::Text(text) => file.write_all(text.as_bytes()).with_context(failure)?,
                Content::Copy(from) => {
                    let copied = File::open(from).and_then(|mut from| io::copy(&mut from, &mut file));
                    copied.with_context(|| format!("cannot copy `{}` to `{}`", from.display(), target.display()))?;
                }
            }
            if in_private_folder {
                file.sync_all().with_context(failure)?;
            }
        }
        fs::rename(out.join(UNFINISHED), out.join(recipe::FOLDER))
            .with_context(|| format!("cannot write in `{}`", out.display()))
    }
}

fn create(path: &Path, mode: u32, folder_mode: u32) -> io::Result<File> {
    os::create_folders(path.parent().unwrap_or(path), folder_mode)?;
    os::create_file(path, mode)
}

/// The real path of the folder to write to, which must be empty and no part of the old tree.
pub fn destination(origin: &Origin, typed: &Path) -> Result<PathBuf> {
    let shown = typed.display();
    let absolute = std::path::absolute(typed).with_context(|| format!("cannot use `{shown}` as a folder"))?;
    let real = absolute.iter().fold(PathBuf::new(), |real, word| {
        let next = files::join(&real, word);
        dunce::canonicalize(&next).unwrap_or(next)
    });
    ensure!(
        !origin.holds(&real),
        "`{shown}` lies inside the source, which an import never changes; choose a folder outside it"
    );
    match fs::read_dir(&real).map(|mut entries| entries.next().is_none()) {
        Ok(false) if real.join(UNFINISHED).exists() => {
            bail!("`{shown}` holds what an interrupted import left; delete it, and import again")
        }
        Ok(false) => bail!("`{shown}` is not empty; choose a new or empty folder"),
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(error).context(format!("cannot use `{shown}` as a folder"))
        }
        _ => Ok(real),
    }
}
