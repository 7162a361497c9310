//! `assemble import` on trees whose root modules hold linked Terraform files.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::common::{Run, Sandbox};

const PROVEN: &str = "The addresses are the same: no state has to move.";

/// Two roots that both link to `shared/app.tf`, which the fixture may replace.
fn two_roots(fixture: &str) -> Sandbox {
    let sandbox = Sandbox::new("");
    sandbox.write("old/shared/app.tf", "resource \"terraform_data\" \"app\" {}\n");
    sandbox.add(fixture);
    for root in ["dev", "prod"] {
        sandbox.link(&format!("old/envs/{root}/app.tf"), "../../shared/app.tf");
    }
    sandbox
}

#[track_caller]
fn import(sandbox: &Sandbox) -> Run {
    let before = sandbox.tree("old");
    let run = sandbox.run("import old --out new");
    assert_eq!(sandbox.tree("old"), before);
    run
}

#[track_caller]
fn assert_holds(sandbox: &Sandbox, path: &str, wanted: &str) {
    let text = sandbox.read(path);
    assert!(text.contains(wanted), "no `{wanted}` in {path}:\n{text}");
}

fn holders(sandbox: &Sandbox, text: &str) -> Vec<String> {
    sandbox.tree("new").into_iter().filter(|(_, content)| content.contains(text)).map(|(path, _)| path).collect()
}

#[test]
fn files_that_are_always_linked_together_make_one_module() {
    let sandbox = two_roots(
        r#"
        //- old/shared/names.tf
        locals { name = "x" }
        //- old/shared/db.tf
        resource "terraform_data" "db" { input = local.name }
        //- old/shared/unused.tf
        //- old/envs/prod/main.tf
        output "db" { value = terraform_data.db.id }
        "#,
    );
    for (root, file) in [("dev", "names"), ("prod", "names"), ("prod", "db")] {
        sandbox.link(&format!("old/envs/{root}/{file}.tf"), format!("../../shared/{file}.tf"));
    }
    import(&sandbox).succeeds().says("envs/prod: the same 3 addresses").says("shared/unused.tf: no root links to it");
    let library: Vec<String> = sandbox.tree("new/library").into_keys().collect();
    assert_eq!(library, ["envs/prod/main.tf", "shared/app.tf", "shared/db/db.tf", "shared/names.tf"]);
    assert_holds(&sandbox, "new/recipes/envs/dev.hcl", "modules = [\"shared\"]");
    sandbox.run("-C new check --strict").succeeds();
    sandbox.run("-C new build").succeeds().says("blueprints/envs/prod is up to date");
}

#[test]
fn it_writes_only_to_an_empty_folder_outside_the_source() {
    let sandbox = two_roots("//- new/keep\nmine\n//- plain/main.tf\n");
    import(&sandbox).fails().says("`new` is not empty");
    assert_eq!(sandbox.tree("new").len(), 1);
    sandbox.link("alias", "old");
    sandbox.run("import old --out alias/next").fails().says("inside the source");
    sandbox.run("import plain --out next").fails().says("nothing to import");
    assert!(!sandbox.exists("old/next") && !sandbox.exists("next"));
}

