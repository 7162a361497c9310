//! The real engines judge generated expressions: value, type, sensitivity and failure must be the same as ours.

mod judge;
mod plan_file;

use std::collections::BTreeSet;
use std::process::Command;

use super::corners::CORNERS;
use super::{evaluate_text, samples, seed, world};
use crate::base::Engine;
use crate::eval::functions;
use crate::eval::generator::Generator;
use crate::eval::trial::soundness::admits;
use crate::eval::trial::{Outcome, World, describe, evaluate, parse};
use crate::install;
use crate::syntax::ExprKind;
use crate::value::{Marks, Value};
use judge::{Judge, Verdict};

/// The engines take time that grows faster than the number of expressions in one run.
const BATCH: usize = 200;

/// Whether they have one type and one content, with unknowns in the same places.
fn is_same(ours: &Value, theirs: &Value) -> bool {
    if ours.ty() != theirs.ty() || ours.is_known() != theirs.is_known() {
        return false;
    }
    match (ours.as_sequence().zip(theirs.as_sequence()), ours.as_mapping().zip(theirs.as_mapping())) {
        (Some((a, b)), _) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (_, Some((a, b))) => a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| is_same(a, b)),
        _ => !ours.is_known() || ours.equals(theirs) == Some(true) || is_same_when_stored(ours, theirs),
    }
}

/// A plan holds a number as a 64-bit float or as its printed digits, and either way forgets its precision.
fn is_same_when_stored(ours: &Value, theirs: &Value) -> bool {
    ours.as_number().zip(theirs.as_number()).is_some_and(|(a, b)| a == b || a.to_string() == b.to_string())
}

fn agrees(ours: &Outcome, theirs: &Verdict) -> bool {
    let sensitivity = |value: &Value| [value.marks(), value.deep_marks()].map(|marks| marks.contains(Marks::SENSITIVE));
    match (ours, theirs) {
        (Ok(ours), Verdict::Planned(theirs)) => {
            is_same(ours, &theirs.value) && sensitivity(ours) == [theirs.is_sensitive, theirs.has_sensitive_part]
        }
        (Err(_), Verdict::Refused(_)) => true,
        _ => false,
    }
}

/// Whether we follow a release of OpenTofu that is newer than the one under test: it can look for a null in a list,
/// and its `cidrsubnets` can add more than 32 bits.
fn needs_newer_release(text: &str, world: &World, engine: Engine, ours: &Outcome) -> bool {
    let mut is_newer = false;
    parse(text).each_node(&mut |node| {
        let ExprKind::Call(call) = &node.kind else { return };
        is_newer |= match (functions::plain_name(&call.name), &call.arguments[..]) {
            ("contains", [_, wanted]) => evaluate(wanted, world, engine).is_ok_and(|value| value.is_null()),
            // That limit is all that sets the two engines' functions apart.
            ("cidrsubnets", _) => {
                evaluate(node, world, engine).is_ok() && evaluate(node, world, Engine::Terraform).is_err()
            }
            _ => false,
        };
    });
    is_newer && engine == Engine::OpenTofu && ours.is_ok()
}

/// Whether all that we lack may rest on the bytes of `base64gzip`, which depend on how the engine was built.
fn lacks_compressed_bytes(text: &str, ours: &Outcome, theirs: &Verdict) -> bool {
    let (Ok(ours), Verdict::Planned(theirs)) = (ours, theirs) else { return false };
    text.contains("base64gzip(")
        && ours.is_known_better_by_engine()
        && admits(&ours.deeply_unmarked(Marks::ENGINE), &theirs.value)
}

/// Whether the engine gives our answer some of the time. It compares objects key by key in random order, and stops at
/// the first difference or unknown.
fn agrees_at_times(text: &str, ours: &Outcome, judge: &Judge) -> bool {
    (text.contains("==") || text.contains("!=")) && judge.judge(&vec![text.to_owned(); 100]).any(|it| agrees(ours, &it))
}

fn assert_agreement(program: &str, engine: Engine) {
    let judge = Judge::new(install::engine(program));
    let mut world = world(engine);
    world.folder = judge.folder();
    // A plan starts with a `validate`, and either may refuse an expression.
    let validating = World { is_validating: true, ..world.clone() };
    // No resource may hold an ephemeral value, so the plan shows where they are as nulls.
    let texts: Vec<String> = (Generator::new(seed(), engine).without_newest().take(samples(1000)))
        .map(|it| if it.inputs().contains("var.ephemeral") { format!("ephemeralasnull({})", it.text) } else { it.text })
        .chain(CORNERS.iter().map(|(text, _)| (*text).to_owned()))
        .collect();
    let (mut faults, mut refused, mut crashes, mut exempt) = (Vec::new(), 0, 0, 0);
    for batch in texts.chunks(BATCH) {
        for (text, theirs) in batch.iter().zip(judge.judge(batch)) {
            let ours = evaluate_text(text, &validating, engine).and(evaluate_text(text, &world, engine));
            refused += usize::from(matches!(theirs, Verdict::Refused(_)));
            if let Verdict::Crashed = theirs {
                println!("{program} crashes on {text}");
                crashes += 1;
            } else if agrees(&ours, &theirs) {
                continue;
            } else if needs_newer_release(text, &world, engine, &ours)
                || lacks_compressed_bytes(text, &ours, &theirs)
                || agrees_at_times(text, &ours, &judge)
            {
                println!("exempt: {text}");
                exempt += 1;
            } else {
                faults.push(format!("{text}\n  ours:   {}\n  theirs: {theirs}", describe(&ours)));
            }
        }
    }
    println!(
        "{program} judged {} expressions: it refused {refused} and crashed on {crashes}; {exempt} are exempt",
        texts.len()
    );
    assert!(refused * 2 < texts.len() && crashes * 100 < texts.len(), "too few expressions had a value to compare");
    assert!(faults.is_empty(), "{}\n{} disagreements", faults.join("\n"), faults.len());
}

#[test]
fn opentofu_agrees() {
    assert_agreement("tofu", Engine::OpenTofu);
}

#[test]
fn terraform_agrees() {
    assert_agreement("terraform", Engine::Terraform);
}

#[test]
fn we_have_every_function_that_an_engine_lists() {
    for (program, engine) in [("tofu", Engine::OpenTofu), ("terraform", Engine::Terraform)] {
        let mut command = Command::new(install::engine(program));
        let output = command.args(["metadata", "functions", "-json"]).env("CHECKPOINT_DISABLE", "1").output().unwrap();
        let listing: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let names = listing["function_signatures"].as_object().unwrap().keys();
        let listed: BTreeSet<&str> = names.map(|name| functions::plain_name(name)).collect();
        assert!(listed.len() > 100, "{listed:?}");
        let lacking: Vec<_> = listed.iter().filter(|name| functions::lookup(name, engine).is_none()).collect();
        assert!(lacking.is_empty(), "{program} has {lacking:?}");
    }
}
