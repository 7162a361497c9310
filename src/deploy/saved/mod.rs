//! Saved plans: what one rests on, and whether all that is still so.

mod file;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine as _};

pub use file::{EnginePlan, SavedPlan, SavedRecipe};

use super::folder::{self, PLAN, PROVIDER_LOCK};
use super::{Deployment, Request, Steering};
use crate::base::diagnostic::listed;
use crate::base::files;
use crate::blueprint::lock::hash as digest;
use crate::check::Workspace;
use crate::engine::state::State;
use crate::engine::values::Source;
use crate::project::recipe::Recipe;
use crate::project::recipe::backend::is_credential;
use crate::project::values::{Supplied, ValueFiles};

/// Another clone may have other line ends.
fn of_text(bytes: &[u8]) -> String {
    digest(&bytes.iter().copied().filter(|byte| *byte != b'\r').collect::<Vec<_>>())
}

/// An engine makes up a lineage for a state that was never written.
fn of_state(state: &State) -> String {
    let outputs = serde_json::to_string(&state.outputs).unwrap_or_default();
    let all = format!("{} {} {outputs} {:?}", state.lineage, state.serial, state.objects);
    if state.is_empty() { String::new() } else { digest(all.as_bytes()) }
}

/// The hashes in a lock file grow with each platform that uses it.
fn versions(lock: &str) -> Vec<Vec<&str>> {
    let words = lock.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    words.filter(|words| matches!(words.first(), Some(&"provider" | &"version"))).collect()
}

fn differing<T: PartialEq>(old: &BTreeMap<String, T>, new: &BTreeMap<String, T>) -> String {
    let names = BTreeSet::from_iter(old.keys().chain(new.keys()));
    listed(names.into_iter().filter(|name| old.get(*name) != new.get(*name)).take(8))
}

impl Request {
    pub(super) fn saved_for(&self, recipe: &Recipe) -> Option<&SavedRecipe> {
        self.saved.as_ref()?.recipes.get(&recipe.name)
    }

    /// Supplies the saved plan's private values where this clone and this command have none of their own.
    pub(super) fn carry_values<'a>(&self, workspace: &Workspace<'a>, recipe: &Recipe<'a>, supplied: &mut Supplied) {
        let (Some(saved), root) = (self.saved_for(recipe), workspace.library().project()) else { return };
        let mut files = ValueFiles::of_recipe(workspace.loader, root, recipe, supplied).files;
        let typed = files.split_off(files.len() - supplied.files.len());
        files.retain(|file| !file.role.committed);
        for (name, setting) in &saved.values {
            let is_typed = supplied.variables.iter().any(|(own, _)| own == name)
                || typed.iter().any(|file| file.body().value(name).is_some());
            let is_exported = supplied.environment.iter().any(|(own, _)| own == name);
            let is_lacking = match setting.source {
                Source::Committed => false,
                Source::Command => true,
                Source::File => files.is_empty() && !is_exported,
                Source::Environment => files.iter().all(|file| file.body().value(name).is_none()) && !is_exported,
            };
            if is_lacking && !is_typed {
                let ending = if setting.is_json { "tfvars.json" } else { "tfvars" };
                let path = root.join(folder::FOLDER).join(&recipe.name).join(format!("saved-{name}.{ending}"));
                supplied.files.insert(0, path.clone());
                supplied.piped.push((path, setting.text.clone().into_bytes()));
            }
        }
    }
}

impl Deployment<'_, '_> {
    /// The blueprint, the steps, and the files in the project that their commands name.
    fn code(&self) -> BTreeMap<String, String> {
        let generated = self.blueprint.files.iter().map(|(path, file)| (path.clone(), of_text(&file.bytes)));
        let in_place = self.code_in_place().map(|(name, bytes)| (name, of_text(&bytes)));
        let mut code: BTreeMap<_, _> = generated.chain(in_place).collect();
        for (step, placed) in self.steps().zip(&self.outline.steps) {
            let text = step.file.source().slice(step.block.header.to(step.block.inner));
            code.insert(format!("step {}", step.name), of_text(format!("{} {text}", placed.stage).as_bytes()));
            let words = step.block.body.value("command").and_then(|it| it.as_tuple()).into_iter().flatten();
            // A word may be a whole line for a shell.
            let is_break = |c: char| c.is_whitespace() || ";&|<>()'\"".contains(c);
            for word in words.filter_map(|word| word.as_str()).flat_map(|word| word.split(is_break).chain([word])) {
                let path = files::join(self.root, word);
                // What git ignores is made by a build or a step, and need not be in every clone.
                let is_script = path.starts_with(self.root) && !self.workspace.loader.files().is_ignored(&path);
                let bytes = (is_script && path.is_file()).then(|| fs::read(&path).ok()).flatten();
                code.extend(bytes.map(|bytes| (word.to_owned(), of_text(&bytes))));
            }
        }
        code
    }

