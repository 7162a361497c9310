//! Asks git what it tracks, and what has changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

/// How `ls-files --stage` begins the line of a submodule.
const SUBMODULE: &str = "160000 ";

/// The top of the repository that holds a folder, or else the folder itself.
pub fn top(folder: &Path) -> &Path {
    folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(folder)
}

/// The id of the commit that a user names after `flag`.
pub fn commit(folder: &Path, reference: &str, flag: &str) -> Result<String> {
    let shown = reference.escape_debug();
    ensure!(!reference.is_empty(), "`{flag}` needs a branch, tag or commit, and was given an empty name");
    ensure!(!reference.starts_with('-'), "`{shown}` is not a branch, tag or commit");
    run(folder, &["rev-parse", "--show-toplevel"]).with_context(|| format!("`{flag}` needs a git repository"))?;
    let commit = |arguments: &[&str]| run(folder, arguments).map(line);
    let named = commit(&["rev-parse", "--verify", "--quiet", reference]).ok().filter(|id| !id.starts_with('^'));
    named.and_then(|id| commit(&["rev-parse", "--verify", &format!("{id}^{{commit}}")]).ok()).with_context(|| {
        format!(
            "git knows no branch, tag or commit `{shown}`\n\
             In CI, fetch it first: `fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab."
        )
    })
}

fn paths(folder: &Path, arguments: &[&str]) -> Result<BTreeSet<PathBuf>> {
    let output = run(folder, arguments)?;
    let names = output.split(|byte| *byte == 0).filter(|name| !name.is_empty());
    Ok(names.map(|name| folder.join(&*String::from_utf8_lossy(name))).collect())
}

/// The files below a folder that git tracks.
pub fn tracked(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    paths(folder, &["ls-files", "-z"])
}

/// The files below a folder that are changed, staged or new, less those that git ignores.
pub fn uncommitted(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut all = paths(folder, &["ls-files", "-z", "--others", "--exclude-standard"])?;
    for staged in [&["--cached"][..], &[]] {
        all.extend(paths(folder, &[&["diff", "--name-only", "-z", "--no-renames", "--relative"], staged].concat())?);
    }
    Ok(all)
}

/// The commit at which `HEAD` branched off `reference`.
pub fn base(root: &Path, reference: &str) -> Result<String> {
    if run(root, &["check-ignore", "--quiet", crate::project::recipe::FOLDER]).is_ok() {
        bail!("git ignores this project, so `--changed` would see no change in it");
    }
    let named = commit(root, reference, "--changed")?;
    // A shallow clone may lack the commit at which the two parted.
    Ok(run(root, &["merge-base", &named, "HEAD"]).map(line).unwrap_or(named))
}

/// The files under `root` that differ from a commit, committed or not.
pub fn changed_files(root: &Path, base: &str) -> Result<Vec<PathBuf>> {
    changes_in(root, base, &|arguments| run(root, arguments))
}

/// What a file of a folder held in a commit.
pub fn show(folder: &Path, commit: &str, name: &str) -> Result<Vec<u8>> {
    run(folder, &["cat-file", "blob", &format!("{commit}:./{name}")])
}

/// What differs from a commit below `folder`, in submodules too, whatever git is set to ignore of them.
fn changes_in(folder: &Path, base: &str, git: &dyn Fn(&[&str]) -> Result<Vec<u8>>) -> Result<Vec<PathBuf>> {
    let list = |arguments: &[&str]| -> Result<Vec<String>> {
        let output = git(arguments)?;
        let entries = output.split(|byte| *byte == 0).filter(|entry| !entry.is_empty());
        Ok(entries.map(|entry| String::from_utf8_lossy(entry).into_owned()).collect())
    };
    let mut names =
        list(&["diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=dirty", "--relative", base, "--"])?;
    names.extend(list(&["ls-files", "-z", "--others", "--exclude-standard"])?);
    let mut paths: Vec<PathBuf> = names.iter().map(|name| folder.join(name)).collect();
    for entry in list(&["ls-files", "-z", "--stage"])? {
        let Some((about, name)) = entry.strip_prefix(SUBMODULE).and_then(|entry| entry.split_once('\t')) else {
            continue;
        };
        let (staged, path) = (about.split(' ').next().unwrap_or_default(), folder.join(name));
        let old = git(&["rev-parse", "--verify", "--quiet", &format!("{base}:./{name}")]).map(line).unwrap_or_default();
        let is_checked_out = path.join(".git").exists() && !path.is_symlink();
        let inner = |arguments: &[&str]| run_apart(&path, arguments);
        let is_as_staged = || staged == old || inner(&["rev-parse", "HEAD"]).is_ok_and(|head| line(head) == staged);
        let found = (is_checked_out && !old.is_empty() && is_as_staged()).then(|| changes_in(&path, &old, &inner).ok());
        match found.flatten() {
            Some(found) => {
                paths.retain(|other| *other != path);
                paths.extend(found);
            }
            // Where the files cannot be compared, as in a shallow clone, all of them count.
            None => paths.extend((is_checked_out || staged != old).then_some(path)),
        }
    }
    Ok(paths)
}

pub(super) fn line(output: Vec<u8>) -> String {
    String::from_utf8_lossy(&output).trim().to_owned()
}

pub(super) fn command(folder: &Path, arguments: &[&str]) -> Command {
    // A hook is given `GIT_DIR`, under which git would take a project in a subfolder for the whole work tree.
    let finds_its_own = top(folder).join(".git").exists() && std::env::var_os("GIT_WORK_TREE").is_none();
    without(if finds_its_own { &["GIT_DIR", "GIT_INDEX_FILE"] } else { &[] }, folder, arguments)
}

pub(super) fn run(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    finish(command(folder, arguments), arguments)
}

/// For a repository other than the one that a hook may be running in.
pub(super) fn apart(folder: &Path, arguments: &[&str]) -> Command {
    let own = ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];
    without(&own, folder, arguments)
}

pub(super) fn run_apart(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    finish(apart(folder, arguments), arguments)
}

fn without(variables: &[&str], folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.args(["--no-optional-locks", "-c", "diff.autoRefreshIndex=true"]).args(arguments).current_dir(folder);
    for name in variables {
        command.env_remove(name);
    }
    command
}

pub(super) fn finish(mut command: Command, arguments: &[&str]) -> Result<Vec<u8>> {
    let output = command.stdin(Stdio::null()).output().context("cannot run `git`")?;
    ensure!(
        output.status.success(),
        "`git {}` failed: {}",
        arguments[0],
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output.stdout)
}
