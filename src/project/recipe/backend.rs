//! Where a recipe keeps its state.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Recipe;
use crate::base::Engine;
use crate::base::diagnostic::{Code, Diagnostic, Severity, listed};
use crate::base::files;
use crate::base::source::Place;
use crate::config::File;
use crate::config::{Argument, Unit};
use crate::syntax::Body;
use crate::value::{Type, Value, convert};

pub const STATE_FOLDER: &str = "state";

/// The settings of the `local` backend, with the engines' defaults.
pub const LOCAL_KEYS: [(&str, &str); 2] = [("path", "terraform.tfstate"), ("workspace_dir", "terraform.tfstate.d")];

/// For each backend, the settings that name a state, and those that may tell two services apart.
/// The first kind must all be written: `--backend-config` may supply one that is not.
const IDENTIFYING_KEYS: [(&str, &[&str], &[&str]); 12] = [
    ("azurerm", &["storage_account_name", "container_name", "key"], &["environment", "metadata_host"]),
    ("cloud", &["organization", "workspaces.name"], &["hostname"]),
    ("consul", &["address", "path"], &["datacenter"]),
    ("cos", &["bucket", "prefix", "key"], &["region", "endpoint"]),
    ("gcs", &["bucket", "prefix"], &["storage_custom_endpoint"]),
    ("http", &["address"], &[]),
    ("kubernetes", &["secret_suffix", "namespace"], &["host", "config_path", "config_context"]),
    ("oci", &["namespace", "bucket", "key"], &["region"]),
    ("oss", &["bucket", "prefix", "key"], &["endpoint"]),
    ("pg", &["conn_str", "schema_name"], &["table_name"]),
    ("remote", &["organization", "workspaces.name"], &["hostname"]),
    ("s3", &["bucket", "key"], &["endpoint", "endpoints.s3"]),
];

/// The state file of a recipe that has no backend, from the project's root.
pub fn local_state(name: &str) -> String {
    format!("{STATE_FOLDER}/{}.tfstate", crate::base::unicode::composed(name))
}

/// A recipe's backend, with its settings evaluated.
pub struct Backend {
    /// As in `s3`, or `cloud`. A recipe that names none has a `local` one.
    pub kind: String,
    /// An object. A nested block is an object too.
    settings: Value,
    /// The blueprint's folder, from the project's root.
    folder: PathBuf,
    /// `None` for the default one.
    pub workspace: Option<String>,
}

/// One state, whichever recipe names it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Location(Vec<Option<String>>);

fn settings<'a>(unit: Unit<'a>, body: &'a Body, evaluate: &dyn Fn(Argument<'a>) -> Value) -> Value {
    let arguments =
        body.attributes.iter().map(|it| (it.name.text.clone(), evaluate(Argument { unit, expr: &it.value })));
    let blocks = body.blocks.iter().map(|block| (block.kind.text.clone(), settings(unit, &block.body, evaluate)));
    Value::object(arguments.chain(blocks).collect())
}

