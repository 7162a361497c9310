//! The `terraform` blocks of a module are well formed, and agree with each other.

use super::context::{Context, Findings, Part};
use crate::addr::Kind;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::{Engine, spelling};
use crate::config::settings::Requirement;
use crate::config::{Unit, Use};
use crate::syntax::Block;

/// The backends that both engines have. Terraform also has `oci`.
const BACKENDS: [&str; 12] =
    ["azurerm", "consul", "cos", "gcs", "http", "inmem", "kubernetes", "local", "oss", "pg", "remote", "s3"];

pub fn check(context: &Context, findings: &mut Findings) {
    for (name, entries) in &context.module.settings.providers {
        entries.iter().for_each(|entry| keys(entry, findings));
        sources(name, entries, findings);
    }
    blocks(context, findings);
    backend_type(context, findings);
    references(context, findings);
}

/// A child module's backend is passed over.
fn backend_type(context: &Context, findings: &mut Findings) {
    let in_effect = match context.part {
        _ if context.is_legacy() => None,
        Part::Recipe(staging) => staging.recipe.placement.backend,
        Part::Root => context
            .module
            .settings
            .backends
            .iter()
            .max_by_key(|(unit, _)| unit.file.role.overrides)
            .map(|(unit, block)| (unit.file, *block)),
        Part::Child | Part::Fragment => None,
    };
    let Some((file, label)) = in_effect.and_then(|(file, block)| Some((file, block.labels.first()?))) else { return };
    let exists = BACKENDS.contains(&&**label) || (label.text == "oci" && context.engine().allows(Engine::Terraform));
    if !exists {
        let help = spelling::hint(label, BACKENDS).unwrap_or_else(|| format!("there are {}", BACKENDS.join(", ")));
        let diagnostic =
            Diagnostic::error(Code::InvalidBlock, file.place(label.span), format!("there is no backend `{label}`"));
        findings.push_unrecognised(0, diagnostic.help(help));
    }
}

fn keys(requirement: &Requirement, findings: &mut Findings) {
    const KEYS: [&str; 3] = ["source", "version", "configuration_aliases"];
    for (key, _) in requirement.entry.value.as_object().unwrap_or_default() {
        if let Some(name) = key.as_str().filter(|name| !KEYS.contains(name)) {
            let message = format!("a provider requirement has no key `{name}`");
            let diagnostic = Diagnostic::error(Code::UnknownArgument, requirement.unit.place(key.span), message);
            findings.push(requirement.unit.stage, diagnostic.help_if(spelling::hint(name, KEYS)));
        }
    }
}

fn sources(name: &str, entries: &[Requirement], findings: &mut Findings) {
    let mut named = entries.iter().filter_map(|entry| Some((entry, entry.plain_source()?)));
    let Some((first, source)) = named.next() else { return };
    for (entry, other) in named.filter(|(_, other)| *other != source) {
        let diagnostic = Diagnostic::error(
            Code::ProviderConflict,
            entry.place(),
            format!("provider `{name}` has two sources: `{source}` and `{other}`"),
        );
        findings.push(
            entry.unit.stage,
            diagnostic.also(first.place(), "the other source").help("give one of them another local name"),
        );
    }
}

/// The blocks of which a module has one at most, and which a recipe's modules have not at all.
fn blocks(context: &Context, findings: &mut Findings) {
    let settings = &context.module.settings;
    let mut single = |blocks: &[(Unit, &Block)]| {
        let mut found = blocks.iter().filter(|(unit, _)| !unit.file.role.overrides);
        let Some((first_unit, first)) = found.next() else { return };
        for (unit, block) in found {
            let message = format!("a module has one `{}` block at most", first.kind);
            let diagnostic = Diagnostic::error(Code::DuplicateDeclaration, unit.place(block.header), message);
            findings.push(unit.stage, diagnostic.also(first_unit.place(first.header), "the first one"));
        }
    };
    single(&settings.encryptions);
    // A blueprint has the requirements of its modules in one block, but a user's own files stay as they are.
    let is_merged = |unit: &Unit| match context.staging() {
        Some(staging) => !staging.is_own(*unit),
        None => context.node.is_in_place && context.node.folder.is_some_and(|folder| folder.path != unit.file.folder),
    };
    let unmerged: Vec<_> = settings.required_providers.iter().copied().filter(|(unit, _)| !is_merged(unit)).collect();
    if !context.is_legacy() {
        single(&unmerged);
    }
    let Some(recipe) = context.staging().map(|staging| staging.recipe) else { return single(&settings.backends) };
    let (allowed, refused): (Vec<_>, Vec<_>) =
        settings.backends.iter().partition(|(unit, _)| recipe.is_placed() && unit.file.is_in_place);
    single(&allowed);
    let declared = recipe.placement.backend.filter(|_| !recipe.placement.is_backend_in_code);
    for ((unit, block), (file, first)) in allowed.iter().zip(declared) {
        let message = format!("the recipe has a `{}` block already", first.kind);
        let error = Diagnostic::error(Code::DuplicateDeclaration, unit.place(block.header), message);
        findings.push(0, error.also(file.place(first.header), "that one").help("keep one of the two"));
    }
    for (unit, block) in refused {
        let diagnostic = Diagnostic::error(
            Code::BackendInModule,
            unit.place(block.header),
            format!("a module cannot hold a `{}` block", block.kind),
        );
        findings.push(
            unit.stage,
            diagnostic.help("move it to the top level of the recipe, so that each blueprint has a state of its own"),
        );
    }
}

/// Settings are read before anything else is evaluated.
fn references(context: &Context, findings: &mut Findings) {
    for object in context.module.all(Kind::Settings) {
        let is_heeded = |found: &&Use| !matches!((context.part, found.argument), (Part::Child, "backend" | "cloud"));
        for found in object.uses.iter().filter(is_heeded) {
            let (code, message) =
                match found.address().and_then(|address| context.module.get(address)).map(|target| target.address.kind)
                {
                    None => continue,
                    Some(Kind::Variable | Kind::Local) if context.engine().allows(Engine::OpenTofu) => continue,
                    Some(Kind::Variable | Kind::Local) => {
                        (Code::EngineMismatch, "only OpenTofu takes variables and locals in its settings")
                    }
                    Some(_) => (
                        Code::InvalidReference,
                        "settings are read first of all, and may use only variables and locals",
                    ),
                };
            findings.push(object.stage(), Diagnostic::error(code, found.place(), message));
        }
    }
}
