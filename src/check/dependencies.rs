//! What a recipe reads of its producers: their evaluated outputs, and where their states are.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::estate::{Link, Member};
use super::{Checked, Options, Workspace};
use crate::addr::{Address, Kind};
use crate::base::Engine;
use crate::base::diagnostic::{Code, Diagnostic, has_errors};
use crate::config::{Module, Object};
use crate::eval::root::{Defaults, Given, Inputs, Producers, Published, Root, ValueSource};
use crate::project::recipe::{Dependency, Recipe};
use crate::project::values::{Supplied, ValueFiles};
use crate::syntax::{ExprKind, Step};
use crate::value::{Cause, Type, Value};

const NOT_WHOLE: &str = "cannot be read whole, so its outputs are not known";

/// For the report of a whole project. That has the error in the producer, so its readers need not repeat it.
pub fn drop_echoes(diagnostics: &mut Vec<Diagnostic>) {
    let is_echo = |found: &Diagnostic| found.message.ends_with(NOT_WHOLE);
    if has_errors(diagnostics.iter().filter(|found| !is_echo(found))) {
        diagnostics.retain(|found| !is_echo(found));
    }
}

/// A recipe as its readers see it.
pub struct Producer {
    published: Published,
    outputs: BTreeMap<String, ReadOutput>,
}

#[derive(Clone, Copy)]
pub struct ReadOutput {
    pub is_sensitive: bool,
    /// A state leaves out an output that is null.
    pub may_be_null: bool,
}

/// A `dependency`, ready to be compiled.
pub struct Reading {
    pub name: String,
    pub producer: String,
    /// The first stage that reads it, and the `backend`, `config` and `workspace` of its data source.
    /// `None` when it only gives an order.
    pub source: Option<(usize, String, Value, Option<String>)>,
    pub outputs: BTreeMap<String, ReadOutput>,
}

/// The producers of one recipe. The estate is not looked at until one is asked for.
pub struct Links<'w, 'a> {
    pub workspace: &'w Workspace<'a>,
    pub reader: &'w Recipe<'a>,
    pub options: &'w Options,
}

impl Producers for Links<'_, '_> {
    fn declared(&self, name: &str) -> Option<&Published> {
        Some(&self.producer(self.link(name)?)?.published)
    }

    fn at(&self, backend: &str, config: &Value, workspace: Option<&str>) -> Option<&Published> {
        let keeper = self.workspace.keeper(self.reader, backend, config, workspace)?;
        Some(&self.producer(self.member()?.links.iter().find(|link| link.producer == keeper)?)?.published)
    }
}

