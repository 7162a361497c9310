//! Checks every stage of one recipe.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checker, Options, Reading};
use crate::addr::{Address, Kind};
use crate::analysis::providers::{Basis, Needs};
use crate::analysis::{Location, assets};
use crate::base::diagnostic::{Code, Diagnostic, has_errors, listed};
use crate::base::source::Place;
use crate::base::{Engine, spelling};
use crate::config::{Declared, Definition, File, Folder, Module, NodeId, Reach, Unit};
use crate::eval::root::{Producers, REMOTE_STATE};
use crate::lint::names::Claim;
use crate::lint::{self, Context, Finding, Findings, Part, Staging};
use crate::project::library::{self, Library, NoModule};
use crate::project::recipe::{Mention, Recipe};
use crate::project::values::{self, ValueFiles};
use crate::syntax::Expr;

/// A module of a recipe, at its first mention.
#[derive(Debug)]
pub struct Member<'a> {
    pub name: String,
    pub folder: &'a Folder,
    pub stage: usize,
    /// It is no module of the library, but the files that the user keeps in the blueprint's folder.
    pub is_own: bool,
}

/// A `count` or `for_each` that a plan can know only if the state has an object of the same stage already.
pub struct Awaiting {
    pub stage: usize,
    /// With the calls that lead to it, and no instance keys.
    pub resource: String,
    /// The meta-argument.
    pub place: Place,
}

/// What a blueprint uses where it lies, and holds no copy of.
#[derive(Default)]
pub struct InPlace {
    /// The folders of child modules.
    pub children: Vec<PathBuf>,
    /// The Terraform files of those, and the files and folders that functions read.
    pub files: BTreeSet<PathBuf>,
}

/// A recipe with all that checking it found out.
pub struct Checked<'r, 'a> {
    pub recipe: &'r Recipe<'a>,
    /// The engine that was asked for, by the recipe or the command line.
    pub engine: Engine,
    pub members: Vec<Member<'a>>,
    /// All stages together, with the recipe's inputs, steps and backend.
    pub module: Module<'a>,
    /// The files that the blueprint must hold copies of, each with the first stage that needs it.
    pub copies: BTreeMap<PathBuf, usize>,
    /// Each `source` argument that leads to a local child module, and that child's folder.
    pub local_sources: Vec<(&'a File, &'a Expr, PathBuf)>,
    /// The folders of all local child modules, at any depth.
    pub children: Vec<PathBuf>,
    pub in_place: InPlace,
    /// What it and its local children ask of providers.
    pub needs: Needs,
    /// The files of a user's values, weakest first.
    pub value_files: Vec<&'a File>,
    pub backend_files: Vec<&'a File>,
    /// It or a child has a `terraform_remote_state`.
    pub reads_a_state: bool,
    pub claims: Vec<Claim>,
    /// One for each `dependency` that leads to a recipe.
    pub readings: Vec<Reading>,
    pub awaiting: Vec<Awaiting>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Checked<'_, 'a> {
    /// The folders of its modules and of their local children.
    pub fn folders(&self) -> Vec<PathBuf> {
        self.members.iter().map(|member| &member.folder.path).chain(&self.children).cloned().collect()
    }

    /// The Terraform files that the user keeps in the blueprint's folder.
    pub fn own_files(&self) -> &'a [File] {
        self.members.iter().find(|member| member.is_own).map_or(&[], |member| &member.folder.files)
    }

    pub fn is_own(&self, file: &File) -> bool {
        self.own_files().first().is_some_and(|own| own.folder == file.folder && file.is_in_place)
    }

    /// The members whose text goes into the blueprint.
    pub fn modules(&self) -> impl Iterator<Item = &Member<'a>> {
        self.members.iter().filter(|member| !member.is_own)
    }

    /// All stages together, as another engine would load them.
    pub fn module_for(&self, engine: Engine) -> Module<'a> {
        module(self.recipe, &self.members, engine)
    }
}

