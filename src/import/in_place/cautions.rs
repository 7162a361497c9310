//! What the proof cannot see, and the user should look at before committing.

use std::collections::BTreeMap;

use super::plan::{Edit, Plan};
use super::tree::Tree;
use crate::base::diagnostic::{Code, counted, listed};
use crate::base::files::Files;
use crate::import::layout::Old;
use crate::import::notes::{Notes, Topic};
use crate::import::origin::file_name;
use crate::project::recipe::Catalog;

/// The largest file that is searched for the names of shared files.
const MAX_SCRIPT_SIZE: u64 = 256 * 1024;

pub fn add(plan: &Plan, old: Old, tree: &Tree, notes: &mut Notes) {
    if plan.sites.is_empty() {
        return;
    }
    let (origin, disk) = (old.origin, old.origin.disk());
    for site in plan.sites.iter().filter(|site| site.is_child) {
        notes.add(Topic::Child, &site.name, "if it is a root, take `child_module` out of its recipe");
    }
    let states = tree.files.iter().filter(|path| file_name(path).ends_with(".tfstate"));
    for state in states.filter(|path| !disk.is_ignored(path) && !disk.is_tracked(path)) {
        let text = "git neither tracks nor ignores this state; have it ignored before you commit or stash";
        notes.add(Topic::Attention, origin.name(state), text);
    }
    if origin.exists(&origin.root.join("vars")) && !disk.is_ignored(&origin.root.join("vars/a.tfvars")) {
        let text = "a recipe's private values go in `vars/NAME.tfvars`, which git does not ignore here";
        notes.add(Topic::Attention, "vars", text);
    }
    for recipe in Catalog::new(old.loader, &origin.root).each() {
        let is_foreign = |code| matches!(code, Code::Syntax | Code::InvalidManifest);
        if recipe.diagnostics.iter().any(|found| found.is_error() && is_foreign(found.code)) {
            let text = "it will be read as a recipe, and is not a valid one; move it or mend it";
            notes.add(
                Topic::Attention,
                format!("recipes/{}.hcl", recipe.name.split('@').next().unwrap_or_default()),
                text,
            );
        }
    }
    commands(plan, old, notes);
    scripts(plan, old, tree, notes);
}

/// A provisioner may name a link in its own folder.
fn commands(plan: &Plan, old: Old, notes: &mut Notes) {
    for site in &plan.sites {
        let is_replaced = |name: &str| matches!(plan.edits.get(&site.path.join(name)), Some(Edit::Remove));
        for file in site.code(old) {
            for provisioner in file.body().blocks.iter().flat_map(|block| block.body.blocks_of("provisioner")) {
                let mut words =
                    file.source().slice(provisioner.inner).split(|c: char| c.is_whitespace() || "\"'/;|".contains(c));
                if let Some(name) = words.find(|word| is_replaced(word)) {
                    let (path, line) =
                        (old.origin.real(&site.path.join(&file.name)), file.place(provisioner.header).start().line);
                    let text = format!("this provisioner names `{name}`, which is no longer in the root's folder");
                    notes.add_at(Topic::Attention, old.origin.name(&path), line, text);
                }
            }
        }
    }
}

/// Scripts may copy a shared file, or write to it.
fn scripts(plan: &Plan, old: Old, tree: &Tree, notes: &mut Notes) {
    let origin = old.origin;
    let moved = plan.removed();
    let moved = moved.map(|real| (origin.name(real), "and is no longer there"));
    let var_files = plan.adoptions.iter().flat_map(|adoption| &adoption.var_files);
    let values =
        var_files.map(|name| (name.clone(), "and a change to it reaches the roots only with `assemble build`"));
    let shared: BTreeMap<String, &str> = moved.chain(values).collect();
    let texts = tree
        .files
        .iter()
        .filter(|path| path.extension().is_none_or(|it| !it.eq_ignore_ascii_case("md")) && !origin.is_ignored(path));
    let texts: Vec<_> = texts
        .filter_map(|path| Some((path, String::from_utf8(origin.disk().read(path, MAX_SCRIPT_SIZE).ok()?).ok()?)))
        .collect();
    for (name, consequence) in shared {
        let end = name.rmatch_indices('/').nth(1).map_or(&*name, |(at, _)| &name[at + 1..]);
        let users: Vec<String> =
            texts.iter().filter(|(_, text)| text.contains(end)).map(|(path, _)| origin.name(path)).collect();
        if !users.is_empty() {
            let more = if users.len() > 1 {
                format!(" and {}", counted(users.len() - 1, "other file"))
            } else {
                String::new()
            };
            notes.add(Topic::Attention, &name, format!("it is named in {}{more}, {consequence}", listed(&users[..1])));
        }
    }
}
