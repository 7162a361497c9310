//! Which recipe depends on which, over the whole project. Recipes are given by their place in the roster.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::OnceLock;

use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};

use super::dependencies::Producer;
use super::{Options, Workspace};
use crate::addr::Kind;
use crate::base::diagnostic::{Code, Diagnostic, Severity, listed};
use crate::base::source::Place;
use crate::config::Object;
use crate::eval::root::{REMOTE_STATE, visit_instances};
use crate::project::recipe::backend::Backend;
use crate::project::recipe::{Mention, Recipe};
use crate::value::Value;

pub struct Link {
    pub producer: usize,
    /// That of the `dependency`. A `terraform_remote_state` in the library has none.
    pub name: Option<String>,
    place: Place,
    /// A link in a loop orders nothing, and carries no value.
    pub is_in_loop: bool,
}

#[derive(Default)]
pub struct Member {
    pub links: Vec<Link>,
    pub dependents: Vec<usize>,
    /// Counted from 1. A recipe's producers are all in earlier waves.
    pub wave: usize,
    pub(super) faults: Vec<Diagnostic>,
    pub(super) as_producer: OnceLock<Option<Producer>>,
}

pub struct Estate(pub Vec<Member>);

impl Member {
    pub fn producers(&self) -> impl Iterator<Item = usize> {
        self.links.iter().filter(|link| !link.is_in_loop).map(|link| link.producer)
    }
}

impl Estate {
    /// What these depend on, at any depth, as far as `passes` lets the search go on.
    pub fn upstream(&self, from: impl IntoIterator<Item = usize>, passes: impl Fn(usize) -> bool) -> BTreeSet<usize> {
        closure(from, passes, |at| self.0[at].producers().collect())
    }

    pub fn downstream(&self, from: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        closure(from, |_| true, |at| self.0[at].dependents.clone())
    }

    fn graph(&self, counts: impl Fn(&Link) -> bool) -> DiGraph<(), (), usize> {
        let mut graph = DiGraph::default();
        self.0.iter().for_each(|_| _ = graph.add_node(()));
        for (reader, member) in self.0.iter().enumerate() {
            graph
                .extend_with_edges(member.links.iter().filter(|link| counts(link)).map(|link| (reader, link.producer)));
        }
        graph
    }

    /// Loops of `dependency` blocks come first, so that a data source does not take the order out of them.
    fn cut_loops(&mut self, roster: &[Recipe], severity: Severity) {
        let counts = |link: &Link| !link.is_in_loop && (link.name.is_some() || severity == Severity::Warning);
        let graph = self.graph(counts);
        for group in
            kosaraju_scc(&graph).into_iter().map(|group| BTreeSet::from_iter(group.into_iter().map(NodeIndex::index)))
        {
            let is_cut = |link: &Link| {
                counts(link) && group.contains(&link.producer) && link.name.is_some() == (severity == Severity::Error)
            };
            let first = group.iter().find_map(|at| Some((*at, self.0[*at].links.iter().find(|link| is_cut(link))?)));
            let Some((reader, link)) = first else { continue };
            let way = astar(&graph, link.producer.into(), |at| at.index() == reader, |_| 1, |_| 0).map(|(_, way)| way);
            let names: Vec<&str> = [reader]
                .into_iter()
                .chain(way.into_iter().flatten().map(NodeIndex::index))
                .map(|at| &*roster[at].name)
                .collect();
            let message = format!("these recipes wait for each other: {}", names.join(" → "));
            let help = "none of them can be applied first; move what both need into a recipe of its own";
            let fault = Diagnostic::new(severity, Code::DependencyCycle, link.place.clone(), message).help(help);
            for at in &group {
                self.0[*at].faults.push(fault.clone());
                self.0[*at].links.iter_mut().for_each(|link| link.is_in_loop |= is_cut(link));
            }
        }
    }
}

fn closure(
    from: impl IntoIterator<Item = usize>,
    passes: impl Fn(usize) -> bool,
    next: impl Fn(usize) -> Vec<usize>,
) -> BTreeSet<usize> {
    let (mut pending, mut found) = (Vec::from_iter(from), BTreeSet::new());
    while let Some(at) = pending.pop() {
        pending.extend(next(at).into_iter().filter(|other| found.insert(*other) && passes(*other)));
    }
    found
}

impl<'a> Workspace<'a> {
    /// It is made once, with the values of the first caller.
    pub fn estate(&self, options: &Options) -> &Estate {
        self.estate.get_or_init(|| {
            let mut estate = Estate(self.roster().iter().map(|recipe| self.member(recipe, options)).collect());
            estate.cut_loops(self.roster(), Severity::Error);
            estate.cut_loops(self.roster(), Severity::Warning);
            // Producers come before their readers in this order.
            for reader in
                kosaraju_scc(&estate.graph(|link| !link.is_in_loop)).into_iter().flatten().map(NodeIndex::index)
            {
                let member = &estate.0[reader];
                let wave = 1 + member.producers().map(|at| estate.0[at].wave).max().unwrap_or(0);
                for producer in BTreeSet::from_iter(member.links.iter().map(|link| link.producer)) {
                    estate.0[producer].dependents.extend((producer != reader).then_some(reader));
                }
                estate.0[reader].wave = wave;
            }
            estate
        })
    }

