//! Carries a root's local states and lock file over, and settles where the recipe's state lives.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::Value;

use super::draft::{Content, Draft};
use super::layout::{Old, Root};
use super::notes::{Notes, Topic};
use super::origin::{file_name, is_private, is_values};
use super::signs::{self, PROVIDER_LOCK};
use super::{backend, values};
use crate::base::Engine;
use crate::base::diagnostic::listed;
use crate::base::files::{self, FileKind, Files};
use crate::blueprint;
use crate::config::File;
use crate::project::recipe;
use crate::syntax::Block;

/// What became of one root's state.
#[derive(Default)]
pub struct Outcome {
    /// The recipe's `backend` or `cloud` block.
    pub backend: Vec<String>,
    pub backend_files: Vec<String>,
    pub var_files: Vec<String>,
    pub engine: Engine,
    /// Where its local state was, or would have been.
    pub state: Option<PathBuf>,
    /// Those that have a local state.
    pub workspaces: Vec<String>,
    /// The resources that the local states hold.
    pub resources: BTreeSet<String>,
    pub doubts: Vec<String>,
}

pub struct Carrier<'r, 'a> {
    pub old: Old<'a>,
    pub draft: &'r mut Draft,
    pub notes: &'r mut Notes,
    /// The recipe that each state went to.
    pub claimed: BTreeMap<PathBuf, String>,
}

