//! Changing a recipe under a finished state deletes nothing unasked.

use super::{APP, APPLY, assert_kept, project};

on_both_engines!(rearranging_stages_deletes_nothing, new_steps_delete_nothing, dropping_a_module_needs_consent);

/// Even where it would be allowed to.
const BOLDLY: &str = "apply app --auto-approve --allow-destroy";

fn rearranging_stages_deletes_nothing(name: &str) {
    let app = project(name, APP);
    app.run(APPLY).succeeds();
    let before = app.ids();
    let recipe = app.read("recipes/app.hcl");
    let last = &recipe[recipe.find("stage \"three\"").unwrap()..];
    let stage = |name: &str, modules: &str| format!("stage \"{name}\" {{ modules = [{modules}] }}\n");
    let rearrange = |first: &[String], after: &str| {
        app.write("recipes/app.hcl", format!("{}{last}{after}", first.concat()));
        app.run(BOLDLY).succeeds().says("0 destroyed");
        assert_kept(&before, &app.ids());
    };

    app.edit("library/a/main.tf", "from-a", "changed");
    app.edit("library/b/main.tf", "\"early\" {}", "\"early\" { input = \"later\" }");
    app.run(&format!("{BOLDLY} --through one")).succeeds().says("0 added, 1 changed, 0 destroyed").never_says("later");

    app.write("library/new/main.tf", "resource \"terraform_data\" \"new\" {}");
    rearrange(&[stage("renamed", "\"b\""), stage("inserted", "\"new\""), stage("first", "\"a\"")], "");
    assert!(app.ids().contains_key("new"));
    rearrange(&[stage("first", "\"a\", \"new\"")], &stage("moved", "\"b\""));

    // Nothing in the state has an address of the last stage now, but for the `moved` blocks.
    let moves = "moved {\n  from = terraform_data.new\n  to = terraform_data.newer\n}\n\
                 moved {\n  from = terraform_data.newer\n  to = terraform_data.newest[0]\n}\n";
    app.write("library/new/main.tf", format!("resource \"terraform_data\" \"newest\" {{ count = 1 }}\n{moves}"));
    let id = app.ids()["new"].clone();
    rearrange(&[stage("first", "\"a\", \"b\"")], &stage("last", "\"new\""));
    assert_eq!(app.ids()["newest[0]"], id);
    assert_eq!(app.log(), "a b token c");
}

fn new_steps_delete_nothing(name: &str) {
    let app = project(name, APP);
    app.run(APPLY).succeeds();
    let before = app.ids();
    // A step in an early stage, while a resource with another change is being renamed.
    let step = |name: &str, word: &str| format!("run \"{name}\" {{ command = [\"sh\", \"gate.sh\", {word}] }}");
    app.edit(
        "recipes/app.hcl",
        "{ modules = [\"a\"] }",
        &format!("{{\n{}\nmodules = [\"a\"]\n}}", step("early", "\"step\"")),
    );
    app.edit("library/b/main.tf", "\"b\" {", "\"renamed\" {\n  input = 1");
    app.prepend("library/b/main.tf", "moved {\n  from = terraform_data.b\n  to = terraform_data.renamed\n}");
    app.run(BOLDLY).succeeds();
    assert_kept(&before, &app.ids());

    // Steps that read a new stage, and a new object in an old one.
    let object = |name: &str| {
        format!(
            "resource \"terraform_data\" \"{name}\" {{ input = \"{name}\" }}\noutput \"{name}\" {{ value = terraform_data.{name}.output }}"
        )
    };
    app.write("library/new/main.tf", object("new"));
    app.prepend("library/a/main.tf", &object("added"));
    let steps = [step("second", "output.new"), step("third", "output.added")].join("\n");
    let stages = format!("stage \"new\" {{ modules = [\"new\"] }}\nstage \"steps\" {{\n{steps}\n}}\nstage \"two\"");
    app.edit("recipes/app.hcl", "stage \"two\"", &stages);
    app.run(BOLDLY).succeeds();
    app.run(BOLDLY).succeeds().says("0 steps run");
    assert_kept(&before, &app.ids());
    assert_eq!(app.log(), "a b token c step new added");
}

fn dropping_a_module_needs_consent(name: &str) {
    let app = project(name, APP);
    app.run(APPLY).succeeds();
    let before = app.ids();
    app.edit("recipes/app.hcl", "stage \"two\" { modules = [\"b\"] }", "");
    app.run(APPLY).fails().says("terraform_data.b would be deleted").says("terraform_data.early would be deleted");
    assert_eq!(app.ids(), before);
    app.run("status app").succeeds().says("in no stage");
    app.run(BOLDLY).succeeds().says("2 destroyed");
    assert_eq!(app.ids().into_keys().collect::<Vec<_>>(), ["a", "assemble_step_token", "c"]);
}
