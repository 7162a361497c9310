//! What a rule is handed: one module of a tree and, in a recipe, its stages.

use std::cmp::Ordering;

use crate::addr::{Address, Kind};
use crate::base::Engine;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::config::{Module, ModuleTree, Node, NodeId, Object, Unit, Usage};
use crate::project::library::Library;
use crate::project::recipe::Recipe;

/// The recipe that a root module is made from.
pub struct Staging<'c, 'a> {
    pub recipe: &'c Recipe<'a>,
    pub library: &'c Library<'a>,
    /// The modules that unknown names in the manifest were probably meant to be.
    pub meant: Vec<&'c str>,
}

impl Staging<'_, '_> {
    pub fn stage(&self, index: usize) -> &str {
        self.recipe.stages.get(index).map_or("", |stage| stage.name)
    }

    /// Whether the user keeps this file in the blueprint's folder.
    pub fn is_own(&self, unit: Unit) -> bool {
        unit.file.is_in_place && unit.file.folder == self.recipe.folder_in(self.library.project())
    }

    pub fn owner(&self, unit: Unit) -> String {
        if self.is_own(unit) { self.recipe.folder() } else { self.library.name_of(&unit.file.folder) }
    }
}

/// The part that a module plays.
#[derive(Clone, Copy)]
pub enum Part<'c, 'a> {
    Root,
    Recipe(&'c Staging<'c, 'a>),
    Child,
    /// A library module on its own, which needs others to be whole.
    Fragment,
}

#[derive(Clone, Copy)]
pub struct Context<'c, 'a> {
    pub tree: &'c ModuleTree<'c, 'a>,
    pub node: &'c Node<'c, 'a>,
    pub module: &'c Module<'a>,
    pub part: Part<'c, 'a>,
}

impl<'c, 'a> Context<'c, 'a> {
    pub fn new(tree: &'c ModuleTree<'c, 'a>, id: NodeId, part: Part<'c, 'a>) -> Self {
        Self { tree, node: &tree[id], module: tree[id].module, part }
    }

    pub fn engine(&self) -> Engine {
        self.module.engine
    }

    pub fn is_legacy(&self) -> bool {
        self.engine() == Engine::Legacy
    }

    pub fn staging(&self) -> Option<&'c Staging<'c, 'a>> {
        match self.part {
            Part::Recipe(staging) => Some(staging),
            _ => None,
        }
    }

    /// The local child that a module call leads to.
    pub fn child(&self, call: Address) -> Option<Self> {
        Some(Self::new(self.tree, self.node.child(call)?, Part::Child))
    }

    /// Whether an engine is certain to look at an object. It drops a `provider` block that nothing uses.
    pub fn is_looked_at(&self, object: &Object<'a>) -> bool {
        object.address.kind != Kind::Provider || self.tree.usage(self.node.id, object.address) == Usage::Used
    }

    /// Whether a fault that is reported elsewhere could be why this is not declared.
    pub fn is_already_explained(&self, address: Address) -> bool {
        self.module.might_declare(address.name)
            || self.staging().is_some_and(|staging| {
                let suppliers = staging.library.suppliers(address, self.engine().dialect());
                suppliers.iter().any(|supplier| staging.recipe.incomplete || staging.meant.contains(supplier))
                    || (matches!(address.kind, Kind::Step | Kind::Dependency) && staging.recipe.incomplete)
            })
    }
}

/// Bounds the memory that a generated file with a fault on every line can take.
const MAX_FINDINGS: usize = 20_000;

#[derive(Clone)]
pub struct Finding {
    /// The first stage that it stops.
    pub stage: usize,
    pub diagnostic: Diagnostic,
    /// It is about a block, argument or function that a newer engine may have.
    pub is_unrecognised: bool,
}

#[derive(Clone, Default)]
pub struct Findings(pub Vec<Finding>);

impl Findings {
    pub fn add(&mut self, finding: Finding) {
        match self.0.len().cmp(&MAX_FINDINGS) {
            Ordering::Less => self.0.push(finding),
            Ordering::Equal => {
                let message =
                    format!("one module has more than {MAX_FINDINGS} findings; those from here on are left out");
                let diagnostic = Diagnostic::error(Code::LimitExceeded, finding.diagnostic.place, message);
                self.0.push(Finding { stage: finding.stage, diagnostic, is_unrecognised: false });
            }
            Ordering::Greater => {}
        }
    }

    pub fn push(&mut self, stage: usize, diagnostic: Diagnostic) {
        self.add(Finding { stage, diagnostic, is_unrecognised: false });
    }

    pub fn push_unrecognised(&mut self, stage: usize, diagnostic: Diagnostic) {
        self.add(Finding { stage, diagnostic, is_unrecognised: true });
    }

    pub fn extend(&mut self, stage: usize, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        diagnostics.into_iter().for_each(|diagnostic| self.push(stage, diagnostic));
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter().map(|finding| &finding.diagnostic)
    }

    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.0.into_iter().map(|finding| finding.diagnostic).collect()
    }
}
