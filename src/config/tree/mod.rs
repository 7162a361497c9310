//! A root module and the child modules below it: the local ones, and the remote ones that have been downloaded.

mod builder;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::remote::{Manifest, Remote, Request};
use super::{Argument, Folder, Loader, Module, Object, Unit};
use crate::addr::{Address, Kind};
use crate::base::Engine;
use crate::base::cache::Cache;
use crate::base::diagnostic::Diagnostic;
use crate::base::files::{self, FileKind};
use builder::Builder;

pub const MAX_DEPTH: usize = 64;

fn is_local(source: &str) -> bool {
    matches!(source.split(['/', '\\']).next(), Some("." | ".."))
}

/// A folder read as the engines read it: one module of its own.
pub struct FolderModule<'a> {
    pub folder: &'a Folder,
    pub module: Module<'a>,
}

/// Where a module call's local `source` leads.
#[derive(Debug)]
pub enum Source {
    Folder(PathBuf),
    Missing(PathBuf),
    Outside,
}

/// For each folder that a recipe names as its blueprint's, the folders of that recipe's modules.
pub type Claims = FxHashMap<PathBuf, Vec<PathBuf>>;

/// The folders of one revision as modules, each decoded once for all roots.
pub struct Modules<'a> {
    pub loader: &'a Loader,
    modules: Cache<(PathBuf, Engine), FolderModule<'a>>,
    sources: Cache<PathBuf, Source>,
    manifests: Cache<PathBuf, Manifest>,
    /// Called only when a source leads out of the library.
    pub find_claims: fn(&Loader) -> Claims,
    claims: OnceLock<Claims>,
    blueprints: Cache<(PathBuf, Engine), FolderModule<'a>>,
}

impl<'a> Modules<'a> {
    pub fn new(loader: &'a Loader) -> Self {
        Self {
            loader,
            modules: Cache::default(),
            sources: Cache::default(),
            manifests: Cache::default(),
            find_claims: |_| Claims::default(),
            claims: OnceLock::new(),
            blueprints: Cache::default(),
        }
    }

    /// The modules that a recipe puts into this folder.
    pub fn claim(&self, folder: &Path) -> Option<&[PathBuf]> {
        self.claims.get_or_init(|| (self.find_claims)(self.loader)).get(folder).map(Vec::as_slice)
    }

    /// A blueprint's folder as a build would leave it, read from what it is made of.
    fn blueprint(&self, path: &Path, parts: &[PathBuf], engine: Engine) -> &FolderModule<'a> {
        self.blueprints.get((path.to_path_buf(), engine), || {
            let folder = self.loader.own_files(path, engine.dialect());
            let folders = parts.iter().map(|part| self.loader.folder(part, engine.dialect())).chain([folder]);
            let units = folders.flat_map(|it| it.loaded_by(engine)).map(|file| Unit { file, stage: 0 }).collect();
            FolderModule { folder, module: Module::new(units, Vec::new(), engine) }
        })
    }

    pub fn get(&self, path: &Path, engine: Engine) -> &FolderModule<'a> {
        self.modules.get((path.to_path_buf(), engine), || {
            let folder = self.loader.folder(path, engine.dialect());
            let units = folder.loaded_by(engine).map(|file| Unit { file, stage: 0 }).collect();
            FolderModule { folder, module: Module::new(units, Vec::new(), engine) }
        })
    }

    /// Where a source leads from `folder`. `None` for one that is no local path.
    pub fn source(&self, folder: &Path, written: &str) -> Option<&Source> {
        let written = written.replace('\\', "/");
        let path = is_local(&written).then(|| files::join(folder, written))?;
        let is_in_same_package = self.loader.package_of(folder) == self.loader.package_of(&path);
        Some(if is_in_same_package { self.source_at(path) } else { &Source::Outside })
    }

    fn source_at(&self, path: PathBuf) -> &Source {
        self.sources.get(path.clone(), || match self.loader.files().kind(&path) {
            _ if self.loader.escapes(&path) => Source::Outside,
            // A project's children are copied under the names that lead to them; elsewhere the engines resolve links.
            FileKind::Folder if self.loader.root().is_some() => Source::Folder(path),
            FileKind::Folder => self.loader.files().resolve(&path).map_or(Source::Missing(path), Source::Folder),
            _ => Source::Missing(path),
        })
    }
}

