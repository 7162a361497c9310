//! Brings each pinned library into the cache, and keeps `libraries.lock`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{Request, Update};
use crate::base::diagnostic::{Code, Report, listed};
use crate::base::files::{self, FileKind, Files};
use crate::base::spelling;
use crate::check::Workspace;
use crate::checkout::{Project, create_file, replace_file};
use crate::config::packages;
use crate::project::pins::{LOCK, Lock, Locked, Pin};
use crate::project::recipe::libraries::Pinned;
use crate::report::human;
use crate::sys::Disk;
use crate::sys::cache::Cache;
use crate::sys::clone::Remote;
use crate::sys::commit::Commit;

/// Links to folders can make a small repository stand for any number of files.
const MAX_FILES: usize = 200_000;

/// The lock is written once, when every library is there.
pub fn fetch_and_lock(
    project: &Project,
    cache: &Cache,
    request: &Request,
    report: &mut dyn FnMut(String),
) -> Result<()> {
    let (_held, workspace) = (project.lock(), project.workspace());
    ensure_manifests_are_whole(&workspace)?;
    let pinned = workspace.catalog.pinned();
    if let Update::Libraries(names) = request.update
        && let Some(name) = names.iter().find(|name| pinned.iter().all(|it| it.pin.name != **name))
    {
        let hint = spelling::hint(name, pinned.iter().map(|it| &*it.pin.name)).map(|hint| format!("; {hint}"));
        bail!("no recipe has a library `{}`{}", name.escape_debug(), hint.unwrap_or_default());
    }
    let old = match workspace.catalog.lock() {
        Ok(lock) => lock.clone(),
        Err(_) if request.update == Update::All => Lock::default(),
        Err(fault) => bail!("nothing was fetched\n\n{}", human::render(&Report::new(vec![fault.clone()])).trim_end()),
    };
    let (mut new, mut lines) = (Lock::default(), Vec::new());
    for library in pinned {
        let pin = &library.pin;
        let may_move = match request.update {
            Update::Libraries(names) => names.contains(&pin.name),
            update => update == Update::All,
        };
        ensure!(
            may_move || !old.disputed.contains(pin),
            "the two sides of the conflict in `{LOCK}` have {pin} at different commits\n\
             Keep one of them by hand, or take the newest with `assemble fetch --update {}`.",
            pin.name
        );
        let before = old.entries.get(pin);
        // Another `path`, or another spelling of the URL, must not let a moved tag in.
        let alike = || {
            let is_replaced = |other: &Pin| other.git == pin.git || pinned.iter().all(|it| it.pin != *other);
            let mut entries = old.entries.iter();
            entries.find(|(other, _)| other.name == pin.name && other.reference == pin.reference && is_replaced(other))
        };
        let held_to = before.or_else(|| alike().map(|(_, locked)| locked)).filter(|_| !may_move);
        let locked = match before.filter(|locked| !may_move && is_cached(cache, pin, locked)) {
            Some(locked) => locked.clone(),
            None => {
                let locked = download(
                    project,
                    cache,
                    request,
                    library,
                    held_to.map(|it| &*it.commit),
                    before.filter(|_| !may_move),
                )?;
                lines.push(match before.filter(|before| **before != locked) {
                    Some(before) => moved(&workspace, pin, before, &locked),
                    None => format!("Fetched {pin}, which is commit {}.", locked.short()),
                });
                locked
            }
        };
        new.entries.insert(pin.clone(), locked);
    }
    lines.into_iter().for_each(&mut *report);
    let path = project.root().join(LOCK);
    if new != old || (workspace.catalog.lock().is_err() && path.exists()) {
        let scratch = path.with_added_extension("tmp");
        _ = fs::remove_file(&scratch);
        replace_file(&scratch, &path, new.to_string().as_bytes(), false)
            .with_context(|| format!("cannot write `{LOCK}`"))?;
        report(format!("Wrote {LOCK}; run `assemble build`, and commit both."));
    }
    Ok(())
}

/// For another commit of the project, whose lock is only read.
pub fn fetch_as_locked(
    project: &Project,
    cache: &Cache,
    request: &Request,
    report: &mut dyn FnMut(String),
) -> Result<()> {
    for library in project.workspace().catalog.pinned() {
        if let Some(locked) = library.locked.as_ref().filter(|locked| !is_cached(cache, &library.pin, locked)) {
            download(project, cache, request, library, Some(&locked.commit), Some(locked))?;
            report(format!("Fetched {}, which was commit {}.", library.pin, locked.short()));
        }
    }
    Ok(())
}

/// A pin that cannot be read would be dropped from the lock, and come back at another commit.
fn ensure_manifests_are_whole(workspace: &Workspace) -> Result<()> {
    let faults = workspace
        .roster()
        .iter()
        .flat_map(|recipe| recipe.diagnostics.clone())
        .chain(workspace.catalog.fragment_faults());
    let report = Report::new(faults.filter(|found| found.is_error() && found.code != Code::NotFetched).collect());
    ensure!(
        report.passes(false),
        "the recipes have errors, so nothing was fetched\n\n{}",
        human::render(&report).trim_end()
    );
    Ok(())
}

