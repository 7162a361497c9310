//! The schema checks against what the engines say of the same code.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::common::Sandbox;
use crate::tools::ENGINES;

/// `SCHEMA_MISSPELLINGS` sets another number, which is then spread over all three clouds.
const SAMPLE: usize = 40;
const RECIPES: [&str; 3] = ["azure/singlemongolbed", "aws/singlemongoalbed", "gcp/singlemongolbed"];

#[test]
fn both_engines_record_a_schema_that_finds_a_fault() {
    for engine in ENGINES {
        let sandbox = Sandbox::project(
            r#"
            //- library/a/main.tf
            resource "random_password" "a" { lenght = 8 }
            //- recipes/r.hcl
            stage "a" { modules = ["a"] }
            "#,
        )
        .with_engines();
        sandbox.run("check").succeeds().says("no schema fits `hashicorp/random`");
        sandbox.run(&format!("schema update --engine-path {engine}")).succeeds();
        sandbox.run("check").fails().says("did you mean `length`?");

        let recorded = Vec::from_iter(sandbox.tree("library/_schemas"));
        let [(path, text)] = &recorded[..] else { panic!("{engine} recorded {recorded:?}") };
        assert!(path.starts_with("hashicorp/random/3."), "{path}");
        assert!(text.contains("\n  length required number\n") && text.contains("\nresource random_pet\n"), "{text}");
    }
}

/// A small generator with a fixed seed, so that a failure can be repeated.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    /// Drops, doubles or changes one letter, at or after `from`.
    fn misspell(&mut self, word: &str, from: usize) -> String {
        let mut letters = word.as_bytes().to_vec();
        let at = from + self.below(word.len() - from);
        match self.below(3) {
            0 if word.len() > from + 2 => _ = letters.remove(at),
            1 => letters.insert(at, letters[at]),
            _ => letters[at] = if letters[at] == b'x' { b'y' } else { b'x' },
        }
        String::from_utf8(letters).unwrap()
    }
}

fn word(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())]
}

/// The top-level blocks of code that `fmt` has laid out.
fn blocks(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.match_indices('\n').map(|(at, _)| &text[at + 1..]);
    let resources = starts.filter(|rest| rest.starts_with("resource \"") || rest.starts_with("data \""));
    resources.map(|rest| match rest.lines().next().unwrap() {
        line if line.ends_with('}') => line,
        _ => &rest[..rest.find("\n}").unwrap() + 2],
    })
}

/// A copy of a block under a new name, with one name in it misspelled. Nothing refers to the
/// copy, so its fault hides no other, and one run of `validate` judges many.
fn mutant(dice: &mut Dice, block: &str, number: usize) -> Option<(&'static str, String)> {
    let labels: Vec<&str> = block.splitn(5, '"').collect();
    let block = format!("{}\"{}\" \"mutant_{number}\"{}", labels[0], labels[1], labels[4]);
    let (sort, at, from) = match dice.below(5) {
        0 => ("type", labels[0].len() + 1, labels[1].find('_')? + 1),
        1 | 2 => {
            let starts = block.match_indices("\n ").map(|(at, _)| block.len() - block[at..].trim_start().len());
            let is_name = |at: &usize| {
                let name = word(&block[*at..]);
                let is_in_call = block[..*at].matches('(').count() > block[..*at].matches(')').count();
                !name.is_empty() && !is_in_call && block[at + name.len()..].trim_start().starts_with(['=', '{'])
            };
            let names: Vec<usize> = starts.filter(is_name).collect();
            ("argument", *names.get(dice.below(names.len().max(1)))?, 0)
        }
        _ => {
            let is_attribute = |at: &usize| {
                let path = block[..*at].rsplit([' ', '(', '{', '"']).next().unwrap().trim_start_matches('[');
                let path = path.trim_start_matches("data.");
                let is_in_key = path.matches('[').count() > path.matches(']').count();
                word(path).contains('_')
                    && !is_in_key
                    && path.matches('.').count() >= 2
                    && !word(&block[*at..]).is_empty()
            };
            let names: Vec<usize> = block.match_indices('.').map(|(at, _)| at + 1).filter(is_attribute).collect();
            ("attribute", *names.get(dice.below(names.len().max(1)))?, 0)
        }
    };
    let name = word(&block[at..]);
    // The language's own words stop an engine before it looks at any schema.
    let in_lifecycle = block[..at].rsplit_once("\n  lifecycle").is_some_and(|(_, rest)| !rest.contains("\n  }"));
    let is_language = in_lifecycle || ["lifecycle", "count", "for_each", "content", "iterator"].contains(&name);
    (!is_language)
        .then(|| (sort, format!("{}{}{}\n", &block[..at], dice.misspell(name, from), &block[at + name.len()..])))
}

fn files_with_errors(report: &Value, file: impl Fn(&Value) -> &Value) -> BTreeSet<String> {
    let errors = report["diagnostics"].as_array().unwrap().iter().filter(|found| found["severity"] == "error");
    errors.map(|found| file(found).as_str().unwrap().rsplit('/').next().unwrap().to_owned()).collect()
}

