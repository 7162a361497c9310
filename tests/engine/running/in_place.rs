//! Runs of recipes that name their folder, and of a repository that was adopted in place.

use std::fs;

use super::servers::Store;
use super::{SECRET, assert_kept, ids, logging_step, project};
use crate::common::Sandbox;
use crate::tools::engine;

on_both_engines!(
    an_applied_repository_plans_no_changes_after_import_and_in_a_clone,
    stages_share_the_state_in_the_folder
);

fn commit(sandbox: &Sandbox) {
    for command in ["init -q", "add -A", "commit -qm next"] {
        sandbox.git(&format!("-C old {command}")).succeeds();
    }
}

fn an_applied_repository_plans_no_changes_after_import_and_in_a_clone(name: &str) {
    let sandbox = Sandbox::new(
        r#"
        //- old/.gitignore
        .terraform/
        *.tfstate*
        //- old/shared/app.tf
        terraform {
          backend "http" {}
        }
        variable "size" { type = number }
        data "terraform_remote_state" "net" {
          backend = "local"
          config  = { path = "../net/terraform.tfstate" }
        }
        resource "terraform_data" "app" {
          count            = var.size
          triggers_replace = [templatefile("${path.module}/motd.tpl", { org = var.org }), data.terraform_remote_state.net.outputs.id]
        }
        resource "terraform_data" "page" {
          for_each         = fileset(path.module, "pages/*")
          triggers_replace = [file(each.key), path.module, basename(abspath(path.root))]
        }
        module "vm" {
          source = "../../modules/vm"
          org    = var.org
        }
        //- old/shared/org.tf
        variable "org" { type = string }
        //- old/shared/org.tfvars
        org = "acme"
        //- old/modules/vm/main.tf
        resource "terraform_data" "vm" { triggers_replace = [var.org, path.module] }
        //- old/live/net/main.tf
        resource "terraform_data" "net" { triggers_replace = var.org }
        output "id" { value = terraform_data.net.id }
        //- old/live/app/terraform.tfvars
        size = 2
        //- old/live/app/motd.tpl
        Welcome to ${org}
        //- old/live/app/pages/index.html
        "#,
    )
    .with_engines()
    .env("ASSEMBLE_ENGINE_PATH", engine(name));
    let store = Store::http();
    let address = store.block("app").lines().find(|line| line.trim_start().starts_with("address")).unwrap().to_owned();
    sandbox.write("old/live/app/backend.hcl", address + "\n");
    sandbox.link("old/live/app/app.tf", "../../shared/app.tf");
    for folder in ["live/net", "live/app", "modules/vm"] {
        sandbox.link(&format!("old/{folder}/org.tf"), "../../shared/org.tf");
    }
    for (root, init) in [("net", "init"), ("app", "init -backend-config=backend.hcl")] {
        sandbox.link(&format!("old/live/{root}/org.auto.tfvars"), "../../shared/org.tfvars");
        sandbox.engine(name, &format!("old/live/{root}"), init).succeeds();
        sandbox.engine(name, &format!("old/live/{root}"), "apply -auto-approve").succeeds();
    }
    commit(&sandbox);

    sandbox.run("import old --in-place").succeeds().says("adopts 3 folders.").says("no state has to move");
    commit(&sandbox);
    sandbox.git("clone -q old clone").succeeds();
    fs::copy(sandbox.path("old/live/net/terraform.tfstate"), sandbox.path("clone/live/net/terraform.tfstate")).unwrap();
    sandbox.engine(name, "old/live/app", "plan -detailed-exitcode").succeeds().says("No changes");
    for top in ["clone", "old"] {
        sandbox.run(&format!("-C {top} plan * --detailed-exitcode")).succeeds().says("No changes");
        for (root, init) in [("net", "init"), ("app", "init"), ("app", "init -backend-config=backend.hcl")] {
            sandbox.engine(name, &format!("{top}/live/{root}"), init).succeeds();
            sandbox
                .engine(name, &format!("{top}/live/{root}"), "plan -detailed-exitcode")
                .succeeds()
                .says("No changes");
        }
        assert_eq!(sandbox.git(&format!("-C {top} status --short")).stdout, "");
    }
}

