//! Recipes: their keys, includes and variants.

use crate::common::Sandbox;

const LIBRARY: &str = r#"
    //- library/base/main.tf
    variable "size" { default = 1 }
    //- library/db/v7/main.tf
    locals { image = "seven" }
    //- library/db/v8/main.tf
    locals { image = "eight" }
"#;

fn project(recipes: &str) -> Sandbox {
    let project = Sandbox::project(LIBRARY);
    project.add(recipes);
    project
}

#[test]
fn each_mistake_in_a_manifest_gets_its_own_error_and_hint() {
    let project = project(
        r#"
        //- recipes/app.hcl
        descripton = "x"
        engine     = "tofu"
        defaults   = { sise = 2, size = var.other }
        stage "one" {
          modules = ["base", "db"]
          inputs { size = 1 }
          wait "up" { timeout = "soon" }
          run "join" { command = "sh -c join" }
        }
        stage "one" {}
        stage "late_override" {}
        stage "../out" {}
        "#,
    );
    insta::assert_snapshot!(project.run("check app").fails().stdout);
}

#[test]
fn an_include_gives_its_stages_in_place_and_its_defaults_beneath_ones_own() {
    let project = project(
        r#"
        //- recipes/_base.hcl
        defaults = { size = 2 }
        stage "base" { modules = ["base"] }
        //- recipes/_db.hcl
        include "_base" {}
        stage "db" { modules = ["db/v8"] }
        //- recipes/plain.hcl
        include "_base" {}
        include "_db" {}
        //- recipes/large.hcl
        defaults = { size = 9 }
        stage "first" {}
        include "_db" {}
        "#,
    );
    project.run("build").succeeds();
    assert!(project.read("blueprints/plain/01-base.tf").contains("default = 2"));
    assert!(project.read("blueprints/large/02-base.tf").contains("default = 9"));
    assert!(project.exists("blueprints/plain/02-db.tf"));
    project.run("list").succeeds().never_says("_base");
    project.run("_base").fails().says("only there to be included");
}

#[test]
fn an_include_loop_is_one_error_that_names_the_whole_loop() {
    let project =
        project("//- recipes/a.hcl\ninclude \"b\" {}\n//- recipes/b.hcl\ninclude \"a\" {}\ninclude \"absent\" {}");
    assert_eq!(
        project.findings("check a b"),
        ["error include-cycle recipes/b.hcl:1", "error unknown-recipe recipes/b.hcl:2"]
    );
    project.run("check b").says("a → b → a");
}

#[test]
fn versions_of_a_module_never_mix_whatever_is_built_together() {
    let project = project(
        r#"
        //- recipes/app.hcl
        stage "db" { modules = ["base", "db/v8"] }
        stage "again" { modules = ["db/v8"] }
        variant "old" {
          replace  = { "db/v8" = "db/v7" }
          defaults = { size = 5 }
        }
        "#,
    );
    for names in ["app app@old", "app@old app", ""] {
        project.run(&format!("build {names}")).succeeds();
        let text = |name: &str| project.tree(&format!("blueprints/{name}")).into_values().collect::<String>();
        let (base, old) = (text("app"), text("app@old"));
        assert!(base.contains("eight") && !base.contains("seven") && base.contains("state/app.tfstate"));
        assert!(old.contains("seven") && !old.contains("eight") && old.contains("state/app@old.tfstate"));
        assert!(base.contains("default = 1") && old.contains("default = 5"));
    }
    project.run("app@new").fails().says("`app` and `app@old`");
}

#[test]
fn a_default_that_only_the_replaced_module_has_is_no_fault_of_the_variant() {
    let recipe = "defaults = { size = 2 }\nstage \"db\" { modules = [\"base\"] }\nvariant \"old\" { replace = { base = \"db/v7\" } }";
    project(&format!("//- recipes/app.hcl\n{recipe}")).run("build").succeeds();
}

#[test]
fn a_replace_must_match_and_must_not_leave_two_versions() {
    let project = project(
        r#"
        //- recipes/typo.hcl
        stage "db" { modules = ["db/v8"] }
        variant "old" { replace = { "db/v9" = "db/v7" } }
        //- recipes/both.hcl
        stage "db" { modules = ["db/v8", "base"] }
        variant "odd" { replace = { "db/v8" = "base" } }
        "#,
    );
    assert_eq!(
        project.findings("check"),
        ["error duplicate-declaration recipes/both.hcl:2", "error invalid-manifest recipes/typo.hcl:2"]
    );
}

#[test]
fn requirements_that_cannot_be_merged_are_errors() {
    let requires = |entry: &str| format!("terraform {{\n  required_providers {{\n    dns = {entry}\n  }}\n}}\n");
    let project = project("//- recipes/app.hcl\nstage \"one\" { modules = [\"a\", \"b\", \"c\", \"d\"] }");
    project.write("library/a/main.tf", requires(r#"{ source = "acme/dns", version = "~> 1.2" }"#));
    project
        .write("library/b/main.tf", requires(r#"{ source = "registry.terraform.io/Acme/dns", version = ">= 1.4" }"#));
    project.write("library/c/main.tf", requires(r#"{ version = ">= 2" }"#));
    project.write("library/d/main.tf", requires(r#"{ source = "other/dns" }"#));
    assert_eq!(
        project.findings("check app"),
        ["error provider-conflict library/c/main.tf:3", "error provider-conflict library/d/main.tf:3"]
    );
}

#[test]
fn the_project_is_found_from_below_or_by_dash_c_and_usage_errors_exit_1() {
    let project = project("//- recipes/app.hcl\nstage \"one\" { modules = [\"base\"] }");
    crate::common::Run::of(project.command("check app").current_dir(project.path("library/base"))).succeeds();
    let elsewhere = Sandbox::new("");
    elsewhere.run(&format!("-C {} app", project.root().display())).succeeds().says("Wrote blueprints/app");
    elsewhere.run("check").fails().says("no project");
    elsewhere.run("").succeeds().says("Usage");
    project.run("build --nonsense").fails();
    project.run("build app --through one").fails().says("--out");
}