    fn backend_digest(&self) -> String {
        let note = folder::backend_note(&self.folder.data()).unwrap_or_default();
        let settings = note["config"].as_object().into_iter().flatten();
        let settings = settings.filter(|(key, value)| !is_credential(key) && !value.is_null());
        let names = settings.filter(|(key, _)| !["username", "profile", "assume_role"].contains(&key.as_str()));
        digest(format!("{} {} {:?}", note["type"], self.folder.workspace(), BTreeMap::from_iter(names)).as_bytes())
    }

    fn producer_states(&self) -> BTreeMap<String, Option<String>> {
        let read = |name: &String| (name.clone(), self.look_at(name, |_, state, _| of_state(&state)));
        self.producers().into_iter().map(read).collect()
    }

    /// All that a plan rests on. Producers are read before it is made, so that a change in between is seen later.
    pub(super) fn grounds(&self, state: &State, steering: &Steering) -> SavedRecipe {
        SavedRecipe {
            replace: steering.replace.clone(),
            is_refresh_only: steering.refresh_only,
            code: self.code(),
            values: self.values.settings.clone(),
            providers: fs::read_to_string(self.folder.path.join(PROVIDER_LOCK)).ok(),
            backend: self.backend_digest(),
            state: of_state(state),
            producers: self.producer_states(),
            ..SavedRecipe::default()
        }
    }

    /// The plan that the engine made last.
    pub(super) fn engine_plan(&self) -> Result<Option<EnginePlan>> {
        let Some((request, plan)) = self.last_plan.take() else { return Ok(None) };
        let bytes = fs::read(self.folder.private.join(PLAN)).context("cannot read the engine's plan")?;
        Ok(Some(EnginePlan { request, bytes: BASE64_STANDARD.encode(bytes), text: plan.text }))
    }

    pub(super) fn restore(&self, plan: &EnginePlan) -> Result<()> {
        self.configure(plan.request.loaded, self.overrides(&plan.request))?;
        let bytes = BASE64_STANDARD.decode(&plan.bytes).context("the saved plan is damaged")?;
        folder::write_atomically(&self.folder.private.join(PLAN), &bytes, 0o600)
    }

    /// Reads the state, and fails unless all is as it was for the plan. `is_spared` names producers that this run applies.
    pub(super) fn ensure_as_planned(&self, saved: &SavedRecipe, is_spared: &dyn Fn(&str) -> bool) -> Result<()> {
        let refuse = |what: String| {
            bail!(
                "the saved plan of `{}` is out of date, and was not applied: {what}\nPlan and review it again.",
                self.recipe.name
            )
        };
        let texts = |values: &BTreeMap<String, crate::engine::values::Setting>| -> BTreeMap<String, String> {
            values.iter().map(|(name, it)| (format!("var.{name}"), it.meaning.clone())).collect()
        };
        let values = differing(&texts(&saved.values), &texts(&self.values.settings));
        if !values.is_empty() {
            return refuse(format!("the values differ, in {values}"));
        }
        let code = differing(&saved.code, &self.code());
        if !code.is_empty() {
            return refuse(format!("the code differs, in {code}"));
        }
        let lock = self.folder.blueprint.join(PROVIDER_LOCK);
        match (&saved.providers, fs::read_to_string(&lock).ok()) {
            (Some(then), Some(now)) if versions(then) != versions(&now) => {
                return refuse(format!("`{}` has other providers", files::relative(&lock, self.root)));
            }
            (Some(then), None) => {
                fs::create_dir_all(&self.folder.blueprint).context("cannot make the blueprint's folder")?;
                folder::write_atomically(&lock, then.as_bytes(), 0o666)?;
            }
            _ => {}
        }
        let (_, (state, _)) = self.connect(false)?;
        if saved.backend != self.backend_digest() {
            return refuse("the backend's settings or the workspace differ".to_owned());
        }
        if saved.state != of_state(&state) {
            return refuse("the state differs".to_owned());
        }
        for (name, then) in saved.producers.iter().filter(|(name, then)| then.is_some() && !is_spared(name)) {
            if self.look_at(name, |_, state, _| of_state(&state)) != *then {
                return refuse(format!("the state of its producer `{name}` differs, or cannot be read"));
            }
        }
        Ok(())
    }
}
