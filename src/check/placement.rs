//! The rules for `blueprint`, `var_files`, `backend_files`, `workspace` and inherited environments. Some rest on other
//! recipes.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checked, Workspace};
use crate::addr::{Address, Kind};
use crate::base::diagnostic::{Code, Diagnostic, listed};
use crate::base::source::{Place, Span};
use crate::base::unicode::composed;
use crate::base::{Engine, files, spelling};
use crate::config::File;
use crate::project::committed;
use crate::project::recipe::Recipe;
use crate::project::recipe::backend::is_credential;

/// What the recipes make of what they share.
#[derive(Default)]
pub struct Shared {
    /// The entries of `add` and `replace` that some recipe meets.
    met: FxHashSet<(String, Span)>,
    /// For each file of `var_files`, the modules of all the recipes that use it.
    modules: FxHashMap<PathBuf, FxHashSet<String>>,
    /// For each file of `var_files`, the folders of the recipes that use it and have files of their own.
    own_folders: FxHashMap<PathBuf, Vec<PathBuf>>,
}

fn key(place: &Place) -> (String, Span) {
    (place.source.name.clone(), place.span)
}

impl<'a> Workspace<'a> {
    fn shared(&self) -> &Shared {
        self.shared.get_or_init(|| {
            let mut shared = Shared::default();
            for recipe in self.roster() {
                shared.met.extend(recipe.met.iter().map(key));
                for file in &recipe.placement.var_files {
                    let own = recipe.is_placed().then(|| recipe.folder_in(self.library().project()));
                    shared
                        .own_folders
                        .entry(files::join(self.library().project(), &file.name))
                        .or_default()
                        .extend(own);
                    let modules = recipe.stages.iter().flat_map(|stage| &stage.modules).map(|it| it.name.clone());
                    shared
                        .modules
                        .entry(files::join(self.library().project(), &file.name))
                        .or_default()
                        .extend(modules);
                }
            }
            shared
        })
    }

    pub(super) fn check_placement(&self, checked: &mut Checked<'_, 'a>) {
        let (recipe, project) = (checked.recipe, self.library().project());
        let mut found: Vec<Diagnostic> =
            recipe.unmet.iter().filter(|fault| !self.shared().met.contains(&key(&fault.place))).cloned().collect();
        for file in checked.value_files.iter().filter(|file| file.role.committed) {
            found.extend(self.unused_keys(checked, file));
        }
        if let Some(first) = recipe.placement.var_files.first() {
            let folder = recipe.folder_in(project);
            let is_ignored = |name: &str| self.loader.files().is_ignored(&folder.join(name));
            if is_ignored(&format!("01-a.{}", committed::GENERATED)) && !is_ignored("01-a.tf") {
                let message =
                    "git ignores the blueprint's copy of these values, so a clone's plain engine would lack them";
                let help = format!("add `!*.{}` to `.gitignore`", committed::GENERATED);
                found.push(Diagnostic::warning(Code::IgnoredFile, first.place.clone(), message).help(help));
            }
        }
        let (completions, faults) = committed::read(self.loader, project, &recipe.placement.backend_files);
        found.extend(faults.into_iter().chain(completions.iter().flat_map(|file| backend_file(file))));
        checked.backend_files = completions;
        let error = |code, place: &Place, message: &str| Diagnostic::error(code, place.clone(), message);
        if let Some(first) = recipe.placement.backend_files.first().filter(|_| recipe.placement.backend.is_none()) {
            let fault = error(Code::InvalidManifest, &first.place, "there is no backend for these files to complete");
            found.push(fault.help("add a block that names its kind: `backend \"s3\" {}`"));
        }
        if let Some(workspace) = &recipe.placement.workspace {
            if checked.engine == Engine::Legacy {
                found.push(error(
                    Code::EngineMismatch,
                    &workspace.place,
                    "Terraform 0.11 cannot be held to a workspace",
                ));
            } else if recipe.placement.backend.is_some_and(|(_, it)| it.label(0) == "http")
                && workspace.name != "default"
            {
                let fault = error(Code::InvalidManifest, &workspace.place, "the `http` backend has no workspaces");
                found.push(fault.help("put `${recipe.name}` into its `address`"));
            }
        }
        checked.diagnostics.extend(found);
    }

