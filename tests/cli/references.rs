//! The faults that staging makes, and the help that each gets.

use insta::assert_snapshot;

use crate::common::Sandbox;

const FIVE_STAGES: &str = r#"
    //- recipes/app.hcl
    stage "group"   { modules = ["group"] }
    stage "network" { modules = ["network"] }
    stage "disks"   { modules = ["disks"] }
    stage "rules"   { modules = ["rules"] }
    stage "mongo"   { modules = ["boot/mongosingle", "vm/mongo"] }
    //- library/group/main.tf
    resource "terraform_data" "group" {}
    //- library/network/main.tf
    resource "terraform_data" "network" { input = terraform_data.group.id }
    //- library/disks/main.tf
    resource "terraform_data" "disk" { input = terraform_data.group.id }
    //- library/rules/main.tf
    resource "terraform_data" "rule" { input = terraform_data.network.id }
    //- library/boot/mongosingle/main.tf
    data "cloudinit_config" "mongosingle" {}
    //- library/boot/mongo/main.tf
    data "cloudinit_config" "mongo" {}
    //- library/vm/mongo/main.tf
    resource "terraform_data" "mongo" {
      input = data.cloudinit_config.mongo.rendered
    }
"#;

#[test]
fn the_wrong_boot_module_in_the_fifth_stage_stops_the_build_and_names_both_ways_out() {
    let project = Sandbox::project(FIVE_STAGES);
    assert_snapshot!(project.run("app").fails().stdout);
    assert!(!project.exists("blueprints"));
    assert_snapshot!("the_same_as_json", project.run("check app --format json").fails().stdout);

    project.edit("recipes/app.hcl", "boot/mongosingle", "boot/mongo");
    project.run("app").succeeds();
}

#[test]
fn five_different_faults_give_five_errors_in_one_run() {
    let project = Sandbox::project(
        r#"
        //- recipes/app.hcl
        stage "one" { modules = ["a", "nowhere"] }
        stage "two" { modules = ["b"] }
        //- library/a/main.tf
        locals {
          twice = var.absent
          ping  = local.pong
          pong  = local.ping
        }
        //- library/b/main.tf
        locals {
          twice = file("${path.module}/absent.txt")
        }
        "#,
    );
    assert_eq!(
        project.findings("check"),
        [
            "error undeclared-reference library/a/main.tf:2",
            "error dependency-cycle library/a/main.tf:3",
            "error duplicate-declaration library/b/main.tf:2",
            "error missing-file library/b/main.tf:2",
            "error unknown-module recipes/app.hcl:1",
        ]
    );
    assert_snapshot!(project.run("check").stdout);
}

#[test]
fn help_names_the_later_stage_the_forgotten_prefix_and_the_near_name() {
    let project = Sandbox::project(
        r#"
        //- recipes/app.hcl
        stage "early" { modules = ["early"] }
        stage "late"  { modules = ["late", "early"] }
        //- library/early/main.tf
        variable "region" {}
        data "local_file" "key" {}
        locals {
          a = terraform_data.late.id
          b = local_file.key.content
          c = var.regoin
          d = local.region
        }
        //- library/late/main.tf
        resource "terraform_data" "late" {}
        "#,
    );
    assert_snapshot!(project.run("check").fails().stdout);
}

