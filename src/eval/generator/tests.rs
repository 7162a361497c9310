use std::collections::BTreeSet;

use super::Generator;
use crate::base::Engine;
use crate::eval::functions;
use crate::eval::trial::World;
use crate::syntax::ExprKind;
use crate::value::Value;

#[test]
fn every_function_and_operator_is_generated() {
    let (mut called, mut operators) = (BTreeSet::new(), BTreeSet::new());
    for sample in Generator::new(0, Engine::Either).take(6000) {
        sample.parse().each_node(&mut |node| match &node.kind {
            ExprKind::Call(call) => _ = called.insert(call.name.to_string()),
            ExprKind::Unary(operator, _) => _ = operators.insert(format!("{operator:?}")),
            ExprKind::Binary(operator, _) => _ = operators.insert(format!("{operator:?}")),
            _ => {}
        });
    }
    let declared = functions::names(Engine::Either).chain(functions::names(Engine::Legacy));
    let missing: BTreeSet<_> = declared.filter(|name| !called.contains(*name)).collect();
    assert!(missing.is_empty(), "add these to expressions.grammar: {missing:?}");
    assert_eq!(operators.len(), 15, "{operators:?}");
}

#[test]
fn expressions_read_all_the_inputs_and_nothing_else() {
    let read: BTreeSet<_> = Generator::new(1, Engine::Either).take(2000).flat_map(|sample| sample.inputs()).collect();
    assert_eq!(read, World::new(|_, _| Value::bool(true)).inputs.into_keys().collect());
}

#[test]
fn a_seed_decides_the_expressions() {
    let texts = |seed| Vec::from_iter(Generator::new(seed, Engine::OpenTofu).take(20).map(|sample| sample.text));
    assert_eq!(texts(1), texts(1));
    assert_ne!(texts(1), texts(2));
}

#[test]
fn a_filter_keeps_to_its_functions() {
    assert!(Generator::new(0, Engine::Terraform).only(&["md5"]).take(20).all(|sample| sample.text.starts_with("md5(")));
    assert!(Generator::new(0, Engine::Terraform).only(&["cidrcontains"]).next().is_none());
}