pub fn recipe<'r, 'a>(
    checker: &Checker<'a>,
    library: &Library<'a>,
    recipe: &'r Recipe<'a>,
    options: &Options,
    producers: &dyn Producers,
) -> Checked<'r, 'a> {
    let engine = options.engine.unwrap_or(recipe.engine);
    let mut staging = Staging { recipe, library, meant: Vec::new() };
    let mut found = Findings::default();
    let members = members(checker, &mut staging, engine, &mut found, true);
    let values = ValueFiles::of_recipe(checker.analyzer.loader, library.project(), recipe, &options.supplied);
    let run = |engine| Pass::run(checker, &staging, module(recipe, &members, engine), &values, options, producers);
    let mut pass = run(engine);
    let has_tofu_files = pass.has_tofu_files || members.iter().any(|member| member.folder.has_tofu_files());
    if engine == Engine::Either && has_tofu_files {
        let mut other = run(Engine::Terraform);
        if pass.fails() && !other.fails() {
            std::mem::swap(&mut pass, &mut other);
        }
        pass.copies.extend(other.copies);
        pass.children.extend(other.children);
        pass.in_place.children.extend(other.in_place.children);
        pass.in_place.files.extend(other.in_place.files);
        pass.local_sources.extend(other.local_sources);
    }
    found.0.extend(pass.findings.0);
    found.0.retain(|_| !recipe.lacks_library);
    // A fault that several stages meet is the first one's.
    found.0.sort_by_key(|finding| finding.stage);
    let in_stages = found.0.into_iter().map(|Finding { stage, mut diagnostic, .. }| {
        diagnostic.stages.extend(recipe.stage_name(stage));
        diagnostic
    });
    let diagnostics = recipe.diagnostics.iter().cloned().chain(in_stages).collect();
    Checked {
        recipe,
        engine,
        members,
        module: pass.module,
        copies: pass.copies,
        local_sources: pass.local_sources,
        children: pass.children,
        in_place: pass.in_place,
        needs: pass.needs,
        value_files: values.files,
        backend_files: Vec::new(),
        reads_a_state: pass.reads_a_state,
        claims: pass.claims,
        readings: Vec::new(),
        awaiting: pass.awaiting,
        diagnostics,
    }
}

fn members<'a>(
    checker: &Checker<'a>,
    staging: &mut Staging<'_, 'a>,
    engine: Engine,
    findings: &mut Findings,
    in_parallel: bool,
) -> Vec<Member<'a>> {
    let (loader, library) = (checker.analyzer.loader, staging.library);
    let mut found: Vec<(&Mention, PathBuf, usize)> = Vec::new();
    let mut seen = FxHashSet::default();
    for (index, stage) in staging.recipe.stages.iter().enumerate() {
        for mention in &stage.modules {
            match library.find(&mention.name) {
                // A link to a module's folder is that module, not a second one.
                Ok(path) if seen.insert(library.identity(&path)) => found.push((mention, path, index)),
                Ok(_) => {}
                Err(why) => findings.push(index, unknown_module(staging, mention, &why)),
            }
        }
    }
    if in_parallel {
        loader.preload(&found.iter().map(|(_, path, _)| path.as_path()).collect::<Vec<_>>(), engine.dialect());
    }
    let mut by_lower_case = FxHashMap::default();
    for (mention, _, stage) in &found {
        if let Some(first) = by_lower_case.insert(mention.name.to_lowercase(), mention) {
            let message = format!(
                "modules `{}` and `{}` differ only in letter case, which some disks ignore",
                first.name, mention.name
            );
            findings.push(
                *stage,
                Diagnostic::error(Code::NameCollision, mention.place.clone(), message)
                    .also(first.place.clone(), "the other one"),
            );
        }
    }
    let member = |(mention, path, stage): (&Mention, PathBuf, usize)| Member {
        name: mention.name.clone(),
        folder: loader.folder(&path, engine.dialect()),
        stage,
        is_own: false,
    };
    let mut members: Vec<Member> = found.into_iter().map(member).collect();
    let recipe = staging.recipe;
    let own = recipe.is_placed().then(|| loader.own_files(&recipe.folder_in(library.project()), engine.dialect()));
    if let Some(folder) = own.filter(|folder| !folder.files.is_empty()) {
        let at = members.partition_point(|member| member.stage == 0);
        members.insert(at, Member { name: recipe.folder(), folder, stage: 0, is_own: true });
    }
    members
}

