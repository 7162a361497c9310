//! Renaming a thing wherever it is named. It is done wholly or refused, and tried out in memory first.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use lsp_types::{Range, WorkspaceEdit};
use rayon::prelude::*;

use super::definition::in_library;
use super::occurrences::{Occurrence, Part, Symbol, distinct};
use super::record::{self, Record, Unit};
use super::session::Edit;
use super::view::{View, path_of};
use crate::addr::{Address, Kind, Target};
use crate::base::Engine;
use crate::base::diagnostic::{Diagnostic, Report};
use crate::base::overlay::Overlay;
use crate::base::source::{Source, Span};
use crate::check::Revision;
use crate::config::{File, Module, NodeId, Object};
use crate::syntax::{Edits, is_identifier};

pub fn prepare(view: &View) -> Result<Option<Range>, String> {
    Ok(subject(view)?.map(|found| view.range(found.place.span)))
}

fn subject(view: &View) -> Result<Option<Occurrence>, String> {
    let found = view.occurrence();
    match found.as_ref().map(|found| found.symbol.kind) {
        Some(Kind::Step) => Err("a step's name is in the state; change it by hand, and add `renamed_from`".to_owned()),
        Some(Kind::Provider) => {
            Err("a provider's alias is in the state, which has no way to follow a new one".to_owned())
        }
        _ => Ok(found),
    }
}

pub fn rename(view: &View, name: &str) -> Result<Option<WorkspaceEdit>, String> {
    let Some(start) = subject(view)? else { return Ok(None) };
    let old = start.symbol.address();
    // The whole address may have been typed.
    let name = name.strip_prefix(old.to_string().strip_suffix(old.name).unwrap_or_default()).unwrap_or(name);
    if !is_identifier(name) {
        return Err(format!("`{name}` is no name: start with a letter or `_`, and use letters, digits, `_` and `-`"));
    }
    if name == old.name {
        return Ok(Some(view.session.workspace_edit(&[])));
    }
    let mut family = view.family(&start);
    if let ([only], false) = (&in_library(view, &start)[..], family.iter().any(|it| it.part == Part::Declares)) {
        family.extend(view.family(only));
    }
    if family.iter().all(|it| it.part != Part::Declares) {
        return Err(format!("{} is not declared", old.described()));
    }
    let symbols: BTreeSet<Symbol> = family.iter().map(|it| it.symbol.clone()).collect();
    // Inside `try` or `lookup`, the old name would fail with no error.
    if let Some(Occurrence { place, .. }) = (old.kind == Kind::Output).then(|| view.reader_of_all(&symbols)).flatten() {
        let (text, file, line) = (place.source.slice(place.span), &place.source.name, place.start().line);
        return Err(format!(
            "`{text}` is read as a whole in `{file}`, line {line}, so not every use can be found; rename it by hand"
        ));
    }
    let renamed = distinct(family).into_iter().filter(|it| it.part != Part::Remembers);
    let mut edits: Vec<Edit> =
        renamed.map(|it| Edit { path: it.path, place: it.place, text: name.to_owned() }).collect();
    for symbol in &symbols {
        let more = view.with_root(&symbol.unit, |workspace, root, recipe| {
            let module = root.tree.nodes()[symbol.node].module;
            let manifests = recipe
                .iter()
                .flat_map(|it| it.includes.iter().map(|path| workspace.loader.file(path, Default::default())));
            let code = root.tree.nodes().iter().flat_map(|node| &node.module.units).map(|unit| unit.file);
            let is_twin = |own: &File, other: &File| other.stem() == own.stem() && other.role.tofu != own.role.tofu;
            let beside = |own: &File| workspace.loader.folder(&own.folder, module.engine.dialect()).files.iter();
            let mut twins = code.clone().flat_map(|own| beside(own).filter(move |other| is_twin(own, other)));
            if let Some(twin) = twins.find(|file| file.source().text.contains(old.name)) {
                return Err(format!(
                    "only the other engine loads `{}`, which may use the name; rename it by hand",
                    twin.source().name
                ));
            }
            let mut files = code.chain(recipe.map(|it| it.file)).chain(manifests);
            match files.find(|file| file.has_in_damage(old.name)) {
                Some(file) => {
                    Err(format!("mend the syntax error in `{}` first: that block may use the name", file.source().name))
                }
                None => in_module(module, old, Address { name, ..old }),
            }
        });
        edits.extend(more.transpose()?.into_iter().flatten());
    }
    let of_root = |it: &&Symbol| it.kind == Kind::Variable && it.node == NodeId::ROOT.index();
    symbols.iter().filter(of_root).try_for_each(|symbol| keeps_its_value(view, symbol, name))?;
    let identity = |edit: &Edit| (record::real(view.revision.loader(), &edit.path), edit.place.span);
    edits.sort_by_cached_key(identity);
    edits.dedup_by_key(|edit| identity(edit));
    if let Some(edit) = edits.iter().find(|edit| !view.area.may_edit(&edit.path)) {
        return Err(format!("`{}` names it too, and that file is fetched or read-only", edit.place.source.name));
    }
    try_out(view, &edits, symbols.into_iter().map(|symbol| symbol.unit).collect())?;
    Ok(Some(view.session.workspace_edit(&edits)))
}

