//! Quick fixes: add the missing module, take the spelling, silence the finding.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lsp_types::{ApplyWorkspaceEditParams, CodeAction, CodeActionContext, CodeActionKind, Range};
use serde::{Deserialize, Serialize};

use super::area::Area;
use super::diagnostics;
use super::record::recipe_named;
use super::scope::expression;
use super::session::{Edit, Session};
use super::view::View;
use crate::addr::{Address, Kind, Reference};
use crate::author::insertion;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::{Place, Span};
use crate::base::{Engine, spelling};
use crate::check::Workspace;
use crate::config::{self, Folder, Module, Role};
use crate::syntax::Dialect;
use crate::syntax::cursor::is_between_tokens;

pub const ADD_MODULE: &str = "assemble.addModule";
/// What a line of help puts before the name that was probably meant.
const SUGGESTIONS: [&str; 3] = ["did you mean `", "this stage has `", "that is a data source: write `"];

/// A module that some recipes are to gain.
#[derive(Serialize, Deserialize)]
pub struct Addition {
    pub project: PathBuf,
    pub module: String,
    /// The stage, by recipe.
    pub stages: BTreeMap<String, String>,
}

impl Addition {
    /// A stage that several recipes include is edited once, and a recipe that has the module by now is left out.
    pub fn edits(&self, area: &Area, workspace: &Workspace) -> Vec<Edit> {
        let (mut seen, mut edits) = (BTreeSet::new(), Vec::new());
        for (recipe, stage) in
            self.stages.iter().filter_map(|(name, stage)| Some((recipe_named(workspace, name)?, stage)))
        {
            let has_it = recipe.stages.iter().flat_map(|stage| &stage.modules).any(|it| it.name == self.module);
            let Some(place) = recipe.stages.iter().find(|it| it.name == stage && !has_it).map(|it| &it.place) else {
                continue;
            };
            let path = area.path_of(&place.source.name);
            let file = workspace.loader.file(&path, Role::default());
            let is_whole = |span: Span| !file.damaged().iter().any(|it| it.contains(span));
            let block = file.body().blocks_of("stage").find(|block| block.header.contains(place.span));
            let is_sound = |it: &&crate::syntax::Block| {
                is_whole(it.header)
                    || it.body.value("modules").is_some_and(|list| file.source().slice(list.span).ends_with(']'))
            };
            let block =
                block.filter(|_| area.may_edit(&path) && seen.insert((path.clone(), place.span))).filter(is_sound);
            for (at, text) in
                block.into_iter().flat_map(|block| insertion::add_modules(file.source(), block, &[&self.module]))
            {
                edits.push(Edit { path: path.clone(), place: file.place(Span::new(at, at)), text });
            }
        }
        edits
    }

    pub fn title(&self) -> String {
        let stages: BTreeSet<&String> = self.stages.values().collect();
        let stage = if let [only] = Vec::from_iter(stages)[..] { format!("stage `{only}` of ") } else { String::new() };
        let recipes = crate::base::diagnostic::listed(self.stages.keys()).replace('`', "");
        format!("Add module `{}` to {stage}{recipes}", self.module)
    }

    pub fn request(&self, session: &Session) -> Option<ApplyWorkspaceEditParams> {
        let area = session.areas.iter().find(|area| area.is_project && area.root == self.project)?;
        let edits = area.draft(&session.documents).with(|workspace| self.edits(area, workspace));
        (!edits.is_empty())
            .then(|| ApplyWorkspaceEditParams { label: Some(self.title()), edit: session.workspace_edit(&edits) })
    }
}

/// Calls `visit` with each address that a library module declares.
pub fn each_declared<'a>(folder: &'a Folder, visit: &mut dyn FnMut(Address<'a>)) {
    for file in folder.loaded_by(Engine::Either).filter(|file| !file.role.overrides) {
        Module::declarations(config::Unit { file, stage: 0 }, &mut |declared| visit(declared.address));
    }
}

