//! Recipes that name their folder: `blueprint` and `child_module`.

use crate::common::Sandbox;

const PROD: &str = r#"
    //- library/net/main.tf
    variable "size" { default = 1 }
    resource "terraform_data" "net" { input = file("${path.module}/cidr.txt") }
    module "dns" { source = "../../modules/dns" }
    //- library/net/cidr.txt
    10.0.0.0/16
    //- modules/dns/main.tf
    output "zone" { value = path.module }
    //- live/prod/main.tf
    variable "owner" { default = "nobody" }
    resource "terraform_data" "own" { input = [var.size, module.dns.zone, file("${path.module}/files/motd")] }
    //- live/prod/files/motd
    hello
    //- recipes/prod.hcl
    blueprint = "live/prod"
    stage "net" { modules = ["net"] }
"#;

#[test]
fn a_blueprint_shares_its_folder_with_the_users_own_files() {
    let project = Sandbox::project(PROD);
    let before = project.tree("live/prod");
    project.run("build --strict").succeeds().says("Wrote live/prod");
    let after = project.tree("live/prod");
    assert!(before.iter().all(|(path, text)| after[path] == *text));
    let new: Vec<&String> = after.keys().filter(|path| !before.contains_key(*path)).collect();
    assert_eq!(new, [".assemble.lock", "01-net.tf", "files/net/cidr.txt"]);
    assert!(after["01-net.tf"].contains("source = \"../../modules/dns\""));
    project.run("build --check --strict").succeeds();
    project.run("preview live/prod").succeeds().says("../../modules/dns").says("hello");
    assert_eq!(project.run("list --format json").json()["recipes"][0]["blueprint"], "live/prod");
    project.run("build prod --out elsewhere").fails().says("cannot write it elsewhere");

    project.edit("live/prod/main.tf", "var.size", "var.sise");
    assert_eq!(project.findings("check"), ["error undeclared-reference live/prod/main.tf:2"]);
}

#[test]
fn a_lost_lock_does_not_make_generated_files_the_users_own() {
    let project = Sandbox::project(PROD);
    project.run("build").succeeds();
    std::fs::remove_file(project.path("live/prod/.assemble.lock")).unwrap();
    project.run("check --strict").succeeds();
    project.run("build").succeeds().says("mended its lock");
}

#[test]
fn a_path_that_cannot_hold_a_blueprint_is_an_error() {
    let project = Sandbox::project(PROD);
    project.link("alias", "live");
    project.link("far", "..");
    let cases = [
        ("\"../prod\"", "outside-project"),
        ("\"/tmp/prod\"", "outside-project"),
        ("\"far/prod\"", "outside-project"),
        ("\"alias/prod\"", "invalid-manifest"),
        ("\"library/prod\"", "invalid-manifest"),
        ("\".git/prod\"", "invalid-manifest"),
        ("\"live/prod/main.tf\"", "invalid-manifest"),
        ("\"\"", "invalid-manifest"),
        ("var.where", "invalid-manifest"),
    ];
    for (path, code) in cases {
        project.write("recipes/prod.hcl", format!("blueprint = {path}\nstage \"net\" {{ modules = [\"net\"] }}\n"));
        assert_eq!(project.findings("build"), [format!("error {code} recipes/prod.hcl:1")], "{path}");
    }
}

#[test]
fn two_recipes_cannot_claim_one_folder() {
    let project = Sandbox::project(PROD);
    project.add("//- recipes/twin.hcl\nblueprint = \"./live/Prod/\"\nstage \"net\" { modules = [\"net\"] }");
    assert_eq!(project.findings("build"), ["error name-collision recipes/prod.hcl:1"]);
    project.write("recipes/twin.hcl", "stage \"net\" { modules = [\"net\"] }\n");
    project.edit("recipes/prod.hcl", "live/prod", "blueprints/twin");
    assert_eq!(project.findings("build"), ["error name-collision recipes/prod.hcl:1"]);
    project.edit(
        "recipes/prod.hcl",
        "\"blueprints/twin\"",
        "\"live/${recipe.environment}\"\nenvironment \"dev\" {}\nenvironment \"prod\" {}",
    );
    project.run("build").succeeds().says("Wrote live/dev").says("Wrote live/prod");
}