    fn member(&self, recipe: &Recipe<'a>, options: &Options) -> Member {
        let mut member = Member::default();
        for dependency in &recipe.dependencies {
            let Some(written) = &dependency.producer else { continue };
            let (name, place) = (Some(dependency.name.to_owned()), written.place.clone());
            match self.producer_named(recipe, written) {
                Ok(producer) if self.roster()[producer].is_child_module() => {
                    let message = format!("`{}` is a child module, and so has no state", self.roster()[producer].name);
                    let error = Diagnostic::error(Code::InvalidManifest, place, message);
                    member.faults.push(error.help("call it with a `module` block"));
                }
                Ok(producer) => member.links.push(Link { producer, name, place, is_in_loop: false }),
                Err(fault) => member.faults.push(fault),
            }
        }
        if recipe.is_child_module() || !self.may_read_a_state(recipe, options) {
            return member;
        }
        let is_wanted = |object: &Object| object.address.kind == Kind::Data && object.address.type_name == REMOTE_STATE;
        self.with_root(
            recipe,
            options,
            None,
            |_| {},
            |root| {
                visit_instances(root, is_wanted, |visit| {
                    let argument = |name: &str| {
                        visit
                            .object
                            .resource()?
                            .items
                            .iter()
                            .find(|it| it.name == name)?
                            .value()
                            .map(visit.evaluate)
                            .filter(|it| !it.is_null())
                    };
                    let producer = || {
                        let workspace = argument("workspace");
                        let workspace = workspace.as_ref().map_or(Some(None), |name| name.as_str().map(Some))?;
                        self.keeper(recipe, argument("backend")?.as_str()?, &argument("config")?, workspace)
                    };
                    let link = |producer| Link { producer, name: None, place: visit.object.place(), is_in_loop: false };
                    member.links.extend(producer().map(link));
                });
            },
        );
        member
    }

    fn may_read_a_state(&self, recipe: &Recipe, options: &Options) -> bool {
        let (library, dialect) = (self.catalog.library_of(recipe), options.engine.unwrap_or(recipe.engine).dialect());
        let paths = recipe.stages.iter().flat_map(|stage| &stage.modules).filter_map(|it| library.find(&it.name).ok());
        let own = recipe.is_placed().then(|| self.loader.own_files(&recipe.folder_in(library.project()), dialect));
        let folders = paths.map(|path| self.loader.folder(&path, dialect)).chain(own);
        let mut blocks = folders.flat_map(|folder| &folder.files).flat_map(|it| &it.body().blocks);
        blocks.any(|block| block.kind.text == "module" || block.label(0) == REMOTE_STATE)
    }

    /// The one recipe whose state a `terraform_remote_state` of `reader` names.
    pub(super) fn keeper(&self, reader: &Recipe, kind: &str, config: &Value, workspace: Option<&str>) -> Option<usize> {
        let backend = Backend::new(kind, config.clone(), reader.folder_in(Path::new("")), workspace);
        match self.users_of(&backend.location(self.library().project())?) {
            [only] => self.position(&only.name),
            _ => None,
        }
    }

    /// A name with no `@` means the reader's own environment, if the producer has that.
    fn producer_named(&self, reader: &Recipe, written: &Mention) -> Result<usize, Diagnostic> {
        let name = self.catalog.plain_name(&written.name);
        let environment = reader.name.split_once('@').map(|(_, own)| own).filter(|_| !name.contains('@'));
        let alike = environment.and_then(|own| self.position(&format!("{name}@{own}")));
        alike.or_else(|| self.position(&name)).ok_or_else(|| {
            let error = |message| Diagnostic::error(Code::UnknownRecipe, written.place.clone(), message);
            let family: Vec<&String> = self.roster().iter().filter(|it| it.base() == name).map(|it| &it.name).collect();
            match (family.first(), environment) {
                (Some(first), Some(own)) => error(format!("`{}` needs `{name}@{own}`, and there is none", reader.name))
                    .help(format!(
                        "there are {}; add that environment, or name one, as in `\"{first}\"`",
                        listed(&family)
                    )),
                (Some(_), None) => error(format!("`{name}` has environments, and `{}` has none to match", reader.name))
                    .help(format!("name one of {}", listed(&family))),
                (None, _) => {
                    let unknown = self.catalog.find(&name).err();
                    let message =
                        unknown.as_ref().map_or(format!("there is no recipe `{name}`"), |it| it.message.clone());
                    error(message).help_if(unknown.and_then(|it| it.help.into_iter().next()))
                }
            }
        })
    }
}
