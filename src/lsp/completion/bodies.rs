//! The types of blocks, their labels and their arguments, from the language and from the stored schemas.

use lsp_types::CompletionItemKind;

use super::expressions::detail;
use super::{Offers, Rank, declared_type};
use crate::addr::{Address, Kind};
use crate::analysis::providers::{self, Basis, Needs, Providers};
use crate::check::Workspace;
use crate::config::{TYPE_WORDS, meta};
use crate::lint::structure::{TOP_LEVEL, layout, only_in};
use crate::lsp::scope::{Scope, members_in};
use crate::lsp::view::View;
use crate::schema::{Members, Role};
use crate::syntax::cursor::{Cursor, Spot};
use crate::syntax::{Attribute, Body};

/// Tells whether the cursor is in an argument that takes no reference, and offers what that does take.
pub fn constants(cursor: &Cursor, offers: &mut Offers) -> bool {
    let ([block], Some(attribute)) = (&cursor.blocks[..], cursor.attribute) else { return false };
    let words: &[&str] = match (&*block.kind, &*attribute.name) {
        ("variable", "type") => &[&TYPE_WORDS[..], &["optional"]].concat(),
        ("variable", _) => &["true", "false", "null"],
        _ => return false,
    };
    if cursor.spot == Spot::Code(None) {
        offers.words(words.iter().copied(), CompletionItemKind::KEYWORD, Rank::Usual);
    }
    true
}

/// The argument whose name is being typed does not count.
pub fn is_set(view: &View, body: &Body, name: &str) -> bool {
    let is_elsewhere = |it: &Attribute| !(it.name.span.start()..=it.name.span.end()).contains(&view.offset);
    body.attribute(name).is_some_and(is_elsewhere)
}

pub fn complete(view: &View, workspace: &Workspace, scope: &Scope, cursor: &Cursor, offers: &mut Offers) {
    let module = scope.node.module;
    let child = scope.holder.and_then(|it| scope.node.child(it.address)).map(|child| scope.root.tree[child].module);
    let needs = Needs::of(scope.root.tree.nodes().iter().map(|node| node.module));
    let providers = Providers::of(module, &workspace.checker.analyzer.schemas, Basis::Recipe(&needs));
    let members = scope.members_in(&cursor.blocks).or_else(|| {
        let (_, schema) = providers.provider(scope.holder.filter(|it| it.address.kind == Kind::Provider)?)?;
        members_in(schema?.structure(Kind::Provider, "")?.ok()?.members(), &cursor.blocks)
    });
    match (&cursor.spot, cursor.attribute) {
        (Spot::Name, _) => {
            names(view, scope, cursor, members, offers);
            if let (Some(child), [call]) = (child, &cursor.blocks[..]) {
                offers.variables(child, |name| is_set(view, &call.body, name));
            }
        }
        (Spot::Label("dynamic", _), _) => {
            let members = members.into_iter().flat_map(|members| members.iter());
            offers.words(
                members.filter(|it| it.is_block()).map(|it| it.name.as_str()),
                CompletionItemKind::STRUCT,
                Rank::Usual,
            );
        }
        (Spot::Label("provider", _), _) => {
            offers.words(providers::sources(module).into_keys(), CompletionItemKind::MODULE, Rank::Usual)
        }
        (Spot::Label(keyword, earlier), _) if earlier.is_empty() => {
            let Some(kind) = Kind::of_block(keyword).filter(|kind| kind.has_type()) else { return };
            for schema in providers.schemas().chain([crate::schema::built_in()]) {
                schema
                    .names(kind)
                    .into_iter()
                    .for_each(|name| _ = offers.add(name, CompletionItemKind::CLASS, Rank::Usual, &schema.label));
            }
        }
        (Spot::Key { .. }, Some(attribute)) => {
            let member = members.and_then(|members| members.get(&attribute.name));
            let variable =
                child.and_then(|child| declared_type(child.get(Address::new(Kind::Variable, &attribute.name))?));
            member
                .map(|it| it.shape.argument_type())
                .iter()
                .chain(variable)
                .for_each(|ty| offers.keys(ty, &cursor.keys));
        }
        _ => {}
    }
}

fn names(view: &View, scope: &Scope, cursor: &Cursor, members: Option<&Members>, offers: &mut Offers) {
    let engine = scope.node.module.engine;
    let Some(block) = cursor.blocks.last() else {
        let allowed = TOP_LEVEL.into_iter().filter(|name| only_in("", name).is_none_or(|owner| engine.allows(owner)));
        return offers.words(allowed, CompletionItemKind::KEYWORD, Rank::Usual);
    };
    let is_open =
        |name: &&str| !is_set(view, &block.body, name) && only_in(&block.kind, name).is_none_or(|it| engine.allows(it));
    let members = members.filter(|_| block.kind.text != "dynamic");
    for member in members.iter().flat_map(|members| members.iter()) {
        let rank = match member.role {
            // A schema lists `id` as optional, though no code may set it.
            _ if member.role == Role::Computed || (member.name == "id" && cursor.blocks.len() == 1) => continue,
            _ if !is_open(&member.name.as_str()) => continue,
            Role::Required | Role::Block { min: 1.., .. } => Rank::Needed,
            _ if member.deprecated => Rank::Rare,
            _ => Rank::Usual,
        };
        let kind = if member.is_block() { CompletionItemKind::STRUCT } else { CompletionItemKind::PROPERTY };
        offers.add(&member.name, kind, rank, detail(member));
        offers.words(member.is_block().then_some("dynamic"), CompletionItemKind::KEYWORD, Rank::Rare);
    }
    if let Some(layout) = layout(&block.kind).filter(|_| members.is_none()) {
        offers.words(layout.required.iter().copied().filter(is_open), CompletionItemKind::PROPERTY, Rank::Needed);
        offers.words(layout.optional.iter().copied().filter(is_open), CompletionItemKind::PROPERTY, Rank::Usual);
        offers.words(layout.blocks.iter().copied().filter(is_open), CompletionItemKind::STRUCT, Rank::Usual);
    } else if let Some(kind) =
        Kind::of_block(&block.kind).filter(|kind| cursor.blocks.len() == 1 && *kind != Kind::Local)
    {
        let (arguments, blocks) = meta(kind);
        offers.words(arguments.iter().chain(blocks).copied().filter(is_open), CompletionItemKind::KEYWORD, Rank::Rare);
    }
}

/// In a file of values.
pub fn values(view: &View, scope: &Scope, cursor: &Cursor, offers: &mut Offers) {
    let module = scope.node.module;
    match (&cursor.spot, cursor.attribute) {
        (Spot::Name, _) => offers.variables(module, |name| {
            is_set(view, &view.document.parsed().body, name)
                || module.binding(Address::new(Kind::Variable, name)).is_some()
        }),
        (Spot::Key { .. }, Some(attribute)) => {
            let ty = module.get(Address::new(Kind::Variable, &attribute.name)).and_then(declared_type);
            ty.into_iter().for_each(|ty| offers.keys(ty, &cursor.keys));
        }
        _ => {}
    }
}
