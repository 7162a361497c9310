//! What is said of a function: its signature, from its declaration, and a line on what it does.

use lsp_types::{Documentation, ParameterInformation, ParameterLabel, SignatureHelp, SignatureInformation};

use super::view::View;
use crate::eval::functions::{self, Function};

/// One function a line: its name, a space, and a sentence.
const SUMMARIES: &str = include_str!("functions.txt");

pub fn summary(function: &Function) -> &'static str {
    SUMMARIES.lines().find_map(|line| line.strip_prefix(function.name)?.strip_prefix(' ')).unwrap_or_default()
}

fn parameters(function: &Function) -> Vec<String> {
    let fixed = function.parameters.iter().map(|it| format!("{}: {}", it.name, it.ty));
    fixed.chain(function.variadic.iter().map(|it| format!("...{}: {}", it.name, it.ty))).collect()
}

pub fn signature(function: &Function) -> String {
    let result = function.result_type().map_or_else(String::new, |ty| format!(": {ty}"));
    format!("{}({}){result}", function.name, parameters(function).join(", "))
}

pub fn named(view: &View, name: &str) -> Option<&'static Function> {
    functions::lookup(functions::plain_name(name), view.session.options.engine.unwrap_or_default())
}

pub fn signature_help(view: &View) -> Option<SignatureHelp> {
    let (name, index) = view.cursor()?.call?;
    let function = named(view, name)?;
    let labels = parameters(function);
    let active = Some(if function.variadic.is_some() { index.min(labels.len() - 1) } else { index } as u32);
    let described = |label| ParameterInformation { label: ParameterLabel::Simple(label), documentation: None };
    let signature = SignatureInformation {
        label: signature(function),
        documentation: Some(Documentation::String(summary(function).to_owned())),
        parameters: Some(labels.into_iter().map(described).collect()),
        active_parameter: None,
    };
    Some(SignatureHelp { signatures: vec![signature], active_signature: Some(0), active_parameter: active })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Engine;

    #[test]
    fn every_function_has_a_summary() {
        let all = functions::names(Engine::Either).filter_map(|name| functions::lookup(name, Engine::Either));
        assert_eq!(all.filter(|it| summary(it).is_empty()).map(|it| it.name).collect::<Vec<_>>(), [""; 0]);
    }
}
