//! Compiles a recipe's `var_files`, `workspace` and dependencies.

use std::collections::BTreeMap;

use super::layout::{Layout, Slot, comment};
use super::names;
use super::origins::Origin;
use super::rewrite::Rewriter;
use crate::addr::{Address, Kind};
use crate::base::diagnostic::Diagnostic;
use crate::check::{Checked, ReadOutput, Reading};
use crate::project::committed::GENERATED;
use crate::project::recipe::RESERVED_PREFIX;
use crate::project::values;
use crate::syntax::{self, Attribute, is_identifier, quote};
use crate::value::Value;

pub fn compile(checked: &Checked, layout: &mut Layout) -> Result<(), Diagnostic> {
    workspace(checked, layout);
    checked.readings.iter().for_each(|reading| dependency(checked, reading, layout));
    values(checked, layout)
}

/// A validation stops a plan, leaves `validate` alone, and adds nothing to the state.
fn workspace(checked: &Checked, layout: &mut Layout) {
    let Some(workspace) = &checked.recipe.placement.workspace else { return };
    let (name, own) = (&workspace.name, format!("{RESERVED_PREFIX}workspace"));
    let message =
        quote(&format!("{} belongs in the workspace {name}. Select that one, and plan again.", checked.recipe.name));
    let text = format!(
        "variable \"{own}\" {{\ndescription = \"Holds this blueprint to its workspace. Do not set it.\"\ntype = string\n\
         default = {}\n\nvalidation {{\ncondition = var.{own} == terraform.workspace\nerror_message = {message}\n}}\n}}\n",
        quote(name)
    );
    layout.append(Slot::Settings, &syntax::format(&text), Origin::Declaration(workspace.place.clone()));
}

fn dependency(checked: &Checked, reading: &Reading, layout: &mut Layout) {
    let declared = checked.module.get(Address::new(Kind::Dependency, &reading.name));
    let Some(((stage, backend, config, workspace), declared)) = reading.source.as_ref().zip(declared) else { return };
    let name = names::dependency(&reading.name);
    let workspace = workspace.as_ref().map(|name| format!("workspace = {}\n", quote(name))).unwrap_or_default();
    let text = format!(
        "data \"terraform_remote_state\" \"{name}\" {{\nbackend = {}\n{workspace}\nconfig = {}\n}}\n\n{}",
        quote(backend),
        literal(config),
        outputs_read(reading, &BTreeMap::new())
    );
    let heading = comment(&format!("Dependency `{}` is the state of {}.", reading.name, reading.producer));
    layout.append(Slot::Stage(*stage), &(heading + &syntax::format(&text)), Origin::Declaration(declared.place()));
}

/// The local value with the outputs that a dependency reads. `foreseen` has expressions to stand for some.
pub fn outputs_read(reading: &Reading, foreseen: &BTreeMap<String, String>) -> String {
    let name = names::dependency(&reading.name);
    let entry = |(output, read): (&String, &ReadOutput)| {
        let mut value = format!("data.terraform_remote_state.{name}.outputs.{output}");
        if read.may_be_null {
            value = format!("try({value}, null)");
        }
        let value = foreseen.get(output).cloned().unwrap_or(value);
        format!("{} = {}\n", key(output), if read.is_sensitive { format!("sensitive({value})") } else { value })
    };
    format!("locals {{\n{name} = {{\n{}}}\n}}\n", reading.outputs.iter().map(entry).collect::<String>())
}

fn key(name: &str) -> String {
    if is_identifier(name) && !["for", "null", "true", "false"].contains(&name) { name.to_owned() } else { quote(name) }
}

/// A value that is wholly known.
fn literal(value: &Value) -> String {
    if let Some(items) = value.as_sequence() {
        return format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", "));
    }
    if let Some(items) = value.as_mapping() {
        let lines: String = items.iter().map(|(name, item)| format!("{} = {}\n", key(name), literal(item))).collect();
        return if lines.is_empty() { "{}".to_owned() } else { format!("{{\n{lines}}}") };
    }
    let plain = || value.as_number().map(ToString::to_string).or(value.as_bool().map(|flag| flag.to_string()));
    value.as_str().map(quote).or_else(plain).unwrap_or("null".to_owned())
}

/// Each value goes with the stage of its variable, so that no engine meets one that nothing declares.
fn values(checked: &Checked, layout: &mut Layout) -> Result<(), Diagnostic> {
    let module = &checked.module;
    let files = checked.value_files.iter().filter(|file| file.role.committed);
    let winners: BTreeMap<&str, _> =
        files.flat_map(|file| file.body().attributes.iter().map(move |it| (&*it.name, (*file, it)))).collect();
    let lifted: Vec<Address> = module.needed_by_settings().map(|object| object.address).collect();
    let mut groups: BTreeMap<_, (Vec<String>, Origin)> = BTreeMap::new();
    for (name, (file, setting)) in winners {
        let address = Address::new(Kind::Variable, name);
        let Some(variable) = module.get(address).filter(|_| module.binding(address).is_none()) else { continue };
        let (stage, value) =
            (Some(variable.stage()).filter(|_| !lifted.contains(&address)), file.source().slice(setting.value.span));
        let origin = Origin::Declaration(file.place(setting.span()).without_text());
        groups.entry((stage, file.role.json)).or_insert((Vec::new(), origin)).0.push(match file.role.json {
            true => format!("  \"{name}\": {value}"),
            false => format!("\n{}{name} = {value}\n", comment(&format!("From {}.", file.source().name))),
        });
    }
    for ((stage, is_json), (entries, origin)) in groups {
        let (ending, text) = match is_json {
            true => (format!("{GENERATED}.json"), format!("{{\n{}\n}}\n", entries.join(",\n"))),
            false => (
                GENERATED.to_owned(),
                comment("Generated by assemble from the recipe's `var_files`.") + &syntax::format(&entries.concat()),
            ),
        };
        layout.beside(stage.map_or(Slot::Settings, Slot::Stage), &ending, text, origin)?;
    }
    Ok(())
}

/// A backend block with the settings of its `backend_files` in it.
pub fn completed_backend(checked: &Checked, rewriter: &Rewriter) -> Option<String> {
    let (own, block) = checked.recipe.placement.backend.filter(|_| !checked.backend_files.is_empty())?;
    let constant = |it: &Attribute| format!("{} = {}", it.name, literal(&values::literal(&it.value, checked.engine)));
    let text = |span| rewriter.text(own, span);
    let mut settings: BTreeMap<&str, String> = BTreeMap::new();
    let written = block.body.attributes.iter();
    settings.extend(written.map(|it| (&*it.name, if own.role.json { constant(it) } else { text(it.span()) })));
    settings.extend(block.body.blocks.iter().map(|it| match own.role.json {
        true => (
            &*it.kind,
            format!("{} {{\n{}}}", it.kind, String::from_iter(it.body.attributes.iter().map(|it| constant(it) + "\n"))),
        ),
        false => (&*it.kind, text(it.span())),
    }));
    for file in &checked.backend_files {
        settings.extend(file.body().attributes.iter().map(|it| (&*it.name, constant(it))));
        settings.extend(file.body().blocks.iter().map(|it| (&*it.kind, file.source().slice(it.span()).to_owned())));
    }
    let labels = block.labels.iter().map(|label| format!(" {}", quote(label)));
    let header =
        if own.role.json { format!("{}{}", block.kind, String::from_iter(labels)) } else { text(block.header) };
    Some(format!("{header} {{\n{}}}", settings.into_values().map(|line| line + "\n").collect::<String>()))
}
