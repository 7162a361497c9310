//! Calls of remote child modules, and where their code lies when an engine has downloaded it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Loader;
use super::packages::{self, MODULES};
use super::versions::{Constraint, Version};
use crate::base::files::{self, FileKind};
use crate::base::source::{MAX_FILE_SIZE, Place};
use crate::base::url::without_credentials;

/// Where an engine keeps a root's remote modules.
pub const INSTALLED: &str = ".terraform/modules";
/// In a package's folder of the cache, it holds an [`Entry`].
pub const ENTRY: &str = ".assemble-module.json";

/// The `source` and `version` of a call.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    pub source: String,
    pub version: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// The one that the engine chose, for a module of a registry.
    pub version: String,
    /// The folder that a source with no `//` leads to, from the package's top.
    pub folder: String,
}

/// An engine's `modules.json`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Manifest {
    modules: Vec<Record>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Record {
    key: String,
    source: String,
    #[serde(default)]
    version: String,
    dir: String,
}

/// A remote package, as one call uses it.
#[derive(Clone, Debug)]
pub struct Remote {
    pub top: PathBuf,
    /// The names of the calls that lead to it, joined by dots. An engine names its folder so.
    pub key: String,
    /// The nearest call that the user can edit, and what a message calls the module there.
    pub call: Place,
    pub title: String,
}

impl Request {
    /// `None` for an absolute path, which is on one machine alone, and for a pattern in the place of a folder.
    pub fn new(source: String, version: Option<String>) -> Option<Self> {
        let request = Self { source, version };
        (!request.source.is_empty() && !request.source.starts_with('/') && !request.parts().1.contains('*'))
            .then_some(request)
    }

    /// The address of the package, and the folder in it.
    pub fn parts(&self) -> (String, &str) {
        let (address, query) = self.source.split_at(self.source.find('?').unwrap_or(self.source.len()));
        let start = address.find("://").map_or(0, |at| at + 3);
        match address[start..].find("//").map(|at| start + at) {
            Some(at) => (format!("{}{query}", &address[..at]), address[at..].trim_matches('/')),
            None => (self.source.clone(), ""),
        }
    }

    pub fn shown(&self) -> String {
        without_credentials(&self.source) + &self.version.as_ref().map(|it| format!(" {it}")).unwrap_or_default()
    }

    /// Its package's folder. Calls of several folders of one package share it.
    pub fn home(&self, cache: &Path) -> PathBuf {
        let address = without_credentials(&self.parts().0);
        let words: Vec<&str> =
            address.split('?').next().unwrap_or_default().trim_end_matches(".git").split(['/', ':']).collect();
        let is_of_registry =
            !address.contains("://") && !address.contains('@') && !words[0].contains('.') && words.len() == 3;
        let name =
            words[words.len() - if is_of_registry { 2 } else { 1 }].replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let digest = packages::digest(format!("{} {:?}", self.parts().0, self.version).as_bytes());
        cache.join(MODULES).join(format!("{}@{}", &name[..name.len().min(60)], &digest[..12]))
    }

    /// The top of its package in the cache, its own folder, and its version.
    pub fn cached(&self, loader: &Loader) -> Option<(PathBuf, PathBuf, String)> {
        let top = self.home(loader.cache()?);
        let entry: Entry = serde_json::from_slice(&loader.files().read(&top.join(ENTRY), MAX_FILE_SIZE).ok()?).ok()?;
        let folder = files::join(&files::join(&top, entry.folder), self.parts().1);
        folder.starts_with(&top).then_some((top, folder, entry.version))
    }

    /// The same where `init` has put it for a root, if the call is still the one that it was installed for.
    pub fn installed(
        &self,
        loader: &Loader,
        root: &Path,
        manifest: &Manifest,
        key: &str,
    ) -> Option<(PathBuf, PathBuf, String)> {
        let record =
            manifest.modules.iter().find(|it| it.key == key && spelling(&it.source) == spelling(&self.source))?;
        let is_allowed = |text: &String| Some(Constraint::of_engine(text)?.allows(Version::parse(&record.version)?));
        let (top, folder) = (root.join(INSTALLED).join(key), files::join(root, &record.dir));
        let is_there = folder.starts_with(&top) && loader.files().kind(&folder) == FileKind::Folder;
        (is_there && self.version.as_ref().map_or(Some(true), is_allowed)?)
            .then(|| (top, folder, record.version.clone()))
    }
}

impl Manifest {
    pub fn of(loader: &Loader, root: &Path) -> Self {
        let bytes = loader.files().read(&root.join(INSTALLED).join("modules.json"), MAX_FILE_SIZE);
        bytes.ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }
}

/// The same for a source as it is written and as an engine records it.
fn spelling(source: &str) -> (String, String) {
    let request = Request { source: source.replace("%2F", "/"), version: None };
    let (package, folder) = request.parts();
    let (address, query) = package.split_once('?').unwrap_or((&package, ""));
    let starts = ["git::", "https://", "ssh://", "git@", "registry.terraform.io/", "registry.opentofu.org/"];
    let address = starts.iter().fold(address, |address, start| address.strip_prefix(start).unwrap_or(address));
    let settings = std::collections::BTreeSet::from_iter(query.split('&'));
    (format!("{}?{settings:?}", address.trim_end_matches(".git").replacen(':', "/", 1)), folder.to_owned())
}
