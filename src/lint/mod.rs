//! One file a rule. Each takes a [`Context`] and adds to the [`Findings`].

mod arguments;
mod attributes;
mod calls;
mod child_blocks;
mod context;
mod convergence;
mod cycles;
mod duplicates;
mod evaluation;
pub mod fetched;
mod functions;
mod inputs;
mod instances;
pub mod leniency;
pub mod names;
mod overrides;
mod provider_keys;
pub mod provider_lock;
mod provider_types;
mod refactoring;
mod scopes;
mod settings;
mod stage_order;
pub mod structure;
mod subnets;
pub mod undeclared;
pub mod values;
mod variables;
mod versions;
mod waits;

pub use context::{Context, Finding, Findings, Part, Staging};

use crate::analysis::RootAnalysis;

type Rule = fn(&Context, &mut Findings);

/// These hold for any set of files, even one that needs others to be whole.
const FOR_FRAGMENTS: [Rule; 7] = [
    structure::check,
    duplicates::check,
    variables::check,
    scopes::check,
    provider_keys::check,
    calls::check,
    cycles::check,
];
const FOR_WHOLE_MODULES: [Rule; 4] = [undeclared::check, overrides::check, settings::check, functions::check];

/// The rules whose findings in a module are the same under every root.
pub fn on_text(context: &Context, findings: &mut Findings) {
    for unit in &context.module.units {
        findings.extend(unit.stage, unit.file.diagnostics().iter().cloned());
    }
    let whole = if matches!(context.part, Part::Fragment) { &[][..] } else { &FOR_WHOLE_MODULES };
    FOR_FRAGMENTS.iter().chain(whole).for_each(|rule| rule(context, findings));
}

/// The rules for one module that ask the root's schemas or its evaluation.
pub fn on_analysis<'c, 'a>(
    root: &Context<'c, 'a>,
    context: &Context<'c, 'a>,
    analysis: &RootAnalysis<'_, 'a>,
    findings: &mut Findings,
) {
    let (providers, evaluation) = (analysis.environment.providers(context.node.id), &analysis.evaluation);
    findings.extend(0, providers.damage.iter().copied().cloned());
    provider_types::check(context, providers, evaluation, findings);
    attributes::check(context, providers, evaluation, findings);
    instances::check(context, evaluation, findings);
    if !matches!(context.part, Part::Fragment) {
        refactoring::check(context, evaluation, findings);
        convergence::check(context, evaluation, findings);
        child_blocks::imports(root, context, findings);
    }
}

/// The rules for the tree as a whole. They come last, since some of them weigh the findings so far.
pub fn on_root<'a>(root: &Context<'_, 'a>, analysis: &RootAnalysis<'_, 'a>, findings: &mut Findings) {
    analysis.tree.faults.iter().for_each(|(stage, fault)| findings.push(*stage, fault.clone()));
    if let Some(staging) = root.staging() {
        stage_order::check(root, staging, findings);
        inputs::check(root, staging, findings);
    }
    if matches!(root.part, Part::Root | Part::Recipe(_)) {
        versions::check(root, findings);
        let location = analysis.environment.location();
        if location.found_below.is_none() && !location.is_detached {
            child_blocks::ephemeral_outputs(root, findings);
        }
    }
    names::check(analysis.evaluation.watched(), findings);
    subnets::check(analysis.evaluation.watched(), findings);
    waits::check(root, &analysis.evaluation, findings);
    evaluation::check(analysis, findings);
    leniency::unreached(analysis.tree, &analysis.evaluation, findings);
    leniency::newer_engine(root, findings);
}