#[test]
fn paths_keep_leading_to_the_same_files() {
    let sandbox = two_roots(
        r#"
        //- old/shared/app.tf
        locals { motd = "motd.txt" }
        resource "terraform_data" "app" {
          input = [file("${path.module}/size.txt"), file("../../shared/banner.txt"), file(local.motd), "size.txt"]
          provisioner "local-exec" { command = "sh ../../bin/go.sh > ../../bin/log.txt" }
        }
        //- old/shared/banner.txt
        //- old/bin/go.sh
        //- old/bin/log.txt
        //- old/envs/dev/size.txt
        small
        //- old/envs/dev/motd.txt
        //- old/envs/prod/size.txt
        large
        //- old/envs/prod/motd.txt
        //- old/envs/prod/notes.md
        //- old/envs/prod/main.tf.json
        {"output": {"size": {"value": "${file(\"size.txt\")}${file(\"${path.root}/motd.txt\")}"}}}
        "#,
    );
    import(&sandbox).succeeds().says("no code was seen to read `notes.md`").never_says("changes, or may");
    let reads = r#"[file("${local.root_folder}/size.txt"), file("${path.module}/banner.txt"), file("${local.root_folder}/${local.motd}"), "size.txt"]"#;
    assert_holds(&sandbox, "new/library/shared/app.tf", reads);
    assert_holds(&sandbox, "new/library/shared/app.tf", "sh ${path.module}/../bin/go.sh > ../../bin/log.txt");
    assert_eq!(sandbox.read("new/blueprints/envs/dev/files/envs/dev/size.txt"), "small\n");
    assert_eq!(sandbox.read("new/blueprints/envs/prod/files/envs/prod/size.txt"), "large\n");
    assert!(sandbox.exists("new/blueprints/envs/dev/files/bin/go.sh"));
    sandbox.run("-C new check --strict").succeeds();
}

#[test]
fn computed_paths_are_followed_where_they_can_be() {
    let sandbox = Sandbox::new(
        r#"
        //- old/shared/names.tf
        resource "terraform_data" "name" { input = basename(path.cwd) }
        //- old/web/main.tf
        locals { folder = "texts" }
        resource "terraform_data" "page" {
          for_each = fileset(".", "texts/*")
          input    = [file(each.value), file("${local.folder}/a.txt")]
        }
        module "motd" {
          source = "./motd"
          text   = "texts/a.txt"
          label  = "texts/a.txt"
        }
        //- old/web/motd/main.tf
        variable "text" {}
        variable "label" {}
        output "text" { value = file(var.text) }
        //- old/web/texts/a.txt
        "#,
    );
    sandbox.link("old/web/names.tf", "../shared/names.tf");
    import(&sandbox).succeeds().says("wrote 1 blueprint").never_says("changes, or may");
    let main = "new/library/web/main.tf";
    assert_holds(
        &sandbox,
        main,
        r#"[file("${path.module}/${each.value}"), file("${path.module}/${local.folder}/a.txt")]"#,
    );
    assert_holds(&sandbox, main, "text   = \"${path.module}/texts/a.txt\"\n  label  = \"texts/a.txt\"");
    assert_holds(&sandbox, "new/library/shared/names.tf", "basename(path.cwd)");
}

#[test]
fn child_modules_come_along_and_are_no_recipes() {
    let sandbox = two_roots(
        r#"
        //- old/shared/app.tf
        module "net" { source = "../../modules/net" }
        //- old/shared/versions.tf
        terraform { required_version = ">= 1.4" }
        //- old/modules/net/main.tf
        resource "terraform_data" "net" { input = file("${path.module}/cidr.txt") }
        //- old/modules/net/cidr.txt
        //- old/envs/dev/terraform.tfvars
        "#,
    );
    sandbox.link("old/modules/net/versions.tf", "../../shared/versions.tf");
    import(&sandbox).succeeds().says("Imported 2 recipes").says("envs/dev: the same 2 addresses");
    assert!(sandbox.exists("new/blueprints/envs/dev/children/modules/net/cidr.txt"));
    assert_holds(&sandbox, "new/children/modules/net/versions.tf", "required_version");
}

#[test]
fn a_shared_call_of_each_roots_own_child_stays_apart() {
    let sandbox = two_roots(
        r#"
        //- old/shared/app.tf
        module "extra" { source = "./extra" }
        //- old/envs/dev/extra/main.tf
        resource "terraform_data" "dev" {}
        //- old/envs/prod/extra/main.tf
        resource "terraform_data" "prod" {}
        "#,
    );
    import(&sandbox).succeeds().says(PROVEN).says("wrote 2 blueprints");
}

