//! Hands a user's values to the engine as private files, one a variable.
//!
//! Files keep them out of argument lists, every engine command loads them unasked, and a stage
//! can be given just those that it declares, so that the engine does not warn of the rest.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::addr::{Address, Kind};
use crate::base::spelling;
use crate::check::Checked;
use crate::config::{Object, Variable};
use crate::project::recipe::Recipe;
use crate::project::values::{self, Supplied};
use crate::syntax::{self, Dialect};
use crate::value::{Type, Value, convert};

/// Starts the name of each file in the work folder that no error may quote.
pub const PRIVATE: &str = crate::project::layout::PRIVATE_VALUES;

pub fn is_private(path: &str) -> bool {
    path.starts_with(PRIVATE)
        || path.ends_with(".tfvars")
        || path.ends_with(".tfvars.json")
        || path.ends_with("backend")
}

/// Whether the engine may find values where the checker cannot look.
pub fn may_come_from_elsewhere(recipe: &Recipe) -> bool {
    recipe.placement.backend.is_some_and(|(_, block)| block.kind.text == "cloud" || block.label(0) == "remote")
}

struct Given {
    path: String,
    text: String,
    /// `None` for a variable of the settings, which every stage has.
    stage: Option<usize>,
    origin: (String, usize),
    /// An engine that runs in the blueprint's folder finds it there by itself.
    is_in_folder: bool,
}

/// The value that a variable is given, as a saved plan keeps it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Setting {
    /// A file of values with this one alone.
    pub text: String,
    pub is_json: bool,
    /// The same for every spelling of one value.
    pub meaning: String,
    pub source: Source,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Source {
    Environment,
    Committed,
    /// A private file that is read unasked.
    File,
    Command,
}

pub struct Values {
    given: Vec<Given>,
    /// By the variable's name. An ephemeral one is left out.
    pub settings: BTreeMap<String, Setting>,
    /// The texts in the values of sensitive variables.
    pub secrets: Vec<String>,
}

impl Values {
    pub fn gather(checked: &Checked, supplied: &Supplied) -> Result<Self> {
        Self::gather_like(checked, supplied, &BTreeMap::new())
    }