    /// Every recipe that claims one folder gets the same diagnostic, so that a report has it once.
    pub(super) fn shared_folder(&self, recipe: &Recipe) -> Option<Diagnostic> {
        // Some disks ignore letter case, and how an accent is encoded.
        let spelling = |recipe: &Recipe| composed(&recipe.folder()).to_lowercase();
        let own = recipe.own_folder.as_ref().map(|_| spelling(recipe))?;
        let claimants: Vec<&Recipe> = self.roster().iter().filter(|other| spelling(other) == own).collect();
        let mut named = claimants.iter().filter_map(|it| it.own_folder.as_ref()).filter(|_| claimants.len() > 1);
        let first = named.next()?;
        let message =
            format!("{} would share the folder `{}`", listed(claimants.iter().map(|it| &it.name)), first.name);
        let mut error = Diagnostic::error(Code::NameCollision, first.place.clone(), message)
            .help("give each a `blueprint` of its own; one that is inherited may hold `${recipe.name}`");
        let other = named.find(|it| key(&it.place) != key(&first.place));
        error.related.extend(other.map(|it| (it.place.clone(), "the same folder".to_owned())));
        Some(error)
    }

    /// The keys that none of the file's users declares.
    fn unused_keys(&self, checked: &Checked, file: &File) -> Vec<Diagnostic> {
        let is_declared = |name: &str| {
            let (address, module) = (Address::new(Kind::Variable, name), &checked.module);
            let is_anothers = || {
                let modules = self.shared().modules.get(&file.folder.join(&file.name));
                let suppliers =
                    self.catalog.library_with(self.catalog.pinned()).suppliers(address, checked.engine.dialect());
                let folders = self.shared().own_folders.get(&file.folder.join(&file.name)).into_iter().flatten();
                let own = folders.flat_map(|folder| &self.loader.own_files(folder, checked.engine.dialect()).files);
                modules.is_some_and(|modules| suppliers.iter().any(|it| modules.contains(*it)))
                    || own.flat_map(|file| file.body().blocks_of("variable")).any(|block| block.label(0) == name)
            };
            module.get(address).is_some() || module.might_declare(name) || checked.recipe.incomplete || is_anothers()
        };
        let unused = file.body().attributes.iter().filter(|setting| !is_declared(&setting.name));
        let warnings = unused.map(|setting| {
            let message = format!("no recipe that uses this file has a variable `{}`", setting.name);
            let hint = spelling::hint(&setting.name, checked.module.names(Kind::Variable));
            Diagnostic::warning(Code::UnusedValue, file.place(setting.name.span), message).help_if(hint)
        });
        warnings.collect()
    }
}

fn backend_file(file: &File) -> Vec<Diagnostic> {
    let mut found = file.diagnostics().to_vec();
    file.body().each_value(&mut |value| {
        let message = "a backend's file holds only constants, with no reference or function";
        found.extend(
            value.first_non_constant().map(|it| Diagnostic::error(Code::InvalidValue, file.place(it.span), message)),
        );
    });
    let is_secret = |name: &str| {
        is_credential(name) && ["password", "secret", "token", "access_key"].iter().any(|it| name.contains(it))
    };
    found.extend(file.body().attributes.iter().filter(|setting| is_secret(&setting.name)).map(|setting| {
        let message = format!("`{}` is a credential, and this file is committed", setting.name);
        Diagnostic::warning(Code::CommittedSecret, file.place(setting.name.span).without_text(), message)
            .help("give it in the environment, or with `--backend-config`")
    }));
    found
}