fn unknown_module(staging: &mut Staging, mention: &Mention, why: &NoModule) -> Diagnostic {
    let Mention { name, place } = mention;
    let other = library::split(name).map(|(library, _)| library);
    if let Some(other) = other.filter(|other| !staging.library.has_other(other)) {
        let known = staging.recipe.libraries.iter().map(|it| it.pin.name.as_str());
        let help = spelling::hint(other, known)
            .unwrap_or(format!("declare it in a block `library \"{other}\"`, with `git` and `ref`"));
        return Diagnostic::error(Code::UnknownModule, place.clone(), format!("this recipe has no library `{other}`"))
            .help(help);
    }
    if *why == NoModule::Outside {
        let message = format!("module `{name}` lies outside the library");
        return Diagnostic::error(Code::OutsideProject, place.clone(), message)
            .help("a module is named by its path under `library/`");
    }
    let names = || staging.library.names().iter().map(String::as_str);
    let inside: Vec<&str> =
        names().filter(|other| other.strip_prefix(name).is_some_and(|rest| rest.starts_with('/'))).collect();
    let nearest = spelling::nearest(name, names())
        .or_else(|| names().find(|other| other.strip_suffix(name).is_some_and(|rest| rest.ends_with('/'))));
    let help = match nearest {
        _ if !inside.is_empty() => Some(format!("a module owns no subfolder; name each one: {}", listed(&inside))),
        Some(nearest) => Some(format!("did you mean `{nearest}`?")),
        None if other.is_some() => Some("`assemble list --modules` shows the modules of each library".to_owned()),
        None => Some(format!("a module is a folder with Terraform files: `library/{name}/main.tf`, say")),
    };
    staging.meant.extend(if inside.is_empty() { Vec::from_iter(nearest) } else { inside });
    let pin = staging.recipe.libraries.iter().map(|it| &it.pin).find(|pin| Some(&*pin.name) == other);
    let message = match why {
        _ if let Some(pin) = pin => format!("there is no module `{name}` in library {pin}"),
        NoModule::Empty => format!("`library/{name}` holds no Terraform file, so it is no module"),
        _ => format!("there is no module `{name}` in the library"),
    };
    Diagnostic::error(Code::UnknownModule, place.clone(), message).help_if(help)
}

/// All stages together, with no check made.
pub(super) fn whole_module<'a>(
    checker: &Checker<'a>,
    library: &Library<'a>,
    recipe: &Recipe<'a>,
    engine: Engine,
) -> Module<'a> {
    let mut staging = Staging { recipe, library, meant: Vec::new() };
    module(recipe, &members(checker, &mut staging, engine, &mut Findings::default(), false), engine)
}

pub(super) fn module<'a>(recipe: &Recipe<'a>, members: &[Member<'a>], engine: Engine) -> Module<'a> {
    let units = members.iter().flat_map(|member| {
        member.folder.loaded_by(engine).map(|file| (Unit { file, stage: member.stage }, member.is_own))
    });
    let mut units: Vec<(Unit, bool)> = units.collect();
    // Overrides apply in the order of their names, as they would in one folder, where generated names start with a
    // stage's number. The sort is stable for the rest.
    units.sort_by_key(|(unit, is_own)| {
        let overrides = unit.file.role.overrides;
        (overrides && *is_own, unit.stage, overrides.then(|| unit.file.stem()))
    });
    let (units, mut extra) = (units.into_iter().map(|(unit, _)| unit).collect(), Vec::new());
    if let Some((file, block)) = recipe.placement.backend.filter(|_| !recipe.placement.is_backend_in_code) {
        extra.push(Declared::new(
            Address::new(Kind::Settings, ""),
            Definition::of_block(Unit { file, stage: 0 }, block),
        ));
    }
    extra.extend(recipe.dependencies.iter().map(|it| {
        Declared::new(
            Address::new(Kind::Dependency, it.name),
            Definition::of_block(Unit { file: it.file, stage: 0 }, it.block),
        )
    }));
    for (index, stage) in recipe.stages.iter().enumerate() {
        let unit = |file| Unit { file, stage: index };
        extra.extend(stage.steps.iter().map(|step| {
            Declared::new(Address::new(Kind::Step, step.name), Definition::of_block(unit(step.file), step.block))
        }));
        extra.extend(stage.inputs.iter().map(|input| {
            Declared::new(
                Address::new(Kind::Input, input.name),
                Definition::of_value(unit(input.file), input.name_span, input.value),
            )
        }));
    }
    Module::new(units, extra, engine)
}

/// One check of a recipe, by one engine's rules.
struct Pass<'a> {
    module: Module<'a>,
    findings: Findings,
    copies: BTreeMap<PathBuf, usize>,
    local_sources: Vec<(&'a File, &'a Expr, PathBuf)>,
    children: Vec<PathBuf>,
    in_place: InPlace,
    needs: Needs,
    awaiting: Vec<Awaiting>,
    reads_a_state: bool,
    claims: Vec<Claim>,
    /// In its child modules.
    has_tofu_files: bool,
}

