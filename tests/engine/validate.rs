//! The shipped recipes are valid Terraform at every stage.

use crate::common::Sandbox;

#[test]
fn every_stage_of_the_main_recipe_passes_validate_and_fmt() {
    let sandbox = Sandbox::shipped().with_engines();
    sandbox.run("azure/singlemongolbed").succeeds();
    sandbox.engine("tofu", "blueprints", "fmt -check -diff -recursive").succeeds();
    let files = sandbox.tree("blueprints/azure/singlemongolbed");
    let stages: Vec<&str> = files
        .keys()
        .filter_map(|name| name.strip_suffix(".tf")?.split_once('-'))
        .skip(1)
        .map(|(_, stage)| stage)
        .collect();
    assert!(stages.len() >= 6);
    for stage in stages {
        sandbox.run(&format!("build azure/singlemongolbed --through {stage} --out stage")).succeeds();
        sandbox.engine("tofu", "stage", "init").succeeds();
        sandbox.engine("tofu", "stage", "validate").succeeds().never_says("Warning");
    }
}
