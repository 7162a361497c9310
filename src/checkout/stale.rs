//! How the blueprints on disk differ from what the recipes give.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use super::{Change, Changes, LockState, Survey};
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::source::Place;
use crate::base::{Exclusions, files};
use crate::blueprint::lock::with_lf;
use crate::blueprint::{self, lock};
use crate::project::recipe::{Catalog, Recipe};
use crate::report::diff;

impl Survey {
    /// The changes, less those that only undo a checkout with CRLF line ends.
    fn real_changes(&self) -> impl Iterator<Item = &(String, Change)> {
        self.changes.iter().filter(|(path, _)| match (self.on_disk(path), self.blueprint.files.get(path)) {
            (Some(old), Some(new)) => old == new.bytes || !self.may_be_converted(path) || with_lf(&old) != new.bytes,
            _ => true,
        })
    }

    /// A copy keeps its bytes, so its line ends are a real change unless the checkout converts all text.
    fn may_be_converted(&self, path: &str) -> bool {
        self.is_converted || self.blueprint.original(path).is_none()
    }

    fn on_disk(&self, path: &str) -> Option<Vec<u8>> {
        let path = self.folder.join(path);
        path.symlink_metadata().ok().filter(fs::Metadata::is_file).and_then(|_| fs::read(path).ok())
    }

    /// An error for each file that a build would change, and that the survey has not refused already.
    pub fn staleness(&self, recipe: &str) -> Vec<Diagnostic> {
        let stale = |name: String, message: &str| {
            Diagnostic::error(Code::StaleBlueprint, Place::path(name), message)
                .help(format!("run `assemble build {recipe}` and commit the result"))
        };
        if self.lock == LockState::Stale
            && self.old_lock.paths().next().is_none()
            && self.count(Change::Create) == self.blueprint.files.len()
        {
            return vec![
                stale(self.name.clone(), "this blueprint has not been built")
                    .help("with no name, it builds every recipe"),
            ];
        }
        let in_files = self.real_changes().filter_map(|(path, change)| {
            let name = format!("{}/{path}", self.name);
            let message = match change {
                Change::Create => "this generated file is missing",
                Change::Update => "this generated file is out of date",
                Change::Remove => "this generated file is no longer wanted",
            };
            (!self.diagnostics.iter().any(|found| found.place.source.name == name)).then(|| stale(name, message))
        });
        let mut found: Vec<Diagnostic> = in_files.collect();
        if found.is_empty() && self.diagnostics.is_empty() && self.lock == LockState::Stale {
            found.push(stale(
                format!("{}/{}", self.name, lock::NAME),
                "this list of the generated files is out of date",
            ));
        }
        found
    }

    /// From the folder as it is to the folder as a build would leave it, less the lock.
    pub fn diff(&self) -> String {
        let of_file = |(path, _): &(String, Change)| {
            let name = format!("{}/{path}", self.name);
            match (self.on_disk(path), self.blueprint.files.get(path)) {
                (Some(old), Some(new)) if old == new.bytes => diff::of_mode(&name, new.executable),
                (Some(old), Some(new)) if self.may_be_converted(path) && !new.bytes.contains(&b'\r') => {
                    diff::render(&name, Some(&with_lf(&old)), Some(&new.bytes))
                }
                (old, new) => diff::render(&name, old.as_deref(), new.map(|new| &new.bytes[..])),
            }
        };
        self.real_changes().map(of_file).collect()
    }
}

/// The blueprints whose recipe or variant is gone. With `changes`, only those that they reach.
pub fn orphans(
    root: &Path,
    catalog: &Catalog,
    changes: Option<&Changes>,
    exclude: &Exclusions,
    severity: Severity,
) -> Vec<Diagnostic> {
    let top = root.join(blueprint::FOLDER);
    let is_visible = |entry: &walkdir::DirEntry| !files::is_hidden(&entry.file_name().to_string_lossy());
    let folders = WalkDir::new(&top).min_depth(1).into_iter().filter_entry(is_visible).flatten();
    let blueprints = folders.filter(|entry| entry.file_type().is_dir() && entry.path().join(lock::NAME).is_file());
    let orphan = |entry: walkdir::DirEntry| {
        let name = files::relative(entry.path(), &top);
        let base = name.split('@').next().unwrap_or_default();
        let is_reached =
            changes.is_none_or(|changes| changes.touch(&catalog.path(base)) || changes.touch_below(entry.path()));
        let is_its_own = |recipe: Recipe| recipe.folder_in(root) == entry.path() || recipe.incomplete;
        let has_recipe = (catalog.manifests().iter().any(|manifest| manifest == base)
            && catalog.find(&name).is_ok_and(is_its_own))
            || catalog.each().any(|recipe| recipe.folder_in(root) == entry.path());
        (!has_recipe && !exclude.covers(&name) && is_reached).then(|| {
            let place = Place::path(format!("{}/{name}/{}", blueprint::FOLDER, lock::NAME));
            let message = match catalog.find(&name) {
                Ok(recipe) if recipe.name == name => format!("this blueprint is orphaned: that of `{name}` is in `{}`", recipe.folder()),
                _ => format!("this blueprint is orphaned: there is no recipe or variant `{name}`"),
            };
            Diagnostic::new(severity, Code::StaleBlueprint, place, message)
                .help("if it was renamed, move its state and values to the new name; if it is retired, destroy what it made")
                .help(format!("then delete `{}/{name}`", blueprint::FOLDER))
        })
    };
    blueprints.filter_map(orphan).collect()
}
