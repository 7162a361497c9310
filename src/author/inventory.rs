//! What each module of the library declares and needs, and which recipes use it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rayon::prelude::*;

use crate::addr::{Address, Kind};
use crate::base::{Engine, files};
use crate::check::{Options, Workspace};
use crate::config::{Module, Unit};
use crate::project::library::Library;

pub struct Stock {
    pub name: String,
    /// For a module of another library: the `ref`, and the commit.
    pub version: Option<(String, String)>,
    pub declares: Vec<String>,
    pub needs: Vec<String>,
    /// The recipes and variants that name it, or call it as a child module.
    pub used_by: Vec<String>,
}

/// One module of the library, taken alone.
pub fn whole<'a>(library: &Library<'a>, name: &str, engine: Engine) -> Module<'a> {
    let units = library.load(name, engine.dialect()).loaded_by(engine).map(|file| Unit { file, stage: 0 });
    Module::new(units.collect(), Vec::new(), engine)
}

/// The folders that some module of the library calls as a child.
pub fn child_folders(library: &Library, engine: Engine) -> BTreeSet<PathBuf> {
    let files = library.names().iter().flat_map(|name| &library.load(name, engine.dialect()).files);
    let children = files.flat_map(|file| {
        let sources = file.body().blocks_of("module").filter_map(|call| call.body.value("source")?.as_str());
        sources.filter(|source| source.starts_with('.')).map(|source| files::join(&file.folder, source))
    });
    children.collect()
}

pub fn inventory(workspace: &Workspace, options: &Options) -> Vec<Stock> {
    let (library, recipes) = (workspace.library(), workspace.catalog.all());
    let mut users: BTreeMap<PathBuf, (Engine, BTreeSet<&str>)> = BTreeMap::new();
    let reached = workspace.check_each(&recipes, options, |checked| (checked.engine, checked.folders()));
    for (recipe, (engine, folders)) in recipes.iter().zip(reached) {
        for folder in folders {
            users.entry(library.identity(&folder)).or_insert((engine, BTreeSet::new())).1.insert(&recipe.name);
        }
    }
    let is_legacy = !recipes.is_empty() && recipes.iter().all(|recipe| recipe.engine == Engine::Legacy);
    let unused = (options.engine.unwrap_or(if is_legacy { Engine::Legacy } else { Engine::Either }), BTreeSet::new());
    let stock = |(library, name, version): (&Library, &String, Option<(String, String)>)| {
        let (engine, used_by) = users.get(&library.identity(&library.folder(name))).unwrap_or(&unused);
        let module = whole(library, name, *engine);
        let declares = module.objects.iter().map(|object| object.address).filter(|address| address.kind.has_name());
        let named = module.uses().filter_map(|(_, found)| found.address());
        let needs = named.chain(module.orphans.iter().map(|(address, _)| *address));
        let needs = needs.filter(|address| !address.name.is_empty() && module.get(*address).is_none());
        Stock {
            name: name.clone(),
            version,
            declares: spelled(declares),
            needs: spelled(needs),
            used_by: used_by.iter().map(|name| (*name).to_owned()).collect(),
        }
    };
    let mut all: Vec<_> = library.names().iter().map(|name| (library, name, None)).collect();
    for pinned in workspace.catalog.pinned().iter().filter(|pinned| pinned.folder.is_some()) {
        let view = workspace.catalog.library_with(std::slice::from_ref(pinned));
        let version = pinned.locked.as_ref().map(|it| (pinned.pin.reference.clone(), it.commit.clone()));
        all.extend(
            view.names()
                .iter()
                .filter(|name| !view.folder(name).starts_with(view.root()))
                .map(|name| (view, name, version.clone())),
        );
    }
    all.into_par_iter().map(stock).collect()
}

/// An address, with a provider configuration told apart from a resource.
pub fn spell(address: Address) -> String {
    if address.kind == Kind::Provider { format!("provider.{address}") } else { address.to_string() }
}

fn spelled<'a>(addresses: impl Iterator<Item = Address<'a>>) -> Vec<String> {
    BTreeSet::from_iter(addresses).into_iter().map(spell).collect()
}