impl Backend {
    /// `files` are its `backend_files`.
    pub fn of<'a>(recipe: &Recipe<'a>, files: &[&'a File], evaluate: &dyn Fn(Argument<'a>) -> Value) -> Self {
        let folder = recipe.folder_in(Path::new(""));
        let Some((file, block)) = recipe.placement.backend else {
            if recipe.is_placed() {
                return Self::new("local", Value::object(BTreeMap::new()), folder, recipe.workspace());
            }
            let path = files::relative(Path::new(&local_state(&recipe.name)), &folder);
            let paths = [("path", path.clone()), ("workspace_dir", path + ".d")];
            let settings = Value::object(BTreeMap::from(paths.map(|(key, path)| (key.into(), Value::string(path)))));
            return Self::new("local", settings, folder, recipe.workspace());
        };
        let kind = if block.kind.text == "cloud" { "cloud" } else { block.label(0) };
        let mut backend =
            Self::new(kind, settings(Unit { file, stage: 0 }, &block.body, evaluate), folder, recipe.workspace());
        files.iter().for_each(|file| backend.complete_from(file));
        backend
    }

    /// `folder` is where relative paths start, from the project's root.
    pub fn new(kind: &str, settings: Value, folder: PathBuf, workspace: Option<&str>) -> Self {
        let workspace = workspace.filter(|name| *name != "default").map(str::to_owned);
        Self { kind: kind.to_owned(), settings, folder, workspace }
    }

    /// Takes in a `-backend-config` file.
    pub fn complete_from(&mut self, file: &File) {
        let constant = |argument: Argument| crate::project::values::literal(argument.expr, Engine::Either);
        let given = settings(Unit { file, stage: 0 }, file.body(), &constant);
        given.as_mapping().into_iter().flatten().for_each(|(key, value)| self.set(key, value.clone()));
    }

    pub fn set(&mut self, key: &str, value: Value) {
        let mut all = self.settings.as_mapping().cloned().unwrap_or_default();
        all.insert(key.into(), value);
        self.settings = Value::object(all);
    }

    /// `outer.inner` is a setting in a block or in an object. `None` when it is absent or null.
    pub fn setting(&self, key: &str) -> Option<&Value> {
        let found = key.split('.').try_fold(&self.settings, |value, name| match value.is_known() {
            true => value.as_mapping()?.get(name),
            false => Some(value),
        });
        found.filter(|value| !value.is_null())
    }

    /// Each of [`LOCAL_KEYS`] with where it leads from the project's root, when the state is local and that is known.
    pub fn local_paths(&self) -> Option<[(&'static str, PathBuf); 2]> {
        let [state, workspaces] = LOCAL_KEYS.map(|(key, default)| {
            let written = self.setting(key).map_or(Some(default.to_owned()), text)?;
            (self.kind == "local").then(|| (key, files::join(&self.folder, written)))
        });
        Some([state?, workspaces?])
    }

    /// The file of a local state, from the project's root.
    pub fn local_file(&self) -> Option<PathBuf> {
        let [(_, state), (_, workspaces)] = self.local_paths()?;
        Some(self.workspace.as_ref().map_or(state, |name| workspaces.join(name).join("terraform.tfstate")))
    }

    /// `None` when a setting that names the state is not known.
    pub fn location(&self, project: &Path) -> Option<Location> {
        let (_, needed, optional) = self.identifying_keys().filter(|_| self.kind != "local").unwrap_or(&("", &[], &[]));
        // An empty string is the usual way to mark a setting as given elsewhere.
        let is_known = |key: &&str| self.text(key).is_some_and(|text| !text.is_empty());
        let is_whole =
            needed.iter().all(is_known) && optional.iter().all(|key| is_known(key) || self.setting(key).is_none());
        (is_whole && (!needed.is_empty() || self.local_paths().is_some())).then(|| self.identity(project))
    }

    /// The same, with what is not written taken to be alike for all backends, as it is when the environment gives it.
    pub fn identity(&self, project: &Path) -> Location {
        if let Some(path) = self.local_file() {
            return Location(vec![Some(files::slashed(path.strip_prefix(project).unwrap_or(&path)))]);
        }
        let kind = if self.kind == "cloud" { "remote" } else { &self.kind };
        let mut parts = vec![Some(kind.to_owned()), self.workspace.clone()];
        parts.extend(self.workspace.as_ref().map(|_| self.text("workspace_key_prefix")));
        parts.push(self.text("workspaces.prefix"));
        let keys = self.identifying_keys().into_iter().flat_map(|(_, needed, optional)| needed.iter().chain(*optional));
        parts.extend(keys.map(|key| self.text(key)));
        Location(parts)
    }

    /// Whether all settings are alike, as far as they are known.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let text = |backend: &Self| format!("{:#}", backend.settings.deeply_unmarked(crate::value::Marks::HIDDEN));
        self.kind == other.kind && self.workspace == other.workspace && text(self) == text(other)
    }

    fn identifying_keys(&self) -> Option<&'static (&'static str, &'static [&'static str], &'static [&'static str])> {
        IDENTIFYING_KEYS.iter().find(|(known, ..)| *known == self.kind)
    }

    fn text(&self, key: &str) -> Option<String> {
        self.setting(key).and_then(text)
    }

    /// The `backend` and `config` of a `terraform_remote_state` that reads this state from a blueprint's folder.
    /// Fails with the name of a setting that it would need, and that is not known.
    pub fn for_reader(&self, folder: &Path) -> Result<(&str, Value), String> {
        if self.kind == "local" {
            let [state, workspaces] = self.local_paths().ok_or("path")?;
            let (key, path) = if self.workspace.is_some() { workspaces } else { state };
            let path = if path.is_absolute() { files::slashed(&path) } else { files::relative(&path, folder) };
            return Ok(("local", Value::object([(key.into(), Value::string(path))].into())));
        }
        let mut config = without_credentials(&self.settings);
        let mut all = config.as_mapping().cloned().unwrap_or_default();
        if self.kind == "cloud" {
            // Only the `remote` backend can be read, and it knows a workspace by its name alone.
            let name = self.text("workspaces.name").or(self.workspace.clone()).ok_or("workspaces.name")?;
            all.insert("workspaces".into(), Value::object([("name".into(), Value::string(name))].into()));
            config = Value::object(all.clone());
        }
        let needed = self.identifying_keys().map_or(&[][..], |(_, needed, _)| needed);
        let has_default = |key: &str| {
            matches!(key, "prefix" | "schema_name" | "conn_str" | "workspaces.name")
                || matches!(
                    (&*self.kind, key),
                    ("cos" | "oss", "key") | ("kubernetes", "namespace") | ("consul", "address")
                )
        };
        let lacking =
            needed.iter().copied().find(|key| self.text(key).map_or(!has_default(key), |text| text.is_empty()));
        let unknown = all.iter().find(|(_, value)| !value.is_wholly_known() || value.deep_marks().is_hidden());
        match lacking.or(unknown.map(|(key, _)| key.as_str())) {
            Some(key) => Err(key.to_owned()),
            None => Ok((if self.kind == "cloud" { "remote" } else { &self.kind }, config)),
        }
    }
}

