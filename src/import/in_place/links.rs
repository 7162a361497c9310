//! What becomes of each link in a folder. One that nothing can stand for exactly stays a link.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::tree::{Site, is_foreign};
use crate::base::files::{FileKind, Files};
use crate::blueprint::lock::{self, Lock};
use crate::config::File;
use crate::import::layout::Old;
use crate::import::origin::file_name;
use crate::import::{line_ends, values};
use crate::project::layout::PRIVATE_FOLDERS;
use crate::project::values::read;
use crate::syntax::Block;

const CHANGES_HEREDOC: &str = "a blueprint would change the CRLF line ends of its heredocs";

/// Why the content of a link's file cannot be written into a blueprint.
fn obstacle(old: Old, link: &Path) -> Option<&'static str> {
    let (origin, real) = (old.origin, old.origin.real(link));
    match origin.kind(link) {
        FileKind::File if !origin.holds(&real) => Some("it leads out of the source"),
        FileKind::File if is_foreign(origin, &real) => Some("it leads into another git repository"),
        FileKind::File if is_generated(old, &real) => Some("it leads to a generated file"),
        FileKind::File => origin.why_private(link),
        _ => Some("it leads to no file"),
    }
}

fn is_generated(old: Old, path: &Path) -> bool {
    let lock = old.origin.disk().read(&path.with_file_name(lock::NAME), u64::MAX);
    lock.is_ok_and(|bytes| Lock::parse(&String::from_utf8_lossy(&bytes)).lists(&file_name(path)))
}

/// Why a Terraform file of a folder cannot become a module.
pub fn code_obstacle(old: Old, site: &Site, file: &File) -> Option<&'static str> {
    let has_twin = site.code(old).any(|other| other.stem() == file.stem() && other.role.tofu != file.role.tofu);
    let overrides_the_same = |other: &File| {
        let is_alike = |a: &Block, b: &Block| a.kind.text == b.kind.text && (0..2).all(|at| a.label(at) == b.label(at));
        let is_shared = |own: &Block| other.body().blocks.iter().any(|theirs| is_alike(own, theirs));
        other.name != file.name && other.role.overrides && file.body().blocks.iter().any(is_shared)
    };
    let needs_its_name = file.role.overrides && site.code(old).any(overrides_the_same);
    obstacle(old, &site.path.join(&file.name))
        .or(needs_its_name.then_some("its name decides whether it or another override of the same block wins"))
        .or(has_twin.then_some("a file of the same name is there for the other engine"))
        .or(line_ends::would_change(file).then_some(CHANGES_HEREDOC))
}

/// The linked files of values that a root loads unasked, weakest first, each with why it cannot be one of `var_files`.
pub fn values(old: Old, site: &Site) -> Vec<(PathBuf, Option<&'static str>)> {
    let all = values::loaded_unasked(old.origin, &site.path);
    let keys = |path: &Path| -> Option<BTreeSet<&str>> {
        let file = read(old.loader, path);
        (!file.is_incomplete()).then(|| file.body().attributes.iter().map(|it| &*it.name).collect())
    };
    let mut found: Vec<(PathBuf, Option<&str>)> = Vec::new();
    for (at, link) in all.iter().enumerate().filter(|(_, path)| old.origin.target(path).is_some()) {
        let (real, own) = (old.origin.real(link), keys(link));
        // A blueprint's own values come after `terraform.tfvars`, and before the other files.
        let would_swap = |(position, other): (usize, &PathBuf)| {
            let name = &read(old.loader, other).name;
            let will_come_first = !name.contains(".auto.") || name.as_str() < "01-";
            let stays = match old.origin.target(other) {
                Some(_) if position >= at => obstacle(old, other).is_some(),
                _ => !found.iter().any(|(path, why)| path == other && why.is_none()),
            };
            let overlaps = keys(other).zip(own.as_ref()).is_none_or(|(theirs, own)| !theirs.is_disjoint(own));
            position != at && stays && (position < at) != will_come_first && overlaps
        };
        let is_json = |path: &Path| path.extension().is_some_and(|it| it == "json");
        let is_private = PRIVATE_FOLDERS.iter().any(|folder| real.starts_with(old.origin.root.join(folder)));
        let why =
            obstacle(old, link)
                .or(line_ends::would_change(read(old.loader, link)).then_some(CHANGES_HEREDOC))
                .or(is_private.then_some("it leads into a folder that a project keeps private"))
                .or((own.is_none() || is_json(link) != is_json(&real))
                    .then_some("its file cannot be read as values by its own name"))
                .or(all.iter().enumerate().any(would_swap).then_some(
                    "as one of `var_files`, it would change places with a file that sets the same variable",
                ));
        found.push((link.clone(), why));
    }
    found
}
