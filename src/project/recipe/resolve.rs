//! Makes recipes of a manifest: splices its includes in, and derives its variants.

use rustc_hash::FxHashMap;

use super::includes::{Given, Includes, Key, Source};
use super::manifest::{Entry, Manifest};
use super::variant::Variant;
use super::{Catalog, Recipe, Setting};
use crate::base::Engine;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Place;
use crate::config::File;
use crate::syntax::Name;

const MAX_INCLUDE_DEPTH: usize = 64;

/// The recipe called `name`, unless it has environments, and then those and its variants.
pub fn resolve<'a>(catalog: &Catalog<'a>, name: &str, file: &'a File) -> Vec<Recipe<'a>> {
    let mut manifest = Manifest::read(file, &catalog.library);
    let recipe = Recipe {
        name: name.to_owned(),
        file,
        includes: Vec::new(),
        description: manifest.description.take(),
        engine: Engine::Either,
        defaults: Vec::new(),
        placement: Default::default(),
        own_folder: None,
        libraries: Vec::new(),
        lacks_library: false,
        dependencies: Vec::new(),
        met: Vec::new(),
        unmet: Vec::new(),
        stages: Vec::new(),
        diagnostics: Vec::new(),
        incomplete: false,
    };
    let (open, includes) = (vec![name.to_owned()], Includes::default());
    let mut splicer =
        Splicer { catalog, recipe, open, done: Vec::new(), way: Vec::new(), includes, variants: Vec::new() };
    splicer.splice(file, manifest);
    let mut base = splicer.recipe;
    check_stages(&mut base);
    let conflicts = splicer.includes.conflicts();
    let has_environments = splicer.variants.iter().any(|variant| variant.is_environment);
    let derived = splicer.variants.into_iter().map(|variant| {
        let is_open = |key: &Key| {
            variant.defaults.iter().all(|own| Key::Default(own.name) != *key)
                && !(*key == Key::Backend && variant.has_backend())
        };
        let open: Vec<_> = conflicts.iter().filter(|(key, _)| is_open(key)).map(|(_, found)| found.clone()).collect();
        let mut recipe = variant.derive(&base);
        recipe.diagnostics.extend(open);
        recipe
    });
    let derived: Vec<Recipe> = derived.collect();
    base.diagnostics.extend(conflicts.into_iter().map(|(_, found)| found));
    let mut family: Vec<Recipe> = Some(base).filter(|_| !has_environments).into_iter().chain(derived).collect();
    for recipe in &mut family {
        super::libraries::settle(catalog, recipe);
        super::folder::settle(catalog, recipe);
    }
    family
}

struct Splicer<'s, 'a> {
    catalog: &'s Catalog<'a>,
    recipe: Recipe<'a>,
    /// The manifests being read, outermost first.
    open: Vec<String>,
    done: Vec<String>,
    /// The includes that led to the manifest being read.
    way: Vec<(String, Place)>,
    includes: Includes<'a>,
    variants: Vec<Variant<'a>>,
}

