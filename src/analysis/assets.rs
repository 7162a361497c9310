//! Finds the files that a blueprint needs copies of: templates, scripts and local child modules.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::root_files::is_private;
use super::{Environment, Location};
use crate::addr::Subject;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files::{self, Entry, FileKind};
use crate::base::source::Place;
use crate::base::unicode::composed;
use crate::config::{Argument, Loader, Module, ModuleTree, Object, Role, Use, generated};
use crate::eval::functions;
use crate::eval::root::{Inputs, PathUse, Root, survey};
use crate::project::layout;
use crate::syntax::{Expr, ExprKind, Part};
use crate::value::{Marks, Value};

fn is_module_path(found: &Use) -> bool {
    found.reference().is_some_and(|reference| reference.subject == Subject::Builtin("path", "module"))
}

fn names_path(found: &Use) -> bool {
    found.call().is_some_and(|call| functions::takes_path(functions::plain_name(&call.name)))
}

/// The files that a blueprint must hold copies of.
#[derive(Default)]
pub struct Copies {
    /// Each with the first stage that needs it.
    pub files: BTreeMap<PathBuf, usize>,
    /// What cannot be copied, each with its stage.
    pub faults: Vec<(usize, Diagnostic)>,
}

/// `committed` has none of a user's values, so that every user gets the same copies.
/// What those values name, `users_own`, is copied only where the code names it too.
pub fn collect<'r, 'a>(
    loader: &Loader,
    tree: &'r ModuleTree<'r, 'a>,
    environment: &'r Environment<'r, 'a>,
    committed: &'r Inputs,
    users_own: &FxHashSet<PathBuf>,
) -> Copies {
    let location = environment.location();
    let project = location.project.unwrap_or(location.working);
    let mut assets = Assets {
        loader,
        project,
        users_own,
        copies: Copies::default(),
        walked: FxHashMap::default(),
        has_left_out: false,
    };
    let copied = || tree.nodes().iter().filter(|node| !node.is_in_place);
    for (folder, stage) in copied().filter_map(|node| Some((node.folder?, node.stage))) {
        for file in &folder.files {
            assets.named(&folder.path.join(&file.name), stage, &file.place(Default::default()));
        }
    }
    let mut makes_paths = false;
    for node in copied() {
        let leads_to_copy =
            |found: &Use| is_module_path(found) && (node.folder.is_some() || !found.unit.file.is_in_place);
        for object in node.module.objects.iter().filter(|object| object.uses.iter().any(leads_to_copy)) {
            makes_paths = true;
            assets.in_text(object, if node.folder.is_some() { node.stage } else { object.stage() });
        }
    }
    if makes_paths {
        assets.evaluated(Root { tree, inputs: Some(committed), surroundings: environment }, environment);
    }
    assets.report_collisions();
    assets.report_ignored_copies(location.working);
    assets.copies
}

struct Assets<'s> {
    loader: &'s Loader,
    project: &'s Path,
    users_own: &'s FxHashSet<PathBuf>,
    copies: Copies,
    /// The folders that are copied whole, each with the first stage that asked.
    walked: FxHashMap<PathBuf, usize>,
    /// One of those holds a module, or a file that may not be copied.
    has_left_out: bool,
}

