//! Checks a library module that no recipe uses, as far as a fragment can be checked alone.

use std::cell::LazyCell;

use super::{Checker, Options, Workspace};
use crate::addr::Kind;
use crate::analysis::Location;
use crate::analysis::providers::{Basis, Needs};
use crate::base::Engine;
use crate::base::diagnostic::{Code, Diagnostic, has_errors};
use crate::config::File;
use crate::lint::{Findings, Part};
use crate::project::layout;
use crate::project::library::Library;
use crate::project::recipe::Recipe;

/// The generations of the language that a project's recipes are written in.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Engines {
    has_legacy: bool,
    has_current: bool,
}

impl Engines {
    pub fn of(recipes: &[Recipe]) -> Self {
        let is_legacy = |recipe: &Recipe| recipe.engine == Engine::Legacy;
        Self { has_legacy: recipes.iter().any(is_legacy), has_current: !recipes.iter().all(is_legacy) }
    }
}

impl Workspace<'_> {
    /// A module that no recipe uses may be meant for any engine that some recipe names.
    pub fn check_unused(&self, name: &str, engines: Engines, options: &Options) -> Vec<Diagnostic> {
        // It may need what any other library declares.
        let check = |engine| unused_module(&self.checker, self.all_libraries(), name, engine);
        let found = check(options.engine.unwrap_or(if engines.has_legacy { Engine::Legacy } else { Engine::Either }));
        let has_both = engines.has_legacy && engines.has_current && options.engine.is_none();
        if has_both && has_errors(&found) { check(Engine::Either) } else { found }
    }
}

fn unused_module<'a>(checker: &Checker<'a>, library: &Library<'a>, name: &str, engine: Engine) -> Vec<Diagnostic> {
    let (analyzer, project) = (&checker.analyzer, library.project());
    let module = &analyzer.modules.get(&library.root().join(name), engine).module;
    let working = project.join(layout::BLUEPRINTS).join(name);
    let location = Location { is_detached: true, project: Some(project), ..Location::of_folder(&working) };
    let tree = analyzer.tree(module, None, location);
    let environment = analyzer.environment(&tree, location, Basis::Fragment(&Needs::of([module])));
    let mut findings = Findings::default();
    checker.lint(&analyzer.analyse(&tree, &environment, None), Part::Fragment, &mut findings);
    let broken = LazyCell::new(|| {
        let is_broken = |name: &&String| library.load(name, engine.dialect()).files.iter().any(File::is_incomplete);
        let folders = library.names().iter().filter(is_broken).map(|name| library.folder(name));
        folders.map(|folder| &analyzer.modules.get(&folder, engine).module).collect::<Vec<_>>()
    });
    for (_, found) in module.uses() {
        let Some(address) = found.address().filter(|address| address.kind != Kind::Provider) else { continue };
        if module.get(address).is_none()
            && !module.might_declare(address.name)
            && library.suppliers(address, engine.dialect()).is_empty()
            && !broken.iter().any(|other| other.might_declare(address.name))
        {
            let message = format!("{} is not declared anywhere in the library", address.described());
            let help = format!("no recipe uses `{name}`, and none could until some module declares it");
            findings.push(0, Diagnostic::warning(Code::UndeclaredReference, found.place(), message).help(help));
        }
    }
    findings.into_diagnostics()
}
