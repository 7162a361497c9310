//! Makes a project of the source itself. Each root stays in its folder, and only its links are replaced.
//!
//! [`tree`] finds the links and the folders that hold them, and [`links`] decides what becomes of each. A [`plan`] has
//! every edit in memory, where [`trial`] checks, builds and compares it. A folder that fails keeps its links. Only
//! then does the [`journal`] change the disk.

mod cautions;
mod ignores;
mod journal;
mod links;
mod outcome;
mod plan;
mod recipes;
mod tree;
mod trial;
mod users;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::layout::Old;
use super::notes::{Notes, Topic};
use super::origin::{file_name, is_values};
use super::{konterraform, open};
use crate::base::diagnostic::listed;
use crate::base::{Engine, exclusions};
use crate::config::{Extent, Loader, Role, generated};
use crate::project::recipe::Catalog;
use crate::sys::git;
use journal::Journal;
pub use outcome::Outcome;
use plan::Plan;
use tree::{Site, Tree};

pub struct Request<'r> {
    pub source: &'r Path,
    /// Patterns for the folders to adopt. With none, all are.
    pub only: &'r [String],
    pub is_dry_run: bool,
    /// It is written into the recipes.
    pub engine: Option<Engine>,
}

pub fn run(request: &Request) -> Result<Outcome> {
    let (origin, shown) = (open(request.source)?, request.source.display());
    // The lock that a build takes. Some network disks have none.
    let _lock = crate::sys::disk::lock(&origin.root);
    if let Some(journal) = Journal::left_in(&origin.root)? {
        ensure!(
            !request.is_dry_run,
            "an import of `{shown}` was interrupted; run it again without `--dry-run` to complete it"
        );
        return journal.carry_out(&origin.root).map(|()| Outcome::Resumed);
    }
    ensure!(
        !konterraform::is_used_in(&origin),
        "the scripts of `{shown}` make its links as they run, so it has no root to adopt in place; use `--out DIR`"
    );
    let loader = Loader::new(Arc::new(origin.clone()), Extent::Folders(vec![(origin.root.clone(), shown.to_string())]));
    let old = Old { origin: &origin, loader: &loader, engine: request.engine.unwrap_or_default() };
    let (tree, mut notes) = (Tree::read(old)?, Notes::default());
    if tree.sites.iter().all(|site| site.is_adopted(old))
        && Catalog::new(&loader, &origin.root).mentions(&["blueprint"])
    {
        return Ok(Outcome::NothingLeft);
    }
    ensure!(
        !tree.sites.is_empty(),
        "there is nothing to import in `{shown}`\nIt has no folder with a linked Terraform file or linked values. \
         To check plain Terraform, run `assemble check --dir {shown} --recursive`."
    );
    let sites = chosen(old, &tree, request.only, &mut notes)?;
    if sites.is_empty() && notes.0.is_empty() {
        return Ok(Outcome::NothingLeft);
    }
    let (plan, proofs, unproven) = trial::settle(old, &tree, sites, &mut notes);
    let is_versioned = git::top(&origin.root).join(".git").exists();
    if is_versioned {
        ensure_committed(&origin.root, &plan)?;
    } else if !plan.sites.is_empty() {
        notes.add(Topic::Attention, ".", "this is no git repository, so only a copy of your own can undo the import");
    }
    plan.add_notes(old, &tree, &mut notes);
    cautions::add(&plan, old, &tree, &mut notes);
    let journal = Journal::of(&origin.root, &plan)?;
    if !request.is_dry_run && !plan.sites.is_empty() {
        journal.carry_out(&origin.root)?;
    }
    Ok(Outcome::Planned(outcome::Planned {
        notes,
        proofs,
        unproven,
        edits: journal.lines(),
        is_dry_run: request.is_dry_run,
    }))
}

/// The folders that `--only` picks, less those that cannot hold a blueprint.
fn chosen(old: Old, tree: &Tree, only: &[String], notes: &mut Notes) -> Result<Vec<Site>> {
    let picks = |pattern: &str, site: &Site| {
        let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
        Path::new(&site.name).ancestors().any(|folder| exclusions::matches(pattern, &folder.to_string_lossy()))
    };
    let was_adopted = |pattern: &str| old.origin.exists(&old.origin.root.join(pattern).join(generated::LOCK));
    if let Some(pattern) = only.iter().find(|it| !tree.sites.iter().any(|site| picks(it, site)) && !was_adopted(it)) {
        let examples = listed(tree.sites.iter().map(|site| &site.name).take(3));
        bail!(
            "`--only {pattern}` matches no folder with links; it takes paths from the source's top, such as {examples}"
        );
    }
    let mut sites = tree.sites.clone();
    sites.retain(|site| !site.is_adopted(old));
    sites.retain(|site| only.is_empty() || only.iter().any(|pattern| picks(pattern, site)));
    sites.retain(|site| site.obstacle(old).map(|why| notes.add(Topic::NotAdopted, &site.name, why)).is_none());
    Ok(sites)
}

/// So that one commit holds the import and nothing else, and git can undo it.
fn ensure_committed(top: &Path, plan: &Plan) -> Result<()> {
    let folders: BTreeSet<&Path> = plan.sites.iter().map(|site| &*site.path).collect();
    let named: BTreeSet<PathBuf> = plan.settings().map(|name| top.join(name)).collect();
    let is_touched = |path: &&PathBuf| {
        let is_code = Role::of(&file_name(path)).is_some() || is_values(&file_name(path));
        plan.edits.contains_key(*path)
            || named.contains(*path)
            || (is_code && path.parent().is_some_and(|it| folders.contains(it)))
    };
    let uncommitted = git::uncommitted(top)?;
    let touched: Vec<String> =
        uncommitted.iter().filter(is_touched).map(|path| crate::base::files::relative(path, top)).collect();
    ensure!(
        touched.is_empty(),
        "there are uncommitted changes in {}{}, so nothing was changed\nCommit or stash them, and import again.",
        listed(touched.iter().take(5)),
        if touched.len() > 5 { ", among others" } else { "" }
    );
    Ok(())
}
