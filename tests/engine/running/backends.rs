//! A state is never left behind, overwritten or kept in a work folder.

use super::{APPLY, ids, project};

on_both_engines!(a_changed_backend_never_starts_empty, no_state_lives_in_a_work_folder);

const ONE: &str = r#"
    //- library/a/main.tf
    resource "terraform_data" "a" {}
    //- recipes/app.hcl
    stage "one" { modules = ["a"] }
"#;

fn a_changed_backend_never_starts_empty(name: &str) {
    let app = project(name, ONE);
    let recipe = app.read("recipes/app.hcl");
    let keep_in =
        |file: &str| app.write("recipes/app.hcl", format!("backend \"local\" {{ path = \"../../{file}\" }}\n{recipe}"));
    app.run(APPLY).succeeds();
    let before = app.ids();

    keep_in("second.tfstate");
    app.run(APPLY).fails().says("has changed").says("--migrate-state");
    // The same with no work folder to remember the old backend.
    std::fs::remove_dir_all(app.path(".assemble")).unwrap();
    app.run(APPLY).fails().says("`state/app.tfstate` is not").says("--migrate-state");
    app.run("apply app --auto-approve --migrate-state").succeeds().says("0 added");
    assert_eq!(ids(&app.read("state/app.tfstate.migrated")), before);

    keep_in("third.tfstate");
    app.run("apply app --auto-approve --migrate-state").succeeds().says("0 added");
    assert_eq!(ids(&app.read("third.tfstate")), before);

    app.write("fourth.tfstate", app.read("third.tfstate"));
    keep_in("fourth.tfstate");
    app.run(APPLY).succeeds().says("the same state").says("0 added");

    let foreign = app
        .read("third.tfstate")
        .replace("\"lineage\": \"", "\"lineage\": \"x")
        .replace("\"lineage\":\"", "\"lineage\":\"x");
    app.write("foreign.tfstate", &foreign);
    keep_in("foreign.tfstate");
    app.run("apply app --auto-approve --migrate-state").fails().says("never overwritten");
    assert_eq!(app.read("foreign.tfstate"), foreign);
    app.run("exec app -- init -reconfigure").succeeds();
    app.run("status app").succeeds().says("1 of 1");
}

fn no_state_lives_in_a_work_folder(name: &str) {
    let app = project(name, ONE).env("TF_WORKSPACE", "staging");
    app.write("recipes/bare.hcl", "backend \"local\" {}\nstage \"one\" { modules = [\"a\"] }");
    app.run(APPLY).succeeds().says("workspace `staging`");
    app.run("apply bare --auto-approve").succeeds();
    for folder in ["state/app.tfstate.d", "blueprints/bare/terraform.tfstate.d"] {
        assert_eq!(ids(&app.read(&format!("{folder}/staging/terraform.tfstate"))).len(), 1);
    }
    let mut files = app.tree(".assemble").into_keys();
    assert_eq!(files.find(|path| path.contains("tfstate") && !path.contains(".terraform/")), None);
}
