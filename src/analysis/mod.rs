//! All that can be known of one root module: its module tree, its providers' schemas and its evaluation.
//!
//! It reads files only through one revision of a [`Loader`], and judges nothing: that is for the rules.

pub mod assets;
pub mod clouds;
pub mod providers;
mod root_files;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use crate::base::source::Place;
use crate::config::{Argument, Base, File, Loader, Module, ModuleTree, Modules, Node, NodeId, Object, Reach, remote};
use crate::eval::Host;
use crate::eval::root::Producers;
use crate::eval::root::{self, Defaults, Evaluation, Inputs, Root, Spot, Surroundings};
use crate::project::library;
use crate::project::recipe::{self, name_part};
use crate::schema::{BlockSchema, Schema};
use crate::value::{Marks, Value};
use providers::{Basis, Providers, Schemas};
pub use root_files::Location;
use root_files::{FileCache, RootFiles};

/// What the analyses of all roots of one revision share.
pub struct Analyzer<'a> {
    pub loader: &'a Loader,
    pub modules: Modules<'a>,
    pub schemas: Schemas<'a>,
    files: FileCache,
    /// The places at which a limit made a value unknown.
    limits: Mutex<BTreeSet<String>>,
    /// The remote modules whose code is not here.
    unseen: Mutex<BTreeSet<String>>,
}

/// The world around one root module.
pub struct Environment<'r, 'a> {
    files: RootFiles<'r>,
    /// For each node of the tree.
    providers: Vec<Providers<'r, 'a>>,
}

pub struct RootAnalysis<'r, 'a> {
    pub tree: &'r ModuleTree<'r, 'a>,
    pub environment: &'r Environment<'r, 'a>,
    pub evaluation: Evaluation<'r>,
}

impl<'a> Analyzer<'a> {
    pub fn new(loader: &'a Loader) -> Self {
        let (mut modules, schemas) = (Modules::new(loader), Schemas::new(loader));
        modules.find_claims = recipe::claims;
        Self {
            loader,
            modules,
            schemas,
            files: FileCache::default(),
            limits: Mutex::default(),
            unseen: Mutex::default(),
        }
    }

    fn files<'r>(&'r self, location: Location<'r>, module: &Module) -> RootFiles<'r> {
        RootFiles::new(self.loader, &self.files, location, module.engine.dialect())
    }

    /// The value of an expression of a module, with no child and no schema known.
    pub fn evaluate_early(
        &self,
        module: &Module<'a>,
        inputs: Option<&Inputs>,
        location: Location,
        argument: Argument<'a>,
        defaults: Defaults,
    ) -> Value {
        let environment = Environment { files: self.files(location, module), providers: Vec::new() };
        root::early(Root { tree: &ModuleTree::alone(module), inputs, surroundings: &environment }, argument, defaults)
    }

