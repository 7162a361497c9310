//! Every edit that adopting some folders takes, in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::tree::{Site, Tree};
use super::{links, recipes};
use crate::addr::{Kind, Subject};
use crate::base::diagnostic::counted;
use crate::base::files::{self, Files};
use crate::config::{File, Role, generated};
use crate::import::layout::{Old, local_path, unique};
use crate::import::notes::{Notes, Topic};
use crate::import::origin::file_name;
use crate::import::placement::visible;
use crate::import::{backend, signs};
use crate::project::{library, recipe};

const MARKER: &str =
    "The paths in this module start at the folder of the blueprint that holds it, as they would in a linked file.\n";

#[derive(Clone)]
pub enum Edit {
    Write { bytes: Vec<u8>, executable: bool },
    Link(PathBuf),
    Remove,
}

impl Edit {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Write { bytes: text.into().into_bytes(), executable: false }
    }
}

/// What takes the place of one folder's links.
#[derive(Default)]
pub struct Adoption {
    pub modules: Vec<String>,
    pub var_files: Vec<String>,
    pub backend_files: Vec<String>,
    pub recipe: String,
}

/// A shared file, as the one file of a module.
struct Shared {
    module: String,
    home: PathBuf,
    role: Role,
}

#[derive(Default)]
pub struct Plan {
    pub sites: Vec<Site>,
    /// One for each site.
    pub adoptions: Vec<Adoption>,
    pub edits: BTreeMap<PathBuf, Edit>,
    /// By the path that the file has now.
    shared: BTreeMap<PathBuf, Shared>,
    /// Why each link in an adopted folder stays.
    kept: BTreeMap<PathBuf, &'static str>,
    doubts: Vec<(String, String)>,
}

/// Whether a file means something else in a folder of its own.
fn needs_marker(old: Old, file: &File) -> bool {
    let module = old.module(&[file]);
    let mut sources = module.all(Kind::Module).filter_map(|call| call.call()?.source);
    module.uses().any(|(_, found)| found.reference().is_some_and(|it| it.subject == Subject::Builtin("path", "module")))
        || (file.role.overrides && ["path.module", "source"].iter().any(|word| file.source().text.contains(word)))
        || sources.any(|source| source.expr.as_str().is_none() || local_path(source.expr).is_some())
        || backend::blocks(file).next().is_some()
}

impl Plan {
    /// Folders in which nothing would change are left out.
    pub fn of(old: Old, tree: &Tree, sites: &[Site]) -> Self {
        let mut plan = Self::default();
        let held = tree.linked_from_outside.iter().map(|path| (path.clone(), "a link outside the source needs it"));
        let held: BTreeMap<PathBuf, &str> = held.collect();
        for site in sites {
            let is_free = |link: PathBuf| tree.links.contains_key(&link) && !held.contains_key(&link);
            for file in site.code(old).filter(|file| is_free(site.path.join(&file.name))) {
                let link = site.path.join(&file.name);
                let why = links::code_obstacle(old, site, file).or_else(|| plan.share(old, tree, &link, file).err());
                plan.kept.extend(why.map(|why| (link, why)));
            }
        }
        plan.kept.extend(held);
        for site in sites {
            let adoption = plan.adopt(old, site);
            if !adoption.modules.is_empty() || !adoption.var_files.is_empty() {
                plan.sites.push(site.clone());
                plan.adoptions.push(adoption);
            }
        }
        plan.mend_links(tree);
        let manifests = recipes::write(old, &plan.sites, &mut plan.adoptions);
        plan.edits.extend(manifests.into_iter().map(|(path, text)| (path, Edit::text(text))));
        let library = old.origin.root.join(library::FOLDER);
        if plan.shared.is_empty() && old.origin.entries(&library).is_empty() && !plan.sites.is_empty() {
            plan.edits.insert(library.join(".gitkeep"), Edit::text(""));
        }
        plan
    }