impl Assets<'_> {
    /// A module's own folder is copied whole. A path may also be part of a command, where only the text shows it.
    fn in_text(&mut self, object: &Object, stage: usize) {
        for found in object.uses.iter().filter(|found| is_module_path(found) && !object.is_from_recipe()) {
            self.folder(&found.unit.file.folder, stage);
        }
        object.each_argument(&mut |Argument { unit, expr }| {
            expr.each_node(&mut |node| {
                for text in paths_in_template(node) {
                    let path = self.meant(text, |text| files::join(&unit.file.folder, text.trim_start_matches('/')));
                    if self.loader.package_of(&unit.file.folder).is_some()
                        && self.loader.leaves(&unit.file.folder, &path)
                    {
                        let message = "this path leads out of its library";
                        let error = Diagnostic::error(Code::OutsideProject, unit.place(node.span), message);
                        self.copies.faults.push((stage, error.help("a library holds all that its modules read")));
                    } else {
                        self.named(&path, stage, &unit.place(node.span));
                    }
                }
            });
        });
    }

    /// The path that a text starts with: all of it if that is there, or else its first word.
    fn meant(&self, text: &str, locate: impl Fn(&str) -> PathBuf) -> PathBuf {
        let word = text.split(|c: char| c.is_whitespace() || "\"';|&)".contains(c)).next().unwrap_or_default();
        Some(locate(text))
            .filter(|whole| self.loader.files().kind(whole) != FileKind::Missing)
            .unwrap_or_else(|| locate(word))
    }

    /// The paths that only evaluating shows. They matter when they may name something that is not copied yet.
    fn evaluated(&mut self, root: Root, environment: &Environment) {
        let (location, asked) = (environment.location(), &environment.files.asked);
        let leaves_folder = |object: &Object| {
            let source = object.call().and_then(|call| call.source);
            let is_source = |argument: Argument| source.is_some_and(|it| std::ptr::eq(it.expr, argument.expr));
            let mut leaves = false;
            object.each_argument(&mut |argument| leaves |= !is_source(argument) && may_climb(argument));
            leaves
        };
        let modules = || root.tree.nodes().iter().map(|node| node.module);
        let inputs_climb =
            root.inputs.iter().flat_map(|inputs| inputs.defaults.values()).any(|it| holds_dots(&it.value));
        let anything_climbs = inputs_climb || modules().flat_map(|module| &module.objects).any(leaves_folder);
        // A listing finds a folder's Terraform files too.
        let lists = |found: &Use| found.call().is_some_and(|call| functions::plain_name(&call.name) == "fileset");
        if !anything_climbs && !self.has_left_out && !modules().flat_map(Module::uses).any(|(_, found)| lists(found)) {
            return;
        }
        let is_wanted = |object: &Object| {
            object.resource().is_some() || object.call().is_some() || object.uses.iter().any(names_path)
        };
        let readers = RefCell::new(Vec::new());
        asked.replace(Some(Vec::new()));
        let uses = survey(root, is_wanted, |stage| {
            readers.borrow_mut().push((asked.borrow().as_ref().map_or(0, Vec::len), stage));
        });
        let (asked, readers) = (asked.take().unwrap_or_default(), readers.into_inner());
        for PathUse { stage, module, argument, value, is_read } in uses {
            match value.as_str() {
                Some(path) if is_read => self.named(&location.original(path), stage, &argument.place()),
                None if is_read && !value.is_known() => self.not_known(module, argument, &value, stage, location),
                _ => {
                    each_string(&value, &mut |text| self.if_there(&self.meant(text, |it| location.original(it)), stage))
                }
            }
        }
        let users_own = self.users_own;
        for (index, path) in asked.iter().enumerate().filter(|(_, path)| !users_own.contains(*path)) {
            let reader = readers.partition_point(|(first, _)| *first <= index).checked_sub(1).map(|at| &readers[at]);
            reader.into_iter().for_each(|(_, stage)| self.if_there(path, *stage));
        }
    }

    /// Copies what may be a path, unless it must not be copied.
    fn if_there(&mut self, path: &Path, stage: usize) {
        let known = self.copies.faults.len();
        self.named(path, stage, &Place::path(""));
        self.copies.faults.truncate(known);
    }

    /// Of a path that is known only in part, the folder so far is copied. Where that may not be enough, it warns.
    fn not_known(&mut self, module: &Module, argument: Argument, path: &Value, stage: usize, location: Location) {
        let known = path.refinement().prefix;
        let start = known.rsplit_once('/').map_or("", |(folder, _)| folder);
        if start.contains("..") {
            return self.named(&location.original(start), stage, &argument.place());
        }
        let own = module.uses().map(|(_, found)| found).filter(|found| argument.holds(found));
        let mut behind = module.values_behind(own).filter_map(Object::value);
        let is_in_text = |argument: Argument| !paths_in_template(argument.expr).is_empty();
        if !is_in_text(argument) && (may_climb(argument) || behind.any(|it| may_climb(it) && !is_in_text(it))) {
            let message =
                "this path may lead out of the module, and is not known before a plan, so its file is not copied";
            let help = "start it with the folder as plain text, as in \"${path.module}/../shared/${var.name}\"";
            self.copies
                .faults
                .push((stage, Diagnostic::warning(Code::MissingFile, argument.place(), message).help(help)));
        }
    }

    /// Copies a file or folder that code names, if it is there.
    fn named(&mut self, path: &Path, stage: usize, place: &Place) {
        let kind = self.loader.files().kind(path);
        if self.copies.files.get(path).is_some_and(|first| *first <= stage)
            || (kind == FileKind::Missing && (path.starts_with(self.project) || self.loader.package_of(path).is_some()))
        {
            return;
        }
        let refusal = if self.loader.escapes(path) {
            Some((
                Code::OutsideProject,
                format!(
                    "this path leads out of {}, so the blueprint cannot hold a copy",
                    if self.loader.cache().is_some_and(|cache| path.starts_with(cache)) {
                        "its library"
                    } else {
                        "the project"
                    }
                ),
            ))
        } else if is_private(self.loader, path)
            || self.loader.files().resolve(path).is_ok_and(|real| real != path && is_private(self.loader, &real))
        {
            Some((
                Code::IgnoredFile,
                format!("git ignores `{}`, so it is not copied into the blueprint", self.loader.name(path)),
            ))
        } else {
            None
        };
        match (refusal, kind) {
            (Some((code, message)), _) => {
                let help = "move the file into the module and commit it, or take its path or content from a variable";
                self.copies.faults.push((stage, Diagnostic::error(code, place.clone(), message).help(help)));
            }
            (None, FileKind::File) => self.copy(path, stage),
            (None, FileKind::Folder) if path != self.project => self.folder(path, stage),
            (None, _) => {}
        }
    }

    fn copy(&mut self, path: &Path, stage: usize) {
        let first = self.copies.files.entry(path.to_path_buf()).or_insert(stage);
        *first = stage.min(*first);
    }

    /// Copies all that a folder holds besides configuration, with the subfolders that are not modules.
    fn folder(&mut self, top: &Path, stage: usize) {
        if self.walked.get(top).is_some_and(|first| *first <= stage) {
            return;
        }
        self.walked.insert(top.to_path_buf(), stage);
        let real = |path: &Path| self.loader.files().resolve(path).unwrap_or_else(|_| path.to_path_buf());
        let mut linked = FxHashSet::default();
        let mut pending = vec![top.to_path_buf()];
        let mut wanted = Vec::new();
        while let Some(folder) = pending.pop() {
            let entries = match self.loader.list(&folder) {
                Ok(entries) if folder != top && entries.iter().any(|entry| Role::of(&entry.name).is_some()) => {
                    self.has_left_out = true;
                    continue;
                }
                Ok(entries) => entries,
                Err(error) => {
                    self.copies.faults.push((stage, self.loader.failure(&folder, error)));
                    continue;
                }
            };
            for entry in entries.iter().filter(|entry| is_content(entry)) {
                let path = folder.join(&entry.name);
                let is_withheld = |path: &Path| is_private(self.loader, path) || self.users_own.contains(path);
                if is_withheld(&path) || (entry.is_link && is_withheld(&real(&path))) {
                    self.has_left_out = true;
                    continue;
                }
                match entry.kind {
                    _ if entry.is_link && self.loader.escapes(&path) => {
                        let message = "this link leads out of the project, so the blueprint cannot hold a copy";
                        self.copies.faults.push((
                            stage,
                            Diagnostic::error(Code::OutsideProject, Place::path(self.loader.name(&path)), message),
                        ));
                    }
                    FileKind::File => wanted.push(path),
                    // A link to a folder above, or to one that a link has led to already, is a loop.
                    _ if entry.is_link && (real(&folder).starts_with(real(&path)) || !linked.insert(real(&path))) => {}
                    _ => pending.push(path),
                }
            }
        }
        wanted.iter().for_each(|path| self.copy(path, stage));
    }

    /// The project's ignore rules say nothing of a library's files, but they do cover the copies.
    fn report_ignored_copies(&mut self, blueprint: &Path) {
        let (loader, disk) = (self.loader, self.loader.files());
        for (path, stage) in self.copies.files.iter().filter(|(path, _)| loader.package_of(path).is_some()) {
            let copy = blueprint.join(layout::copy(&loader.name(path)));
            if disk.is_ignored(&copy) && !disk.is_ignored(&blueprint.join("00-terraform.tf")) {
                let message =
                    format!("git would ignore this file's copy, `{}`, so a clone would lack it", loader.name(&copy));
                let error = Diagnostic::error(Code::IgnoredFile, Place::path(loader.name(path)), message);
                self.copies
                    .faults
                    .push((*stage, error.help("add the line `!**/files/@*/**` at the end of `.gitignore`")));
            }
        }
    }

    fn report_collisions(&mut self) {
        let mut seen = FxHashMap::default();
        for (path, stage) in &self.copies.files {
            let name = self.loader.name(path);
            let first = seen.insert(composed(&name).to_lowercase(), path);
            let real = |path| self.loader.files().resolve(path).ok();
            let message = if let Some(first) =
                first.filter(|first| composed(&self.loader.name(first)) == composed(&name))
            {
                if real(first) == real(path) {
                    continue;
                }
                "this file and another differ only in how an accent is encoded, which the engines ignore".to_owned()
            } else if let Some(first) = first {
                format!(
                    "this file and `{}` differ only in letter case, which some disks ignore",
                    self.loader.name(first)
                )
            } else if name.contains(char::is_control) {
                "a file with a control character in its name cannot be copied into a blueprint".to_owned()
            } else if path.parent() == Some(self.project)
                && (Role::of(&name).is_some() || name.contains(".tfvars") || name.contains(".tfstate"))
            {
                "a copy of this file would lie at the top of the blueprint, where the engine would load it".to_owned()
            } else {
                continue;
            };
            self.copies.faults.push((
                *stage,
                Diagnostic::error(Code::NameCollision, Place::path(name), message).help("rename or move it"),
            ));
        }
    }
}