    /// A value that means the same as a saved one is spelled as that was. To an engine, `3` and `"3"` would differ.
    pub fn gather_like(checked: &Checked, supplied: &Supplied, saved: &BTreeMap<String, Setting>) -> Result<Self> {
        let module = &checked.module;
        let variable = |name| module.get(Address::new(Kind::Variable, name));
        let is_bound = |name| module.get(Address::new(Kind::Input, name)).is_some();
        let is_secret = |name| variable(name).and_then(Object::variable).is_some_and(Variable::is_secret);
        let mut secrets = Vec::new();
        let mut winners: BTreeMap<&str, (bool, String, (String, usize))> = BTreeMap::new();
        let mut settings = BTreeMap::new();
        let mut note = |name: &str, text: &str, is_json, value: &Value, source| {
            let declared = module.get(Address::new(Kind::Variable, name)).and_then(Object::variable);
            if declared.is_some_and(|it| !it.ephemeral) && module.get(Address::new(Kind::Input, name)).is_none() {
                // A number from the command line is text until it is converted.
                let meaning = format!("{:#}", convert(value, &Type::String).as_ref().unwrap_or(value));
                settings.insert(name.to_owned(), Setting { text: text.to_owned(), is_json, meaning, source });
            }
        };
        let typed = |name: &str, text: &str| {
            let declared = module.get(Address::new(Kind::Variable, name))?.variable()?;
            from_command_line(name, declared, text).ok().zip(values::from_text(declared, text, module.engine))
        };
        for (name, text) in &supplied.environment {
            typed(name, text).iter().for_each(|(text, value)| note(name, text, false, value, Source::Environment));
        }
        let first_typed = checked.value_files.len().saturating_sub(supplied.files.len());
        for (at, file) in checked.value_files.iter().enumerate() {
            let source = match file.role.committed {
                true => Source::Committed,
                false if at < first_typed => Source::File,
                false => Source::Command,
            };
            for written in &file.body().attributes {
                let (name, value) = (&*written.name, file.source().slice(written.value.span));
                let text = if file.role.json { format!("{{\"{name}\": {value}}}\n") } else { assignment(name, value) };
                let origin = (file.source().name.clone(), file.place(written.span()).start().line);
                let value = values::literal(&written.value, module.engine);
                note(name, &text, file.role.json, &value, source);
                winners.insert(name, (file.role.json, text, origin));
                if is_secret(name) {
                    add_strings(&mut secrets, &value);
                }
            }
        }
        for (name, value) in &supplied.variables {
            let Some(declared) = variable(name).and_then(Object::variable) else {
                let hint = spelling::hint(name, module.names(Kind::Variable)).map(|hint| format!("; {hint}"));
                bail!("`--var {name}`: `{}` has no such variable{}", checked.recipe.name, hint.unwrap_or_default());
            };
            ensure!(!is_bound(name), "`--var {name}`: the recipe binds this variable, so it takes no value");
            winners.insert(name, (false, from_command_line(name, declared, value)?, (format!("--var {name}"), 1)));
            typed(name, value).iter().for_each(|(text, value)| note(name, text, false, value, Source::Command));
        }
        for (name, text) in supplied.variables.iter().chain(&supplied.environment).filter(|(name, _)| is_secret(name)) {
            secrets.push(text.clone());
            let value = variable(name).and_then(|it| values::from_text(it.variable()?, text, module.engine));
            value.iter().for_each(|value| add_strings(&mut secrets, value));
        }
        for (name, old) in
            saved.iter().filter(|(name, old)| settings.get(*name).is_some_and(|it| it.meaning == old.meaning))
        {
            winners.insert(name, (old.is_json, old.text.clone(), ("the saved plan".to_owned(), 1)));
        }
        let is_in_folder = |origin: &str| {
            let file = checked.value_files[..first_typed].iter().find(|file| file.source().name == origin);
            file.is_some_and(|file| file.role.committed || !origin.starts_with("vars/"))
        };
        let lifted: Vec<Address> = module.needed_by_settings().map(|object| object.address).collect();
        let given = winners.into_iter().enumerate().filter_map(|(index, (name, (is_json, text, origin)))| {
            let declared = variable(name).filter(|_| !is_bound(name))?;
            let path = format!("{PRIVATE}-{index}.auto.tfvars{}", if is_json { ".json" } else { "" });
            let stage = (!lifted.contains(&declared.address)).then(|| declared.stage());
            Some(Given { path, text, stage, is_in_folder: is_in_folder(&origin.0), origin })
        });
        Ok(Self { given: given.collect(), settings, secrets })
    }

    /// The paths and texts for the stages up to this one.
    pub fn files(&self, through: usize) -> impl Iterator<Item = (String, String)> {
        let needed = self.given.iter().filter(move |given| given.stage <= Some(through));
        needed.map(|given| (given.path.clone(), given.text.clone()))
    }

    /// Leaves out those that an engine finds by itself when it runs in the blueprint's folder.
    pub fn leave_to_folder(&mut self) {
        self.given.retain(|given| !given.is_in_folder);
    }

    /// Where the user wrote the value in one of these files.
    pub fn origin(&self, path: &str) -> Option<(String, usize)> {
        self.given.iter().find(|given| given.path == path).map(|given| given.origin.clone())
    }
}

pub fn assignment(name: &str, value: &str) -> String {
    format!("{name} = {value}\n")
}

/// As with the engines' `-var`, the text is a string unless the variable's type calls for more.
fn from_command_line(name: &str, variable: &Variable, value: &str) -> Result<String> {
    if variable.takes_plain_text() {
        return Ok(assignment(name, &syntax::quote(value)));
    }
    let text = assignment(name, value);
    let parsed = syntax::parse(&crate::base::source::Source::new("", text.clone()).into(), Dialect::Current);
    let is_constant = matches!(&parsed.body.attributes[..], [only] if only.value.first_non_constant().is_none());
    ensure!(
        is_constant && parsed.diagnostics.is_empty() && parsed.body.blocks.is_empty(),
        "`--var {name}`: this variable's type takes a constant in HCL, such as `[\"a\", \"b\"]` or `{{ a = 1 }}`"
    );
    Ok(text)
}

fn add_strings(secrets: &mut Vec<String>, value: &Value) {
    let parts =
        value.as_sequence().into_iter().flatten().chain(value.as_mapping().into_iter().flat_map(BTreeMap::values));
    parts.for_each(|part| add_strings(secrets, part));
    secrets.extend(convert(value, &Type::String).ok().as_ref().and_then(Value::as_str).map(str::to_owned));
}