impl<'a> Carrier<'_, 'a> {
    pub fn carry(&mut self, root: &Root<'a>) -> Result<Outcome> {
        let origin = self.old.origin;
        let mut outcome = Outcome::default();
        let recorded = &signs::recorded_backend(origin, &root.working);
        let blocks = backend::of(root);
        let completion =
            blocks.last().map_or(Ok(None), |(_, block)| signs::backend_file(self.old, &root.folder, block));
        let completion = completion.unwrap_or_else(|why| {
            self.attention(&root.folder, format!("{why}, so the recipe does not name it"));
            None
        });
        let local = match blocks[..] {
            [] => Some((root.state.clone(), root.working.join("terraform.tfstate.d"))),
            [(file, block)] if block.label(0) == "local" => {
                let setting = |name, default| {
                    let given = completion.as_ref().and_then(|(_, file)| file.body().value(name)?.as_str());
                    self.local_setting(root, (file, block), name, recorded[name].as_str().or(given), default)
                };
                Some((setting("path", "terraform.tfstate")?, setting("workspace_dir", "terraform.tfstate.d")?))
            }
            _ => None,
        };
        match &local {
            Some((state, workspaces)) => {
                let home = format!("state/{}.tfstate", root.name);
                outcome.state = Some(origin.real(state));
                self.state(root, state, &home, &mut outcome)?;
                for name in
                    origin.entries(workspaces).iter().map(|entry| &entry.name).filter(|_| root.working == root.folder)
                {
                    let home = format!("{home}.d/{name}/terraform.tfstate");
                    outcome.workspaces.push(name.clone());
                    self.state(root, &workspaces.join(name).join("terraform.tfstate"), &home, &mut outcome)?;
                }
            }
            None => {
                if let Some((path, _)) = &completion {
                    outcome.backend_files.push(values::commit(self.old, path, self.draft)?);
                    self.notes.add(Topic::Committed, origin.name(&origin.real(path)), &outcome.backend_files[0]);
                }
                let completion = completion.as_ref().map(|(_, file)| *file);
                for &(file, block) in &blocks {
                    outcome.backend.push(self.remote(root, (file, block), completion, recorded));
                }
            }
        }
        outcome.engine = signs::engine(origin, &root.working, outcome.state.as_ref().unwrap_or(&root.state));
        let selected = origin.read(&root.working.join(".terraform/environment"), 1024).unwrap_or_default();
        if let name = String::from_utf8_lossy(&selected).trim()
            && !matches!(name, "" | "default")
        {
            self.attention(
                &root.folder,
                format!("workspace `{name}` was selected here; run with `TF_WORKSPACE={name}`"),
            );
        }
        let lock = root.working.join(PROVIDER_LOCK);
        if origin.kind(&lock) == FileKind::File {
            self.draft.add(
                Path::new(blueprint::FOLDER).join(&root.name).join(PROVIDER_LOCK),
                Content::Copy(origin.real(&lock)),
            )?;
        }
        outcome.var_files = values::carry(self.old, root, self.draft, self.notes)?;
        self.tests(root, &root.folder)?;
        self.extras(root, &root.folder)?;
        Ok(outcome)
    }

    fn attention(&mut self, path: &Path, text: impl Into<String>) {
        self.notes.add(Topic::Attention, self.old.origin.name(path), text);
    }

    /// Where a `local` backend kept its state or its workspaces. A guess might start from an empty state.
    fn local_setting(
        &self,
        root: &Root<'a>,
        (file, block): (&'a File, &'a Block),
        name: &str,
        given: Option<&str>,
        default: &str,
    ) -> Result<PathBuf> {
        let written = block.body.value(name);
        let value = written.map(|expr| values::Loaded::of(self.old, root).evaluate(self.old, file, expr));
        match (given.or(value.as_ref().and_then(|value| value.as_str())), written) {
            (None, Some(expr)) => {
                let (path, line) = (&file.source().name, file.source().line_of(expr.span.start()));
                bail!(
                    "{path}:{line}: cannot tell where this keeps the state of `{}`; run `init` there and import again",
                    root.name
                )
            }
            (path, _) => Ok(files::join(&root.working, path.unwrap_or(default))),
        }
    }

    fn remote(
        &mut self,
        root: &Root,
        (file, block): (&File, &Block),
        completion: Option<&File>,
        recorded: &Value,
    ) -> String {
        let bodies = || completion.iter().map(|file| file.body()).chain([&block.body]);
        let is_written =
            |name: &str| bodies().any(|it| it.attribute(name).is_some() || it.blocks_of(name).next().is_some());
        let settings = recorded.as_object().into_iter().flatten();
        let added: Vec<&String> =
            settings.filter(|(name, value)| !value.is_null() && !is_written(name)).map(|(name, _)| name).collect();
        if !added.is_empty() {
            self.attention(
                &root.folder,
                format!("`init` was given the backend's {}; pass the same with `--backend-config`", listed(added)),
            );
        } else if bodies().all(|body| body.attributes.is_empty() && body.blocks.is_empty()) {
            self.attention(
                &root.folder,
                "its backend block is empty; pass what `init` was given with `--backend-config`",
            );
        }
        let path = file.folder.join(&file.name);
        if self.old.origin.is_ignored(&path) {
            self.draft.ignore(format!("{}/{}.hcl", recipe::FOLDER, root.name));
            self.draft.ignore(Path::new(blueprint::FOLDER).join(&root.name));
            self.attention(
                &path,
                "git ignored this backend, so the new .gitignore lists the recipe and blueprint that hold it",
            );
        }
        backend::text(file, block)
    }

    fn state(&mut self, root: &Root, path: &Path, home: &str, outcome: &mut Outcome) -> Result<()> {
        let origin = self.old.origin;
        let (name, real) = (origin.name(path), origin.real(path));
        if origin.kind(path) != FileKind::File {
            outcome.doubts.extend(origin.target(path).map(|_| format!("its state `{name}` is a dangling link")));
            return Ok(());
        }
        if let Some(first) = self.claimed.get(&real) {
            // Two copies of one state would each take the other's changes for drift.
            outcome.doubts.push(format!("it shared the state `{name}` with {first}, which alone was given the copy"));
            return Ok(());
        }
        self.claimed.insert(real.clone(), root.name.clone());
        if origin.exists(&real.with_file_name(format!(".{}.lock.info", file_name(&real)))) {
            outcome.doubts.push(format!("`{name}` is locked; if an engine is running, import again when it is done"));
        }
        self.notes.add(Topic::Carried, name, home);
        outcome.resources.extend(signs::json(origin, path).iter().flat_map(resources));
        let backup = real.with_added_extension("backup");
        if origin.kind(&backup) == FileKind::File {
            self.draft.add(format!("{home}.backup"), Content::Copy(origin.real(&backup)))?;
        }
        self.draft.add(home, Content::Copy(real))
    }

    /// An engine finds tests in the root module's folder and in its `tests`, so they go into the blueprint's.
    fn tests(&mut self, root: &Root, folder: &Path) -> Result<()> {
        let origin = self.old.origin;
        for entry in origin.entries(folder).iter().filter(|entry| !files::is_hidden(&entry.name)) {
            let (path, is_inside) = (folder.join(&entry.name), folder != root.folder);
            let has_tests = || entry.name == "tests" && origin.entries(&path).iter().any(|it| is_test(&it.name));
            match entry.kind {
                _ if origin.why_private(&path).is_some() || !origin.holds(&origin.real(&path)) => {}
                FileKind::Folder if (is_inside && !entry.is_link) || (!is_inside && has_tests()) => {
                    self.tests(root, &path)?
                }
                FileKind::File
                    if is_test(&entry.name)
                        || (is_inside && (!is_private(&entry.name) || origin.is_committed(&path))) =>
                {
                    let home = Path::new(blueprint::FOLDER).join(&root.name).join(files::relative(&path, &root.folder));
                    self.draft.add(home, Content::Copy(origin.real(&path)))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Values, states and backend settings that an engine used only when it was told to.
    fn extras(&mut self, root: &Root, folder: &Path) -> Result<()> {
        let origin = self.old.origin;
        for entry in origin.entries(folder).iter().filter(|entry| !files::is_hidden(&entry.name)) {
            let path = folder.join(&entry.name);
            if entry.kind == FileKind::Folder && !entry.is_link && !origin.holds_terraform(&path) {
                self.extras(root, &path)?;
            } else if entry.kind == FileKind::File && !root.values.contains(&path) {
                self.extra(&path, &format!("{}.other/{}", root.name, files::relative(&path, &root.folder)))?;
            }
        }
        Ok(())
    }

    /// The same for those that lie in no folder with code. It comes after all roots.
    pub fn strays(&mut self) -> Result<()> {
        let origin = self.old.origin;
        for (folder, entries) in files::folders(origin, &origin.root, &|_| false) {
            let is_code = origin.holds_terraform(&folder) && !self.is_shared(&folder);
            for entry in entries.iter().flatten().filter(|entry| entry.kind == FileKind::File && !is_code) {
                let path = folder.join(&entry.name);
                self.extra(&path, &format!("other/{}", origin.name(&path)))?;
            }
        }
        Ok(())
    }

    fn is_shared(&self, folder: &Path) -> bool {
        self.old.files(folder).iter().any(|file| self.draft.is_made_of(&folder.join(&file.name)))
    }

    /// `private` is its path in a private folder, should it need one.
    fn extra(&mut self, path: &Path, private: &str) -> Result<()> {
        let (origin, name) = (self.old.origin, file_name(path));
        let (top, advice) = match () {
            () if self.draft.is_made_of(&origin.real(path)) || self.claimed.contains_key(&origin.real(path)) => {
                return Ok(());
            }
            () if signs::is_backend_file(&name) => {
                ("vars", "pass it with `--backend-config`, or name it in `backend_files`")
            }
            () if is_values(&name) => ("vars", "pass it with `--var-file`, or name it in `var_files`"),
            () if name.ends_with(".tfstate") && path.metadata().is_ok_and(|file| file.len() > 0) => {
                ("state", "if it is a live state, put it in the place of its recipe's")
            }
            () => return Ok(()),
        };
        let (home, advice) = if top == "vars" && origin.is_committed(path) {
            (values::commit(self.old, path, self.draft)?, advice)
        } else {
            let home = format!("{top}/{private}");
            self.draft.add(&home, Content::Copy(origin.real(path)))?;
            (home, advice.split(", or name").next().unwrap_or(advice))
        };
        self.attention(path, format!("no engine uses it unasked; it is now `{home}`: {advice}"));
        Ok(())
    }
}

pub fn is_test(name: &str) -> bool {
    [".tftest.", ".tofutest.", ".tfmock."].iter().any(|part| name.contains(part))
}

/// The addresses of the managed resources in a state of today's format or of Terraform 0.11's, without instance keys.
fn resources(state: &Value) -> Vec<String> {
    let list = |value: &'_ Value| value.as_array().cloned().unwrap_or_default();
    let mut found = Vec::new();
    for resource in state["resources"].as_array().into_iter().flatten().filter(|resource| resource["mode"] == "managed")
    {
        let words = ["module", "type", "name"].into_iter().filter_map(|key| resource[key].as_str());
        found.push(words.map(without_keys).collect::<Vec<_>>().join("."));
    }
    for module in state["modules"].as_array().into_iter().flatten() {
        let prefix: String = list(&module["path"])
            .iter()
            .skip(1)
            .filter_map(Value::as_str)
            .map(|name| format!("module.{name}."))
            .collect();
        let keys = module["resources"].as_object().into_iter().flat_map(|resources| resources.keys());
        let managed = keys.filter(|key| !key.starts_with("data."));
        found.extend(managed.map(|key| prefix.clone() + &key.split('.').take(2).collect::<Vec<_>>().join(".")));
    }
    found
}

/// `module.a["x]"].module.b[0]` becomes `module.a.module.b`.
fn without_keys(address: &str) -> String {
    let (mut in_key, mut in_string, mut is_escaped) = (false, false, false);
    let is_kept = |character: &char| {
        let was_in_key = in_key;
        match character {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '"' => in_string = !in_string,
            '[' | ']' if !in_string => in_key = *character == '[',
            _ => {}
        }
        !was_in_key && !in_key
    };
    address.chars().filter(is_kept).collect()
}
