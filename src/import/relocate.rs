//! Copies each Terraform file to its new folder, with its paths changed so that they lead where they did.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::assets::Assets;
use super::backend;
use super::draft::{Content, Draft};
use super::layout::{Item, Layout, Link, Old, local_source, unique};
use super::mentions::{self, Base, Form, Mention, Usage};
use super::notes::{Notes, Topic};
use super::placement::{Placement, module_folder};
use super::values::Loaded;
use crate::addr::Kind;
use crate::analysis::Analyzer;
use crate::base::Engine;
use crate::base::files::{self, Files};
use crate::base::source::Span;
use crate::config::{Argument, File, Unit};
use crate::project::library;
use crate::project::recipe::backend::local_state;
use crate::syntax::{self, Block, Edits, Expr, ExprKind};
use crate::value::Marks;

/// A file on its way to a folder of the project.
struct Move<'p, 'a> {
    link: Link<'a>,
    folder: PathBuf,
    name: &'p str,
    /// The roots that load it, by index.
    users: &'p [usize],
    is_own: bool,
    /// The old folder of the child module that it is part of.
    child: Option<&'p Path>,
}

struct Relocator<'r, 'a> {
    old: Old<'a>,
    layout: &'r Layout<'a>,
    placement: &'r Placement<'a>,
    /// One for each root, with its values.
    roots: Vec<Loaded<'a>>,
    /// The recipe that each local state of the old tree goes to.
    states: &'r BTreeMap<PathBuf, &'r str>,
    assets: Assets<'a>,
    notes: &'r mut Notes,
    /// The local that stands for a root's own folder in shared files, and the roots that need it.
    local: String,
    anchored: BTreeSet<usize>,
}

/// Adds the library and the child modules to the draft. Gives the roots whose own module got a generated file.
pub fn run<'a>(
    old: Old<'a>,
    layout: &Layout<'a>,
    placement: &Placement<'a>,
    states: &BTreeMap<PathBuf, &str>,
    draft: &mut Draft,
    notes: &mut Notes,
) -> Result<BTreeSet<usize>> {
    let moves = moves(old, placement, draft, notes)?;
    let roots: Vec<Loaded> = layout.roots.iter().map(|root| Loaded::of(old, root)).collect();
    let local =
        unique("root_folder", |name| !roots.iter().any(|root| root.module.names(Kind::Local).any(|own| own == name)));
    let assets = Assets::new(old.origin);
    let mut relocator =
        Relocator { old, layout, placement, roots, states, assets, notes, local, anchored: BTreeSet::new() };
    let mentions: Vec<Vec<Mention>> = moves.iter().map(|file| relocator.mentions(file)).collect();
    for (file, mentions) in moves.iter().zip(mentions) {
        let content = relocator.content(file, &mentions);
        let path = file.folder.join(file.name);
        if old.origin.is_ignored(&file.link.real) {
            draft.ignore(&path);
            let text = format!(
                "git ignored it, so the new .gitignore lists `{}`; commit it or move it out before a build",
                path.display()
            );
            relocator.notes.add(Topic::Attention, old.origin.name(&file.link.real), text);
        }
        draft.note_source(&file.link.real, &path);
        draft.add(path, content)?;
    }
    let Relocator { mut assets, local, anchored, notes, .. } = relocator;
    for &root in &anchored {
        let folder = module_folder(&placement.own[root]);
        let name = unique(&local, |name| !draft.has(&folder.join(format!("{name}.tf"))));
        let value = if old.engine == Engine::Legacy { "\"${path.module}\"" } else { "path.module" };
        let text = format!("# Shared modules find this recipe's own files here.\nlocals {{\n  {local} = {value}\n}}\n");
        draft.add(folder.join(format!("{name}.tf")), Content::Text(text))?;
    }
    if layout.has_library {
        assets.library(&old.origin.root.join(library::FOLDER), Path::new(library::FOLDER), notes);
    }
    assets.finish(layout, placement, draft, notes)?;
    Ok(anchored)
}

fn moves<'p, 'a>(
    old: Old<'a>,
    placement: &'p Placement<'a>,
    draft: &mut Draft,
    notes: &mut Notes,
) -> Result<Vec<Move<'p, 'a>>>
where
    'a: 'p,
{
    let mut moves = Vec::new();
    for placed in &placement.files {
        let (link, folder) = (placed.link.clone(), module_folder(&placed.module));
        moves.push(Move { link, folder, name: &placed.name, users: &placed.users, is_own: placed.is_own, child: None });
    }
    for (child, users) in &placement.children {
        for file in old.files(child) {
            let folder = placement.child_home(child);
            match old.item(file, notes) {
                Item::File(link) => {
                    moves.push(Move { link, folder, name: &file.name, users, is_own: true, child: Some(child) })
                }
                // Without the file the module might still be valid, and a plan would delete what the file declared.
                Item::Missing { why, .. } | Item::Remark(why) => {
                    let text = format!(
                        "# Put the linked file in place of this one.\nbroken_link {} {{}}\n",
                        syntax::quote(&why)
                    );
                    draft.add(folder.join(&file.name), Content::Text(text))?;
                }
            }
        }
    }
    Ok(moves)
}