impl<'a> Splicer<'_, 'a> {
    /// A manifest's own settings come last, and so win over those of what it includes.
    fn splice(&mut self, file: &'a File, manifest: Manifest<'a>) {
        self.recipe.diagnostics.extend(manifest.diagnostics);
        self.recipe.incomplete |= manifest.incomplete;
        for entry in manifest.entries {
            match entry {
                Entry::Stage(stage) => self.recipe.stages.push(stage),
                Entry::Include(name) => {
                    if let Err(diagnostic) = self.include(file.place(name.span), name) {
                        self.recipe.diagnostics.push(diagnostic);
                        self.recipe.incomplete = true;
                    }
                }
            }
        }
        let given = (manifest.defaults.iter().map(|own| (Key::Default(own.name), Given::Default(own.value))))
            .chain(manifest.engine.map(|engine| (Key::Engine, Given::Engine(engine))))
            .chain(manifest.placement.backend.map(|(_, block)| (Key::Backend, Given::Backend(block))));
        for (key, given) in given {
            self.includes.sources.entry(key).or_default().push(Source { file, given, way: self.way.clone() });
        }
        self.recipe.engine = manifest.engine.unwrap_or(self.recipe.engine);
        self.recipe.placement.merge(manifest.placement);
        self.recipe.dependencies.retain(|old| manifest.dependencies.iter().all(|new| new.name != old.name));
        self.recipe.dependencies.extend(manifest.dependencies);
        let inherited = self.open.len() > 1;
        let defaults = manifest.defaults.into_iter().map(|default| Setting { inherited, ..default });
        set_defaults(&mut self.recipe.defaults, defaults.collect());
        for variant in manifest.variants.into_iter().filter(|variant| variant.is_environment || !inherited) {
            self.add_variant(if inherited { variant.inherited() } else { variant });
        }
    }

    fn add_variant(&mut self, new: Variant<'a>) {
        match self.variants.iter_mut().find(|old| old.name.name.eq_ignore_ascii_case(&new.name.name)) {
            None => self.variants.push(new),
            Some(old) if new.is_environment && old.name.name == new.name.name => old.merge(new),
            Some(old) => {
                let message = format!("an include has an environment `{}`", old.name.name);
                let error = Diagnostic::error(Code::NameCollision, new.name.place, message);
                let help =
                    format!("to add to it, write `environment \"{}\"`; or else choose another name", old.name.name);
                self.recipe.diagnostics.push(error.also(old.name.place.clone(), "that one").help(help));
            }
        }
    }

    fn include(&mut self, place: Place, typed: &Name) -> Result<(), Diagnostic> {
        let name = self.catalog.plain_name(typed);
        if let Some(start) = self.open.iter().position(|open| *open == name) {
            // The loop is told from its least name, so that every recipe that enters it tells it alike.
            let mut ring = self.open[start..].to_vec();
            let least = (0..ring.len()).min_by_key(|&index| &ring[index]).unwrap_or(0);
            ring.rotate_left(least);
            let message = format!("these recipes include each other: {} → {}", ring.join(" → "), ring[0]);
            let place = self.catalog.place_of_include(&ring[ring.len() - 1], &ring[0]).unwrap_or(place);
            return Err(Diagnostic::error(Code::IncludeCycle, place, message));
        }
        if self.open.len() > MAX_INCLUDE_DEPTH {
            return Err(Diagnostic::error(
                Code::LimitExceeded,
                place,
                format!("includes may nest at most {MAX_INCLUDE_DEPTH} deep"),
            ));
        }
        if let Some(includer) = self.open.last() {
            self.includes.edges.entry(includer.clone()).or_default().push(name.clone());
        }
        if self.done.contains(&name) {
            return Ok(());
        }
        self.recipe.includes.push(self.catalog.path(&name));
        let file = self.catalog.file(&name).ok_or_else(|| {
            let message = format!("there is no `{}/{name}.hcl` to include", super::FOLDER);
            Diagnostic::error(Code::UnknownRecipe, place.clone(), message)
                .help_if(self.catalog.hint(&name, self.catalog.manifests()))
        })?;
        self.way.push((name.clone(), place));
        self.open.push(name);
        self.splice(file, Manifest::read(file, &self.catalog.library));
        self.done.extend(self.open.pop());
        self.way.pop();
        Ok(())
    }
}

pub(super) fn set_defaults<'a>(all: &mut Vec<Setting<'a>>, later: Vec<Setting<'a>>) {
    all.retain(|old| !later.iter().any(|new| new.name == old.name));
    all.extend(later);
}

fn check_stages(recipe: &mut Recipe) {
    if recipe.stages.is_empty() && !recipe.incomplete {
        let place = recipe.file.place(Default::default());
        let help = "add one: `stage \"network\" { modules = [\"azure/network\"] }`";
        recipe.diagnostics.push(Diagnostic::error(Code::InvalidManifest, place, "this recipe has no stage").help(help));
    }
    let mut seen = FxHashMap::default();
    for stage in &recipe.stages {
        let Some(first) = seen.insert(stage.name.to_lowercase(), stage) else { continue };
        let (code, message) = if first.name == stage.name {
            (Code::DuplicateDeclaration, format!("there is already a stage `{}`", stage.name))
        } else {
            (Code::NameCollision, format!("stages `{}` and `{}` differ only in letter case", first.name, stage.name))
        };
        recipe
            .diagnostics
            .push(Diagnostic::error(code, stage.place.clone(), message).also(first.place.clone(), "the first one"));
    }
}
