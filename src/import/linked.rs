//! Finds the root modules of any tree in which Terraform files or their values are links.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::layout::{Layout, Old, Root, Stage, recipe_name};
use super::notes::{Notes, Topic};
use super::origin::{file_name, is_terraform};
use super::signs::has_been_run;
use super::{backend, values};
use crate::base::files;

pub fn read<'a>(old: Old<'a>, notes: &mut Notes) -> Result<Layout<'a>> {
    let origin = old.origin;
    let (mut linked, mut plain, mut targets) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (folder, entries) in files::folders(origin, &origin.root, &|_| false) {
        let entries = entries.with_context(|| format!("cannot list `{}`", folder.display()))?;
        let links: Vec<_> = entries.iter().filter(|entry| entry.is_link && is_terraform(entry)).collect();
        targets
            .extend(links.iter().filter_map(|link| Some(origin.real(&folder.join(&link.name)).parent()?.to_owned())));
        let shares_values = values::loaded_unasked(origin, &folder).iter().any(|path| origin.target(path).is_some());
        if !links.is_empty() || (shares_values && entries.iter().any(is_terraform)) {
            linked.push(folder);
        } else if entries.iter().any(is_terraform) {
            plain.push(folder);
        }
    }
    // One environment may hold the files that the others link to.
    linked.extend(plain.extract_if(.., |folder| targets.contains(folder) && has_been_run(old.origin, folder)));
    linked.sort();

    let mut taken = BTreeSet::new();
    let mut roots: Vec<Root> = linked.into_iter().map(|folder| root(old, folder, &mut taken, notes)).collect();
    // Nothing marks a folder as a root. One is taken for a mere child only when a sure root calls it.
    let called: BTreeSet<PathBuf> =
        roots.iter().filter(|root| is_surely_root(old, &root.folder)).flat_map(|root| old.children(root)).collect();
    roots.retain(|root| !called.contains(&root.folder) || is_surely_root(old, &root.folder));

    let children: BTreeSet<PathBuf> = roots.iter().flat_map(|root| old.children(root)).collect();
    let used: BTreeSet<&Path> = roots.iter().flat_map(Root::links).map(|(_, link)| link.real.as_path()).collect();
    for folder in plain.iter().filter(|folder| !children.contains(*folder)) {
        if roots.iter().any(|root| folder.starts_with(root.folder.join("tests"))) {
            continue;
        }
        if !targets.contains(folder) {
            notes.add(
                Topic::LeftBehind,
                origin.name(folder),
                "it holds no linked Terraform file, and no root calls it",
            );
            continue;
        }
        for path in old.files(folder).iter().map(|file| folder.join(&file.name)).filter(|path| !used.contains(&**path))
        {
            notes.add(Topic::LeftBehind, origin.name(&path), "no root links to it");
        }
    }
    Ok(Layout { roots, spare: Vec::new(), has_library: false })
}

fn is_surely_root(old: Old, folder: &Path) -> bool {
    has_been_run(old.origin, folder)
        || !values::loaded_unasked(old.origin, folder).is_empty()
        || old
            .files(folder)
            .iter()
            .any(|file| backend::blocks(file).next().is_some() || file.body().blocks_of("provider").next().is_some())
}

fn root<'a>(old: Old<'a>, folder: PathBuf, taken: &mut BTreeSet<String>, notes: &mut Notes) -> Root<'a> {
    let path = if folder == old.origin.root { file_name(&folder) } else { old.origin.name(&folder) };
    let items = old.files(&folder).iter().map(|file| old.item(file, notes)).collect();
    Root {
        name: recipe_name(&path, taken),
        loaded: old.loader.folder(&folder, old.engine.dialect()).loaded_by(old.engine).collect(),
        stages: vec![Stage { name: "main".to_owned(), items, ..Stage::default() }],
        closing: Vec::new(),
        includes: None,
        values: values::loaded_unasked(old.origin, &folder),
        state: folder.join("terraform.tfstate"),
        doubts: Vec::new(),
        made_from: folder.clone(),
        working: folder.clone(),
        folder,
    }
}
