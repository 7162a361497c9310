//! Names the recipes of adopted folders, and writes them. Roots that differ only in values become environments.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::plan::Adoption;
use super::tree::Site;
use crate::base::files;
use crate::base::source::Span;
use crate::import::backend;
use crate::import::layout::{Old, recipe_name, unique};
use crate::import::manifest::{engine_line, list};
use crate::project::recipe::{FOLDER, is_plain_name};
use crate::syntax::{self, Edits, quote};

/// The words of a folder's own code, less its backend.
fn own_code(old: Old, site: &Site) -> Vec<String> {
    let own = site.code(old).filter(|file| old.origin.target(&site.path.join(&file.name)).is_none());
    let texts = own.map(|file| {
        let (mut edits, text) = (Edits::default(), &file.source().text);
        backend::cut(file, &mut edits);
        edits.apply(text, Span::new(0, text.len())).split_whitespace().collect::<String>()
    });
    texts.filter(|text| !text.is_empty()).collect()
}

/// Each recipe's wanted name, and its sites by index, each with the name of its environment.
fn families(old: Old, sites: &[Site], adoptions: &[Adoption]) -> Vec<(String, Vec<(usize, String)>)> {
    // The paths of one family differ in one word, which names the environment.
    let mut candidates: BTreeMap<_, Vec<(usize, String)>> = BTreeMap::new();
    for (index, (site, adoption)) in sites.iter().zip(adoptions).enumerate().filter(|(_, (site, _))| !site.is_child) {
        let (words, code) = (site.name.split('/').collect::<Vec<_>>(), own_code(old, site));
        for at in (0..words.len()).filter(|at| is_plain_name(words[*at])) {
            let key = (&words[..at], &words[at + 1..]);
            let key = (
                key.0.join("/"),
                key.1.join("/"),
                BTreeSet::from_iter(&adoption.modules),
                code.clone(),
                engine_line(site.engine),
            );
            candidates.entry(key).or_default().push((index, words[at].to_owned()));
        }
    }
    let mut candidates: Vec<_> = candidates.into_iter().collect();
    candidates.sort_by_key(|(_, members)| std::cmp::Reverse(members.len()));
    let (mut families, mut taken) = (Vec::new(), BTreeSet::new());
    for ((before, after, ..), mut members) in candidates {
        let mut names = BTreeSet::new();
        members.retain(|(index, name)| !taken.contains(index) && names.insert(name.to_lowercase()));
        if members.len() > 1 {
            taken.extend(members.iter().map(|(index, _)| *index));
            let name = format!("{before}/{after}").trim_matches('/').to_owned();
            families.push((if name.is_empty() { "main".to_owned() } else { name }, members));
        }
    }
    let alone = (0..sites.len()).filter(|index| !taken.contains(index));
    alone.map(|index| (sites[index].label(), vec![(index, String::new())])).chain(families).collect()
}

/// Gives each manifest's path and text, and tells each adoption the name of its recipe.
pub fn write(old: Old, sites: &[Site], adoptions: &mut [Adoption]) -> Vec<(PathBuf, String)> {
    let top = old.origin.root.join(FOLDER);
    let mut taken = BTreeSet::new();
    for (folder, entries) in files::folders(old.origin, &top, &|_| false) {
        let stems = entries.iter().flatten().filter_map(|entry| entry.name.strip_suffix(".hcl"));
        taken.extend(stems.map(|stem| files::relative(&folder.join(stem), &top).to_lowercase()));
    }
    let mut manifests = Vec::new();
    for (wanted, members) in families(old, sites, adoptions) {
        let name = recipe_name(&wanted, &mut taken);
        manifests.push((top.join(format!("{name}.hcl")), text(old, sites, adoptions, &members)));
        for (index, environment) in members {
            adoptions[index].recipe =
                if environment.is_empty() { name.clone() } else { format!("{name}@{environment}") };
        }
    }
    manifests
}

fn text(old: Old, sites: &[Site], adoptions: &[Adoption], members: &[(usize, String)]) -> String {
    let (site, first) = (&sites[members[0].0], &adoptions[members[0].0]);
    let is_common = |(at, file): &(usize, &String)| {
        members.iter().all(|(index, _)| adoptions[*index].var_files.get(*at) == Some(file))
    };
    let common = first.var_files.iter().enumerate().take_while(is_common).count();
    let own = |index: usize| {
        let Adoption { var_files, backend_files, .. } = &adoptions[index];
        let blueprint = format!("blueprint = {}\n", quote(&sites[index].name));
        (blueprint, list("var_files", &var_files[common..]) + &list("backend_files", backend_files))
    };
    let mut head = engine_line(site.engine).unwrap_or_default() + &list("var_files", &first.var_files[..common]);
    let mut environments = Vec::new();
    if let [(index, _)] = members {
        let ((blueprint, rest), child) = (own(*index), if site.is_child { "child_module = true\n" } else { "" });
        head = format!("{blueprint}{child}{head}{rest}");
    } else {
        environments.extend(members.iter().map(|(index, name)| {
            let (blueprint, rest) = own(*index);
            format!("environment {} {{\n{blueprint}{rest}}}\n", quote(name))
        }));
    }
    let entries = members.iter().flat_map(|(index, _)| old.origin.entries(&sites[*index].path));
    let names: Vec<String> = entries.map(|entry| entry.name.to_lowercase()).collect();
    let stage = unique("shared", |stage| !names.iter().any(|name| name.starts_with(&format!("01-{stage}."))));
    let modules = if first.modules.is_empty() { "modules = []\n".to_owned() } else { list("modules", &first.modules) };
    let parts = [head, format!("stage {} {{\n{modules}}}\n", quote(&stage))].into_iter().chain(environments);
    syntax::format(&parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n"))
}