/// Whether a root could take this module, which it cannot if both declare one thing.
pub fn fits(folder: &Folder, root: &Module) -> bool {
    let mut fits = true;
    each_declared(folder, &mut |address| fits &= root.get(address).is_none());
    fits
}

pub fn quick_fixes(view: &View, range: Range, context: &CodeActionContext) -> Vec<CodeAction> {
    let (session, area, mut actions) = (view.session, view.area, Vec::new());
    let is_wanted = |kind: &CodeActionKind| CodeActionKind::QUICKFIX.as_str().starts_with(kind.as_str());
    if context.only.as_ref().is_some_and(|kinds| !kinds.iter().any(is_wanted)) {
        return actions;
    }
    for found in area.ledger.report().diagnostics() {
        let is_here = |(path, place): &(PathBuf, &Place)| {
            let own = session.range(path, place);
            own.start.line <= range.end.line && range.start.line <= own.end.line && view.is_at(path)
        };
        let Some((path, place)) = diagnostics::places(session, area, found).into_iter().find(is_here) else { continue };
        let fixes = additions(view, found).into_iter().chain(spellings(area, found)).chain(silence(area, found));
        for (title, edits) in
            fixes.filter(|(_, edits)| !edits.is_empty() && edits.iter().all(|it| area.may_edit(&it.path)))
        {
            actions.push(CodeAction {
                title,
                kind: Some(CodeActionKind::QUICKFIX),
                diagnostics: Some(vec![diagnostics::converted(session, area, found, &path, place)]),
                edit: Some(session.workspace_edit(&edits)),
                ..CodeAction::default()
            });
        }
    }
    actions
}

type Fix = (String, Vec<Edit>);

fn additions(view: &View, found: &Diagnostic) -> Vec<Fix> {
    let mut by_module: BTreeMap<String, BTreeMap<String, String>> = BTreeMap::new();
    let written = found.place.source.slice(found.place.span);
    let (path, expr) = (view.area.path_of(&found.place.source.name), expression(written));
    let is_in_recipe = crate::author::formatting::is_manifest(&view.area.root, &path);
    let reference = expr.as_ref().and_then(|expr| Reference::parse(expr, Engine::Either, is_in_recipe)?.address());
    // An input's key names a variable, and a provider's reference looks like that of a resource.
    let provider = expr.as_ref().and_then(crate::addr::reference::provider);
    let addresses = [reference, provider, Some(Address::new(Kind::Variable, written.trim_matches('"')))];
    let is_about = |address: &Address| found.message.contains(&address.described());
    let Some(address) =
        addresses.into_iter().flatten().find(is_about).filter(|_| found.code == Code::UndeclaredReference)
    else {
        return Vec::new();
    };
    for name in &found.stages {
        view.with_root(&super::record::Unit::Recipe(name.recipe.clone()), |workspace, root, recipe| {
            let (library, module, recipe) = (workspace.catalog.library_of(recipe?), root.tree.root().module, recipe?);
            // A child module has names of its own, and a step sees only the stages before it.
            (is_in_recipe || module.units.iter().any(|it| it.file.source().name == found.place.source.name))
                .then_some(())?;
            let is_in_step =
                module.all(Kind::Step).any(|step| step.uses.iter().any(|it| is_at(&it.place(), &found.place)));
            let stage = recipe.stage_index(&name.stage).ok()?.checked_sub(usize::from(is_in_step))?;
            for supplier in library.suppliers(address, module.engine.dialect()) {
                if fits(library.load(supplier, Dialect::Current), module)
                    && !is_child(view.area, &library.folder(supplier), supplier, workspace)
                {
                    by_module
                        .entry(supplier.to_owned())
                        .or_default()
                        .insert(name.recipe.clone(), recipe.stages[stage].name.to_owned());
                }
            }
            Some(())
        });
    }
    let fix = |(module, stages)| {
        let addition = Addition { project: view.area.root.clone(), module, stages };
        (addition.title(), view.revision.with(|workspace| addition.edits(view.area, workspace)))
    };
    by_module.into_iter().map(fix).collect()
}