    /// A source that rests on a child's variable, or on a value that may not be shown, is not followed.
    pub fn tree<'r>(&'r self, root: &'r Module<'a>, inputs: Option<&Inputs>, location: Location) -> ModuleTree<'r, 'a> {
        self.tree_within(Reach::Remote, root, inputs, location)
    }

    pub fn tree_within<'r>(
        &'r self,
        reach: Reach,
        root: &'r Module<'a>,
        inputs: Option<&Inputs>,
        location: Location,
    ) -> ModuleTree<'r, 'a> {
        let library = location.project.map(|project| project.join(library::FOLDER));
        let Location { working: folder, is_placed, .. } = location;
        let base = match &library {
            _ if location.is_detached && !is_placed => Base::Detached,
            Some(library) => Base::Blueprint { folder, library, is_placed },
            None => Base::Folder(folder),
        };
        let text = |module: &Module<'a>, is_root: bool, source| {
            let value = self.evaluate_early(module, inputs.filter(|_| is_root), location, source, Defaults::Trusted);
            value.as_str().filter(|_| !value.marks().intersects(Marks::PRIVATE | Marks::MODULE_PATH)).map(str::to_owned)
        };
        ModuleTree::new(&self.modules, root, base, &text, reach)
    }

    pub fn environment<'r>(
        &'r self,
        tree: &ModuleTree<'r, 'a>,
        location: Location<'r>,
        basis: Basis,
    ) -> Environment<'r, 'a> {
        let providers = tree.nodes().iter().map(|node| Providers::of(node.module, &self.schemas, basis)).collect();
        let mut files = self.files(location, tree.root().module);
        let remotes = tree.nodes().iter().filter_map(|node| node.remote.as_ref());
        files
            .packages
            .extend(remotes.map(|it| (location.working.join(remote::INSTALLED).join(&it.key), it.top.clone())));
        Environment { files, providers }
    }

    /// Without `inputs` the root is only validated.
    pub fn analyse<'r>(
        &self,
        tree: &'r ModuleTree<'r, 'a>,
        environment: &'r Environment<'r, 'a>,
        inputs: Option<&'r Inputs>,
    ) -> RootAnalysis<'r, 'a> {
        let evaluation = Evaluation::of(Root { tree, inputs, surroundings: environment });
        let line = |place: &Place| format!("{}:{}", place.source.name, place.start().line);
        self.limits.lock().unwrap_or_else(PoisonError::into_inner).extend(evaluation.limit_reached().map(line));
        let unseen = tree.requests.iter().filter(|(_, is_here)| !is_here).map(|(request, _)| request.shown());
        self.unseen.lock().unwrap_or_else(PoisonError::into_inner).extend(unseen);
        RootAnalysis { tree, environment, evaluation }
    }

    /// A line on the remote modules that could not be looked into so far.
    pub fn remote_note(&self) -> Option<String> {
        let unseen = self.unseen.lock().unwrap_or_else(PoisonError::into_inner);
        let remedy = if self.loader.root().is_some() { "`assemble fetch`" } else { "the engine's `get`" };
        let (names, more) = (unseen.iter().take(2), unseen.len().saturating_sub(2));
        let names = names.map(|name| format!("`{name}`")).chain((more > 0).then(|| format!("{more} more")));
        let names = names.collect::<Vec<_>>().join(", ");
        (!unseen.is_empty())
            .then(|| format!("calls of remote modules that are not fetched were not checked ({names}); run {remedy}"))
    }

    /// A line on the limits that were passed so far.
    pub fn limit_note(&self) -> Option<String> {
        let limits = self.limits.lock().unwrap_or_else(PoisonError::into_inner);
        (!limits.is_empty()).then(|| {
            let places = crate::base::diagnostic::listed(limits.iter());
            format!("evaluation passed a limit at {places}; what rests on that is not known here, and was not checked")
        })
    }
}

impl<'r, 'a> Environment<'r, 'a> {
    pub fn providers(&self, node: NodeId) -> &Providers<'r, 'a> {
        &self.providers[node.index()]
    }

    /// Names the engine's workspace, unless the recipe does.
    pub fn run_in(&mut self, workspace: Option<&'r str>) {
        self.files.location.workspace = self.files.location.workspace.or(workspace);
    }

    /// The files and folders that have been read so far, and of which a blueprint holds no copy.
    pub fn read_in_place(&self) -> BTreeSet<PathBuf> {
        self.files.read_in_place.borrow().clone()
    }

    pub fn location(&self) -> Location<'r> {
        self.files.location
    }
}

impl Surroundings for Environment<'_, '_> {
    fn host(&self) -> &dyn Host {
        &self.files
    }

    fn spot(&self, path: &str, marks: Marks) -> Spot {
        self.files.spot(path, marks)
    }

    fn first_run_step(&self) -> Option<(usize, &str)> {
        self.files.location.first_run_step
    }

    fn schema(&self, node: NodeId, object: &Object) -> Option<(&Schema, &BlockSchema)> {
        self.providers.get(node.index())?.structure(object)
    }

    fn module_path(&self, node: &Node, file: &File) -> Value {
        self.files.module_path(node, file)
    }

    fn recipe(&self, attribute: &str) -> Option<&str> {
        let Location { recipe, workspace, .. } = self.files.location;
        if attribute == "workspace" { workspace } else { name_part(recipe?, attribute) }
    }

    fn provider_source(&self, node: NodeId, object: &Object) -> Option<&str> {
        Some(self.providers.get(node.index())?.provider(object)?.0)
    }

    fn is_watched(&self, type_name: &str) -> bool {
        clouds::is_listed(type_name)
    }

    fn producers(&self) -> Option<&dyn Producers> {
        self.files.location.producers
    }
}
