//! What `assemble import --out` brings along besides code, and what it says of the rest.

use crate::common::{Run, Sandbox};

const PROVEN: &str = "no state has to move";

/// Each of these roots links to `shared/main.tf`.
fn source(roots: &[&str], fixture: &str) -> Sandbox {
    let sandbox = Sandbox::new("//- old/shared/main.tf\nvariable \"size\" { default = 1 }");
    sandbox.add(fixture);
    for root in roots {
        sandbox
            .link(&format!("old/{root}/shared.tf"), format!("{}shared/main.tf", "../".repeat(root.split('/').count())));
    }
    sandbox
}

fn import(sandbox: &Sandbox) -> Run {
    sandbox.run("import old --out new")
}

fn commit(sandbox: &Sandbox) {
    for command in ["init -q", "add -A", "commit -qm next"] {
        sandbox.git(&format!("-C old {command}")).succeeds();
    }
}

#[test]
fn what_was_committed_stays_committed_and_keeps_its_precedence() {
    let sandbox = source(
        &["dev", "prod"],
        r#"
        //- old/shared/main.tf
        variable "size" {}
        variable "key" { default = "" }
        resource "terraform_data" "node" { count = var.size }
        //- old/org.tfvars
        size = 3
        //- old/prod/terraform.tfvars
        size = 1
        key  = "hunter2"
        //- old/.gitignore
        terraform.tfvars
        //- old/sizes/large.tfvars
        size = 9
        //- old/sizes/s3.tfbackend
        bucket = "acme"
        "#,
    );
    for root in ["dev", "prod"] {
        sandbox.link(&format!("old/{root}/org.auto.tfvars"), "../org.tfvars");
    }
    commit(&sandbox);
    import(&sandbox).succeeds().says(PROVEN).says("it is now `values/sizes/large.tfvars`").never_says("is now copied");
    assert_eq!(
        Vec::from_iter(sandbox.tree("new/values").into_keys()),
        ["org.tfvars", "sizes/large.tfvars", "sizes/s3.tfbackend"]
    );
    assert!(sandbox.read("new/vars/prod.tfvars").contains("hunter2"));
    sandbox.run("-C new preview prod").succeeds().says("node[2]");
}

#[test]
fn a_tracked_file_is_not_taken_for_an_ignored_one() {
    let sandbox =
        source(&["a"], "//- old/a/main.tf\noutput \"s\" { value = file(\"bin/boot.sh\") }\n//- old/a/bin/boot.sh");
    sandbox.write("old/a/backend.tf", "terraform {\n  backend \"gcs\" { bucket = \"x\" }\n}\n");
    commit(&sandbox);
    sandbox.write("old/.gitignore", "bin/\nbackend.tf\n");
    import(&sandbox).succeeds().says("wrote 1 blueprint").never_says("ignored");
}

#[test]
fn the_backend_file_the_engine_and_the_tests_come_along() {
    let sandbox = source(
        &["prod"],
        r#"
        //- old/prod/backend.tf
        terraform {
          backend "s3" {}
        }
        //- old/prod/backend.hcl
        bucket = "acme"
        //- old/prod/.terraform.lock.hcl
        provider "registry.terraform.io/hashicorp/null" {}
        //- old/prod/tests/a.tftest.hcl
        //- old/prod/tests/setup/main.tf
        //- old/prod/modules/m/main.tf
        //- old/prod/main.tf
        module "m" { source = "./modules/m" }
        "#,
    );
    import(&sandbox).succeeds().never_says("Not imported");
    assert!(sandbox.read("new/recipes/prod.hcl").contains("\"terraform\""));
    let blueprint = sandbox.tree("new/blueprints/prod");
    assert!(blueprint["00-terraform.tf"].contains("bucket = \"acme\""));
    assert!(blueprint.contains_key("tests/a.tftest.hcl") && blueprint.contains_key("tests/setup/main.tf"));
}