#[test]
fn what_the_recipe_adds_to_own_files_is_an_override() {
    let project = Sandbox::project(PROD);
    project.add(
        r#"
        //- live/prod/00-terraform.tf
        terraform {
          backend "s3" { key = "prod" }
          required_providers {
            aws = { source = "hashicorp/aws", version = ">= 5" }
          }
        }
        //- library/net/versions.tf
        terraform {
          required_providers {
            aws = { source = "hashicorp/aws", version = "< 7" }
          }
        }
        //- live/prod/backend.hcl
        bucket = "acme"
        "#,
    );
    project.edit(
        "recipes/prod.hcl",
        "stage",
        "defaults = { owner = \"ops\" }\nbackend_files = [\"live/prod/backend.hcl\"]\nstage",
    );
    project.run("build --strict").succeeds();
    let text = project.read("live/prod/00-terraform-assemble.recipe_override.tf");
    for wanted in ["\"< 7, >= 5\"", "bucket = \"acme\"\n    key    = \"prod\"", "default = \"ops\""] {
        assert!(text.contains(wanted), "{text}");
    }
    project.edit("recipes/prod.hcl", "stage", "backend \"gcs\" {}\nstage");
    assert_eq!(project.findings("check"), ["error duplicate-declaration live/prod/00-terraform.tf:2"]);
}

#[test]
fn a_variable_that_an_own_file_uses_cannot_be_bound() {
    let project = Sandbox::project(PROD);
    project.edit("recipes/prod.hcl", "{ modules = [\"net\"] }", "{\nmodules = [\"net\"]\ninputs = { size = 2 }\n}");
    assert_eq!(project.findings("check"), ["error invalid-input recipes/prod.hcl:4"]);
}

const CALLED: &str = r#"
    //- library/tags/main.tf
    variable "tags" { type = map(string) }
    //- modules/vm/main.tf
    resource "terraform_data" "vm" { input = var.tags["team"] }
    //- recipes/vm.hcl
    blueprint    = "modules/vm"
    child_module = true
    stage "shared" { modules = ["tags"] }
    //- library/app/main.tf
    module "vm" {
      source = "../../modules/vm"
      tags   = { team = "web" }
    }
    //- recipes/app.hcl
    stage "app" { modules = ["app"] }
"#;

#[test]
fn a_caller_sees_a_child_blueprint_as_the_library_has_it_and_builds_it_along() {
    let project = Sandbox::project(CALLED);
    project.run("check --strict --vars").succeeds();
    project.run("build app").succeeds().says("Wrote modules/vm");
    assert!(!project.tree("modules/vm").values().any(|text| text.contains("backend")));
    project.run("preview").succeeds().says("module.vm.terraform_data.vm");
    project.run("plan vm").fails().says("is a child module");

    project.edit("library/tags/main.tf", "}", "}\nvariable \"zone\" {}");
    assert_eq!(project.findings("check"), ["error missing-argument library/app/main.tf:1"]);
    project.edit("recipes/vm.hcl", "stage", "backend \"s3\" {}\nstage");
    assert_eq!(project.findings("check vm"), ["error invalid-manifest recipes/vm.hcl:3"]);
}

#[test]
fn a_change_to_what_is_used_in_place_reaches_the_recipe() {
    let project = Sandbox::project(PROD);
    project.add(CALLED);
    project
        .add("//- texts/banner\n//- live/prod/banner.tf\noutput \"banner\" { value = file(\"../../texts/banner\") }");
    project.git("init -q").succeeds();
    for (path, reached) in
        [("texts/banner", "prod"), ("modules/dns/main.tf", "prod"), ("library/tags/main.tf", "app vm")]
    {
        project.git("add -A").succeeds();
        project.git("commit -qm next").succeeds();
        project.write(path, project.read(path) + "\n");
        let list = project.run("list --changed HEAD").succeeds().stdout;
        assert_eq!(Vec::from_iter(list.lines().filter_map(|line| line.split(' ').next())).join(" "), reached);
    }
}

#[test]
fn a_renamed_recipe_keeps_its_folder_and_the_state_in_it() {
    let project = Sandbox::project(PROD);
    project.write("live/prod/terraform.tfstate", "{}");
    project.run("build").succeeds();
    project.run("mv prod eu/prod").succeeds();
    assert!(project.exists("live/prod/terraform.tfstate") && !project.exists("blueprints"));
    project.run("build --check").succeeds();
}
