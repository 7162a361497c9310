//! `variant` and `environment` blocks, and the recipes that they derive.

use super::fields::Fields;
use super::manifest::mention;
use super::placement::{self, Placement};
use super::{Mention, Recipe, Setting};
use crate::base::diagnostic::{Code, Diagnostic, listed};
use crate::base::spelling;
use crate::project::library::Library;
use crate::syntax::Block;

/// An environment is a variant that passes through `include`, and leaves its recipe no bare blueprint.
#[derive(Clone)]
pub struct Variant<'a> {
    pub name: Mention,
    pub is_environment: bool,
    pub description: Option<String>,
    /// Each module, and the one that takes its place.
    replace: Vec<Change<Mention>>,
    /// Each stage, and the modules that it gains.
    add: Vec<Change<Vec<Mention>>>,
    pub defaults: Vec<Setting<'a>>,
    placement: Placement<'a>,
}

#[derive(Clone)]
struct Change<T> {
    target: Mention,
    new: T,
    /// It was written for other recipes too, so this one need not have the target.
    is_inherited: bool,
}

impl<'a> Variant<'a> {
    pub fn read(fields: &mut Fields<'a>, block: &'a Block, library: &Library) -> Option<Self> {
        let (body, is_environment) = (&block.body, block.kind.text == "environment");
        let owner = if is_environment { "an environment" } else { "a variant" };
        let keys = [&["description", "replace", "add", "defaults"][..], &placement::KEYS].concat();
        fields.allow(body, owner, &keys, &["library", "backend", "cloud"]);
        let description = body.value("description").and_then(|text| fields.text(text, "`description`"));
        let (defaults, placement) = (fields.defaults(body), Placement::read(fields, body, owner));
        let (mut replace, mut add) = (Vec::new(), Vec::new());
        for setting in fields.settings(body, "replace") {
            let target = Mention { name: library.plain_name(setting.name), place: setting.place() };
            replace.extend(mention(fields, setting.value, library).map(|new| Change {
                target,
                new,
                is_inherited: false,
            }));
        }
        for setting in fields.settings(body, "add") {
            let items = setting.value.as_tuple();
            if items.is_none() {
                fields.fail(
                    setting.value.span,
                    "`add` gives each stage a list of modules: `{ db = [\"db/backups\"] }`",
                    None,
                );
            }
            let new = items.into_iter().flatten().filter_map(|item| mention(fields, item, library)).collect();
            add.push(Change {
                target: Mention { name: setting.name.to_owned(), place: setting.place() },
                new,
                is_inherited: false,
            });
        }
        let name = fields.name(block).filter(|name| super::is_plain_name(name))?;
        let name = Mention { name: name.to_string(), place: fields.file.place(name.span) };
        Some(Self { name, is_environment, description, replace, add, defaults, placement })
    }

    pub fn noun(&self) -> &'static str {
        if self.is_environment { "an environment" } else { "a variant" }
    }

    /// As a recipe has it that includes its file.
    pub fn inherited(mut self) -> Self {
        self.defaults.iter_mut().for_each(|default| default.inherited = true);
        self.replace.iter_mut().for_each(|change| change.is_inherited = true);
        self.add.iter_mut().for_each(|change| change.is_inherited = true);
        self
    }

    /// Lists append, maps merge by key, and otherwise `later` wins.
    pub fn merge(&mut self, later: Self) {
        self.description = later.description.or(self.description.take());
        self.replace.retain(|old| later.replace.iter().all(|new| new.target.name != old.target.name));
        self.replace.extend(later.replace);
        self.add.extend(later.add);
        super::resolve::set_defaults(&mut self.defaults, later.defaults);
        self.placement.merge(later.placement);
    }

    pub fn has_backend(&self) -> bool {
        self.placement.backend.is_some()
    }

    pub fn derive(self, base: &Recipe<'a>) -> Recipe<'a> {
        let mut recipe = base.clone();
        recipe.name = format!("{}@{}", base.name, self.name.name);
        recipe.description = self.description.clone().or(recipe.description);
        recipe.defaults.iter_mut().for_each(|default| default.inherited = true);
        super::resolve::set_defaults(&mut recipe.defaults, self.defaults.clone());
        recipe.placement.merge(self.placement.clone());
        self.add_modules(&mut recipe);
        self.replace_modules(base, &mut recipe);
        recipe
    }

    fn add_modules(&self, recipe: &mut Recipe) {
        for change in &self.add {
            let name = &change.target.name;
            let stage = recipe.stages.iter_mut().find(|stage| stage.name == name);
            let is_met = stage.map(|stage| stage.modules.extend(change.new.iter().cloned())).is_some();
            let names = || recipe.stages.iter().map(|stage| stage.name);
            let hint =
                || spelling::hint(name, names()).unwrap_or_else(|| format!("its stages are {}", listed(names())));
            let fault = (!is_met).then(|| (format!("a stage `{name}` to add to"), Some(hint())));
            change.settle(recipe, fault);
        }
    }

    fn replace_modules(&self, base: &Recipe, recipe: &mut Recipe) {
        let names = |recipe: &Recipe| -> Vec<String> {
            recipe.stages.iter().flat_map(|stage| &stage.modules).map(|mention| mention.name.clone()).collect()
        };
        if self.replace.is_empty() {
            return;
        }
        let before = names(recipe);
        for change in &self.replace {
            let name = &change.target.name;
            let hint = || spelling::hint(name, before.iter().map(String::as_str));
            change.settle(recipe, (!before.contains(name)).then(|| (format!("a module `{name}` to replace"), hint())));
        }
        for mention in recipe.stages.iter_mut().flat_map(|stage| &mut stage.modules) {
            if let Some(change) = self.replace.iter().find(|change| change.target.name == mention.name) {
                *mention = change.new.clone();
            }
        }
        // `replace` says that two modules are versions of one, so no blueprint of this manifest may hold both.
        for Change { target: old, new, .. } in self.replace.iter().filter(|it| it.target.name != it.new.name) {
            let holds_both = |recipe: &&Recipe| [old, new].iter().all(|version| names(recipe).contains(&version.name));
            let mixed = [base, recipe].into_iter().find(holds_both).map(|recipe| recipe.name.clone());
            if let Some(name) = mixed {
                let message =
                    format!("`{name}` would hold two versions of one module: `{}` and `{}`", old.name, new.name);
                recipe.diagnostics.push(Diagnostic::error(Code::DuplicateDeclaration, new.place.clone(), message));
            }
        }
    }
}

impl<T> Change<T> {
    /// `lack` says what the recipe does not have, with a hint.
    fn settle(&self, recipe: &mut Recipe, lack: Option<(String, Option<String>)>) {
        let error = |message| Diagnostic::error(Code::InvalidManifest, self.target.place.clone(), message);
        match lack.filter(|_| !recipe.incomplete) {
            None => recipe.met.push(self.target.place.clone()),
            Some((what, _)) if self.is_inherited => {
                recipe.unmet.push(error(format!("no recipe that includes this has {what}")))
            }
            Some((what, hint)) if what.starts_with("a module") => {
                recipe.diagnostics.push(error(format!("no stage of `{}` has {what}", recipe.base())).help_if(hint));
            }
            Some((what, hint)) => {
                recipe.diagnostics.push(error(format!("`{}` does not have {what}", recipe.base())).help_if(hint));
            }
        }
    }
}
