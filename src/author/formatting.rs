//! Which of a project's files `fmt` lays out, and in which style.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::Engine;
use crate::base::files::{self, FileKind, Files};
use crate::check::{Options, Workspace};
use crate::config::generated::{Generated, LOCK};
use crate::config::{Loader, Role};
use crate::project::{library, recipe};
use crate::syntax::Style;

/// Whether the engines' `fmt` takes a file of this name.
pub fn is_terraform(name: &str) -> bool {
    !files::is_hidden(name)
        && [".tf", ".tofu", ".tfvars", ".tftest.hcl", ".tofutest.hcl", ".tfmock.hcl"]
            .iter()
            .any(|end| name.ends_with(end))
}

pub fn is_manifest(project: &Path, path: &Path) -> bool {
    path.starts_with(project.join(recipe::FOLDER)) && path.extension().is_some_and(|extension| extension == "hcl")
}

/// Whether the file was downloaded, or written by a build, which would take a change to it for an edit by hand.
pub fn is_off_limits(loader: &Loader, path: &Path) -> bool {
    loader.package_of(path).is_some() || path.iter().any(|part| part == ".terraform") || is_generated(loader, path)
}

fn is_generated(loader: &Loader, path: &Path) -> bool {
    let mut blueprints = path.ancestors().skip(1).filter(|it| loader.files().kind(&it.join(LOCK)) == FileKind::File);
    blueprints.any(|folder| Generated::in_folder(loader, folder).has(&files::relative(path, folder)))
}

/// The files at or below a folder that `is_wanted` picks. No link to a folder is followed.
pub fn below(disk: &dyn Files, top: &Path, is_wanted: impl Fn(&Path, &str) -> bool) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for (folder, entries) in files::folders(disk, top, &|_| false) {
        let visible = entries.iter().flatten().filter(|it| it.kind == FileKind::File && !files::is_hidden(&it.name));
        found.extend(
            visible.map(|it| (folder.join(&it.name), it)).filter(|(path, it)| is_wanted(path, &it.name)).map(|it| it.0),
        );
    }
    found
}

/// The library, the recipes, `vars/`, and whatever else of the project a recipe reads as code or values.
pub fn of_project(workspace: &Workspace, options: &Options) -> BTreeSet<PathBuf> {
    let (loader, root) = (workspace.loader, workspace.library().project());
    let is_wanted = |path: &Path, name: &str| is_terraform(name) || is_manifest(root, path);
    let tops = [library::FOLDER, recipe::FOLDER, "vars"].map(|name| root.join(name));
    let read = workspace.check_each(workspace.roster(), options, |checked| {
        let code = workspace.code_of(&checked).into_iter().flat_map(|folder| &folder.files);
        let all = code.chain(checked.value_files.iter().copied()).chain(checked.backend_files.iter().copied());
        all.filter(|file| !file.role.json && !file.name.is_empty())
            .map(|file| file.folder.join(&file.name))
            .collect::<Vec<_>>()
    });
    let all = tops.iter().flat_map(|top| below(&**loader.files(), top, is_wanted)).chain(read.into_iter().flatten());
    all.filter_map(|path| loader.files().resolve(&path).ok()).filter(|path| path.starts_with(root)).collect()
}

/// Knows the code that Terraform 0.11 must go on reading.
#[derive(Default)]
pub struct Styles {
    is_all_legacy: bool,
    /// Real paths.
    legacy: BTreeSet<PathBuf>,
}

impl Styles {
    pub fn outside_a_project(options: &Options) -> Self {
        Self { is_all_legacy: options.engine == Some(Engine::Legacy), ..Self::default() }
    }

    pub fn of(workspace: &Workspace, options: &Options) -> Self {
        let (loader, roster) = (workspace.loader, workspace.roster());
        let is_legacy = |recipe: &&recipe::Recipe| options.engine.unwrap_or(recipe.engine) == Engine::Legacy;
        let folders_of = |recipe| workspace.check(recipe, options).folders();
        let mut folders: BTreeSet<PathBuf> = roster.iter().filter(is_legacy).flat_map(folders_of).collect();
        // A module that no recipe uses may be meant for it too.
        if !folders.is_empty() {
            let current: BTreeSet<PathBuf> = roster.iter().filter(|it| !is_legacy(it)).flat_map(folders_of).collect();
            let all = workspace.library().names().iter().map(|name| workspace.library().root().join(name));
            folders.extend(all.filter(|folder| !current.contains(folder)));
        }
        let code =
            folders.iter().flat_map(|folder| loader.list(folder).iter().flatten().map(|it| folder.join(&it.name)));
        let manifests = roster
            .iter()
            .filter(is_legacy)
            .flat_map(|it| it.includes.iter().cloned().chain([it.file.folder.join(&it.file.name)]));
        let legacy = code.chain(manifests).map(|path| loader.files().resolve(&path).unwrap_or(path)).collect();
        Self { legacy, ..Self::outside_a_project(options) }
    }

    pub fn of_file(&self, real: &Path) -> Style {
        let is_code = real.file_name().and_then(|name| Role::of(name.to_str()?)).is_some();
        if (self.is_all_legacy && is_code) || self.legacy.contains(real) { Style::SpacingOnly } else { Style::Current }
    }
}
