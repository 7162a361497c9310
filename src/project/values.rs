//! A user's values for one root module: where they are kept, and which wins.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::recipe::Recipe;
use super::{committed, layout};
use crate::addr::{Address, Kind};
use crate::base::Engine;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files::{self, FileKind};
use crate::base::source::Place;
use crate::config::Object;
use crate::config::{File, Loader, Module, Role, Variable};
use crate::eval::constant;
use crate::eval::root::{Entries, Given, Inputs, ValueSource};
use crate::syntax::{self, Expr};
use crate::value::{Cause, Marks, Type, Value};

/// The values that a command is given.
#[derive(Clone, Default)]
pub struct Supplied {
    /// `TF_VAR_*`, by the variable's name.
    pub environment: Vec<(String, String)>,
    /// `--var-file`.
    pub files: Vec<PathBuf>,
    /// What was in those of them that are pipes, and so can be read only once.
    pub piped: Vec<(PathBuf, Vec<u8>)>,
    /// `--var`.
    pub variables: Vec<(String, String)>,
    /// The engine will get others, which cannot be read here.
    pub are_partial: bool,
}

/// The files of values for one root module.
pub struct ValueFiles<'a> {
    /// Weakest first.
    pub files: Vec<&'a File>,
    /// Where a missing value should go.
    pub home: String,
    /// One of `var_files` could not be had.
    pub lacks_one: bool,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn read<'a>(loader: &'a Loader, path: &Path) -> &'a File {
    loader.file(path, role(path))
}

fn role(path: &Path) -> Role {
    Role { values: true, json: path.extension().is_some_and(|extension| extension == "json"), ..Role::default() }
}

/// The value of a constant. One that is at fault is unknown.
pub fn literal(expr: &Expr, engine: Engine) -> Value {
    let (value, faults) = constant(expr, engine);
    if faults.iter().any(|fault| fault.is_certain) { Value::unknown(Type::Dynamic, Cause::NOT_KNOWN) } else { value }
}

/// What the text of `--var` or `TF_VAR_*` means to a variable. `None` when it should be a constant in HCL, and is not.
pub fn from_text(variable: &Variable, text: &str, engine: Engine) -> Option<Value> {
    if variable.takes_plain_text() {
        return Some(Value::string(text));
    }
    let (value, faults) = constant(&syntax::parse_expression(text, &|at| at).ok()?, engine);
    faults.is_empty().then_some(value)
}

/// The values in these files, of which a later one wins.
pub fn in_files<'a>(files: impl IntoIterator<Item = &'a File>, engine: Engine) -> FxHashMap<SmolStr, Given> {
    let settings = files.into_iter().flat_map(|file| file.body().attributes.iter().map(move |setting| (file, setting)));
    let given = settings.map(|(file, setting)| {
        let value =
            literal(&setting.value, engine).marked(if file.role.committed { Marks::NONE } else { Marks::PRIVATE });
        let source = ValueSource::File(file.place(setting.span()), Entries::of(file.source(), &setting.value));
        (setting.name.text.clone(), Given { value, source })
    });
    given.collect()
}

/// What is committed with a recipe, and so the same for every user.
pub fn committed(recipe: &Recipe, files: &ValueFiles, engine: Engine) -> Inputs {
    let defaults = recipe.defaults.iter().map(|default| {
        let source = ValueSource::File(default.place(), Entries::of(default.file.source(), default.value));
        (default.name.into(), Given { value: literal(default.value, engine), source })
    });
    let shared = || files.files.iter().copied().filter(|file| file.role.committed);
    let are_in_doubt = recipe.incomplete || files.lacks_one || shared().any(File::is_incomplete);
    Inputs { defaults: defaults.collect(), given: in_files(shared(), engine), are_in_doubt, ..Inputs::default() }
}

