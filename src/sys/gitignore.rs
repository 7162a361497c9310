//! Git's ignore rules and filters, read without running git.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};

use crate::base::cache::Cache;

pub struct Ignores {
    pub root: PathBuf,
    /// The `.gitignore` of each folder in the project.
    inside: Cache<PathBuf, Gitignore>,
    /// By path, and by whether that is a folder.
    verdicts: Cache<(OsString, bool), bool>,
    /// The rules from above the project, strongest first.
    outside: OnceLock<Vec<Gitignore>>,
}

fn rules(base: &Path, file: &Path) -> Gitignore {
    if !file.is_file() {
        return Gitignore::empty();
    }
    let mut builder = GitignoreBuilder::new(base);
    // Like git, pass over a line that is no pattern and keep the rest.
    _ = builder.add(file);
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

/// The first of these rules that has a say decides.
fn decide<'r>(rules: impl Iterator<Item = &'r Gitignore>, path: &Path, is_folder: bool) -> bool {
    rules
        .map(|rules| rules.matched(path, is_folder))
        .find(|verdict| !verdict.is_none())
        .is_some_and(|verdict| verdict.is_ignore())
}

/// A path as a pattern that matches it alone.
pub fn literal(path: &str) -> String {
    path.chars().map(|c| if "\\*?[ ".contains(c) { format!("\\{c}") } else { c.to_string() }).collect()
}

/// Whether a `.gitattributes` gives the file a `filter`. Its patterns are those of ignore rules.
pub fn is_filtered(path: &Path) -> bool {
    let filters = |folder: &Path| {
        let mut builder = GitignoreBuilder::new(folder);
        for line in std::fs::read_to_string(folder.join(".gitattributes")).ok()?.lines() {
            let mut words = line.split_whitespace();
            let pattern = words.next().unwrap_or_default().trim_matches('"');
            let Some(word) = words.rfind(|word| word.starts_with("filter=") || word.get(1..) == Some("filter")) else {
                continue;
            };
            _ = builder.add_line(None, &format!("{}{pattern}", if word.starts_with("filter=") { "" } else { "!" }));
        }
        builder.build().ok()
    };
    let top = super::git::top(path.parent().unwrap_or(path));
    let folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
    decide(folders.filter_map(filters).collect::<Vec<_>>().iter(), path, false)
}

impl Ignores {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_path_buf(),
            inside: Cache::default(),
            verdicts: Cache::default(),
            outside: OnceLock::new(),
        }
    }

    /// Whether a path in the project, or a folder that it lies in, is ignored.
    pub fn cover(&self, path: &Path) -> bool {
        self.cover_as(path, path.is_dir())
    }

    fn cover_as(&self, path: &Path, is_folder: bool) -> bool {
        *self.verdicts.get((path.as_os_str().to_owned(), is_folder), || {
            let Some(parent) = path.parent().filter(|parent| parent.starts_with(&self.root)) else { return false };
            let folders = parent.ancestors().take_while(|folder| folder.starts_with(&self.root));
            let inside = folders
                .map(|folder| self.inside.get(folder.to_path_buf(), || rules(folder, &folder.join(".gitignore"))));
            self.cover_as(parent, true) || decide(inside.chain(self.outside()), path, is_folder)
        })
    }

    fn outside(&self) -> &[Gitignore] {
        self.outside.get_or_init(|| {
            let Some(top) = self.root.ancestors().find(|folder| folder.join(".git").exists()) else {
                return Vec::new();
            };
            let above = self.root.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
            let personal = [Some(top.join(".git/info/exclude")), gitconfig_excludes_path()].into_iter().flatten();
            let all: Vec<Gitignore> = above
                .map(|folder| rules(folder, &folder.join(".gitignore")))
                .chain(personal.map(|file| rules(top, &file)))
                .collect();
            // A project that a repository ignores as a whole is no part of it.
            let mut way_down = self.root.ancestors().take_while(|folder| *folder != top);
            let is_apart = way_down.any(|folder| {
                decide(
                    all.iter().filter(|rules| folder.starts_with(rules.path()) && folder != rules.path()),
                    folder,
                    true,
                )
            });
            if is_apart { Vec::new() } else { all }
        })
    }
}
