//! Everything that is referenced is declared. This is the rule that the product exists for.

use super::context::{Context, Findings, Part, Staging};
use crate::addr::{Address, Kind};
use crate::base::diagnostic::{Code, Diagnostic, listed};
use crate::base::source::Place;
use crate::base::spelling;
use crate::config::{Module, Object};

/// Each hint compares a name with all others. After this many faults they are left out.
const MAX_HINTS: usize = 200;

pub fn check(context: &Context, findings: &mut Findings) {
    let mut count = 0;
    for (_, found) in context.module.uses() {
        let Some(address) = found.address() else { continue };
        if context.module.get(address).is_some()
            || is_implied(context, address)
            || context.is_already_explained(address)
        {
            continue;
        }
        count += 1;
        let stage = found.unit.stage;
        findings.push(
            stage,
            if count <= MAX_HINTS {
                report(context, address, found.place(), stage)
            } else {
                bare(address, found.place())
            },
        );
    }
}

/// A provider configuration that needs no block in this module.
fn is_implied(context: &Context, address: Address) -> bool {
    address.kind == Kind::Provider
        && match context.part {
            _ if address.name.is_empty() => true,
            // Its callers are held to passing it in.
            Part::Child | Part::Fragment => true,
            Part::Root => context.module.settings.aliases().any(|alias| alias == address),
            Part::Recipe(staging) => staging.recipe.is_child_module(),
        }
}

fn bare(address: Address, place: Place) -> Diagnostic {
    Diagnostic::error(Code::UndeclaredReference, place, format!("{} is not declared", address.described()))
}

/// The error for something that `stage` needs and nothing declares, with every way out that can be found.
pub fn report(context: &Context, address: Address, place: Place, stage: usize) -> Diagnostic {
    let near = nearest(context.module, address, stage).map(|near| match context.staging() {
        _ if near.address.kind == Kind::Data && address.kind == Kind::Resource => {
            format!("that is a data source: write `{}`", near.address)
        }
        Some(staging) if !near.is_from_recipe() => {
            format!("this stage has `{}`, from `{}`", near.address, staging.owner(near.base.unit))
        }
        _ => format!("did you mean `{}`?", near.address),
    });
    let supply = context.staging().and_then(|staging| supply(context, staging, address, stage));
    bare(address, place).help_if(near).help_if(supply)
}

/// What is in scope at `stage` and was most likely meant.
pub fn nearest<'c, 'a>(module: &'c Module<'a>, address: Address, stage: usize) -> Option<&'c Object<'a>> {
    let other_kinds: &[Kind] = match address.kind {
        Kind::Resource => &[Kind::Data, Kind::Ephemeral],
        Kind::Data | Kind::Ephemeral => &[Kind::Resource],
        Kind::Variable => &[Kind::Local],
        Kind::Local => &[Kind::Variable],
        _ => &[],
    };
    let same_name = other_kinds
        .iter()
        .filter_map(|&kind| module.get(address.with_kind(kind)))
        .find(|object| object.stage() <= stage);
    let in_scope = module.all(address.kind).filter(|object| object.stage() <= stage);
    let same_type = in_scope.clone().filter(|object| object.address.type_name == address.type_name);
    same_name
        .or_else(|| {
            module.get(Address {
                name: spelling::related(address.name, same_type.map(|object| object.address.name))?,
                ..address
            })
        })
        .or_else(|| {
            let types =
                in_scope.filter(|object| object.address.name == address.name).map(|object| object.address.type_name);
            module.get(Address { type_name: spelling::related(address.type_name, types)?, ..address })
        })
        .or_else(|| {
            // `vars.name` and `locals.name` read as resources of those types.
            let prefixes = [
                ("vars", Kind::Variable),
                ("variable", Kind::Variable),
                ("locals", Kind::Local),
                ("modules", Kind::Module),
            ];
            let (_, kind) = prefixes.into_iter().find(|(prefix, _)| *prefix == address.type_name)?;
            module.get(Address::new(kind, address.name))
        })
}

fn supply(context: &Context, staging: &Staging, address: Address, stage: usize) -> Option<String> {
    if address.kind == Kind::Dependency {
        return Some(format!("declare it in the recipe: `dependency \"{}\" {{ recipe = \"…\" }}`", address.name));
    }
    let stage = staging.stage(stage);
    match staging.library.suppliers(address, context.engine().dialect())[..] {
        [] => None,
        [only] => Some(format!("module `{only}` declares it; add that module to stage `{stage}`")),
        ref several => Some(format!("modules {} declare it; add one of them to stage `{stage}`", listed(several))),
    }
}
