//! Code that was fetched cannot be edited. Its errors stand at the call that leads there, and its warnings are left out.

use rustc_hash::FxHashMap;

use super::context::Findings;
use crate::base::diagnostic::{Diagnostic, Note};
use crate::base::source::{Place, Span};
use crate::config::{File, Loader, ModuleTree, Node};
use crate::eval::root::RESTS_ON_DEFAULT;
use crate::syntax::Body;

/// An engine passes over such a block while it has no element, so a module that others use may well have a fault there.
fn is_in_dynamic_block(body: &Body, span: Span) -> bool {
    let mut around = body.blocks.iter().filter(|block| block.inner.contains(span));
    around.any(|block| block.kind.text == "dynamic" || is_in_dynamic_block(&block.body, span))
}

pub fn relocate(tree: &ModuleTree, loader: &Loader, findings: &mut Findings) {
    let mut fetched: FxHashMap<&str, (&Node, &File)> = FxHashMap::default();
    for node in tree.nodes().iter().filter(|_| !findings.0.is_empty()) {
        let files = node.module.units.iter().map(|unit| unit.file);
        for file in files.filter(|file| node.remote.is_some() || loader.package_of(&file.folder).is_some()) {
            fetched.entry(&file.source().name).or_insert((node, file));
        }
    }
    let is_editable = |place: &Place| !fetched.contains_key(&*place.source.name);
    findings.0.retain_mut(|finding| {
        let found = &mut finding.diagnostic;
        let Some((node, file)) = fetched.get(&*found.place.source.name) else { return true };
        let is_the_users = |found: &Diagnostic| {
            found.places().any(|(place, _)| is_editable(place))
                || found.notes.iter().any(|Note { text, .. }| text == RESTS_ON_DEFAULT)
        };
        let Some(remote) = &node.remote else { return found.is_error() || is_the_users(found) };
        let is_kept =
            if found.is_error() { !is_in_dynamic_block(file.body(), found.place.span) } else { is_the_users(found) };
        *found = found.clone().at_call(remote.call.clone(), &remote.title);
        is_kept
    });
    let remotes = tree.nodes().iter().filter_map(|node| node.remote.as_ref());
    let cached: Vec<&str> =
        remotes.filter(|it| loader.package_of(&it.top).is_some()).filter_map(|it| it.title.split(' ').next()).collect();
    for found in findings.0.iter_mut().map(|it| &mut it.diagnostic).filter(|found| found.is_error()) {
        if cached.iter().any(|call| found.message.contains(call)) {
            *found =
                found.clone().help("if the module has changed since it was fetched, run `assemble fetch --update`");
        }
    }
}
