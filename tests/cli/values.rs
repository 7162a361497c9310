//! A user's values: checked, demanded, and never shown.

use crate::common::Sandbox;

const PROJECT: &str = r#"
    //- recipes/cloud/app.hcl
    defaults = { zones = ["a", "b"] }
    stage "one" {
      modules = ["a"]
      inputs  = { bound = 1 }
    }
    //- library/a/main.tf
    variable "size" {
      description = "How many there are."
      type        = number
      default     = 1
    }
    variable "password" {
      type      = string
      sensitive = true
    }
    variable "site" { type = object({ port = number, tags = optional(map(number)) }) }
    variable "zones" { type = list(string) }
    variable "bound" {}
    variable "key_file" { default = null }
    locals { key = var.key_file == null ? "" : file(var.key_file) }
"#;

#[test]
fn vars_lists_each_required_variable_without_a_source() {
    let project = Sandbox::project(PROJECT);
    project.run("check").succeeds();
    assert_eq!(
        project.findings("check --vars"),
        ["error missing-value library/a/main.tf:6", "error missing-value library/a/main.tf:10"]
    );
    project.write("vars/cloud-app.tfvars.json", r#"{ "site": { "port": "80" } }"#);
    project.env("TF_VAR_password", "x").run("check --vars").succeeds();
}

#[test]
fn no_report_shows_a_value() {
    let project = Sandbox::project(PROJECT);
    project.write(
        "vars/cloud/app.tfvars",
        "size = \"SECRET\"\npasword = \"SECRET\"\nsite = { port = 1, tags = { SECRET = [] } }\npassword = SECRET\nkey_file = \"SECRET.pem\"\nbound = \"SECRET\"\n",
    );
    insta::assert_snapshot!(project.run("check").fails().never_says("SECRET").stdout);
    project.run("check --format json").fails().never_says("SECRET");
    for broken in [
        "password = \"SECRET",
        "password = <<SECRET\n",
        "password = \"SECRET\" SECRET",
        "password = \"${SECRET\"",
        "password = SECRET(1)",
    ] {
        project.write("vars/cloud/app.tfvars", broken);
        project.run("check").fails().never_says("SECRET");
    }
}

#[test]
fn two_spellings_of_the_values_file_are_an_error() {
    let project = Sandbox::project(PROJECT);
    project.add("//- vars/cloud/app.tfvars\n//- vars/cloud-app.tfvars");
    assert_eq!(project.findings("check"), ["error name-collision vars/cloud-app.tfvars:1"]);
}

#[test]
fn a_plain_folder_reads_the_files_that_an_engine_would() {
    let folder = Sandbox::new(
        "//- main.tf\nvariable \"n\" { type = number }\n//- a.auto.tfvars\nn = []\n//- other.tfvars\nn = {}",
    );
    assert_eq!(folder.findings("check --dir ."), ["error invalid-value ./a.auto.tfvars:1"]);
}

#[test]
fn the_skeleton_has_required_values_first_and_is_itself_a_valid_file() {
    let project = Sandbox::project(PROJECT);
    let skeleton = project.run("vars cloud/app").succeeds().stdout;
    insta::assert_snapshot!(skeleton);
    project.write("vars/cloud/app.tfvars", skeleton);
    project.run("check --strict").succeeds();
    assert_eq!(project.run("vars cloud/ap").fails().says("did you mean `cloud/app`?").stdout, "");
}

#[test]
fn the_skeleton_keeps_the_text_of_a_default_for_terraform_0_11() {
    let project = Sandbox::project(
        r#"
        //- recipes/old.hcl
        engine = "terraform-0.11"
        stage "s" { modules = ["m"] }
        //- library/m/main.tf
        variable "pattern" { default = "%{IP:client}" }
        "#,
    );
    project.run("vars old").succeeds().says(r#"pattern = "%{IP:client}""#);
}
