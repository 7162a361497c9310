//! Soundness, on generated expressions and on those that once broke it.

use super::{evaluate_text, samples, seed, world};
use crate::base::Engine;
use crate::eval::generator::Generator;
use crate::eval::trial::soundness::{OPERAND, try_input};

fn assert_sound(engine: Engine) {
    let (mut world, mut faults, mut tried) = (world(engine), Vec::new(), 0);
    let count = samples(1500);
    for sample in Generator::new(seed(), engine).take(count) {
        for name in sample.inputs() {
            tried += try_input(&sample.text, &name, &mut world, engine, &mut faults);
        }
        for (operand, text) in sample.parts(OPERAND) {
            if let Ok(value) = evaluate_text(operand, &world, engine) {
                world.inputs.insert(OPERAND.to_owned(), value);
                tried += try_input(&text, OPERAND, &mut world, engine, &mut faults);
            }
        }
    }
    assert!(tried > count, "only {tried} comparisons");
    assert!(faults.is_empty(), "{}\n{} of {tried} mislead", faults.join("\n"), faults.len());
}

#[test]
fn knowing_less_does_not_mislead_about_opentofu() {
    assert_sound(Engine::OpenTofu);
}

#[test]
fn knowing_less_does_not_mislead_about_terraform() {
    assert_sound(Engine::Terraform);
}

#[test]
fn knowing_less_does_not_mislead_where_it_once_did() {
    for engine in [Engine::OpenTofu, Engine::Terraform] {
        let (mut world, mut faults) = (world(engine), Vec::new());
        for (operand, text) in [
            ("\"a\"", "zipmap([uuid(), @], [1, 2, 3])"),
            ("null", "1 <= (local.pending ? regexall(\"a\", @) : null)"),
            ("null", "keys(local.pending ? min(@, 1) : lower(\"a\"))"),
            ("0", "local.pending ? true : regexall([\"(\", \"a\"][local.pending ? @ : 0], \"a\")"),
            ("{ a = [] }", "(true ? null : tolist([@, { b = 1 }]))[*].a"),
            ("local.set", "false && !sensitive({ for s in @ : uuid() => s } == null)"),
        ] {
            let value = evaluate_text(operand, &world, engine).unwrap();
            world.inputs.insert(OPERAND.to_owned(), value);
            assert!(try_input(&text.replace('@', OPERAND), OPERAND, &mut world, engine, &mut faults) > 0, "{text}");
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}
