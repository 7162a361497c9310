//! Reaches the state, and has it follow a backend that has changed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::stranded::{self, may_hold_anything};
use super::{Deployment, console, folder};
use crate::base::files;
use crate::engine::state::State;
use crate::project::recipe::backend;
use crate::project::recipe::backend::is_credential;
use crate::run::progress::Progress;
use crate::run::{Host, Run};

/// The settings in which two notes of one kind of backend differ. `None` when the kinds do.
fn differences<'n>(old: &'n Value, new: &'n Value) -> Option<Vec<&'n String>> {
    let keys = [old, new].into_iter().filter_map(|note| note["config"].as_object()).flat_map(|config| config.keys());
    (old["type"] == new["type"]).then(|| keys.filter(|key| old["config"][key] != new["config"][key]).collect())
}

impl Deployment<'_, '_> {
    /// Readies the work folder and reads the state. With `migrate`, the state follows a changed backend.
    pub(super) fn connect(&self, migrate: bool) -> Result<(Run<'_>, (State, Progress))> {
        stranded::ensure_none(self.root, self.recipe, &self.backend)?;
        if self.folder.is_held() {
            self.initialise(migrate)?;
        }
        let is_default = self.folder.workspace() == "default";
        if let Some(own) = self.local_file_in_use().filter(|_| self.folder.is_held()) {
            stranded::ensure_not_truncated(self.root, &own)?;
        }
        let run = Run::new(&self.outline, self, self);
        let read = run.read()?;
        stranded::follow_folder(self.root, self.recipe, read.0.is_empty())?;
        let Some(local) = self.left_behind().filter(|_| read.0.is_empty() && is_default) else {
            return Ok((run, read));
        };
        let shown = files::relative(&local, self.root);
        ensure!(
            !fs::read(&local).is_ok_and(|bytes| stranded::is_encrypted(&bytes)),
            "the backend's state is empty, but `{shown}` is not, and the engine cannot push an encrypted file\n\
             Give the recipe its local backend again, and run `assemble status {0}` here. Then change the backend, \
             and run `assemble apply {0} --migrate-state`.",
            self.recipe.name
        );
        ensure!(
            migrate,
            "the backend's state is empty, but `{shown}` is not\n\
             Copy it to the backend with `assemble apply {} --migrate-state`, or move that file away.",
            self.recipe.name
        );
        self.quietly(self.engine().args(["state", "push"]).arg(&local), "cannot copy the state to the backend")?;
        let read = run.read()?;
        ensure!(!read.0.is_empty(), "the backend's state is still empty, so `{shown}` stays where it is");
        self.retire(&local)?;
        Ok((run, read))
    }

    /// After an `init` that failed, tells whether a changed backend was the cause and has been dealt with.
    pub(super) fn follow_backend(&self, migrate: bool) -> Result<bool> {
        let Some(old) = folder::backend_note(&self.folder.data()) else { return Ok(false) };
        // The work folder keeps its old backend while the new one is looked at.
        let data = tempfile::tempdir_in(&self.folder.private).context("cannot make a temporary folder")?;
        let apart = |mut command: Command, workspace: &str| {
            command.env("TF_DATA_DIR", data.path()).env("TF_WORKSPACE", workspace);
            command
        };
        self.quietly(&mut apart(self.init()?, ""), "the engine's `init` failed")?;
        let new = folder::backend_note(data.path()).unwrap_or_default();
        if old == new {
            return Ok(false);
        }
        let name = &self.recipe.name;
        let reconfigure =
            || self.quietly(self.init()?.arg("-reconfigure"), "cannot reach the new backend").map(|()| true);
        let old_files = self.local_paths_in_use();
        if let Some([state, workspaces]) = &old_files {
            stranded::ensure_not_truncated(self.root, state)?;
            if !may_hold_anything(state) && !workspaces.exists() {
                return reconfigure();
            }
        }
        let (seen, waiting) = (self.journal(), self.states_behind(&apart)?);
        let is_login = |key: &&String| (is_credential(key) && *key != "conn_str") || *key == "username";
        let is_same_place = differences(&old, &new).is_some_and(|keys| keys.iter().all(is_login));
        if waiting.iter().any(|state| state.lineage == seen.lineage && state.serial >= seen.serial)
            || (is_same_place && seen.lineage.is_empty())
        {
            console::say("The backend's settings have changed, and lead to the same state.");
            return reconfigure();
        }
        let adopt = format!("`assemble exec {name} -- init -reconfigure`");
        ensure!(
            waiting.is_empty(),
            "the backend of `{name}` has changed, and the new one already holds another state, which is never overwritten\n\
             To use that state and leave the old one where it is, run {adopt}."
        );
        ensure!(
            migrate,
            "the backend of `{name}` has changed, and the new one is empty\n\
             Copy the state there with `assemble apply {name} --migrate-state`. To start from nothing instead, run {adopt}."
        );
        if self.recipe.placement.backend.is_some_and(|(_, block)| block.kind.text == "cloud") {
            bail!(
                "the engine moves a state to `cloud` only by asking\nRun `assemble exec {name} -- init` in a terminal."
            );
        }
        self.quietly(self.init()?.args(["-migrate-state", "-force-copy"]), "cannot copy the state to the new backend")?;
        console::say("Copied the state to the new backend.");
        let copied = self.left_behind().filter(|local| old_files.is_some_and(|[state, _]| state == *local));
        copied.map_or(Ok(()), |local| self.retire(&local)).map(|()| true)
    }