#[test]
fn a_misspelled_module_is_one_fault_however_much_needs_it() {
    let project = Sandbox::project(FIVE_STAGES);
    project.edit("recipes/app.hcl", "boot/mongosingle", "boot/mongo");
    project.edit("recipes/app.hcl", r#"["group"]"#, r#"["gruop"]"#);
    assert_eq!(project.findings("check app"), ["error unknown-module recipes/app.hcl:1"]);
    project.run("check app").says("did you mean `group`?");
}

#[test]
fn a_fault_that_recipes_share_is_reported_once_with_the_first_stage_of_each() {
    let project = Sandbox::project(
        r#"
        //- recipes/one.hcl
        stage "first" { modules = ["shared"] }
        stage "again" { modules = ["shared"] }
        //- recipes/two.hcl
        stage "empty" {}
        stage "second" { modules = ["shared"] }
        //- library/shared/main.tf
        locals { a = var.absent }
        "#,
    );
    let report = project.run("check --format json").fails().json();
    assert_eq!(report["error_count"], 1);
    assert_eq!(
        report["diagnostics"][0]["stages"],
        serde_json::json!([{ "recipe": "one", "stage": "first" }, { "recipe": "two", "stage": "second" }])
    );
}

#[test]
fn a_syntax_error_hides_only_what_its_block_could_declare() {
    let project = Sandbox::project(
        r#"
        //- recipes/app.hcl
        stage "one" { modules = ["a"] }
        //- library/a/main.tf
        variable "size" {
          default = = var.other
        }
        locals {
          excused = var.size
          fault   = var.other
        }
        "#,
    );
    assert_eq!(
        project.findings("check"),
        ["error syntax library/a/main.tf:2", "error undeclared-reference library/a/main.tf:6"]
    );
}

#[test]
fn what_would_change_an_applied_stage_cannot_come_later() {
    let project = Sandbox::project(
        r#"
        //- recipes/app.hcl
        stage "one" { modules = ["a"] }
        stage "two" { modules = ["b"] }
        //- library/a/main.tf
        resource "null_resource" "box" {}
        resource "null_resource" "lid" { provider = null.spare }
        //- library/b/main.tf
        provider "null" {}
        provider "null" { alias = "spare" }
        moved {
          from = null_resource.old
          to   = null_resource.box
        }
        import {
          to = null_resource.lid
          id = "1"
        }
        terraform {
          backend "s3" {}
        }
        //- library/b/override.tf
        resource "null_resource" "box" { triggers = {} }
        "#,
    );
    assert_eq!(
        project.findings("check"),
        [
            "error declared-later library/a/main.tf:2",
            "error late-block library/b/main.tf:1",
            "error late-block library/b/main.tf:3",
            "error late-block library/b/main.tf:7",
            "error backend-in-module library/b/main.tf:12",
            "error late-block library/b/override.tf:1",
        ]
    );
}

#[test]
fn a_bound_variable_cannot_be_used_before_its_binding_even_with_a_default() {
    let project = Sandbox::project(
        r#"
        //- recipes/app.hcl
        stage "one" { modules = ["a"] }
        stage "two" {
          run "token" {
            command = ["echo", var.token, step.token]
            capture = true
          }
          inputs = { token = step.token }
        }
        //- library/a/main.tf
        variable "token" { default = "placeholder" }
        resource "terraform_data" "node" { input = var.token }
        "#,
    );
    assert_snapshot!(project.run("check").fails().stdout);
}

#[test]
fn a_loop_through_an_input_is_a_cycle() {
    let project = Sandbox::project(
        r#"
        //- recipes/app.hcl
        stage "one" {
          modules = ["a"]
          inputs  = { peer = output.id }
        }
        //- library/a/main.tf
        variable "peer" {}
        resource "terraform_data" "node" { input = var.peer }
        output "id" { value = terraform_data.node.id }
        "#,
    );
    project.run("check").fails().says("var.peer → inputs.peer → output.id → terraform_data.node → var.peer");
}

#[test]
fn a_count_that_waits_for_its_own_stage_is_a_warning_until_the_stage_is_split() {
    let project = Sandbox::project(
        r#"
        //- recipes/app.hcl
        stage "one" { modules = ["a", "b"] }
        //- library/a/main.tf
        resource "terraform_data" "zone" { count = 2 }
        locals { zones = terraform_data.zone[*].id }
        //- library/b/main.tf
        resource "terraform_data" "known" { count = length(local.zones) }
        resource "terraform_data" "keyed" { for_each = { first = terraform_data.zone[0].id } }
        resource "terraform_data" "waits" { for_each = toset(local.zones) }
        "#,
    );
    assert_eq!(project.findings("check"), ["warning unknown-until-apply library/b/main.tf:3"]);
    project.run("check").succeeds().says("split stage `one`: keep `a` in it, and move `b`");
    project.run("check --strict").fails();

    project.write("recipes/app.hcl", "stage \"one\" { modules = [\"a\"] }\nstage \"two\" { modules = [\"b\"] }\n");
    project.run("check --strict").succeeds();
}

#[test]
fn a_broken_module_stops_only_the_recipes_that_use_it() {
    let project = Sandbox::project(
        r#"
        //- recipes/app.hcl
        stage "one" { modules = ["good"] }
        //- library/good/main.tf
        variable "name" {}
        //- library/broken/main.tf
        locals { a = }
        //- library/fragment/main.tf
        locals { a = [var.name, var.nowhere] }
        "#,
    );
    project.run("app").succeeds();
    project.run("build").succeeds();
    assert_eq!(
        project.findings("check"),
        ["error syntax library/broken/main.tf:1", "warning undeclared-reference library/fragment/main.tf:1"]
    );
}