/// One of the things that give a variable a value.
pub struct Giver {
    /// As in `values/prod.tfvars:3`, or `TF_VAR_size`.
    pub place: String,
    /// As it is written, unless it is private or the variable is a secret.
    pub text: Option<String>,
    pub kind: GiverKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GiverKind {
    Default,
    Committed,
    Private,
}

/// All that give a variable of a recipe a value, strongest first.
pub fn givers(recipe: &Recipe, object: &Object, files: &[&File], supplied: &Supplied) -> Vec<Giver> {
    let (name, variable) = (object.address.name, object.variable());
    let written = |file: &File, value: &Expr, kind| Giver {
        place: format!("{}:{}", file.source().name, file.place(value.span).start().line),
        text: (kind != GiverKind::Private && !variable.is_some_and(Variable::is_secret))
            .then(|| file.source().slice(value.span).to_owned()),
        kind,
    };
    let typed = |pairs: &[(String, String)], place| {
        pairs.iter().any(|(own, _)| own == name).then_some(Giver { place, text: None, kind: GiverKind::Private })
    };
    let mut all = Vec::from_iter(typed(&supplied.variables, "--var".to_owned()));
    all.extend(files.iter().rev().filter_map(|file| {
        let kind = if file.role.committed { GiverKind::Committed } else { GiverKind::Private };
        Some(written(file, file.body().value(name)?, kind))
    }));
    all.extend(typed(&supplied.environment, format!("TF_VAR_{name}")));
    let defaults = recipe.defaults.iter().filter(|default| default.name == name).map(|it| (it.file, it.value));
    let own = variable.and_then(|it| it.default).map(|it| (it.unit.file, it.expr));
    all.extend(defaults.chain(own).map(|(file, value)| written(file, value, GiverKind::Default)));
    all
}

impl<'a> ValueFiles<'a> {
    /// What an engine loads unasked in this folder, and then each `--var-file`.
    pub fn of_folder(loader: &'a Loader, folder: &Path, supplied: &Supplied) -> Self {
        let entries = loader.list(folder).iter().flatten().filter(|entry| entry.kind == FileKind::File);
        let rank = |name: &str| match name.strip_suffix(".json").unwrap_or(name) {
            "terraform.tfvars" => Some(0),
            name => name.ends_with(".auto.tfvars").then_some(1),
        };
        let mut names: Vec<(u8, &str)> =
            entries.filter_map(|entry| Some((rank(&entry.name)?, entry.name.as_str()))).collect();
        names.sort_unstable();
        let paths = names.iter().map(|(_, name)| folder.join(name)).chain(supplied.files.iter().cloned());
        let open = |path: PathBuf| match supplied.piped.iter().find(|(own, _)| *own == path) {
            Some((_, bytes)) => loader.given(&path, role(&path), bytes),
            None => read(loader, &path),
        };
        let files = paths.map(open).collect();
        Self { files, home: "terraform.tfvars".to_owned(), lacks_one: false, diagnostics: Vec::new() }
    }

    /// The same for a blueprint, with `vars/<name>.tfvars` between the two, in whichever of its spellings is there.
    /// `var_files` stand where an engine loads the files that are generated from them.
    pub fn of_recipe(loader: &'a Loader, project: &Path, recipe: &Recipe, supplied: &Supplied) -> Self {
        let name = &*recipe.name;
        let mut stems = vec![name.to_owned(), name.replace('/', "-")];
        stems.dedup();
        let spellings =
            stems.iter().flat_map(|stem| [format!("vars/{stem}.tfvars"), format!("vars/{stem}.tfvars.json")]);
        let found: Vec<String> =
            spellings.filter(|path| loader.files().kind(&project.join(path)) != FileKind::Missing).collect();
        let collision = |second: &String| {
            let message = format!("both this file and `{}` hold the values of `{name}`", found[0]);
            Diagnostic::error(Code::NameCollision, Place::path(second), message).help("merge them into one")
        };
        let Self { mut files, .. } = Self::of_folder(loader, &recipe.folder_in(project), supplied);
        let given = files.split_off(files.len() - supplied.files.len());
        files.retain(|file| {
            !committed::is_generated(&file.name)
                && !file.name.trim_start_matches('~').starts_with(layout::PRIVATE_VALUES)
        });
        let (shared, mut diagnostics) = committed::read(loader, project, &recipe.placement.var_files);
        let at = files.iter().take_while(|file| !file.name.contains(".auto.") || file.name.as_str() < "01-").count();
        files.splice(at..at, shared);
        files.extend(found.iter().map(|path| read(loader, &project.join(path))).chain(given));
        let home = found.first().cloned().unwrap_or_else(|| format!("vars/{name}.tfvars"));
        let lacks_one = !diagnostics.is_empty();
        diagnostics.extend(found.iter().skip(1).map(collision));
        Self { files, home, lacks_one, diagnostics }
    }

    /// Each string among the private values, as a path from each of these folders.
    pub fn as_paths(&self, bases: &[&Path]) -> FxHashSet<PathBuf> {
        let mut paths = FxHashSet::default();
        for value in self.files.iter().filter(|file| !file.role.committed).flat_map(|file| &file.body().attributes) {
            value.value.each_node(&mut |node| {
                paths.extend(
                    node.as_str().into_iter().flat_map(|text| bases.iter().map(move |base| files::join(base, text))),
                );
            });
        }
        paths
    }

    /// Adds these values and the supplied ones to `inputs`. The environment is weakest, and `--var` strongest.
    pub fn add_to(&self, mut inputs: Inputs, module: &Module, supplied: &Supplied) -> Inputs {
        let typed = |pairs: &[(String, String)], source: ValueSource| -> Vec<(SmolStr, Given)> {
            let given = pairs.iter().filter_map(|(name, text)| {
                let variable = module.get(Address::new(Kind::Variable, name))?.variable()?;
                let value = from_text(variable, text, module.engine);
                let value = value.unwrap_or(Value::unknown(Type::Dynamic, Cause::NOT_KNOWN)).marked(Marks::PRIVATE);
                Some((name.into(), Given { value, source: source.clone() }))
            });
            given.collect()
        };
        inputs.given.extend(typed(&supplied.environment, ValueSource::Environment));
        inputs.given.extend(in_files(self.files.iter().copied(), module.engine));
        inputs.given.extend(typed(&supplied.variables, ValueSource::CommandLine));
        inputs.are_in_doubt |= supplied.are_partial || self.files.iter().any(|file| file.is_incomplete());
        inputs
    }
}
