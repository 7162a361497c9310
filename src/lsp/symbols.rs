//! The outline of a document, and the search for a name in the whole workspace.

use std::path::Path;
use std::sync::Arc;

use lsp_types::{DocumentSymbol, DocumentSymbolResponse, Location, SymbolInformation, SymbolKind};

use super::document::Document;
use super::position;
use super::session::Session;
use super::view::path_of;
use crate::addr::{Address, Kind};
use crate::base::files;
use crate::base::overlay::Overlay;
use crate::base::source::Span;
use crate::config::{self, Extent, File, Loader, Module, Role};
use crate::syntax::{Block, Body, Dialect};
use crate::sys::Disk;

/// A search gives no more than this. The editor asks again as the user types on.
const MAX_FOUND: usize = 1000;

fn symbol_kind(kind: Option<Kind>) -> SymbolKind {
    match kind {
        Some(Kind::Variable) => SymbolKind::VARIABLE,
        Some(Kind::Local) => SymbolKind::CONSTANT,
        Some(Kind::Output) => SymbolKind::PROPERTY,
        Some(Kind::Module) => SymbolKind::MODULE,
        Some(kind) if kind.has_type() => SymbolKind::CLASS,
        _ => SymbolKind::NAMESPACE,
    }
}

#[allow(deprecated, reason = "the type has no other constructor")]
fn flat(name: String, kind: SymbolKind, location: Location, container_name: Option<String>) -> SymbolInformation {
    SymbolInformation { name, kind, tags: None, deprecated: None, location, container_name }
}

pub fn of_document(session: &Session, document: &Document) -> DocumentSymbolResponse {
    let nested = outline(document, &document.parsed().body, true);
    if session.client.nests_symbols {
        return DocumentSymbolResponse::Nested(nested);
    }
    let located = |it: DocumentSymbol| flat(it.name, it.kind, Location::new(document.uri.clone(), it.range), None);
    DocumentSymbolResponse::Flat(nested.into_iter().map(located).collect())
}

#[allow(deprecated, reason = "the type has no other constructor")]
fn outline(document: &Document, body: &Body, is_top: bool) -> Vec<DocumentSymbol> {
    let range = |span: Span| position::range(document.source(), span, document.has_mark());
    let symbol = |name, kind, whole, head, children| DocumentSymbol {
        name,
        detail: None,
        kind,
        tags: None,
        deprecated: None,
        range: range(whole),
        selection_range: range(head),
        children,
    };
    let keys = body.attributes.iter().filter(|_| is_top);
    let mut all: Vec<_> =
        keys.map(|it| symbol(it.name.to_string(), SymbolKind::KEY, it.span(), it.name.span, None)).collect();
    for block in &body.blocks {
        match Kind::of_block(&block.kind).filter(|_| is_top) {
            Some(Kind::Local) => {
                all.extend(block.body.attributes.iter().map(|it| {
                    symbol(format!("local.{}", it.name), SymbolKind::CONSTANT, it.span(), it.name.span, None)
                }))
            }
            kind => {
                let children = Some(outline(document, &block.body, false));
                all.push(symbol(title(block, kind), symbol_kind(kind), block.span(), block.header, children));
            }
        }
    }
    all.sort_by_key(|symbol| symbol.range.start);
    all
}

/// An address where the block has one, and otherwise its header.
fn title(block: &Block, kind: Option<Kind>) -> String {
    match (kind.filter(|kind| kind.has_name() && *kind != Kind::Provider), &block.labels[..]) {
        (Some(kind), [type_name, name]) if kind.has_type() && !name.is_empty() => {
            Address::typed(kind, type_name, name).to_string()
        }
        (Some(kind), [name]) if !kind.has_type() => Address::new(kind, name).to_string(),
        (_, labels) => labels.iter().fold(block.kind.to_string(), |title, label| format!("{title} \"{label}\"")),
    }
}

struct Search<'s> {
    session: &'s Session,
    query: String,
    /// Each with whether the query is not a plain part of its name.
    found: Vec<(bool, SymbolInformation)>,
}

impl Search<'_> {
    fn offer(&mut self, name: String, kind: SymbolKind, file: &File, span: Span, container: &str) {
        let lower = name.to_lowercase();
        let (mut rest, is_loose) = (lower.chars(), !lower.contains(&self.query));
        let has_room = self.found.len() < MAX_FOUND * if is_loose { 1 } else { 2 };
        if has_room && self.query.chars().all(|wanted| rest.any(|own| own == wanted)) {
            let location = self.session.location(&path_of(file), &file.place(span));
            self.found.push((is_loose, flat(name, kind, location, Some(container.to_owned()))));
        }
    }

    fn folder(&mut self, loader: &Loader, path: &Path, container: &str) {
        for file in &loader.folder(path, Dialect::Current).files {
            Module::declarations(config::Unit { file, stage: 0 }, &mut |it| {
                if it.address.kind.has_name() {
                    self.offer(
                        it.address.to_string(),
                        symbol_kind(Some(it.address.kind)),
                        file,
                        it.base.header,
                        container,
                    );
                }
            });
        }
    }
}

pub fn of_workspace(session: &Session, query: &str) -> Vec<SymbolInformation> {
    let mut search = Search { session, query: query.trim().to_lowercase(), found: Vec::new() };
    let projects = || session.areas.iter().filter(|area| area.is_project);
    for area in projects() {
        area.draft(&session.documents).with(|workspace| {
            let (loader, library) = (workspace.loader, workspace.all_libraries());
            library.names().iter().for_each(|name| search.folder(loader, &library.folder(name), name));
            let reached = area
                .ledger
                .records
                .values()
                .flat_map(|it| &it.folders)
                .filter(|it| !it.starts_with(library.root()) && loader.package_of(it).is_none());
            std::collections::BTreeSet::from_iter(reached)
                .into_iter()
                .for_each(|path| search.folder(loader, path, &loader.name(path)));
            for name in workspace.catalog.manifests() {
                let file = loader.file(&workspace.catalog.path(name), Role::default());
                search.offer(name.clone(), SymbolKind::FILE, file, Span::default(), crate::project::recipe::FOLDER);
                for block in file.body().blocks.iter().filter(|block| block.kind.text != "include") {
                    search.offer(title(block, None), SymbolKind::NAMESPACE, file, block.header, name);
                }
            }
        });
    }
    let tops =
        session.folders.iter().map(|(real, _)| real).filter(|top| !projects().any(|it| top.starts_with(&it.root)));
    let open = session.areas.iter().filter(|area| !area.is_project).map(|area| &area.root);
    let texts = session.documents.values().map(|it| (it.path.clone(), it.text().into()));
    let disk = Arc::new(Overlay::new(Arc::new(Disk::default())).with(texts).of_drafts());
    let below = tops.flat_map(|top| files::folders(&*disk, top, &|_| false)).map(|(path, _)| path);
    let below = below.filter(|path| !projects().any(|area| path.starts_with(&area.root)));
    let loader = Loader::new(disk.clone(), Extent::Folders(vec![("/".into(), "/".to_owned())]));
    for path in std::collections::BTreeSet::from_iter(below.chain(open.cloned())) {
        search.folder(&loader, &path, &path.file_name().unwrap_or_default().to_string_lossy());
    }
    search.found.sort_by_key(|(is_loose, _)| *is_loose);
    search.found.into_iter().map(|(_, symbol)| symbol).take(MAX_FOUND).collect()
}
