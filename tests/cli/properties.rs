//! Seeded properties of the checker and the generator. Each runs all its cases in few processes.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::common::{Sandbox, generated};

/// The first folder of each error's file, with the error's code.
fn errors(sandbox: &Sandbox, top: &str) -> Vec<(String, String)> {
    let found = sandbox.findings(&format!("check --dir {top} --recursive"));
    let errors = found.iter().filter_map(|found| found.strip_prefix("error ")?.split_once(' '));
    errors.map(|(code, file)| (file.split('/').nth(1).unwrap().to_owned(), code.to_owned())).collect()
}

#[test]
fn a_planted_fault_is_found_once_and_nothing_else_is() {
    let sandbox = Sandbox::new("");
    let mut wanted = Vec::new();
    for seed in 0..600 {
        let (text, fault) = generated::configuration(seed);
        sandbox.write(&format!("cases/{seed:03}/main.tf"), text);
        wanted.extend(fault.map(|code| (format!("{seed:03}"), code.to_owned())));
    }
    assert_eq!(errors(&sandbox, "cases"), wanted);
}

/// Recipes `r000`…, with one block a module and the modules nearly in a valid order.
/// Each stage is also written out by plain concatenation, under `linked/`.
fn random_recipes(count: u64) -> Sandbox {
    let project = Sandbox::project("");
    for seed in 0..count {
        let rng = &mut Rng::with_seed(seed);
        let mut modules: Vec<_> = generated::blocks(rng).into_iter().enumerate().collect();
        let swapped = [rng.usize(..modules.len()), rng.usize(..modules.len())];
        modules.swap(swapped[0], swapped[1]);
        let (mut recipe, mut so_far) = (String::new(), String::new());
        for (stage, modules) in modules.chunks(rng.usize(1..5)).enumerate() {
            let names: Vec<String> = modules.iter().map(|(index, _)| format!("r{seed:03}/m{index}")).collect();
            for (name, (_, block)) in names.iter().zip(modules) {
                project.write(&format!("library/{name}/main.tf"), &block.text);
                so_far += &block.text;
            }
            recipe += &format!("stage \"s{stage}\" {{ modules = {names:?} }}\n");
            project.write(&format!("linked/r{seed:03}/{stage}/main.tf"), &so_far);
        }
        project.write(&format!("recipes/r{seed:03}.hcl"), recipe);
    }
    project
}

fn failing_recipes(project: &Sandbox) -> BTreeSet<String> {
    let report = project.run("check --format json").json();
    let errors = report["diagnostics"].as_array().unwrap().iter().filter(|found| found["severity"] == "error");
    errors.map(|found| found["stages"][0]["recipe"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_recipe_passes_exactly_when_each_of_its_stages_does() {
    let project = random_recipes(150);
    let failing = failing_recipes(&project);
    assert!((30..120).contains(&failing.len()));
    assert_eq!(failing, errors(&project, "linked").into_iter().map(|(recipe, _)| recipe).collect());
}

#[test]
fn a_blueprint_has_the_same_bytes_on_each_build_and_passes_as_a_plain_folder() {
    let build = |threads: &str| {
        let project = random_recipes(80).env("RAYON_NUM_THREADS", threads);
        let report = project.run("check").stdout;
        for name in failing_recipes(&project) {
            std::fs::remove_file(project.path(&format!("recipes/{name}.hcl"))).unwrap();
        }
        project.run("build").succeeds();
        assert_eq!(errors(&project, "blueprints"), []);
        (report, project.tree("blueprints"))
    };
    let first = build("1");
    assert!(first.1.len() > 100);
    assert_eq!(first, build("8"));
}