impl<'r, 'a> Relocator<'r, 'a> {
    /// The folders that a base stood for, one for each root that loads the file.
    fn starts(&self, file: &Move, base: Base) -> Vec<PathBuf> {
        let users = if file.users.is_empty() { &[0] } else { file.users };
        let roots = users.iter().map(|&user| &self.layout.roots[user]);
        match (base, file.child) {
            (Base::Module, Some(child)) => vec![child.to_path_buf()],
            (Base::Module | Base::Root, _) => roots.map(|root| root.folder.clone()).collect(),
            (Base::Cwd | Base::Bare, _) => roots.map(|root| root.working.clone()).collect(),
        }
    }

    fn targets(&self, file: &Move, base: Base, path: &str) -> Vec<PathBuf> {
        self.starts(file, base).iter().map(|start| self.old.origin.real(&files::join(start, path))).collect()
    }

    fn mentions(&mut self, file: &Move<'_, 'a>) -> Vec<Mention<'a>> {
        let exists =
            |base, path: &str| self.targets(file, base, path).iter().any(|target| self.old.origin.exists(target));
        let is_read = |call: &Block, variable: &str| {
            let children = local_source(call).into_iter().flat_map(|(_, path)| self.targets(file, Base::Module, path));
            children.flat_map(|child| self.old.files(&child)).any(|inner| mentions::reads(inner, variable))
        };
        let mentions = mentions::find(file.link.file, &exists, &is_read);
        for mention in
            mentions.iter().filter(|mention| mention.usage == Usage::Written && matches!(mention.form, Form::Whole))
        {
            self.assets.written.extend(self.targets(file, mention.base, mention.path));
        }
        mentions
    }

    fn content(&mut self, file: &Move<'_, 'a>, mentions: &[Mention<'a>]) -> Content {
        let (parsed, mut edits) = (file.link.file, Edits::default());
        for mention in mentions {
            let trouble = match mention.form {
                _ if mention.usage == Usage::State => self.state(file, mention, &mut edits),
                // A blueprint's path ends as its old root's did, and that end is what code takes of it.
                Form::Expression
                    if mention.base == Base::Cwd && matches!(mention.usage, Usage::Name | Usage::Other) =>
                {
                    Ok(())
                }
                Form::Computed(expr) => self.computed(file, mention, expr, &mut edits),
                _ => self.literal(file, mention, &mut edits),
            };
            trouble.unwrap_or_else(|text| self.warn(file, mention.span, text));
        }
        for (source, path) in parsed.body().blocks.iter().filter_map(local_source) {
            self.source(file, source, path, &mut edits).unwrap_or_else(|text| self.warn(file, source.span, text));
        }
        if file.child.is_none() && !file.users.is_empty() {
            backend::cut(parsed, &mut edits);
        }
        let source = parsed.source();
        let whole = Span::new(0, source.text.len());
        if !edits.touch(whole) {
            return Content::Copy(file.link.real.clone());
        }
        let text = edits.apply(&source.text, whole);
        Content::Text(if source.saved.crlf { text.replace('\n', "\r\n") } else { text })
    }

    fn warn(&mut self, file: &Move, span: Span, text: String) {
        let line = file.link.file.source().line_of(span.start());
        self.notes.add_at(Topic::Attention, self.old.origin.name(&file.link.real), line, text);
    }

    fn home(&self, file: &Move, path: &Path) -> PathBuf {
        if file.child.is_some() { self.placement.child_home(path) } else { self.placement.home(path) }
    }

    fn source(&mut self, file: &Move, source: &Expr, path: &str, edits: &mut Edits) -> Result<(), String> {
        let child = self.targets(file, Base::Module, path).swap_remove(0);
        if !self.old.origin.holds(&child) {
            return Err("this module lies outside the imported tree; import a folder that holds both".to_owned());
        }
        let is_called = self.placement.children.contains_key(&child);
        let home = if is_called { self.placement.child_home(&child) } else { self.home(file, &child) };
        if files::join(&file.folder, path) != home {
            let path = way(&file.folder, &home);
            edits
                .replace(source.span, syntax::quote(&if path.starts_with("../") { path } else { format!("./{path}") }));
        }
        Ok(())
    }

    /// Points a `terraform_remote_state` at the place that its state has in the project.
    fn state(&mut self, file: &Move, mention: &Mention, edits: &mut Edits) -> Result<(), String> {
        let way = |(&user, target): (&usize, PathBuf)| {
            let blueprint = Path::new(crate::blueprint::FOLDER).join(&self.layout.roots[user].name);
            Some(way(&blueprint, Path::new(&local_state(self.states.get(&target)?))))
        };
        let ways: BTreeSet<_> =
            file.users.iter().zip(self.targets(file, mention.base, mention.path)).map(way).collect();
        let Some(Some(way)) = ways.first().filter(|_| ways.len() == 1 && matches!(mention.form, Form::Whole)) else {
            return Err("this reads a local state, and each is now `state/<recipe>.tfstate`; \
                        lead there from the blueprint's folder, or use a `dependency`"
                .to_owned());
        };
        edits.replace(mention.span, syntax::escape(way));
        Ok(())
    }

    /// Copies, of a folder that holds roots, only what they are seen to read there.
    fn copy_what_is_read(&mut self, file: &Move, from: &Path, to: &Path) -> Result<(), String> {
        let (old, analyzer) = (self.old, Analyzer::new(self.old.loader));
        let sides =
            file.users.iter().map(|&user| self.layout.roots[user].side(old, &analyzer, &self.roots[user].module));
        let sides: Vec<_> = sides.collect();
        let read = old.origin.read_during(|| sides.iter().for_each(|side| drop(side.sketch(&Default::default()))));
        for (path, inside) in read.iter().filter_map(|path| Some((path, path.strip_prefix(from).ok()?))) {
            self.assets.named(path, &to.join(inside), self.notes)?;
        }
        let folder = old.origin.name(from);
        Err(format!(
            "this leads to `{folder}`, of which only the files that functions read were copied; add any that a command needs"
        ))
    }

    fn literal(&mut self, file: &Move, mention: &Mention, edits: &mut Edits) -> Result<(), String> {
        let Mention { base, path, usage, .. } = *mention;
        let (origin, starts, targets) = (self.old.origin, self.starts(file, base), self.targets(file, base, path));
        if base == Base::Bare && usage == Usage::Written {
            return Err(
                "this path now starts in the blueprint's folder, so the file will be written anew there".to_owned()
            );
        }
        let is_theirs = file.child.is_some() && base != Base::Module;
        let is_absent = !targets.iter().any(|target| origin.exists(target));
        if (is_theirs && is_absent)
            || (base == Base::Bare && targets.iter().all(|target| self.assets.written.contains(target)))
        {
            return Ok(());
        }
        if targets.iter().any(|target| !origin.holds(target)) {
            return Err(
                "this path leads out of the imported tree, so it was left as it is and nothing was copied".to_owned()
            );
        }
        let is_same = targets.iter().all(|target| *target == targets[0]);
        let is_a_roots_own = file.users.iter().any(|&user| targets[0].starts_with(&self.layout.roots[user].folder));
        let (anchor, rest, copies) = if is_same && (file.is_own || !is_a_roots_own) {
            let home = self.home(file, &targets[0]);
            let is_right = base == Base::Module && files::join(&file.folder, path) == home;
            let rest = if is_right {
                path.trim_end_matches('/').to_owned()
            } else {
                syntax::escape(&way(&file.folder, &home))
            };
            ("path.module".to_owned(), rest, vec![(targets[0].clone(), home)])
        } else if is_theirs {
            return Err(
                "this path leads to another file for each root that calls the module; pass it in as a variable"
                    .to_owned(),
            );
        } else {
            let own = |(&user, start): (&usize, &PathBuf)| {
                (files::join(start, path), files::join(&module_folder(&self.placement.own[user]), path))
            };
            let copies = file.users.iter().zip(&starts).map(own).collect();
            self.anchored.extend(file.users);
            (format!("local.{}", self.local), path.trim_end_matches('/').to_owned(), copies)
        };
        if base != Base::Module || anchor != "path.module" || rest != path.trim_end_matches('/') {
            // Terraform 0.11 has no `abspath`, and needs none.
            let anchor = if base == Base::Cwd && self.old.engine != Engine::Legacy {
                format!("abspath({anchor})")
            } else {
                anchor
            };
            edits.replace(mention.span, spelled(file.link.file, &anchor, &rest, mention.form));
        }
        let is_wanted = |(from, _): &&(PathBuf, PathBuf)| {
            !matches!(usage, Usage::Written | Usage::Name) && (!self.layout.has_library || *from != origin.root)
        };
        for (from, to) in copies.iter().filter(is_wanted) {
            if self.layout.roots.iter().any(|root| root.folder != *from && root.folder.starts_with(from))
                && !path.is_empty()
            {
                return self.copy_what_is_read(file, from, to);
            }
            if let Some((from, to)) = from
                .parent()
                .zip(to.parent())
                .filter(|_| usage == Usage::Command && path.trim_start_matches("./").contains('/'))
            {
                self.assets.folder(from, to, self.notes);
            }
            self.assets.named(from, to, self.notes)?;
        }
        Ok(())
    }

    /// A path that comes from a local or a variable gets a new start, if it is relative in every root.
    fn computed(
        &mut self,
        file: &Move<'_, 'a>,
        mention: &Mention,
        expr: &'a Expr,
        edits: &mut Edits,
    ) -> Result<(), String> {
        let users = if file.child.is_some() { &[] } else { file.users };
        let mut paths = Vec::new();
        for &user in users {
            let value = self.roots[user].evaluate(self.old, file.link.file, expr);
            let path = value
                .as_text()
                .cloned()
                .filter(|path| !value.marks().contains(Marks::MODULE_PATH) && mentions::is_relative(path));
            let from = path.as_ref().map(|path| files::join(&self.layout.roots[user].working, path.as_str()));
            paths.extend(
                path.zip(from.filter(|from| self.old.origin.exists(from))).map(|found| (user, found, value.marks())),
            );
        }
        if paths.is_empty() || self.has_base(file.link.file, expr, users[0]) {
            return Ok(());
        }
        let is_movable = |from: &Path| self.old.origin.holds(&self.old.origin.real(from)) && !self.layout.has_library;
        if paths.len() < users.len() || paths.iter().any(|(_, (_, from), marks)| marks.is_hidden() || !is_movable(from))
        {
            return Err(
                "this is given a relative path, which no longer starts in the old folder; make the value absolute"
                    .to_owned(),
            );
        }
        let anchor = if file.is_own { "path.module".to_owned() } else { format!("local.{}", self.local) };
        self.anchored.extend(users.iter().filter(|_| !file.is_own));
        let quote = quote_mark(file.link.file);
        let mut insert = |at: usize, text: String| edits.replace(Span::new(at, at), text);
        match file.link.file.source().slice(expr.span).find('"').filter(|_| matches!(expr.kind, ExprKind::Template(_)))
        {
            Some(opening) => insert(expr.span.start() + opening + 1, format!("${{{anchor}}}/")),
            None => {
                insert(expr.span.start(), format!("{quote}${{{anchor}}}/${{"));
                insert(expr.span.end(), format!("}}{quote}"));
            }
        }
        if paths.iter().any(|(_, _, marks)| marks.origin_id().is_some()) {
            self.warn(
                file,
                mention.span,
                "this path now starts in the recipe's own module, so its variable must stay relative".to_owned(),
            );
        }
        paths.iter().try_for_each(|(user, (path, from), _)| {
            self.assets.named(from, &files::join(&module_folder(&self.placement.own[*user]), path.as_str()), self.notes)
        })
    }

    /// Whether `path.root` or its kin goes into a value, through any number of locals. Those are rewritten where they stand.
    fn has_base(&self, file: &'a File, expr: &'a Expr, root: usize) -> bool {
        let (module, own) = (&self.roots[root].module, Argument { unit: Unit { file, stage: 0 }, expr });
        let inside = || module.uses().map(|(_, found)| found).filter(|found| own.holds(found));
        let behind = module.values_behind(inside()).flat_map(|object| object.uses.iter());
        inside().chain(behind).any(|found| mentions::base_of(found.expr).is_some())
    }
}

/// From one folder of the project to another path in it; empty when they are the same.
fn way(from: &Path, to: &Path) -> String {
    let top = Path::new("/");
    Some(files::relative(&top.join(to), &top.join(from))).filter(|path| path != ".").unwrap_or_default()
}

fn quote_mark(file: &File) -> &'static str {
    if file.role.json { "\\\"" } else { "\"" }
}

fn spelled(file: &File, anchor: &str, rest: &str, form: Form) -> String {
    let text = if rest.is_empty() { format!("${{{anchor}}}") } else { format!("${{{anchor}}}/{rest}") };
    match form {
        Form::Start => text + "/",
        Form::Expression if rest.is_empty() => anchor.to_owned(),
        Form::Expression => format!("{0}{text}{0}", quote_mark(file)),
        Form::Element(element) => format!("{0}{text}/${{{element}}}{0}", quote_mark(file)),
        Form::Whole | Form::Computed(_) => text,
    }
}