    pub(super) fn local_file_in_use(&self) -> Option<PathBuf> {
        let ([state, workspaces], name) = (self.local_paths_in_use()?, self.folder.workspace());
        Some(if name == "default" { state } else { workspaces.join(name).join("terraform.tfstate") })
    }

    /// The state file and the workspaces' folder that the engine last used here, if its backend was local.
    fn local_paths_in_use(&self) -> Option<[PathBuf; 2]> {
        // With no backend block, the engine notes none.
        let is_implied = self.folder.site == folder::Site::InPlace && self.recipe.placement.backend.is_none();
        let note =
            folder::backend_note(&self.folder.data()).or(is_implied.then(|| serde_json::json!({ "type": "local" })))?;
        let path = |(key, default): (&str, &str)| {
            files::join(&self.folder.path, note["config"][key].as_str().unwrap_or(default))
        };
        (note["type"] == "local").then(|| backend::LOCAL_KEYS.map(path))
    }

    /// The states that a migration would overwrite, in any workspace.
    fn states_behind(&self, apart: &dyn Fn(Command, &str) -> Command) -> Result<Vec<State>> {
        let has_one_state = self.backend.kind == "http"
            || (self.backend.kind == "remote" && self.backend.setting("workspaces.name").is_some());
        let list = match has_one_state {
            true => "* default".to_owned(),
            false => self.ask(apart(self.engine(), "").args(["workspace", "list"]), "cannot reach the new backend")?,
        };
        let names: Vec<&str> =
            list.lines().filter_map(|line| line.strip_prefix("* ").or(line.strip_prefix("  "))).collect();
        ensure!(!names.is_empty() || self.backend.kind == "cloud", "the engine listed no workspace of the new backend");
        let states = names.into_iter().map(|name| self.state_of(&|| apart(self.engine(), name.trim())));
        states.filter(|state| !state.as_ref().is_ok_and(State::is_empty)).collect()
    }

    /// The state under `state/`, when it holds something although the recipe now keeps its state elsewhere.
    fn left_behind(&self) -> Option<PathBuf> {
        let own = backend::local_state(&self.recipe.name);
        let is_in_use = self.backend.local_paths().is_some_and(|[(_, path), _]| path == Path::new(&own));
        Some(self.root.join(own)).filter(|path| !is_in_use && may_hold_anything(path))
    }

    /// Renames a local state that has been copied, so that it is kept but not taken for a live one.
    fn retire(&self, local: &Path) -> Result<()> {
        let endings = std::iter::once("migrated".to_owned()).chain((2..).map(|count| format!("migrated-{count}")));
        let kept =
            endings.map(|ending| local.with_added_extension(ending)).find(|path| !path.exists()).unwrap_or_default();
        fs::rename(local, &kept).with_context(|| format!("cannot rename `{}`", local.display()))?;
        console::say(&format!("The old state is kept as {}.", files::relative(&kept, self.root)));
        Ok(())
    }
}