#[test]
fn a_path_that_is_not_known_is_never_called_proven() {
    let sandbox = source(&["prod"], "//- old/prod/default/ann.txt");
    sandbox.write(
        "old/prod/main.tf",
        "resource \"terraform_data\" \"u\" { for_each = fileset(terraform.workspace, \"*\") }",
    );
    import(&sandbox).fails().says("only in the old root: terraform_data.u[\"ann.txt\"]").never_says(PROVEN);

    let sandbox = source(
        &["prod"],
        "//- old/prod/main.tf\nvariable \"f\" {}\nresource \"terraform_data\" \"u\" { input = file(var.f) }",
    );
    import(&sandbox).succeeds().says("terraform_data.u.input reads a file whose path is not known").never_says(PROVEN);
}

#[test]
fn an_unknown_value_is_proven_by_its_expression_and_its_files() {
    let sandbox = source(
        &["live/db"],
        r#"
        //- old/live/db/main.tf
        locals { settings = { folder = path.module, names = ["a"] } }
        resource "terraform_data" "a" { for_each = toset(local.settings.names) }
        resource "terraform_data" "b" { input = templatefile("boot.tpl", { id = terraform_data.a["a"].id }) }
        resource "terraform_data" "c" { input = regex("/live/(.*)$", path.cwd)[0] }
        //- old/live/db/boot.tpl
        ${id}
        "#,
    );
    import(&sandbox).succeeds().says(PROVEN).says("compared by their code: `terraform_data.b.input`");
}

#[test]
fn a_reader_of_a_local_state_is_pointed_at_its_new_place() {
    let sandbox = source(
        &["net", "eu/app"],
        r#"
        //- old/net/main.tf
        output "vpc" { value = "v-1" }
        //- old/net/terraform.tfstate
        {}
        //- old/eu/app/main.tf
        data "terraform_remote_state" "net" {
          backend = "local"
          config  = { path = "${path.module}/../../net/terraform.tfstate" }
        }
        output "in" { value = data.terraform_remote_state.net.outputs.vpc }
        "#,
    );
    import(&sandbox).succeeds().says("eu/app: the same 2 addresses; no state has to move");
    assert!(sandbox.read("new/library/eu/app/main.tf").contains("\"../../../state/net.tfstate\""));
    sandbox.edit("new/library/net/main.tf", "vpc", "id");
    sandbox.run("-C new check").fails().says("has no attribute `vpc`");
}

#[test]
fn of_a_folder_above_the_roots_only_what_is_read_is_copied() {
    let sandbox = source(&["envs/dev"], "//- old/app/Dockerfile\n//- old/docs/large.png");
    let text = "locals { top = \"${path.module}/../..\" }\noutput \"sum\" { value = filesha256(\"${local.top}/app/Dockerfile\") }";
    sandbox.write("old/shared/main.tf", text);
    import(&sandbox).succeeds().says(PROVEN).says("only the files that functions read");
    assert!(sandbox.exists("new/blueprints/envs/dev/files/app/Dockerfile") && !sandbox.exists("new/library/docs"));
}

#[test]
fn roots_that_share_only_values_are_imported_and_a_fork_is_listed() {
    let sandbox = Sandbox::new("//- old/org.tfvars\norg = \"acme\"");
    for root in ["dev", "prod "] {
        sandbox.write(&format!("old/{root}/main.tf"), "variable \"org\" {}\n");
        sandbox.link(&format!("old/{root}/org.auto.tfvars"), "../org.tfvars");
    }
    import(&sandbox).succeeds().says("wrote 2 blueprints").says("org.tfvars: it is in 2 files");
}

#[test]
fn what_an_interrupted_import_leaves_is_no_project() {
    let sandbox = source(&["prod"], "//- new/library/a/main.tf\n//- new/.unfinished-import/prod.hcl");
    sandbox.run("-C new check").fails().says("there is no project");
    import(&sandbox).fails().says("what an interrupted import left");
}