fn moved(workspace: &Workspace, pin: &Pin, old: &Locked, new: &Locked) -> String {
    let users = workspace.roster().iter().filter(|recipe| recipe.libraries.iter().any(|it| it.pin == *pin));
    let users = Some(listed(users.map(|recipe| &recipe.name))).filter(|names| !names.is_empty());
    let users = users.map(|names| format!(" `assemble preview --against HEAD` shows what that changes in {names}."));
    format!("Moved {pin} from commit {} to {}.{}", old.short(), new.short(), users.unwrap_or_default())
}

fn is_cached(cache: &Cache, pin: &Pin, locked: &Locked) -> bool {
    let folder = packages::library(&cache.path, &pin.name, &locked.commit, &locked.sha256);
    packages::cached_hash(&Disk::default(), &folder).is_some_and(|hash| hash == locked.sha256)
}

/// Takes `commit` if there is one, and else what the `ref` is now. The result must be `expected`, if there is that.
fn download(
    project: &Project,
    cache: &Cache,
    request: &Request,
    library: &Pinned,
    commit: Option<&str>,
    expected: Option<&Locked>,
) -> Result<Locked> {
    let (pin, repository, copy) = (&library.pin, cache.scratch()?, cache.scratch()?);
    (request.say)(&format!("Fetching {pin} from {}.", pin.git));
    let remote = Remote { url: &library.url, base: project.root(), progress: request.progress };
    let found = remote.fetch(commit.unwrap_or(&pin.reference), repository.path());
    let found =
        found.map_err(|error| anyhow!("cannot fetch {pin} from {}, so `{LOCK}` is as it was; {error:#}", pin.git))?;
    let commit = found.with_context(|| match commit {
        Some(commit) => format!(
            "{} does not have commit {commit}, to which `{LOCK}` holds {pin}\n`assemble fetch --update {}` takes what that is now.",
            pin.git, pin.name
        ),
        None => format!("{} has no tag, branch or commit `{}`, which library `{}` names", pin.git, pin.reference, pin.name),
    })?;
    let (files, top, target) = (
        Commit::fetched(repository.path(), &commit)?,
        files::join(repository.path(), &pin.path),
        copy.path().join("library"),
    );
    ensure!(
        files.kind(&top) == FileKind::Folder,
        "{pin} has no folder `{}`; say where its modules are with `path`, which may be \".\"",
        pin.path
    );
    extract(&files, &files.resolve(&top)?, &target).with_context(|| format!("cannot use {pin}"))?;
    let content = packages::content(&Disk::default(), &target)?;
    let locked = Locked { commit, sha256: content.hash };
    ensure!(
        expected.is_none_or(|expected| *expected == locked),
        "the content of commit {} is not what `{LOCK}` records for {pin}\n\
         Restore that file with git, or pin the library anew with `assemble fetch --update {}`.",
        locked.short(),
        pin.name
    );
    let home = packages::library(&cache.path, &pin.name, &locked.commit, &locked.sha256);
    cache.install(&target, &home)?;
    fs::write(packages::executables_note(&home), content.executables).context("cannot write in the cache")?;
    Ok(locked)
}

/// Writes out a folder of a commit as git stores it, with no filter applied, and with copies in the place of links.
fn extract(commit: &Commit, top: &Path, target: &Path) -> Result<()> {
    // Each folder with its copy, and the folders that lead to it.
    let (mut pending, mut count): (Vec<(PathBuf, Vec<PathBuf>)>, usize) =
        (vec![(target.to_path_buf(), vec![top.to_path_buf()])], 0);
    while let Some((copy, way)) = pending.pop() {
        let folder = &way[way.len() - 1];
        fs::create_dir_all(&copy)?;
        for entry in commit.list(folder)? {
            let (path, target) = (folder.join(&entry.name), copy.join(&entry.name));
            let name = files::relative(&path, top).escape_debug().to_string();
            count += 1;
            ensure!(count <= MAX_FILES, "it has more than {MAX_FILES} files");
            let is_plain =
                !entry.name.is_empty() && !entry.name.eq_ignore_ascii_case(".git") && !entry.name.contains('\\');
            ensure!(is_plain, "`{name}` cannot be the name of a file");
            match commit.resolve(&path).ok().filter(|real| real.starts_with(top)) {
                Some(real) if entry.kind == FileKind::Folder => {
                    ensure!(
                        !way.iter().any(|outer| outer.starts_with(&real)),
                        "the link `{name}` leads to a folder that holds it"
                    );
                    pending.push((target, [&way[..], &[real]].concat()));
                }
                Some(real) => create_file(&target, &commit.read(&real, u64::MAX)?, commit.is_executable(&real))
                    .with_context(|| format!("cannot write `{name}` into the cache"))?,
                None if entry.is_link => bail!("the link `{name}` leads out of the library, or to nothing"),
                None => bail!("`{name}` is a submodule, and those are not fetched"),
            }
        }
    }
    Ok(())
}
