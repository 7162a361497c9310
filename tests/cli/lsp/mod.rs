//! The language server, through its protocol.

mod agreement;
mod completion;
mod diagnostics;
mod fixes;
mod hover;
mod libraries;
mod navigation;
mod protocol;

use crate::common::Sandbox;

const DB: &str = "library/db/main.tf";
const NET: &str = "library/net/main.tf";
const SHOP: &str = "recipes/shop.hcl";

/// Two environments of a recipe of two stages, a reader of its state, and a module that neither has.
fn shop() -> Sandbox {
    Sandbox::project(
        r#"
        //- recipes/_environments.hcl
        environment "dev" { var_files = ["values/dev.tfvars"] }
        environment "prod" { var_files = ["values/prod.tfvars"] }
        //- recipes/shop.hcl
        include "_environments" {}
        defaults = { size = 1 }

        stage "net" {
          modules = ["net"]
        }

        stage "db" {
          modules = ["db"]
          inputs  = { zone = output.zone }
        }
        //- recipes/app.hcl
        dependency "shop" { recipe = "shop@dev" }

        stage "app" {
          modules = ["app"]
          inputs  = { url = dependency.shop.zone }
        }
        //- values/dev.tfvars
        env = "dev"
        //- values/prod.tfvars
        env  = "prod"
        size = 3
        //- library/net/main.tf
        variable "env" {
          description = "Which copy this is"
          type        = string
        }

        resource "terraform_data" "network" {
          input = "net-${var.env}"
        }

        output "zone" {
          value = "${var.env}.example"
        }
        //- library/db/main.tf
        variable "size" { type = number }
        variable "zone" { type = string }

        locals {
          disks = { dev = { gb = 10 }, prod = { gb = 500 } }
          gb    = local.disks[var.env].gb * var.size
        }

        resource "terraform_data" "server" {
          input            = terraform_data.network.id
          triggers_replace = templatefile("${path.module}/motd.tftpl", { host = var.zone })
        }

        module "disk" {
          source = "./disk"
          gb     = local.gb
        }

        output "disk" { value = module.disk.label }
        //- library/db/motd.tftpl
        Welcome to ${host}
        //- library/db/disk/main.tf
        variable "gb" { type = number }
        variable "tier" { default = "ssd" }
        output "label" { value = "${var.gb} GB of ${var.tier}" }
        //- library/app/main.tf
        variable "url" { type = string }
        //- library/backups/main.tf
        locals { vault = "vault-${var.env}" }
        "#,
    )
}
