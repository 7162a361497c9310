//! Gets one commit of a remote repository with the `git` program, so that the user's own settings apply.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail};

use super::git;
use crate::base::url::without_credentials;

pub struct Remote<'r> {
    pub url: &'r str,
    /// Where a relative URL starts.
    pub base: &'r Path,
    /// Is told each line of git's progress, if there is someone to watch.
    pub progress: Option<&'r dyn Fn(&str)>,
}

impl Remote<'_> {
    /// Fetches a tag, branch or commit into a new repository in an empty folder. Gives the commit's id, or `None` when
    /// the remote has no such thing.
    pub fn fetch(&self, wanted: &str, folder: &Path) -> Result<Option<String>> {
        git::run_apart(folder, &["init", "--quiet", "--template="])?;
        let id = |name: &str| {
            git::run_apart(folder, &["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")])
                .ok()
                .map(git::line)
        };
        if self.run(folder, &["--depth=1", "--no-tags", "--", self.url, wanted]).is_ok() {
            return Ok(id("FETCH_HEAD"));
        }
        // Not every server hands out a commit by its id, or without its history, and none by a short id.
        self.run(folder, &["--", self.url, "+refs/heads/*:refs/remotes/all/*", "+refs/tags/*:refs/tags/*"])?;
        Ok(id(wanted).or_else(|| id(&format!("refs/remotes/all/{wanted}"))))
    }

    /// How the project's own repository reaches remotes, as a CI checkout sets it up. Values may be secrets.
    fn add_local_settings(&self, command: &mut Command) {
        let wanted = r"^(url|http|credential)\.|^core\.sshcommand$";
        let listed = git::run(self.base, &["config", "--local", "--includes", "--null", "--get-regexp", wanted]);
        let listed = String::from_utf8_lossy(listed.as_deref().unwrap_or_default());
        let mut count: usize = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|it| it.parse().ok()).unwrap_or(0);
        for (key, value) in listed.split('\0').filter_map(|setting| setting.split_once('\n')) {
            command.env(format!("GIT_CONFIG_KEY_{count}"), key).env(format!("GIT_CONFIG_VALUE_{count}"), value);
            count += 1;
        }
        command.env("GIT_CONFIG_COUNT", count.to_string());
    }

    fn run(&self, folder: &Path, arguments: &[&str]) -> Result<()> {
        let options = [
            "fetch",
            "--no-recurse-submodules",
            "--no-auto-gc",
            if self.progress.is_some() { "--progress" } else { "--quiet" },
        ];
        let mut command = git::apart(self.base, &[&options, arguments].concat());
        command.env("GIT_DIR", folder.join(".git")).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        self.add_local_settings(&mut command);
        let mut child = command.spawn().context("cannot run `git`")?;
        let mut said = String::new();
        for piece in BufReader::new(child.stderr.take().ok_or_else(|| anyhow!("cannot read from `git`"))?).split(b'\r')
        {
            for line in without_credentials(&String::from_utf8_lossy(&piece?)).lines() {
                match self.progress.filter(|_| line.contains("% (") || line.contains("objects: ")) {
                    Some(show) => show(line),
                    None => said += &format!("\n{line}"),
                }
            }
        }
        if child.wait()?.success() { Ok(()) } else { bail!("git says:{}", said.trim_end()) }
    }
}
