//! Projects that both suites use: one looks at the generated text, the other asks the engines about it.

/// Every way in which library text is rewritten, with only the built-in provider.
pub const REWRITES: &str = r#"
    //- recipes/team/app.hcl
    description = "Line one\nand two"
    defaults = { size = 3, tags = { a = "$${b}" }, from_json = ["x", 1.5] }

    stage "first" { modules = ["first", "json"] }
    stage "second" {
      modules = ["second"]
      inputs = {
        port   = "${output.port}"
        secret = output.secret
        site = {
            name = "${recipe.name}-${output.json}"
        }
        json_bound = output.banner
      }
    }
    //- library/first/main.tf
    # The first module's comment stays.
    terraform {
      required_version = ">= 1.9"
    }

    variable "size" { type = number }

    variable "tags" {
      type = map(string)
      default = {
        old = "value"
      }
      description = "Tags."
    }

    module "part" {
      source = "./part" # a local child
      size   = var.size # and its input
    }

    resource "terraform_data" "first" {
      input = {
        text    = templatefile("${path.module}/note.tftpl", { size = var.size }) # aligned
        scripts = fileset(path.module, "scripts/**")                             # comments
        shared  = file("${path.module}/../shared.txt")
        part    = module.part.text
      }
    }

    output "port" {
      value      = "80"
      depends_on = [terraform_data.first]
    }

    output "secret" {
      value     = "hunter2"
      sensitive = true
    }

    output "banner" {
      value = <<-TEXT
        size ${var.size}
      TEXT
    }
    //- library/first/override.tf
    output "port" {
      value = "8080"
    }
    //- library/first/note.tftpl
    size ${size}
    //- library/first/scripts/deep/run.sh
    echo hello
    //- library/first/part/main.tf
    variable "size" {}

    output "text" {
      value = "${file("${path.module}/own.txt")}${var.size}"
    }
    //- library/first/part/own.txt
    own
    //- library/shared.txt
    shared
    //- library/json/main.tf.json
    {
      "terraform": { "required_version": "< 2.0" },
      "variable": { "from_json": {}, "json_bound": { "type": "string", "nullable": false } },
      "locals": { "json_files": "${fileset(path.module, \"*.txt\")}" },
      "output": { "json": { "value": "${trimspace(file(\"${path.module}/word.txt\"))}" } }
    }
    //- library/json/word.txt
    word
    //- library/second/main.tf
    variable "port" {
      type = number
    }

    variable "secret" {}

    variable "site" {
      type = object({ name = string, replicas = optional(number, 2) })

      validation {
        condition     = var.site.replicas <= var.size
        error_message = "More replicas than hosts."
      }
    }

    output "result" {
      value = { port = var.port, site = var.site, banner = var.json_bound, tags = var.tags, first = terraform_data.first.input, hidden = issensitive(var.secret), json = [local.json_files, var.from_json] }
    }
    //- library/second/engine.tf
    locals {
      engine = "terraform"
    }
    //- library/second/engine.tofu
    locals {
      engine = "opentofu"
    }
    //- library/second/outputs.tf
    output "engine" {
      value = local.engine
    }
"#;
