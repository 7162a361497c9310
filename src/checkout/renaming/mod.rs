//! Renames a recipe: what moves with it, and the manifests that name it.

mod carrying;
mod proof;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::Project;
use crate::author::{Rewrite, free_name};
use crate::base::files::{self, FileKind};
use crate::base::moved::Moved;
use crate::base::overlay::Overlay;
use crate::base::source::Span;
use crate::check::{Options, Workspace};
use crate::config::{File, Role};
use crate::eval::root::Defaults;
use crate::project::layout::{BLUEPRINTS, WORK};
use crate::project::recipe::Recipe;
use crate::syntax::quote;

/// A rename that is proven to change no object.
pub struct Renaming {
    /// Each recipe and variant, with its new name.
    pub names: Vec<(String, String)>,
    /// Files and whole folders, from and to, as a user would think of them.
    pub shown: Vec<(String, String)>,
    pub rewrites: Vec<Rewrite>,
    /// The same entry by entry, since a blueprint's folder may hold those of other recipes.
    moves: Vec<(PathBuf, PathBuf)>,
    /// The recipes whose blueprints must be built again, by their new names.
    stale: Vec<String>,
}

/// The bytes of a manifest, with these strings in place of others. A string that names a recipe lies on one line.
fn replaced(file: &File, saved: &[u8], edits: &[(Span, String)]) -> Vec<u8> {
    let source = file.source();
    let mut lines: Vec<Vec<u8>> = saved.split_inclusive(|byte| *byte == b'\n').map(<[u8]>::to_vec).collect();
    for (span, new) in edits.iter().rev() {
        let (number, old) = (source.line_of(span.start()), source.slice(*span));
        let earlier = source.text[source.line(number).start()..span.start()].matches(old).count();
        let Some(line) = lines.get_mut(number - 1) else { continue };
        if let Some(at) = (0..line.len()).filter(|at| line[*at..].starts_with(old.as_bytes())).nth(earlier) {
            line.splice(at..at + old.len(), new.bytes());
        }
    }
    lines.concat()
}

impl Renaming {
    pub fn of(project: &Project, old: &str, new: &str, options: &Options) -> Result<Self> {
        let (workspace, root) = (project.workspace(), project.root());
        let old = workspace.catalog.plain_name(old);
        ensure!(
            !old.contains('@') && !new.contains('@'),
            "`mv` renames a recipe with all its environments and variants, so leave out the `@`"
        );
        let family: Vec<&Recipe> = workspace.roster().iter().filter(|recipe| recipe.base() == old).collect();
        if family.is_empty() {
            let known = workspace.roster().iter().map(Recipe::base);
            let hint = crate::base::spelling::hint(&old, known).map(|hint| format!("; {hint}"));
            bail!("there is no recipe `{}`{}", old.escape_debug(), hint.unwrap_or_default());
        }
        let new = free_name(&workspace, new)?;
        let renamed = |recipe: &&Recipe| (recipe.name.clone(), format!("{new}{}", &recipe.name[old.len()..]));
        let mut renaming = Self {
            names: family.iter().map(renamed).collect(),
            shown: Vec::new(),
            rewrites: mentions(&workspace, &old, &new)?,
            moves: Vec::new(),
            stale: Vec::new(),
        };
        renaming.add(project, &workspace.catalog.path(&old), &workspace.catalog.path(&new))?;
        for (old, new) in renaming.names.clone() {
            let flat = old.replace('/', "-");
            let mut stems = vec![&old];
            stems.extend((flat != old && workspace.position(&flat).is_none()).then_some(&flat));
            for ending in ["tfvars", "tfvars.json"] {
                let path = |stem: &str| root.join(format!("vars/{stem}.{ending}"));
                ensure!(!path(&new).exists(), "`vars/{new}.{ending}` is there already, so nothing was moved");
                stems.iter().try_for_each(|stem| renaming.add(project, &path(stem), &path(&new)))?;
            }
            let stays = family.iter().any(|recipe| recipe.name == old && recipe.placement.blueprint.is_some());
            for folder in [BLUEPRINTS, WORK].into_iter().filter(|folder| !stays || *folder == WORK) {
                renaming.add_folder(project, &workspace, &root.join(folder), (&old, &new))?;
            }
        }
        let edited = renaming.rewrites.iter().map(|it| (it.path.clone(), it.new.clone()));
        let below = Arc::new(Overlay::new(Arc::clone(workspace.loader.files())).with(edited));
        let loader = workspace.loader.revised(Arc::new(Moved { below, moves: renaming.moves.clone() }));
        let after = Workspace::new(&loader, root);
        renaming.stale = proof::same_objects(&workspace, &after, &renaming.names, options)?;
        let is_built = |recipe: Recipe| loader.files().kind(&recipe.folder_in(root)) == FileKind::Folder;
        renaming.stale.retain(|name| after.catalog.find(name).is_ok_and(is_built));
        for (recipe, (_, new)) in family.iter().zip(renaming.names.clone()) {
            let Ok(renamed) = after.catalog.find(&new) else { continue };
            let backends = [
                workspace.backend(recipe, options, Defaults::Trusted),
                after.backend(&renamed, options, Defaults::Trusted),
            ];
            for (from, to) in proof::state_moves(root, (&recipe.name, &new), &backends)? {
                ensure!(!to.exists(), "`{}` is there already, so nothing was moved", files::relative(&to, root));
                if renaming.moves.iter().all(|(own, _)| *own != from) {
                    renaming.add(project, &from, &to)?;
                }
            }
        }
        Ok(renaming)
    }

