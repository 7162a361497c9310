//! A blueprint has LF line ends, which changes the value of a heredoc that had CRLF. The evaluator sees LF in both.

use std::collections::BTreeMap;

use crate::config::{Argument, File, Module, Object};
use crate::syntax::Expr;

fn has_heredoc(file: &File, expr: &Expr) -> bool {
    let mut found = false;
    expr.each_node(&mut |node| found |= file.source().saved.crlf && file.source().slice(node.span).starts_with("<<"));
    found
}

/// Whether a copy of this file in a blueprint would mean something else.
pub fn would_change(file: &File) -> bool {
    let mut found = false;
    file.body().each_value(&mut |expr| found |= has_heredoc(file, expr));
    found
}

/// The arguments of a root's resources and module calls that depend on such a heredoc, and the variables that its
/// files of values give one, each with where it is set.
pub fn changed_arguments(module: &Module, values: &[&File]) -> BTreeMap<String, String> {
    let mut changed = BTreeMap::new();
    for file in values {
        for setting in file.body().attributes.iter().filter(|it| has_heredoc(file, &it.value)) {
            let place = file.place(setting.name.span);
            changed.insert(format!("var.{}", &*setting.name), format!("{}:{}", place.source.name, place.start().line));
        }
    }
    for object in module.objects.iter().filter(|_| module.units.iter().any(|unit| unit.file.source().saved.crlf)) {
        let items = object.resource().map(|it| &it.items).or(object.call().map(|it| &it.inputs));
        for item in items.into_iter().flatten().filter(|it| !object.resource().is_some_and(|own| own.ignores(it.name)))
        {
            let mut arguments = Vec::from_iter(item.value());
            for (unit, block) in object.layers().blocks().filter(|(_, block)| block.effective_kind() == item.name) {
                block.body.each_value(&mut |expr| arguments.push(Argument { unit, expr }));
            }
            let used = object.uses.iter().filter(|found| arguments.iter().any(|it| it.holds(found)));
            let mut all = module.values_behind(used).filter_map(Object::value).chain(arguments.iter().copied());
            if all.any(|it| has_heredoc(it.unit.file, it.expr)) {
                let place = item.unit.place(item.span);
                changed.insert(
                    format!("{}.{}", object.address, item.name),
                    format!("{}:{}", place.source.name, place.start().line),
                );
            }
        }
    }
    changed
}
