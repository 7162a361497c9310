//! Follows module calls to their code, and makes a node of each module on the way.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::{
    Base, Callee, FolderModule, MAX_DEPTH, ModuleTree, Modules, Node, NodeId, Reach, Source, Sources, is_local,
};
use crate::base::Engine;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::config::remote::{Manifest, Remote, Request};
use crate::config::{Argument, File, Object};
use crate::syntax::ExprKind;

/// Past this many modules in one root, remote ones stay unknown.
const MAX_NODES: usize = 10_000;

pub(super) struct Builder<'s, 't, 'a> {
    pub(super) tree: ModuleTree<'t, 'a>,
    pub(super) modules: &'t Modules<'a>,
    pub(super) sources: Sources<'s, 'a>,
    pub(super) base: Base<'s>,
    pub(super) reach: Reach,
    pub(super) by_path: FxHashMap<(PathBuf, bool, String), NodeId>,
    /// The folder and the name of each call that leads to the module being visited.
    pub(super) open: Vec<(PathBuf, &'a str)>,
}

impl<'t, 'a> Builder<'_, 't, 'a> {
    /// The folder at which the sources of a module's file start.
    fn start<'f>(&'f self, id: NodeId, file: &'f File) -> Option<&'f Path> {
        match (self.tree[id].folder, self.base) {
            (None, Base::Folder(folder)) => Some(folder),
            _ if !file.is_in_place => Some(&file.folder),
            (Some(folder), _) => Some(&folder.path),
            (None, Base::Blueprint { folder, .. }) => Some(folder),
            (None, Base::Detached) => None,
        }
    }

    /// Whether a blueprint calls what this file's source leads to where it lies.
    fn stays(&self, id: NodeId, file: &File, child: Option<&Path>) -> bool {
        let Base::Blueprint { library, is_placed, .. } = self.base else { return false };
        let is_apart = |child: &Path| {
            !child.starts_with(library)
                && self.modules.loader.package_of(child).is_none()
                && (is_placed || self.modules.claim(child).is_some())
        };
        if id == NodeId::ROOT { file.is_in_place || child.is_some_and(is_apart) } else { self.tree[id].is_in_place }
    }

    fn text(&self, id: NodeId, written: Argument<'a>) -> Option<String> {
        let evaluated = || (self.sources)(self.tree[id].module, id == NodeId::ROOT, written);
        written.expr.as_str().map(str::to_owned).or_else(evaluated)
    }

    /// Where the code of a remote module lies, if it has been downloaded.
    fn download(&mut self, id: NodeId, call: &Object<'a>, source: String) -> Option<(&'t Source, Remote)> {
        if self.reach == Reach::Local || self.tree[id].module.engine == Engine::Legacy {
            return None;
        }
        let version = match call.call()?.version.filter(|it| !matches!(it.expr.unwrapped().kind, ExprKind::Null)) {
            Some(written) => Some(self.text(id, written)?),
            None => None,
        };
        let (request, loader) = (Request::new(source, version)?, self.modules.loader);
        let key = self.open.iter().map(|(_, name)| *name).chain([call.address.name]).collect::<Vec<_>>().join(".");
        let installed = match self.base {
            Base::Folder(root) => {
                let manifest = self.modules.manifests.get(root.to_path_buf(), || Manifest::of(loader, root));
                request.installed(loader, root, manifest, &key)
            }
            _ => None,
        };
        let found = installed.or_else(|| request.cached(loader));
        self.tree.requests.push((request, found.is_some()));
        let (top, folder, version) = found?;
        let version = if version.is_empty() { version } else { format!(" at version {version}") };
        let own = || (call.place(), format!("`{}`{version}", call.address));
        let (call, title) =
            self.tree[id].remote.as_ref().map_or_else(own, |outer| (outer.call.clone(), outer.title.clone()));
        Some((self.modules.source_at(folder), Remote { top, key, call, title }))
    }

    pub(super) fn visit(&mut self, id: NodeId) {
        let module = self.tree[id].module;
        for (position, call) in module.objects.iter().enumerate() {
            let Some(written) = call.call().and_then(|call| call.source) else { continue };
            let (file, Some(text)) = (written.unit.file, self.text(id, written)) else { continue };
            let (source, downloaded) = if is_local(&text) {
                let Some(source) = self.start(id, file).and_then(|start| self.modules.source(start, &text)) else {
                    continue;
                };
                (source, None)
            } else {
                let Some((source, remote)) = self.download(id, call, text) else { continue };
                (source, Some(remote))
            };
            let (is_remote, remote) = (downloaded.is_some(), downloaded.or_else(|| self.tree[id].remote.clone()));
            let stage = if id == NodeId::ROOT { call.stage() } else { self.tree[id].stage };
            let stays = |child| remote.is_none() && self.stays(id, file, child);
            let found = match source {
                Source::Folder(path) => Some((path, stays(Some(path)))),
                // A recipe's blueprint need not be built yet.
                Source::Missing(path) if stays(Some(path)) => self.modules.claim(path).map(|_| (path, true)),
                Source::Outside if remote.is_some() || stays(None) => continue,
                Source::Missing(_) | Source::Outside => None,
            };
            let child = found.and_then(|(path, stays)| {
                let real = stays.then(|| self.modules.loader.files().resolve(path).ok()).flatten();
                let path = real.unwrap_or_else(|| path.clone());
                let (code, message) = if self.open.iter().any(|(outer, _)| *outer == path) {
                    let message = "this module call leads back to a module that it is inside of, without end";
                    (Code::DependencyCycle, message.to_owned())
                } else if self.open.len() >= MAX_DEPTH {
                    (Code::LimitExceeded, format!("child modules may nest at most {MAX_DEPTH} deep"))
                } else if remote.is_some() && self.tree.nodes.len() >= MAX_NODES {
                    return None;
                } else {
                    return Some(self.node((path, call.address.name), stays, remote, stage));
                };
                self.tree.faults.push((stage, Diagnostic::error(code, written.place(), message)));
                None
            });
            self.tree.nodes[id.0].callees.push(Callee { position, call, written, source, is_remote, child });
        }
    }

    fn node(
        &mut self,
        (path, name): (PathBuf, &'a str),
        is_in_place: bool,
        remote: Option<Remote>,
        stage: usize,
    ) -> NodeId {
        let (id, engine) = (NodeId(self.tree.nodes.len()), self.tree.root().module.engine);
        let key = remote.as_ref().map(|remote| remote.key.clone()).unwrap_or_default();
        let known = *self.by_path.entry((path.clone(), is_in_place, key)).or_insert(id);
        if known != id {
            return known;
        }
        let FolderModule { folder, module } = match is_in_place.then(|| self.modules.claim(&path)).flatten() {
            Some(parts) => self.modules.blueprint(&path, parts, engine),
            None => self.modules.get(&path, engine),
        };
        self.tree.nodes.push(Node {
            id,
            module,
            folder: Some(folder),
            is_in_place,
            remote,
            stage,
            callees: Vec::new(),
        });
        self.open.push((path, name));
        self.visit(id);
        self.open.pop();
        id
    }
}