    /// Nothing is added for a path that is not there.
    fn add(&mut self, project: &Project, from: &Path, to: &Path) -> Result<()> {
        if self.add_quietly(project, from, to)? {
            self.shown.push((files::relative(from, project.root()), files::relative(to, project.root())));
        }
        Ok(())
    }

    fn add_quietly(&mut self, project: &Project, from: &Path, to: &Path) -> Result<bool> {
        let Ok(found) = from.symlink_metadata() else { return Ok(false) };
        let [old, new] = [from, to].map(|path| files::relative(path, project.root()));
        let is_taken = to.symlink_metadata().is_ok() || self.moves.iter().any(|(_, own)| own == to);
        ensure!(!is_taken, "`{new}` is there already, so nothing was moved");
        // The work folder's links are made anew by each run.
        let would_break = found.is_symlink()
            && !old.starts_with(WORK)
            && from.read_link()?.is_relative()
            && from.read_link().is_ok_and(|target| {
                let from_folder = |link: &Path| files::join(link.parent().unwrap_or(link), &target);
                from_folder(from) != from_folder(to)
            });
        ensure!(!would_break, "`{old}` is a link that would lead elsewhere from `{new}`, so nothing was moved");
        self.moves.push((from.to_path_buf(), to.to_path_buf()));
        Ok(true)
    }

    fn add_folder(
        &mut self,
        project: &Project,
        workspace: &Workspace,
        top: &Path,
        (old, new): (&str, &str),
    ) -> Result<()> {
        let mut has_any = false;
        for entry in std::fs::read_dir(top.join(old)).into_iter().flatten().flatten() {
            let inner = format!("{old}/{}", entry.file_name().to_string_lossy());
            let is_anothers = workspace.roster().iter().any(|it| Path::new(&it.name).starts_with(&inner));
            if !is_anothers {
                has_any |= self.add_quietly(project, &entry.path(), &top.join(new).join(entry.file_name()))?;
            }
        }
        let name = |name: &str| format!("{}/", files::relative(&top.join(name), project.root()));
        self.shown.extend(has_any.then(|| (name(old), name(new))));
        Ok(())
    }
}

/// The manifests with an `include` or a `dependency` that names the recipe, as they must be.
fn mentions(workspace: &Workspace, old: &str, new: &str) -> Result<Vec<Rewrite>> {
    let (catalog, disk) = (&workspace.catalog, workspace.loader.files());
    let mut rewrites = BTreeMap::new();
    for path in catalog.manifests().iter().map(|name| catalog.path(name)) {
        let file = workspace.loader.file(&path, Role::default());
        let includes = file.body().blocks_of("include").filter_map(|block| block.labels.first());
        let producers = file.body().blocks_of("dependency").filter_map(|block| block.body.value("recipe"));
        let written = includes
            .map(|label| (label.span, &**label))
            .chain(producers.filter_map(|it| Some((it.span, it.as_str()?))));
        let edit = |(span, typed): (Span, &str)| {
            let name = catalog.plain_name(typed);
            let rest = name.strip_prefix(old).filter(|rest| rest.is_empty() || rest.starts_with('@'))?;
            let (whole, is_quoted) = (quote(&format!("{new}{rest}")), file.source().slice(span).starts_with('"'));
            let is_inside_quotes = !is_quoted && file.source().text[..span.start()].ends_with('"');
            Some((span, if is_inside_quotes { whole[1..whole.len() - 1].to_owned() } else { whole }))
        };
        let mut edits: Vec<(Span, String)> = written.filter_map(edit).collect();
        edits.sort_by_key(|(span, _)| span.start());
        if !edits.is_empty() {
            let (path, old) = (disk.resolve(&path)?, disk.read(&path, u64::MAX)?);
            let (name, new) = (workspace.loader.name(&path), replaced(file, &old, &edits));
            rewrites.insert(path.clone(), Rewrite { path, name, old, new });
        }
    }
    Ok(rewrites.into_values().collect())
}
