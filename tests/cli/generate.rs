//! What a blueprint holds.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use insta::assert_snapshot;

use crate::common::{Sandbox, fixtures, repository, tree};

fn listing(files: &BTreeMap<String, String>) -> String {
    files
        .iter()
        .filter(|(path, _)| *path != ".assemble.lock")
        .map(|(path, text)| format!("//- {path}\n{text}"))
        .collect()
}

#[test]
fn library_text_is_rewritten_to_mean_the_same() {
    let project = Sandbox::project(fixtures::REWRITES);
    project.run("team/app").succeeds();
    assert_snapshot!(listing(&project.tree("blueprints/team/app")));
    project.run("check --strict --dir blueprints/team/app").succeeds();
}

#[test]
fn the_settings_file_has_the_backend_and_the_values_that_it_uses() {
    let project = Sandbox::project(
        r#"
        //- recipes/app.hcl
        backend "s3" {
          bucket = local.bucket
          key = "${recipe.name}.tfstate"
        }
        stage "one" { modules = ["a"] }
        stage "two" { modules = ["b"] }
        //- library/a/main.tf
        terraform {
          required_providers {
            null = { version = ">= 3.0" }
          }
        }

        resource "random_id" "implied" {}
        //- library/b/main.tf
        terraform {
          required_providers {
            null = { source = "hashicorp/null", version = ">= 3.0, < 4.0" }
          }

          encryption {
            key_provider "pbkdf2" "main" {
              passphrase = var.phrase
            }
          }
        }

        variable "phrase" {}
        variable "team" {}

        locals {
          bucket     = "${var.team}-state"
          not_lifted = random_id.implied.hex
        }
        "#,
    );
    project.run("app").succeeds();
    assert_snapshot!(listing(&project.tree("blueprints/app")));
}

#[test]
fn through_writes_the_early_stages_without_the_backend() {
    let project = Sandbox::project(fixtures::REWRITES);
    project.run("build team/app --through first --out out").succeeds();
    assert!(project.exists("out/01-first.tf") && !project.exists("out/02-second.tf") && !project.exists("blueprints"));
    assert!(!project.read("out/00-terraform.tf").contains("backend \""));
    project.run("check --dir out").succeeds();
    project.run("build team/app --through frist --out out").fails().says("did you mean `first`?");
    project.run("build team/app --through first --out blueprints/team/app").fails();
}

const WITH_FILES: &str = r#"
    //- recipes/app.hcl
    stage "one" { modules = ["a", "plain"] }
    //- library/a/main.tf
    locals { all = fileset(path.module, "**") }
    //- library/a/run.sh
    //- library/a/.bashrc
    //- library/a/notes.txt~
    //- library/a/id.pem
    //- library/a/terraform.tfstate
    //- library/a/conf/site.conf
    //- library/a/inner/main.tf
    //- library/a/inner/its.txt
    //- library/plain/main.tf
    //- library/plain/README.md
    //- .gitignore
    *.pem
"#;