/// Whether recipes reach this module only by calling it, so that its names are its own.
pub fn is_child(area: &Area, folder: &Path, name: &str, workspace: &Workspace) -> bool {
    let mut users = area.ledger.records.iter().filter(|(_, record)| record.folders.iter().any(|own| own == folder));
    users.next().is_some_and(|(unit, _)| match unit {
        super::record::Unit::Recipe(recipe) => recipe_named(workspace, recipe)
            .is_some_and(|recipe| recipe.stages.iter().flat_map(|stage| &stage.modules).all(|it| it.name != name)),
        _ => false,
    })
}

fn is_at(one: &Place, other: &Place) -> bool {
    one.span == other.span && one.source.name == other.source.name
}

fn spellings(area: &Area, found: &Diagnostic) -> Vec<Fix> {
    let meant =
        found.help.iter().filter_map(|help| SUGGESTIONS.iter().find_map(|it| help.split_once(it)?.1.split('`').next()));
    let passed = found.help.iter().filter(|_| found.code == Code::MissingTemplateVariable);
    let passed = passed.flat_map(|help| help.split('`').skip(1).step_by(2));
    let used = found.related.first().map_or("", |(place, _)| place.source.slice(place.span));
    let meant = meant.chain(spelling::nearest(used.split(['.', '[']).next().unwrap_or_default(), passed));
    let fix = |meant: &str| {
        // A template's variable is misspelled in the template, though the fault is at the call.
        let inside = found.related.iter().map(|(place, _)| place).filter(|_| found.message.starts_with("in "));
        let all = inside.chain([&found.place]).flat_map(|place| misspelled(place, meant));
        let (distance, place) = all.min_by_key(|(distance, _)| *distance)?;
        let is_sure = distance <= 3
            || meant.contains(place.source.slice(place.span))
            || place.span.range().len() + 2 >= found.place.span.range().len();
        let edit = Edit { path: area.path_of(&place.source.name), place, text: meant.to_owned() };
        is_sure.then(|| (format!("Change to `{meant}`"), vec![edit]))
    };
    BTreeSet::from_iter(meant).into_iter().filter_map(fix).collect()
}

/// The parts of a place that `meant` may be for, each with its distance from that. Later ones come first.
fn misspelled(place: &Place, meant: &str) -> Vec<(usize, Place)> {
    let text = place.source.slice(place.span);
    let is_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let is_whole = !text.contains(['\n', '(', '$', '{']);
    let parts = [text.trim_matches('"')].into_iter().filter(|_| is_whole);
    let parts = parts.chain(text.rsplit(|c| !is_name(c) && c != '.')).chain(text.rsplit(|c| !is_name(c)));
    // An address takes the place of an address, and a name that of a name.
    let is_alike = |part: &&str| {
        !part.is_empty() && *part != meant && (!meant.contains('.') || part.contains('.') || *part == text)
    };
    let located = parts.filter(is_alike).map(|part| {
        let start = place.span.start() + (part.as_ptr().addr() - text.as_ptr().addr());
        (strsim::osa_distance(part, meant), Place::new(&place.source, Span::new(start, start + part.len())))
    });
    located.collect()
}

fn silence(area: &Area, found: &Diagnostic) -> Option<Fix> {
    let source = &found.place.source;
    let line = source.line(source.line_of(found.place.span.start()));
    let takes_comments =
        !source.name.ends_with(".json") && !source.text.is_empty() && is_between_tokens(&source.text, line.start());
    let text = source.slice(line);
    let comment = format!("{}# assemble:ignore {}\n", &text[..text.len() - text.trim_start().len()], found.code);
    let place = Place::new(source, Span::new(line.start(), line.start()));
    let edit = Edit { path: area.path_of(&source.name), place, text: comment };
    (found.code.can_be_ignored() && takes_comments)
        .then(|| (format!("Silence `{}` here with `assemble:ignore`", found.code), vec![edit]))
}