/// The place of a module in its [`ModuleTree`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(usize);

impl NodeId {
    pub const ROOT: Self = Self(0);

    pub fn index(self) -> usize {
        self.0
    }
}

/// One module, however many calls lead to it.
pub struct Node<'t, 'a> {
    pub id: NodeId,
    pub module: &'t Module<'a>,
    /// Absent for the root, which in a recipe is made of many folders.
    pub folder: Option<&'a Folder>,
    /// A recipe calls it where it lies, and its blueprint holds no copy.
    pub is_in_place: bool,
    /// The package that it is part of. Each call of a remote module has nodes of its own.
    pub remote: Option<Remote>,
    /// The first stage that calls it.
    pub stage: usize,
    /// Its calls whose source is a local path or has been downloaded, in order.
    pub callees: Vec<Callee<'t, 'a>>,
}

pub struct Callee<'t, 'a> {
    /// Of the call, among the caller's objects.
    pub position: usize,
    pub call: &'t Object<'a>,
    pub written: Argument<'a>,
    pub source: &'t Source,
    pub is_remote: bool,
    /// Absent when there is no folder, or the call is part of a loop or past the limit.
    pub child: Option<NodeId>,
}

impl Node<'_, '_> {
    /// The local child that the call at this position leads to.
    pub fn child_at(&self, position: usize) -> Option<NodeId> {
        self.callees[self.callees.binary_search_by_key(&position, |callee| callee.position).ok()?].child
    }

    pub fn child(&self, call: Address) -> Option<NodeId> {
        self.child_at(self.module.position(call)?)
    }
}

/// Whether an engine configures a provider. It drops a `provider` block that nothing uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    Unused,
    /// Nothing says that a module which cannot be seen uses it.
    Possible,
    /// Such a module is passed it or is named after it, or a function or an import may use it.
    Likely,
    Used,
}

pub struct ModuleTree<'t, 'a> {
    nodes: Vec<Node<'t, 'a>>,
    /// Calls that lead back to their own module or past the limit, each with its stage.
    pub faults: Vec<(usize, Diagnostic)>,
    /// The calls of remote modules, each with whether its code is here.
    pub requests: Vec<(Request, bool)>,
}

/// Where a root's local sources start, and which of its children are copied.
#[derive(Clone, Copy)]
pub enum Base<'p> {
    /// A plain folder.
    Folder(&'p Path),
    /// A module whose caller is not known.
    Detached,
    Blueprint {
        folder: &'p Path,
        /// What lies there is always copied.
        library: &'p Path,
        /// The recipe names the folder, and so calls what lies outside the library in place.
        is_placed: bool,
    },
}

/// Which children a tree has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// For what must not depend on what has been downloaded.
    Local,
    Remote,
}

/// Gives the text of a `source` that is no literal, in the root or in a child.
pub type Sources<'s, 'a> = &'s dyn Fn(&Module<'a>, bool, Argument<'a>) -> Option<String>;

impl<'t, 'a> ModuleTree<'t, 'a> {
    /// A module with no children, for what is evaluated before they are known.
    pub fn alone(module: &'t Module<'a>) -> Self {
        let root = Node {
            id: NodeId::ROOT,
            module,
            folder: None,
            is_in_place: false,
            remote: None,
            stage: 0,
            callees: Vec::new(),
        };
        Self { nodes: vec![root], faults: Vec::new(), requests: Vec::new() }
    }

    pub fn new(
        modules: &'t Modules<'a>,
        root: &'t Module<'a>,
        base: Base,
        sources: Sources<'_, 'a>,
        reach: Reach,
    ) -> Self {
        let (tree, by_path) = (Self::alone(root), FxHashMap::default());
        let mut builder = Builder { tree, modules, sources, base, reach, by_path, open: Vec::new() };
        builder.visit(NodeId::ROOT);
        builder.tree
    }