#[test]
fn the_backend_becomes_the_recipes() {
    let sandbox = two_roots(
        r#"
        //- old/envs/dev/backend.tf.json
        {"terraform": {"required_version": ">= 1.4", "cloud": {"organization": "a${b}", "workspaces": {"name": "dev"}}}}
        //- old/envs/prod/main.tf
        terraform {
          required_version = ">= 1.4"

          backend "s3" {
            key = "prod" # Keep.
          }
        }
        //- old/envs/prod/.terraform/terraform.tfstate
        {"backend": {"config": {"key": "prod", "secret_key": "hunter2", "region": null}}}
        "#,
    );
    import(&sandbox).succeeds().says("the backend's `secret_key`; pass the same").never_says("hunter2");
    assert_holds(&sandbox, "new/recipes/envs/prod.hcl", "backend \"s3\" {\n  key = \"prod\" # Keep.\n}");
    assert_holds(&sandbox, "new/recipes/envs/dev.hcl", "cloud {\n  organization = \"a$${b}\"\n  workspaces {");
    assert_eq!(sandbox.read("new/library/envs/prod/main.tf"), "terraform {\n  required_version = \">= 1.4\"\n}\n");
    sandbox.run("-C new check --strict").succeeds();
}

#[test]
fn values_states_and_the_lock_file_are_carried_over_in_private() {
    let sandbox = two_roots(
        r#"
        //- old/shared/app.tf
        variable "password" {}
        variable "size" {}
        output "files" { value = fileset(path.module, "*") }
        //- old/envs/dev/backend.tf
        terraform {
          backend "local" { path = "../../states/dev.json" }
        }
        //- old/states/dev.json
        {"dev": "hunter2"}
        //- old/envs/prod/terraform.tfvars
        password = "hunter2"
        size     = 1
        //- old/envs/prod/big.auto.tfvars.json
        {"size": [12345678901234567890123, "${x}"]}
        //- old/envs/prod/drill.tfvars
        password = "hunter2"
        //- old/envs/prod/terraform.tfstate
        {"resources": [{"mode": "managed", "type": "terraform_data", "name": "gone", "instances": ["hunter2"]}]}
        //- old/envs/prod/terraform.tfstate.d/blue/terraform.tfstate
        {"blue": "hunter2"}
        //- old/envs/prod/.terraform.lock.hcl
        # Pinned.
        //- old/envs/prod/key.pem
        hunter2
        //- old/.gitignore
        *.pem
        "#,
    );
    import(&sandbox).succeeds().never_says("hunter2").says("a plan would delete it: terraform_data.gone");
    let private = [
        "state/envs/dev.tfstate",
        "state/envs/prod.tfstate",
        "state/envs/prod.tfstate.d/blue/terraform.tfstate",
        "vars/envs/prod.other/drill.tfvars",
        "vars/envs/prod.tfvars",
    ];
    assert_eq!(holders(&sandbox, "hunter2"), private);
    for path in private.into_iter().chain(["state", "vars"]) {
        assert_eq!(fs::metadata(sandbox.path("new").join(path)).unwrap().permissions().mode() & 0o077, 0, "{path}");
    }
    assert_holds(&sandbox, "new/.gitignore", "/vars/\n/state/\n");
    assert_holds(&sandbox, "new/vars/envs/prod.tfvars", "size = [12345678901234567890123, \"$${x}\"]");
    assert_holds(&sandbox, "new/blueprints/envs/dev/00-terraform.tf", "state/envs/dev.tfstate");
    assert_eq!(sandbox.read("new/blueprints/envs/prod/.terraform.lock.hcl"), "# Pinned.\n");
    sandbox.run("-C new check envs/prod --vars --strict").succeeds();
}

#[test]
fn code_that_git_ignored_stays_ignored() {
    let sandbox = two_roots("//- old/.gitignore\nkeys.tf\n//- old/envs/dev/keys.tf\nlocals { key = \"hunter2\" }");
    import(&sandbox).succeeds().says("envs/dev/keys.tf: git ignored it").says("error[ignored-file]");
    assert_eq!(holders(&sandbox, "hunter2"), ["library/envs/dev/keys.tf"]);
    assert_holds(&sandbox, "new/.gitignore", "/library/envs/dev/keys.tf\n");
}