impl<'w> Links<'w, '_> {
    fn member(&self) -> Option<&'w Member> {
        Some(&self.workspace.estate(self.options).0[self.workspace.position(&self.reader.name)?])
    }

    fn link(&self, name: &str) -> Option<&'w Link> {
        self.member()?.links.iter().find(|link| link.name.as_deref() == Some(name))
    }

    /// Those that it rests on are evaluated first, so that a long chain needs no deep stack.
    fn producer(&self, link: &Link) -> Option<&'w Producer> {
        let estate = self.workspace.estate(self.options);
        let own = &estate.0[Some(link.producer).filter(|_| !link.is_in_loop)?].as_producer;
        if own.get().is_none() {
            let mut needed =
                Vec::from_iter(estate.upstream([link.producer], |at| estate.0[at].as_producer.get().is_none()));
            needed.sort_by_key(|at| estate.0[*at].wave);
            for at in needed.into_iter().chain([link.producer]) {
                estate.0[at]
                    .as_producer
                    .get_or_init(|| Links { reader: &self.workspace.roster()[at], ..*self }.publish());
            }
        }
        own.get()?.as_ref()
    }

    /// The producer may have been applied with this command's values or without, so those are unknown in it.
    fn publish(&self) -> Option<Producer> {
        let (supplied, loader) = (&self.options.supplied, self.workspace.loader);
        let files = ValueFiles::of_folder(loader, Path::new(""), supplied).files;
        let of_files = files.iter().rev().take(supplied.files.len()).flat_map(|file| &file.body().attributes);
        let unknown =
            || Given { value: Value::unknown(Type::Dynamic, Cause::NOT_KNOWN), source: ValueSource::CommandLine };
        let adjust = |inputs: &mut Inputs| {
            supplied
                .environment
                .iter()
                .for_each(|(name, _)| _ = inputs.given.entry(name.into()).or_insert_with(unknown));
            inputs.given.extend(supplied.variables.iter().map(|(name, _)| (name.into(), unknown())));
            inputs.given.extend(of_files.map(|setting| (setting.name.text.clone(), unknown())));
        };
        let options = Options { supplied: Supplied::default(), ..self.options.clone() };
        self.workspace.with_root(self.reader, &options, Some(self), adjust, |root: Root| {
            let module = root.tree.root().module;
            let mut mentions = self.reader.stages.iter().flat_map(|stage| &stage.modules);
            let is_whole = module.is_whole()
                && !self.reader.incomplete
                && mentions.all(|it| self.workspace.catalog.library_of(self.reader).find(&it.name).is_ok());
            let described = |object: &Object| {
                let output = object.output().filter(|output| !output.ephemeral)?;
                let read = ReadOutput { is_sensitive: output.sensitive, may_be_null: may_be_null(module, object) };
                Some((object.address.name.to_owned(), read))
            };
            is_whole.then(|| Producer {
                published: Published::of(root),
                outputs: module.all(Kind::Output).filter_map(described).collect(),
            })
        })
    }

    /// Adds the readings, and the faults of the recipe's links.
    pub fn complete(&self, checked: &mut Checked) {
        if self.reader.dependencies.is_empty() && !checked.reads_a_state {
            return;
        }
        checked.diagnostics.extend(self.member().into_iter().flat_map(|member| member.faults.clone()));
        for dependency in &self.reader.dependencies {
            match self.link(dependency.name).map(|link| self.reading(checked, dependency, link)) {
                Some(Ok(reading)) => checked.readings.push(reading),
                Some(Err(fault)) => checked.diagnostics.push(fault),
                None => {}
            }
        }
    }

    fn reading(&self, checked: &Checked, dependency: &Dependency, link: &Link) -> Result<Reading, Diagnostic> {
        let (workspace, address) = (self.workspace, Address::new(Kind::Dependency, dependency.name));
        let producer = &workspace.roster()[link.producer];
        let mut reading = Reading {
            name: dependency.name.to_owned(),
            producer: producer.name.clone(),
            source: None,
            outputs: BTreeMap::new(),
        };
        let uses: Vec<_> = checked.module.uses().map(|(_, it)| it).filter(|it| it.address() == Some(address)).collect();
        let Some(stage) = uses.iter().map(|it| it.unit.stage).min().filter(|_| !link.is_in_loop) else {
            return Ok(reading);
        };
        let error = |code, message| Diagnostic::error(code, dependency.file.place(dependency.block.header), message);
        if checked.engine == Engine::Legacy {
            return Err(error(Code::EngineMismatch, "a recipe for Terraform 0.11 cannot read a dependency".to_owned()));
        }
        let Some(all) = self.producer(link).map(|producer| &producer.outputs) else {
            let message = format!("`{}` {NOT_WHOLE}", producer.name);
            return Err(error(Code::InvalidManifest, message).help(format!("see `assemble check {}`", producer.name)));
        };
        let named: Option<BTreeSet<&str>> =
            uses.iter().map(|it| it.reference()?.rest.first().and_then(Step::attribute)).collect();
        let is_read = |name: &str| named.as_ref().is_none_or(|named| named.contains(name));
        reading.outputs.extend(all.iter().filter(|(name, _)| is_read(name)).map(|(name, it)| (name.clone(), *it)));

        let [committed, actual] = [false, true]
            .map(|has_private| workspace.backend_with(producer, &Options::default(), Defaults::Trusted, has_private));
        let project = workspace.library().project();
        let lost = |what: String| {
            let message = format!("the state of `{}` cannot be found from what is committed: {what}", producer.name);
            let help = "set it in that recipe's backend block, `backend_files` or `var_files`, not by `--backend-config` or a private value";
            error(Code::InvalidManifest, message).help(help)
        };
        let folder = self.reader.folder_in(Path::new(""));
        let (kind, config) =
            committed.for_reader(&folder).map_err(|key| lost(format!("its backend's `{key}` is not known")))?;
        if committed.identity(project) != actual.identity(project) {
            return Err(lost("a private value changes where it is".to_owned()));
        }
        let workspace = committed.workspace.clone().filter(|_| committed.kind != "cloud");
        Ok(Reading { source: Some((stage, kind.to_owned(), config, workspace)), ..reading })
    }
}

/// Judged by the code alone, so that a blueprint does not depend on anyone's values.
fn may_be_null(module: &Module, output: &Object) -> bool {
    let mut found = false;
    for object in module.values_behind(output.uses.iter()).chain([output]) {
        found |= object
            .uses
            .iter()
            .any(|it| it.address().is_some_and(|it| matches!(it.kind, Kind::Module | Kind::Dependency)));
        found |= object.uses.iter().any(|it| it.call().is_some_and(|call| &*call.name == "one"));
        found |= object.variable().is_some_and(|variable| variable.nullable);
        object.each_argument(&mut |it| it.expr.each_node(&mut |node| found |= matches!(node.kind, ExprKind::Null)));
    }
    let is_built = |kind: &ExprKind| {
        matches!(kind, ExprKind::Template(_) | ExprKind::Tuple(_) | ExprKind::Object(_) | ExprKind::For(_))
    };
    found && !output.value().is_some_and(|value| is_built(&value.expr.unwrapped().kind))
}