pub fn is_credential(key: &str) -> bool {
    ["password", "secret", "token", "conn_str", "credentials", "_key"].iter().any(|word| key.contains(word))
        && !["workspace_key_prefix", "secret_suffix"].contains(&key)
}

/// An address loses its user and password. A connection string that has a password is left to the environment.
fn without_credentials(settings: &Value) -> Value {
    let Some(all) = settings.as_mapping() else {
        let parts = settings.as_str().and_then(|text| text.split_once("://"));
        let bare = parts.and_then(|(scheme, rest)| Some((scheme, &rest[rest.split('/').next()?.rfind('@')? + 1..])));
        return bare.map_or(settings.clone(), |(scheme, rest)| {
            Value::string(format!("{scheme}://{rest}")).marked(settings.marks())
        });
    };
    let kept = all.iter().filter(|(_, value)| !value.is_null()).filter_map(|(key, value)| match key.as_str() {
        "conn_str" => {
            let login = value.as_str()?.split_once("://").and_then(|(_, rest)| rest.split_once('@'));
            let has_password =
                value.as_str()?.contains("password") || login.is_some_and(|(login, _)| login.contains(':'));
            (!has_password).then(|| (key.clone(), value.clone()))
        }
        "username" | "http_auth" | "headers" => None,
        _ => (!is_credential(key)).then(|| (key.clone(), without_credentials(value))),
    });
    Value::object(kept.collect())
}

fn text(value: &Value) -> Option<String> {
    convert(value, &Type::String).ok()?.as_str().map(str::to_owned)
}

/// A recipe whose state is known.
pub struct StateUser {
    pub name: String,
    pub location: Location,
    /// No default that may yet be overridden goes into the location.
    pub is_certain: bool,
    /// Its backend block stands in a Terraform file, and may well be completed by the scripts that ran it before.
    pub is_adopted: bool,
    /// Its backend block, if it has one.
    pub place: Option<Place>,
}

impl StateUser {
    /// Every recipe that shares a state gets the same diagnostic, so that a report has it once.
    pub fn conflict(&self, all: &[Self]) -> Option<Diagnostic> {
        let others = all.iter().filter(|other| other.name != self.name && other.location == self.location);
        let mut sharing: Vec<&Self> = others.chain([self]).collect();
        sharing.sort_by_key(|user| &user.name);
        let is_certain = self.is_certain && sharing.iter().filter(|user| user.is_certain).count() > 1;
        sharing.retain(|user| user.is_certain || !is_certain);
        let mut places = sharing.iter().filter_map(|user| user.place.clone());
        let first = places.next().filter(|_| sharing.len() > 1)?;
        let names = listed(sharing.iter().map(|user| &user.name));
        let other = places.find(|place| (&place.source.name, place.span) != (&first.source.name, first.span));
        let (severity, unless) = match is_certain {
            _ if sharing.iter().all(|user| user.is_adopted) => {
                (Severity::Warning, ", unless a workspace or `-backend-config` sets them apart")
            }
            true => (Severity::Error, ""),
            false => (Severity::Warning, ", unless a default is overridden"),
        };
        let message = format!("{names} would share one state{unless}");
        let remedy = match sharing.iter().any(|user| user.is_adopted) {
            true => "give each its own `workspace` or `backend_files`",
            false => "put `${recipe.name}` into the setting that names the state",
        };
        let mut diagnostic = Diagnostic::new(severity, Code::SharedState, first, message)
            .help(format!("applying one would destroy what the other made; {remedy}"));
        diagnostic.related.extend(other.map(|place| (place, "the same state".to_owned())));
        Some(diagnostic)
    }
}