/// Whether an expression has anything that can lead a path out of its folder.
fn may_climb(argument: Argument) -> bool {
    let text = argument.text();
    text.contains("dirname") || text.split("...").any(|piece| piece.contains(".."))
}

fn holds_dots(value: &Value) -> bool {
    let inner =
        value.as_sequence().into_iter().flatten().chain(value.as_mapping().into_iter().flat_map(BTreeMap::values));
    value.as_str().is_some_and(|text| text.contains("..")) || inner.into_iter().any(holds_dots)
}

/// Calls `visit` on each string in a value that holds `path.module`.
fn each_string(value: &Value, visit: &mut impl FnMut(&str)) {
    value.as_str().filter(|_| value.marks().contains(Marks::MODULE_PATH)).into_iter().for_each(&mut *visit);
    let inner =
        value.as_sequence().into_iter().flatten().chain(value.as_mapping().into_iter().flat_map(BTreeMap::values));
    inner.for_each(|element| each_string(&element.clone().marked(value.marks()), visit));
}

/// Whether an entry is something that a module's code might read, not configuration or litter.
fn is_content(entry: &Entry) -> bool {
    matches!(entry.kind, FileKind::File | FileKind::Folder)
        && !is_litter(&entry.name)
        && Role::of(&entry.name).is_none()
}