#[test]
fn a_module_that_uses_its_path_has_its_files_copied_but_no_secret_or_other_module() {
    let project = Sandbox::project(WITH_FILES);
    fs::set_permissions(project.path("library/a/run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    project.link("library/a/key", "id.pem");
    project.run("app").succeeds();
    let copies: Vec<String> = project.tree("blueprints/app/files").into_keys().collect();
    assert_eq!(copies, ["a/.bashrc", "a/conf/site.conf", "a/run.sh"]);
    assert_ne!(fs::metadata(project.path("blueprints/app/files/a/run.sh")).unwrap().permissions().mode() & 0o100, 0);
}

#[test]
fn reading_every_listed_file_copies_no_state_secret_or_litter() {
    let project = Sandbox::project(WITH_FILES);
    let code = r#"locals { sums = [for name in fileset(path.module, "**") : filemd5("${path.module}/${name}")] }"#;
    project.write("library/a/main.tf", code);
    project.run("app").succeeds();
    assert_eq!(
        Vec::from_iter(project.tree("blueprints/app/files").into_keys()),
        ["a/.bashrc", "a/conf/site.conf", "a/inner/its.txt", "a/inner/main.tf", "a/main.tf", "a/run.sh"]
    );
}

#[test]
fn a_computed_path_into_another_module_gets_its_copy() {
    let project = Sandbox::project(
        r#"
        //- recipes/app.hcl
        stage "one" { modules = ["a"] }
        //- library/a/main.tf
        locals { a = file("${path.module}/${lower("PART")}/note.txt") }
        //- library/a/part/main.tf
        locals { b = 1 }
        //- library/a/part/note.txt
        note
        "#,
    );
    project.run("app").succeeds();
    assert_eq!(Vec::from_iter(project.tree("blueprints/app/files").into_keys()), ["a/part/note.txt"]);
}

#[test]
fn code_that_names_an_ignored_file_is_an_error() {
    let project = Sandbox::project(WITH_FILES);
    for code in [
        r#"file("${path.module}/id.pem")"#,
        r#""ssh -i ${path.module}/id.pem host""#,
        r#"file("${path.module}/${lower("ID")}.pem")"#,
    ] {
        project.write("library/a/main.tf", format!("locals {{ a = {code} }}"));
        assert_eq!(project.findings("build app"), ["error ignored-file library/a/main.tf:1"], "{code}");
    }
}

#[test]
fn a_file_that_values_name_is_not_copied() {
    let project = Sandbox::project(WITH_FILES);
    project.write("library/a/main.tf", "variable \"key\" {}\nlocals { a = file(\"${path.module}/${var.key}\") }");
    project.add("//- keys/mine.pub\n//- vars/app.tfvars\nkey = \"../../keys/mine.pub\"");
    project.run("app").succeeds();
    assert!(!project.tree("blueprints").keys().any(|path| path.contains("mine")));
}

#[test]
fn a_file_that_values_name_is_not_copied_with_its_folder() {
    let project = Sandbox::project(WITH_FILES);
    project.add("//- library/a/key.txt\n//- library/plain/key.tf\nvariable \"keys\" {}");
    project.write("vars/app.tfvars", "keys = [\"../../library/a/key.txt\", \"library/a/conf\"]");
    project.run("app").succeeds();
    assert_eq!(project.tree("blueprints/app/files").into_keys().collect::<Vec<_>>(), ["a/.bashrc", "a/run.sh"]);
}

#[test]
fn the_text_of_an_ignored_terraform_file_is_not_committed_by_way_of_the_blueprint() {
    let project = Sandbox::project(WITH_FILES);
    project.add("//- library/plain/.gitignore\nsecret.tf\n//- library/plain/secret.tf\nlocals { password = 1 }");
    assert_eq!(project.findings("build app"), ["error ignored-file library/plain/secret.tf:1"]);
}

#[test]
fn a_path_may_leave_the_library_and_come_back_in() {
    let project = Sandbox::project(
        r#"
        //- recipes/app.hcl
        stage "one" { modules = ["a"] }
        //- library/a/main.tf
        module "outside" { source = "../../modules/outside" }
        locals { a = file("${path.module}/../../library/note.txt") }
        //- modules/outside/main.tf
        module "inside" { source = "../../library/inside" }
        //- library/inside/main.tf
        //- library/note.txt
        "#,
    );
    project.run("app").succeeds();
    project.run("check --dir blueprints/app").succeeds();
}

/// One snapshot a stage, so that a change to the library shows in exactly the stages that it reaches.
#[test]
fn every_stage_of_every_shipped_recipe_has_a_snapshot() {
    let project = Sandbox::shipped();
    project.run("build --strict").succeeds();
    let built = project.tree("blueprints");
    for (path, text) in built.iter().filter(|(path, _)| path.ends_with(".tf") && !path.contains("/files/")) {
        insta::with_settings!({ snapshot_path => "snapshots/stages", prepend_module_to_snapshot => false, omit_expression => true }, {
            assert_snapshot!(path.trim_end_matches(".tf").replace('/', "."), text);
        });
    }
    let committed = tree(&repository().join("blueprints"));
    let stale: Vec<&String> = built.keys().filter(|path| committed.get(*path) != built.get(*path)).collect();
    assert!(stale.is_empty(), "run `assemble build` and commit: {stale:?}");
}