impl<'a> Pass<'a> {
    fn run(
        checker: &Checker<'a>,
        staging: &Staging<'_, 'a>,
        module: Module<'a>,
        values: &ValueFiles,
        options: &Options,
        producers: &dyn Producers,
    ) -> Self {
        let (analyzer, recipe, project) = (&checker.analyzer, staging.recipe, staging.library.project());
        let (loader, engine) = (analyzer.loader, module.engine);
        let working = recipe.folder_in(project);
        let location = Location::of_recipe(&working, project, recipe);

        // A user's values can keep a file out of the blueprint, but never bring one in.
        let committed = values::committed(recipe, values, engine);
        let tree = analyzer.tree(&module, Some(&committed), location);
        let needs = Needs::of(tree.nodes().iter().map(|node| node.module)).locked_in(loader, &working);
        let location = Location { home: options.machine.as_deref(), producers: Some(producers), ..location };
        let mut environment = analyzer.environment(&tree, location, Basis::Recipe(&needs));
        let users_own = values.as_paths(&[project, &working]);
        let copies = if tree.nodes().iter().any(|node| node.remote.is_some()) {
            // A blueprint is the same whether or not its remote modules are fetched.
            let local = analyzer.tree_within(Reach::Local, &module, Some(&committed), location);
            assets::collect(
                loader,
                &local,
                &analyzer.environment(&local, location, Basis::Recipe(&needs)),
                &committed,
                &users_own,
            )
        } else {
            assets::collect(loader, &tree, &environment, &committed, &users_own)
        };
        // The blueprint is the same in every workspace. A remote run has another name for its own.
        let mut backends = module
            .settings
            .backends
            .iter()
            .map(|(_, block)| *block)
            .chain(recipe.placement.backend.map(|(_, block)| block));
        let is_remote = backends.any(|block| block.kind.text == "cloud" || block.label(0) == "remote");
        environment.run_in(options.workspace.as_deref().filter(|_| !is_remote));

        let mut findings = Findings::default();
        copies.faults.into_iter().for_each(|(stage, fault)| findings.push(stage, fault));
        if !options.may_renew_providers {
            findings.extend(0, lint::provider_lock::check(&needs, loader, &working, engine, Some(&recipe.name)));
        }
        let (inputs, part) = (checker.inputs(committed.clone(), values, &module, options), Part::Recipe(staging));
        // A child module has values only in its callers, whose checks evaluate it.
        let inputs = Some(&inputs).filter(|_| !recipe.is_child_module());
        if let Some(inputs) = inputs {
            lint::values::check(&Context::new(&tree, NodeId::ROOT, part), values, inputs, &mut findings);
        }
        let analysis = analyzer.analyse(&tree, &environment, inputs);
        checker.lint(&analysis, part, &mut findings);
        if recipe.is_placed() && !options.demand_values {
            lint::leniency::not_yet_made(&tree, loader, &mut findings);
        }

        let counted = analysis.evaluation.waits().iter().filter(|wait| wait.object.address.kind != Kind::Provider);
        let awaiting = counted.filter_map(|wait| {
            Some(Awaiting {
                stage: wait.stage,
                resource: wait.on.as_ref()?.address.clone(),
                place: wait.argument.place(),
            })
        });
        let local_sources = tree.root().callees.iter().filter(|callee| !callee.is_remote).filter_map(|callee| {
            Some((callee.written.unit.file, callee.written.expr, tree[callee.child?].folder?.path.clone()))
        });
        let (awaiting, local_sources) = (awaiting.collect(), local_sources.collect());
        let has_tofu_files = tree.folders().any(|(folder, _)| folder.has_tofu_files());
        let mut children: Vec<PathBuf> = tree.folders().map(|(folder, _)| folder.path.clone()).collect();
        let mut in_place = InPlace { children: Vec::new(), files: environment.read_in_place() };
        for (node, folder) in tree.nodes().iter().filter(|it| it.is_in_place).filter_map(|it| Some((it, it.folder?))) {
            in_place.children.push(folder.path.clone());
            in_place.files.extend(node.module.units.iter().map(|unit| unit.file.folder.join(&unit.file.name)));
            children.extend(analyzer.modules.claim(&folder.path).into_iter().flatten().cloned());
        }
        let mut data = tree.nodes().iter().flat_map(|node| node.module.all(Kind::Data));
        let reads_a_state = data.any(|object| object.address.type_name == REMOTE_STATE);
        drop(data);
        let claims = lint::names::claims(analysis.evaluation.watched());
        drop(analysis);
        drop(environment);
        drop(tree);
        Self {
            module,
            findings,
            copies: copies.files,
            local_sources,
            children,
            in_place,
            needs,
            awaiting,
            reads_a_state,
            claims,
            has_tofu_files,
        }
    }

    fn fails(&self) -> bool {
        has_errors(self.findings.diagnostics())
    }
}