/// Whether an editor, an engine, git or a build leaves a file of this name behind.
pub(super) fn is_litter(name: &str) -> bool {
    name.starts_with("..")
        || name.starts_with(".#")
        || name.starts_with(".terraform")
        || name.ends_with('~')
        || (name.starts_with('#') && name.ends_with('#'))
        || [".swp", ".swo", ".tfstate", ".tfstate.backup", ".tfplan"].iter().any(|ending| name.ends_with(ending))
        || matches!(
            name,
            ".git" | ".gitignore" | ".gitattributes" | ".DS_Store" | generated::LOCK | generated::IN_PLACE
        )
}

/// The text after each `${path.module}` of a template. Where more is interpolated into the path, it is the folder so far.
fn paths_in_template(expr: &Expr) -> Vec<&str> {
    let ExprKind::Template(parts) = &expr.kind else { return Vec::new() };
    let is_own_folder =
        |inner: &Expr| matches!(inner.as_path(), Some(("path", [step])) if step.attribute() == Some("module"));
    let paths = (0..parts.len()).filter_map(|index| match &parts[index..] {
        [Part::Interpolation(inner, _), Part::Text(text), rest @ ..]
            if is_own_folder(inner) && text.starts_with('/') =>
        {
            let goes_on = !rest.is_empty() && !text.contains(char::is_whitespace);
            if goes_on { text.rsplit_once('/').map(|(folder, _)| folder) } else { Some(text.as_str()) }
        }
        _ => None,
    });
    paths.collect()
}