/// A variable that gains or loses a value may still pass the check.
fn keeps_its_value(view: &View, variable: &Symbol, name: &str) -> Result<(), String> {
    if let Some(file) = view.unread_values(&variable.unit, [&variable.name, name]) {
        return Err(format!("mend `{file}` first: it cannot be read whole, and may set the variable"));
    }
    view.setting(&variable.unit, name).map_or(Ok(()), |Occurrence { place, .. }| {
        let (file, line) = (&place.source.name, place.start().line);
        Err(format!("`{file}`, line {line}, already sets `{name}`, and the variable would take that value"))
    })
}

/// What one module needs besides the new name: a `moved` block, so that no object is destroyed.
fn in_module(module: &Module, old: Address, new: Address) -> Result<Vec<Edit>, String> {
    if let Some(other) = module.get(new) {
        return Err(format!("there is already {} in `{}`", new.described(), other.place().source.name));
    }
    let Some(object) = module.get(old).filter(|_| matches!(old.kind, Kind::Resource | Kind::Module)) else {
        return Ok(Vec::new());
    };
    let (file, end) = (object.base.unit.file, object.base.block.map_or(0, |block| block.span().end()));
    if module.engine == Engine::Legacy || file.role.json {
        let why = if file.role.json { "none is written into JSON" } else { "Terraform 0.11 has none" };
        return Err(format!("without a `moved` block `{old}` would be destroyed, and {why}"));
    }
    let is = |target: Option<&Target>, address| {
        target.is_some_and(|it| it.path.len() == 1 && !it.has_keys() && it.first() == address)
    };
    let is_reverse =
        |it: &&Object| it.refactoring().is_some_and(|it| is(it.source(), new) && is(it.destination(), old));
    // Going back to the name before turns that move round, since the two together would be a loop.
    if let Some(block) = module.all(Kind::Moved).find(is_reverse).and_then(Object::refactoring) {
        let ends = block.from.iter().zip([old]).chain(block.to.iter().zip([new]));
        return Ok(ends
            .map(|(end, to)| Edit {
                path: path_of(end.written.unit.file),
                place: end.written.place(),
                text: to.to_string(),
            })
            .collect());
    }
    if let Some(earlier) = module.all(Kind::Moved).find(|it| it.refactoring().is_some_and(|it| is(it.source(), new))) {
        let place = earlier.place();
        return Err(format!(
            "the `moved` block in `{}`, line {}, leads away from `{new}`; remove it once every state has been applied",
            place.source.name,
            place.start().line
        ));
    }
    let at = file.source().line(file.source().line_of(end)).end();
    let text = format!("\n\nmoved {{\n  from = {old}\n  to   = {new}\n}}");
    Ok(vec![Edit { path: path_of(file), place: file.place(Span::new(at, at)), text }])
}

/// The new name may clash with one in another recipe, or be reserved. A check finds that.
fn try_out(view: &View, edits: &[Edit], mut units: BTreeSet<Unit>) -> Result<(), String> {
    let mut by_file: BTreeMap<PathBuf, (&Source, Edits)> = BTreeMap::new();
    for edit in edits {
        let real = record::real(view.revision.loader(), &edit.path);
        by_file.entry(real).or_insert((&edit.place.source, Edits::default())).1.replace(edit.place.span, &edit.text);
    }
    let records = view.area.ledger.records.iter();
    units.extend(
        records.filter(|(_, it)| by_file.keys().any(|path| it.reads.contains(path))).map(|(unit, _)| unit.clone()),
    );
    let texts = by_file
        .into_iter()
        .map(|(path, (source, edits))| (path, edits.apply(&source.text, Span::new(0, source.text.len())).into()));
    let after =
        view.area.revision().revised(Arc::new(Overlay::new(Arc::clone(view.area.loader().files())).with(texts)));
    let (engines, options) = (view.area.ledger.engines, &view.session.options);
    let errors = |revision: &Revision| -> Vec<Diagnostic> {
        let all = revision.with(|it| {
            units.par_iter().flat_map_iter(|unit| Record::of(unit, it, engines, options).diagnostics).collect()
        });
        Report::new(all).diagnostics().iter().filter(|found| found.is_error()).cloned().collect()
    };
    let mut known = errors(view.area.revision());
    for found in errors(&after) {
        match known.iter().position(|old| old.code == found.code && old.place.source.name == found.place.source.name) {
            Some(index) => _ = known.remove(index),
            None => {
                let (file, line) = (&found.place.source.name, found.place.start().line);
                return Err(format!("the new name would break `{file}`, near line {line}: {}", found.message));
            }
        }
    }
    Ok(())
}
