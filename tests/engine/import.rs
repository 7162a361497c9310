//! A symlinked root with live state is imported, and nothing has to change.

use crate::common::Sandbox;
use crate::tools::ENGINES;

#[test]
fn an_applied_symlinked_root_plans_no_changes_after_import() {
    for engine in ENGINES {
        let sandbox = Sandbox::new(
            r#"
            //- old/shared/app.tf
            variable "size" { type = number }
            variable "password" { sensitive = true }
            resource "terraform_data" "app" {
              count            = var.size
              triggers_replace = [templatefile("${path.module}/motd.tpl", { n = count.index }), var.password]
            }
            module "net" { source = "../../modules/net" }
            //- old/modules/net/main.tf
            resource "terraform_data" "net" { triggers_replace = file("${path.module}/cidr.txt") }
            //- old/modules/net/cidr.txt
            10.0.0.0/16
            //- old/envs/prod/main.tf
            terraform {
              backend "local" { path = "live.tfstate" }
            }
            resource "terraform_data" "page" {
              for_each         = fileset(path.root, "pages/*")
              triggers_replace = [file("${path.module}/${each.key}"), file("../../modules/net/cidr.txt")]
            }
            //- old/envs/prod/pages/index.html
            //- old/envs/prod/motd.tpl
            Host ${n}
            //- old/envs/prod/terraform.tfvars
            size     = 1
            password = "hunter2"
            //- old/envs/prod/size.auto.tfvars.json
            {"size": 2}
            "#,
        )
        .with_engines();
        sandbox.link("old/envs/prod/app.tf", "../../shared/app.tf");
        sandbox.engine(engine, "old/envs/prod", "init").succeeds();
        sandbox.engine(engine, "old/envs/prod", "apply -auto-approve").succeeds().says("4 added");

        sandbox.run("import old --out new").succeeds().says("no state has to move").never_says("hunter2");
        std::fs::remove_dir_all(sandbox.path("old")).unwrap();
        let rules = if engine == "tofu" { "opentofu" } else { engine };
        let plan = sandbox.run(&format!("-C new --engine {rules} plan envs/prod --detailed-exitcode"));
        plan.succeeds().says("No changes").never_says("hunter2");
    }
}
