//! `library` blocks: the libraries of other repositories that a recipe takes modules from.

use std::path::{Path, PathBuf};

use super::fields::Fields;
use super::{Catalog, Mention, Recipe, is_plain_name};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files::{self, FileKind};
use crate::base::source::Place;
use crate::base::url;
use crate::config::packages;
use crate::project::library::{self, FOLDER};
use crate::project::pins::{LOCK, Locked, Pin};
use crate::syntax::Body;

pub const KEYS: [&str; 3] = ["git", "ref", "path"];

/// A `library` block, or several of one name that are merged.
#[derive(Clone, Debug)]
pub struct Declared {
    pub name: Mention,
    git: Option<Mention>,
    reference: Option<Mention>,
    path: Option<Mention>,
    /// One of its keys is at fault, which has been reported.
    is_faulty: bool,
}

/// A library at the version that one recipe takes.
#[derive(Clone, Debug)]
pub struct Pinned {
    pub pin: Pin,
    /// As it is written, perhaps with credentials.
    pub url: String,
    pub locked: Option<Locked>,
    /// Its folder in the cache, when that holds what the lock says.
    pub folder: Option<PathBuf>,
}

/// Why git must not be handed this value of a key.
fn fault(key: &str, text: &str) -> Option<(Code, &'static str)> {
    let inside = files::join(Path::new(""), text.replace('\\', "/"));
    let why = match key {
        _ if text.contains(char::is_control) => "holds a control character",
        "path" if inside.has_root() || inside.starts_with("..") => {
            return Some((Code::OutsideProject, "leads out of the library's repository"));
        }
        "path" => return None,
        _ if text.is_empty() => "is empty",
        _ if text.starts_with('-') => "starts with `-`, so git would take it for an option",
        "ref"
            if text.starts_with('+')
                || text.contains([' ', ':', '*', '?', '[', '^', '~', '\\'])
                || text.contains("..")
                || text.contains("@{") =>
        {
            "is not the name of a tag, a branch or a commit"
        }
        _ => return None,
    };
    Some((Code::InvalidManifest, why))
}

impl Declared {
    pub(super) fn read_all<'a>(fields: &mut Fields<'a>, body: &'a Body) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for block in body.blocks_of("library") {
            let before = fields.diagnostics.len();
            fields.allow(&block.body, "a library", &KEYS, &[]);
            let Some(name) = fields.name(block).filter(|name| is_plain_name(name)) else { continue };
            if all.iter().any(|other| other.name.name.eq_ignore_ascii_case(name)) {
                fields.fail(name.span, format!("there is already a library `{name}`"), None);
            }
            let [git, reference, path] = KEYS.map(|key| {
                let written = block.body.value(key)?;
                let (name, place) = (fields.text(written, &format!("`{key}`"))?, fields.file.place(written.span));
                let error = |(code, why)| Diagnostic::error(code, place.clone(), format!("this `{key}` {why}"));
                fields.diagnostics.extend(fault(key, &name).map(error));
                Some(Mention { name, place })
            });
            let is_faulty = fields.diagnostics.len() > before;
            if let Some(git) = git.as_ref().filter(|git| url::has_login(&git.name)) {
                let warning = Diagnostic::warning(
                    Code::CommittedSecret,
                    git.place.clone(),
                    "this URL holds a credential, and the recipe is committed",
                );
                fields
                    .diagnostics
                    .push(warning.help("leave it to git: use a credential helper, or `url.<base>.insteadOf`"));
            }
            all.push(Self {
                name: Mention { name: name.to_string(), place: fields.file.place(name.span) },
                git,
                reference,
                path,
                is_faulty,
            });
        }
        all
    }

    /// Blocks of one name merge key by key, and a later one wins.
    pub(super) fn merge(all: &mut Vec<Self>, later: Vec<Self>) {
        for new in later {
            match all.iter_mut().find(|old| old.name.name == new.name.name) {
                None => all.push(new),
                Some(old) => {
                    let Self { git, reference, path, is_faulty, .. } = old.clone();
                    let is_faulty = is_faulty || new.is_faulty;
                    *old = Self {
                        git: new.git.or(git),
                        reference: new.reference.or(reference),
                        path: new.path.or(path),
                        is_faulty,
                        ..new
                    };
                }
            }
        }
    }
}

/// Finds each library of a recipe in the lock and in the cache. Only one that the recipe takes a module from must be there.
pub(super) fn settle(catalog: &Catalog, recipe: &mut Recipe) {
    for declared in recipe.placement.libraries.clone() {
        let name = &declared.name.name;
        let mut mentions = recipe.stages.iter().flat_map(|stage| &stage.modules);
        let is_used = mentions.any(|it| library::split(&it.name).is_some_and(|(own, _)| own == name));
        let (Some(git), Some(reference), false) = (&declared.git, &declared.reference, declared.is_faulty) else {
            let lacking = if declared.git.is_none() { "git" } else { "ref" };
            let error = Diagnostic::error(
                Code::InvalidManifest,
                declared.name.place.clone(),
                format!("library `{name}` needs `{lacking}`"),
            );
            let help = "write `git = \"https://example.com/platform.git\"` and `ref = \"v1.0.0\"`, here or in a file that is included";
            recipe.diagnostics.extend((!declared.is_faulty).then(|| error.help(help)));
            recipe.lacks_library |= is_used;
            continue;
        };
        let path = declared.path.as_ref().map_or(FOLDER.to_owned(), |path| {
            files::relative(&files::join(Path::new(""), path.name.replace('\\', "/")), Path::new(""))
        });
        let pin = Pin {
            name: name.clone(),
            reference: reference.name.clone(),
            git: url::without_credentials(&git.name),
            path,
        };
        let locked = catalog.lock().ok().and_then(|lock| lock.entries.get(&pin)).cloned();
        let found = find(catalog, &pin, locked.as_ref(), &reference.place);
        recipe.lacks_library |= is_used && found.is_err();
        recipe.diagnostics.extend(found.clone().err().filter(|_| is_used));
        recipe.libraries.push(Pinned { pin, url: git.name.clone(), locked, folder: found.ok() });
    }
    recipe.incomplete |= recipe.lacks_library;
}

fn find(catalog: &Catalog, pin: &Pin, locked: Option<&Locked>, place: &Place) -> Result<PathBuf, Diagnostic> {
    let error = |place: &Place, message: String, help: &str| {
        Err(Diagnostic::error(Code::NotFetched, place.clone(), message).help(help))
    };
    if catalog.lock().map_err(Clone::clone)?.has_conflict {
        return error(&Place::path(LOCK), "this file has a merge conflict".to_owned(), "`assemble fetch` mends it");
    }
    let Some(locked) = locked else {
        return error(
            place,
            format!("library {pin} is not fetched"),
            &format!("run `assemble fetch`, and commit `{LOCK}`"),
        );
    };
    let folder =
        catalog.loader.cache().map(|cache| packages::library(cache, &pin.name, &locked.commit, &locked.sha256));
    match folder.filter(|folder| catalog.loader.files().kind(folder) != FileKind::Missing) {
        None => error(place, format!("library {pin} is not fetched on this machine"), "run `assemble fetch`"),
        Some(folder) if catalog.loader.content_hash(&folder) == Some(&locked.sha256) => Ok(folder),
        Some(_) => error(
            place,
            format!("the cache's copy of library {pin} differs from `{LOCK}`"),
            "run `assemble fetch` to get it again",
        ),
    }
}