    /// Gives the file behind a link a module, unless it has one.
    fn share(&mut self, old: Old, tree: &Tree, link: &Path, file: &File) -> Result<(), &'static str> {
        let (origin, real) = (old.origin, old.origin.real(link));
        if let Some(shared) = self.shared.get(&real) {
            return (shared.role == file.role).then_some(()).ok_or("other links load its file as another kind");
        }
        let (library, folder) = (origin.root.join(library::FOLDER), real.parent().unwrap_or(&real));
        let keeps_name = Role::of(&file_name(&real)) == Some(file.role) && !file.role.overrides;
        let is_module = folder.starts_with(&library) && folder != library && old.files(folder).len() == 1;
        let is_in_use = folder.starts_with(&library) && origin.exists(&origin.root.join(recipe::FOLDER));
        let lacks_marker = needs_marker(old, file) && !origin.exists(&folder.join(generated::IN_PLACE));
        let is_site = tree.sites.iter().any(|site| site.path == folder);
        let (module, home) =
            if is_module && Role::of(&file_name(&real)) == Some(file.role) && !(lacks_marker && (is_in_use || is_site))
            {
                (files::relative(folder, &library), real.clone())
            } else if is_in_use {
                return Err("its file is part of a module already");
            } else {
                let module = self.module_name(old, tree, &real);
                let home = library.join(&module).join(if keeps_name { file_name(&real) } else { file.name.clone() });
                let bytes = origin.read(&real, u64::MAX).map_err(|_| "its file cannot be read")?;
                self.edits.insert(home.clone(), Edit::Write { bytes, executable: origin.is_executable(&real) });
                (module, home)
            };
        let marker = home.with_file_name(generated::IN_PLACE);
        if needs_marker(old, file) && !origin.exists(&marker) {
            self.edits.insert(marker, Edit::text(MARKER));
        }
        self.shared.insert(real, Shared { module, home, role: file.role });
        Ok(())
    }

    /// The file's name below that of its folder, with as many more folders as it takes to tell that from the others.
    fn module_name(&self, old: Old, tree: &Tree, real: &Path) -> String {
        let library = old.origin.root.join(library::FOLDER);
        let words = |file: &Path| -> Vec<String> {
            let top = if file.starts_with(&library) { &library } else { &old.origin.root };
            let folders = file.parent().and_then(|it| it.strip_prefix(top).ok()).into_iter().flatten();
            folders.map(|word| visible(word.to_string_lossy().trim_start_matches('_'))).collect()
        };
        let targets = tree.links.iter().filter(|(link, _)| Role::of(&file_name(link)).is_some());
        let others = targets.filter_map(|(_, way)| way.last()).filter(|it| it.parent() != real.parent());
        let (own, others) = (words(real), BTreeSet::from_iter(others.map(|other| words(other))));
        let mut ends = (0..own.len()).rev().map(|start| &own[start..]);
        let folders = ends.find(|end| !others.iter().any(|other| other.ends_with(end))).unwrap_or(&own);
        let stem = visible(file_name(real).trim_start_matches(['.', '_']).split('.').next().unwrap_or_default());
        let name = [folders, &[stem]].concat().join("/");
        unique(&name, |name| {
            let folder = library.join(name);
            !self.shared.values().any(|other| other.module.eq_ignore_ascii_case(name))
                && !old.origin.holds_terraform(&folder)
                && old.origin.kind(&folder) != files::FileKind::File
        })
    }

    fn adopt(&mut self, old: Old, site: &Site) -> Adoption {
        let (origin, mut adoption) = (old.origin, Adoption::default());
        for file in site.code(old) {
            let path = site.path.join(&file.name);
            let shared = self.shared.get(&origin.real(&path)).filter(|it| it.role == file.role);
            let is_free = !self.kept.contains_key(&path) && links::code_obstacle(old, site, file).is_none();
            // A second link to one file would be a fault, which must not go unseen.
            if let Some(shared) = shared.filter(|it| is_free && !adoption.modules.contains(&it.module)) {
                adoption.modules.push(shared.module.clone());
                self.edits.insert(path, Edit::Remove);
            }
        }
        for (link, why) in links::values(old, site).into_iter().filter(|_| !site.is_child) {
            match why.or(self.kept.get(&link).copied()) {
                Some(why) => _ = self.kept.insert(link, why),
                None => {
                    adoption.var_files.push(origin.name(&origin.real(&link)));
                    self.edits.insert(link, Edit::Remove);
                }
            }
        }
        let blocks = site.code(old).flat_map(|file| backend::blocks(file).map(move |block| (file, block)));
        let block = blocks.max_by_key(|(file, _)| file.role.overrides).filter(|_| !site.is_child);
        if let Some((_, block)) = block.filter(|(file, _)| origin.why_private(&site.path.join(&file.name)).is_none()) {
            match signs::backend_file(old, &site.path, block) {
                Ok(found) => adoption.backend_files.extend(found.map(|(path, _)| origin.name(&origin.real(&path)))),
                Err(why) => self
                    .doubts
                    .push((site.name.clone(), format!("{why}; pass `--backend-config` as you pass it to `init`"))),
            }
        }
        adoption
    }

    /// Keeps every link that stays, and every folder that is not adopted, leading to what it did.
    fn mend_links(&mut self, tree: &Tree) {
        let is_site = |path: &Path| tree.sites.iter().any(|site| Some(&*site.path) == path.parent());
        let is_adopted = |path: &Path| self.sites.iter().any(|site| Some(&*site.path) == path.parent());
        let is_moved = |real: &Path| self.shared.get(real).is_some_and(|it| it.home != real);
        let passed: BTreeSet<&PathBuf> = tree.links.values().flatten().collect();
        let was_replaced = |path: &Path| matches!(self.edits.get(path), Some(Edit::Remove));
        let replaced: BTreeSet<&PathBuf> =
            tree.links.iter().filter(|(link, _)| was_replaced(link)).flat_map(|(_, way)| way).collect();
        // A link that only leads other links on has no use without them.
        let is_spare = |link: &PathBuf| replaced.contains(link) && passed.contains(link) && !is_site(link);
        let staying = || tree.links.iter().filter(|(link, _)| !was_replaced(link) && !is_spare(link));
        // One that led through a replaced link is led straight to its file, and needs nothing on the way.
        let staying = || staying().filter(|(_, way)| !way.iter().any(|entry| was_replaced(entry)));
        let needed: BTreeSet<&PathBuf> = staying().flat_map(|(_, way)| way).chain(&tree.linked_from_outside).collect();
        let mut edits = Vec::new();
        for (link, way) in &tree.links {
            let Some(real) = way.last().filter(|_| !was_replaced(link)) else { continue };
            if is_spare(link) && !needed.contains(link) {
                edits.push((link.clone(), Edit::Remove));
            } else if way.iter().any(|entry| was_replaced(entry)) {
                edits.push((link.clone(), Edit::Link(self.shared.get(real).map_or(real, |it| &it.home).clone())));
            }
        }
        for (real, shared) in self.shared.iter().filter(|(real, _)| is_moved(real) && !was_replaced(real)) {
            let is_loaded = Role::of(&file_name(real)).is_some() && (is_site(real) || is_adopted(real));
            let edit = if is_loaded || needed.contains(real) { Edit::Link(shared.home.clone()) } else { Edit::Remove };
            edits.push((real.clone(), edit));
        }
        self.edits.extend(edits);
    }

    /// The files that the recipes name, from the source's top.
    pub fn settings(&self) -> impl Iterator<Item = &String> {
        self.adoptions.iter().flat_map(|adoption| adoption.var_files.iter().chain(&adoption.backend_files))
    }

    /// The shared files that leave nothing in their old place.
    pub fn removed(&self) -> impl Iterator<Item = &PathBuf> {
        self.shared.keys().filter(|real| matches!(self.edits.get(*real), Some(Edit::Remove)))
    }

    /// The path that a file of the library has now.
    pub fn former(&self, home: &Path) -> Option<&Path> {
        self.shared.iter().find(|(_, shared)| shared.home == home).map(|(real, _)| &**real)
    }

    pub fn add_notes(&self, old: Old, tree: &Tree, notes: &mut Notes) {
        let origin = old.origin;
        for (real, shared) in self.shared.iter().filter(|(real, shared)| shared.home != **real) {
            let rest = if let Some(Edit::Link(_)) = self.edits.get(real) { ", and a link in its place" } else { "" };
            notes.add(Topic::Moved, origin.name(real), format!("{}{rest}", origin.name(&shared.home)));
        }
        let is_adopted = |link: &Path| self.sites.iter().any(|site| Some(&*site.path) == link.parent());
        let mut kept: BTreeMap<(Option<&PathBuf>, &str), Vec<&PathBuf>> = BTreeMap::new();
        for (link, way) in tree.links.iter().filter(|(link, _)| !matches!(self.edits.get(*link), Some(Edit::Remove))) {
            let why = self
                .kept
                .get(link)
                .copied()
                .or(is_adopted(link).then_some("an engine loads it neither as code nor as values"));
            why.into_iter().for_each(|why| kept.entry((way.last(), why)).or_default().push(link));
        }
        for ((_, why), links) in kept {
            let others = if links.len() > 1 {
                format!(" (and {} to that file)", counted(links.len() - 1, "other link"))
            } else {
                String::new()
            };
            notes.add(Topic::KeptLink, origin.name(links[0]) + &others, why);
        }
        self.doubts.iter().for_each(|(name, text)| notes.add(Topic::Attention, name, text));
    }
}