#[test]
fn one_state_is_never_copied_twice() {
    let sandbox = two_roots("//- old/envs/dev/terraform.tfstate\n{}");
    sandbox.link("old/envs/prod/terraform.tfstate", "../dev/terraform.tfstate");
    import(&sandbox).fails().says("with envs/dev, which alone was given the copy").never_says(PROVEN);
    assert_eq!(sandbox.tree("new/state").len(), 1);
}

#[test]
fn a_link_that_cannot_be_followed_stays_a_fault() {
    let sandbox = two_roots("//- elsewhere.tf\nresource \"terraform_data\" \"far\" { input = \"hunter2\" }");
    sandbox.link("old/envs/dev/gone.tf", "../../absent/gone.tf");
    sandbox.link("old/envs/dev/loop.tf", "loop.tf");
    sandbox.link("old/envs/prod/far.tf", "../../../elsewhere.tf");
    import(&sandbox)
        .fails()
        .says("envs/dev/gone.tf: `../../absent/gone.tf` does not exist")
        .says("envs/prod/far.tf: `../../../elsewhere.tf` lies outside")
        .says("only in the old root: terraform_data.far");
    assert!(holders(&sandbox, "hunter2").is_empty());
    let findings = sandbox.findings("-C new check");
    assert!(findings.len() == 3 && findings.iter().all(|found| found.contains("unknown-module")), "{findings:?}");
}

#[test]
fn links_that_became_text_files_are_links() {
    let sandbox = Sandbox::new(
        r#"
        //- old/app.tf
        output "motd" { value = file("${path.module}/motd.txt") }
        //- old/motd.txt
        hello
        //- old/dev/main.tf
        # ../app.tf
        "#,
    );
    sandbox.write("old/dev/app.tf", "..\\app.tf");
    sandbox.write("old/dev/motd.txt", "../motd.txt");
    import(&sandbox).succeeds().says("dev/app.tf -> ../app.tf").says("dev: the same 1 address;");
    assert_eq!(sandbox.read("new/blueprints/dev/files/motd.txt"), "hello\n");
}

#[test]
fn the_top_of_the_source_may_be_the_root() {
    let sandbox = Sandbox::new("//- old/.parts/a.tf\noutput \"a\" { value = file(\"a.txt\") }\n//- old/a.txt");
    sandbox.link("old/a.tf", ".parts/a.tf");
    import(&sandbox).succeeds().says("old: the same 1 address;").says("wrote 1 blueprint");
}

#[test]
fn each_argument_whose_value_changes_is_listed() {
    let sandbox = two_roots(
        r#"
        //- old/shared/app.tf
        locals { script = "${path.module}/run.sh" }
        module "job" {
          source = "../../job"
          script = local.script
        }
        resource "terraform_data" "content" { input = file(local.script) }
        resource "terraform_data" "echo" { input = module.job.script }
        //- old/job/main.tf
        variable "script" {}
        resource "terraform_data" "job" { triggers_replace = var.script }
        output "script" { value = var.script }
        //- old/envs/dev/run.sh
        //- old/envs/prod/run.sh
        "#,
    );
    sandbox.write("old/envs/dev/main.tf", "resource \"terraform_data\" \"text\" {\r\n  input = <<A\r\nx\r\nA\r\n}\r\n");
    import(&sandbox)
        .succeeds()
        .says("module.job.terraform_data.job.triggers_replace changes, or may (library/job/main.tf:2)")
        .says("terraform_data.echo.input changes, or may")
        .says("terraform_data.text.input changes, as its heredoc's CRLF")
        .never_says("terraform_data.content")
        .never_says("no state has to move");
}

#[test]
fn faults_are_imported_and_shown() {
    let sandbox = two_roots("//- old/envs/dev/main.tf\noutput \"a\" { value = var.absent }");
    import(&sandbox).succeeds().says("error[undeclared-reference]").says("wrote 1 blueprint");
    assert_eq!(sandbox.findings("-C new check"), ["error undeclared-reference library/envs/dev/main.tf:1"]);
}