#[test]
fn misspellings_in_the_library_are_reported_as_validate_refuses_them() {
    let asked = std::env::var("SCHEMA_MISSPELLINGS").ok().map(|count| count.parse::<usize>().unwrap());
    let recipes = if asked.is_some() { &RECIPES[..] } else { &RECIPES[..1] };
    let mut dice = Dice(2026);
    for recipe in recipes {
        let sandbox = Sandbox::shipped().with_engines();
        sandbox.run(&format!("build {recipe} --out root")).succeeds();
        sandbox.engine("tofu", "root", "init").succeeds();
        let code: String =
            sandbox.tree("root").into_iter().filter(|(name, _)| name.ends_with(".tf")).map(|(_, text)| text).collect();
        let blocks: Vec<&str> = blocks(&code).collect();
        let mut mutants = BTreeMap::new();
        while mutants.len() < asked.unwrap_or(SAMPLE).div_ceil(recipes.len()) {
            let block = blocks[dice.below(blocks.len())];
            if let Some(found) = mutant(&mut dice, block, mutants.len()) {
                mutants.insert(format!("mutant_{}.tf", mutants.len()), found);
            }
        }
        for (name, (_, text)) in &mutants {
            sandbox.write(&format!("root/{name}"), text);
            sandbox.write(&format!("library/mutants/{name}"), text);
        }
        let manifest = format!("recipes/{recipe}.hcl");
        sandbox.write(&manifest, sandbox.read(&manifest) + "\nstage \"mutants\" { modules = [\"mutants\"] }\n");

        let verdict = sandbox.engine("tofu", "root", "validate -json").json();
        let refused = files_with_errors(&verdict, |found| &found["range"]["filename"]);
        let report = sandbox.run(&format!("check {recipe} --format json")).json();
        // The copies come from generated text, whose names for bound variables the library does not declare.
        let by_schema = ["unknown-type", "unknown-argument", "unknown-attribute", "missing-argument"];
        let mut only_schema = report.clone();
        only_schema["diagnostics"]
            .as_array_mut()
            .unwrap()
            .retain(|found| by_schema.iter().any(|code| found["code"] == *code));
        let reported = files_with_errors(&only_schema, |found| &found["file"]);

        let show = |names: Vec<&String>| {
            Vec::from_iter(names.into_iter().map(|name| mutants.get(name).map_or(name, |(_, text)| text).clone()))
        };
        assert_eq!(show(refused.difference(&reported).collect()), [""; 0], "missed in {recipe}");
        // After a splat or a computed key, `validate` has no values yet and only `plan` refuses a name.
        let waits_for_plan = |name: &&String| {
            let mut ours = only_schema["diagnostics"].as_array().unwrap().iter();
            let found = ours.find(|found| found["file"].as_str().unwrap().ends_with(&format!("/{name}"))).unwrap();
            let number = |key: &str| found[key].as_u64().unwrap() as usize - 1;
            let path = &mutants[*name].1.lines().nth(number("line")).unwrap()[number("column")..number("end_column")];
            let has_open_key =
                path.split('[').skip(1).any(|key| !key.starts_with(|c: char| c.is_ascii_digit() || c == '"'));
            found["code"] == "unknown-attribute" && has_open_key
        };
        let (at_plan, false_errors): (Vec<_>, Vec<_>) = reported.difference(&refused).partition(waits_for_plan);
        assert_eq!(show(false_errors), [""; 0], "false errors in {recipe}");
        for sort in ["type", "argument", "attribute"] {
            let of_sort = |name: &&String| mutants[*name].0 == sort;
            let (planted, caught) = (mutants.keys().filter(of_sort).count(), refused.iter().filter(of_sort).count());
            println!("{recipe}: {planted} {sort} misspellings, {caught} refused by validate and reported");
            assert!(caught > 0, "the sample has no {sort} that validate refuses");
        }
        println!("{recipe}: {} more are reported that only a plan would refuse", at_plan.len());
    }
}

#[test]
fn a_plan_refuses_what_validate_lets_pass_after_a_splat_or_a_computed_key() {
    let sandbox = Sandbox::new(
        r#"
        //- root/main.tf
        resource "terraform_data" "two" { count = 2 }
        resource "terraform_data" "none" { count = 0 }
        variable "index" { default = 1 }
        output "splat" { value = terraform_data.two[*].nope }
        output "key" { value = terraform_data.two[var.index].nope }
        output "loop" { value = [for one in terraform_data.two : one.nope] }
        output "caught" { value = try(terraform_data.two[*].nope, 1) }
        output "empty" { value = terraform_data.none[*].nope }
        "#,
    )
    .with_engines();
    let ours = sandbox.findings("check --dir root");
    let ours: Vec<&str> =
        ours.iter().filter_map(|found| found.strip_prefix("error unknown-attribute root/main.tf:")).collect();
    assert_eq!(ours, ["4", "5", "6"]);
    for engine in ENGINES {
        sandbox.engine(engine, "root", "validate").succeeds();
        let plan = sandbox.engine(engine, "root", "plan").fails();
        let refused =
            (1..=8).map(|line| line.to_string()).filter(|line| plan.stderr.contains(&format!("main.tf line {line},")));
        assert_eq!(Vec::from_iter(refused), ours, "{plan}");
    }
}