    pub fn root(&self) -> &Node<'t, 'a> {
        &self[NodeId::ROOT]
    }

    /// The root first.
    pub fn nodes(&self) -> &[Node<'t, 'a>] {
        &self.nodes
    }

    /// The folders of all children, each with the first stage that calls it.
    pub fn folders(&self) -> impl Iterator<Item = (&'a Folder, usize)> {
        self.nodes.iter().filter_map(|node| Some((node.folder?, node.stage)))
    }

    /// For each node, whether it or one below it has an object that `is_wanted` picks.
    pub fn having(&self, is_wanted: impl Fn(&Object) -> bool) -> Vec<bool> {
        let mut has: Vec<bool> = self.nodes.iter().map(|node| node.module.objects.iter().any(&is_wanted)).collect();
        let calls_one = |node: &Node, has: &[bool]| node.callees.iter().any(|it| it.child.is_some_and(|id| has[id.0]));
        loop {
            let before = has.clone();
            self.nodes.iter().rev().for_each(|node| has[node.id.0] |= calls_one(node, &has));
            if has == before {
                return has;
            }
        }
    }

    /// How a module's objects, and those below them, use one of its provider configurations.
    pub fn usage(&self, id: NodeId, provider: Address<'a>) -> Usage {
        let mut seen = FxHashMap::default();
        let objects = &self[id].module.objects;
        (0..objects.len()).map(|at| self.usage_by(id, at, provider, &mut seen)).max().unwrap_or(Usage::Unused)
    }

    /// How one object uses a provider configuration of its module.
    pub fn usage_by(
        &self,
        id: NodeId,
        position: usize,
        provider: Address<'a>,
        seen: &mut FxHashMap<(NodeId, Address<'a>), Usage>,
    ) -> Usage {
        let object = &self[id].module.objects[position];
        if object.provider() == Some(provider) {
            return Usage::Used;
        }
        let Some(call) = object.call() else {
            let calls_function = object.uses.iter().any(|found| found.provider_function() == Some(provider.type_name));
            let is_import = object.address.kind == Kind::Import;
            return if calls_function || is_import { Usage::Likely } else { Usage::Unused };
        };
        // The child may know an inherited provider by another local name, which only its source tells.
        let passed = call.passed().iter().filter(|passed| passed.outer == provider).map(|passed| passed.inner);
        let inherited = Some(provider).filter(|it| it.name.is_empty() && call.passed().iter().all(|p| p.inner != *it));
        let in_child = |inner: Address<'a>| {
            let Some(child) = self[id].child_at(position).filter(|child| self[*child].module.is_whole()) else {
                let source = call.source.and_then(|source| source.expr.as_str()).unwrap_or_default();
                let is_named = source.split(|c: char| !c.is_alphanumeric()).any(|word| word == inner.type_name);
                let is_passed = call.passed().iter().any(|passed| passed.inner == inner);
                return if is_named || is_passed { Usage::Likely } else { Usage::Possible };
            };
            if let Some(usage) = seen.get(&(child, inner)) {
                return *usage;
            }
            let module = self[child].module;
            let is_own = module.get(inner).and_then(Object::configuration).is_some_and(|own| !own.items.is_empty());
            let positions = 0..if is_own { 0 } else { module.objects.len() };
            let usage = positions.map(|at| self.usage_by(child, at, inner, seen)).max().unwrap_or(Usage::Unused);
            seen.insert((child, inner), usage);
            usage
        };
        // With a `providers` argument, whether the other defaults are inherited differs by engine and version.
        let certainty = |inner| if call.outer_provider(inner) == Some(provider) { Usage::Used } else { Usage::Likely };
        let mut in_child = in_child;
        passed.chain(inherited).map(|inner| in_child(inner).min(certainty(inner))).max().unwrap_or(Usage::Unused)
    }
}

impl<'t, 'a> std::ops::Index<NodeId> for ModuleTree<'t, 'a> {
    type Output = Node<'t, 'a>;

    fn index(&self, id: NodeId) -> &Self::Output {
        &self.nodes[id.0]
    }
}