const PLACED: &str = r#"
    //- library/a/main.tf
    variable "key" { default = "none" }
    resource "terraform_data" "a" { triggers_replace = [sensitive(var.key), file("${path.module}/a.txt")] }
    //- library/a/a.txt
    //- library/b/main.tf
    module "b" { source = "../../modules/b" }
    //- modules/b/main.tf
    resource "terraform_data" "b" { triggers_replace = [path.module, file("${path.module}/b.txt")] }
    //- modules/b/b.txt
    //- live/prod/main.tf
    resource "terraform_data" "own" { triggers_replace = [file("files/motd"), file("../banner"), basename(path.cwd)] }
    //- live/prod/files/motd
    //- live/banner
    //- recipes/app.hcl
    blueprint = "live/prod"
    stage "one" { modules = ["a"] }
"#;

fn stages_share_the_state_in_the_folder(name: &str) {
    let project = project(name, PLACED);
    project.run("apply app --auto-approve").succeeds();
    let before = ids(&project.read("live/prod/terraform.tfstate"));
    let second = format!("stage \"two\" {{\n{}\nmodules = [\"b\"]\n}}\n", logging_step("between"));
    project.write("recipes/app.hcl", project.read("recipes/app.hcl") + &second);
    project.run("check app --validate").succeeds();
    project.run("apply app --auto-approve").succeeds();
    assert_kept(&before, &ids(&project.read("live/prod/terraform.tfstate")));
    assert_eq!(project.read("log"), "between\n");
    project.engine(name, "live/prod", "init").succeeds();
    project.engine(name, "live/prod", "plan -detailed-exitcode").succeeds().says("No changes");
    project.run("destroy app --auto-approve").succeeds();
    assert!(ids(&project.read("live/prod/terraform.tfstate")).is_empty() && !project.exists("state"));
}

#[test]
fn private_values_win_in_place_and_leave_no_trace_in_the_folder() {
    let project = project("tofu", PLACED);
    project.write("live/prod/zzz.auto.tfvars", "key = \"from the folder\"\n");
    project.write("vars/app.tfvars", format!("key = \"{SECRET}\"\n"));
    project.run("plan app --out saved").succeeds().never_says(SECRET);
    project.run("apply --plan saved").succeeds().never_says(SECRET);
    assert!(project.read("live/prod/terraform.tfstate").contains(SECRET));
    let names = fs::read_dir(project.path("live/prod")).unwrap().map(|entry| entry.unwrap().file_name());
    assert!(!names.into_iter().any(|name| name.to_string_lossy().contains("private")));
    assert!(project.tree("live").iter().all(|(path, text)| path.contains("tfstate") || !text.contains(SECRET)));

    project.run("plan app --out saved").succeeds();
    project.write("live/banner", "new");
    project.run("apply --plan saved").fails().says("the code differs, in `live/banner`");
}

#[test]
fn a_state_is_never_left_behind_when_the_folder_or_the_backend_changes() {
    let project = project("tofu", PLACED);
    project.write("recipes/app.hcl", "stage \"one\" { modules = [\"a\"] }\n");
    project.run("apply app --auto-approve").succeeds();
    let before = ids(&project.read("state/app.tfstate"));
    project.edit("recipes/app.hcl", "stage", "blueprint = \"live/prod\"\nstage");
    project.run("apply app --auto-approve").fails().says("--migrate-state");
    project.run("apply app --auto-approve --migrate-state").succeeds();
    assert_kept(&before, &ids(&project.read("live/prod/terraform.tfstate")));

    project.edit("recipes/app.hcl", "live/prod", "live/next");
    project.run("apply app --auto-approve").fails().says("live/prod");
    project.edit("recipes/app.hcl", "blueprint = \"live/next\"", "");
    project.run("apply app --auto-approve").fails().says("live/prod");
    project.edit(
        "recipes/app.hcl",
        "stage",
        "blueprint = \"live/prod\"\nbackend \"local\" { path = \"other.tfstate\" }\nstage",
    );
    project.run("apply app --auto-approve").fails().says("`live/prod/terraform.tfstate` holds objects");
}
