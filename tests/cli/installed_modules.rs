//! `check --dir` on a folder whose remote modules an engine has installed.

use crate::common::Sandbox;

fn root(call: &str, recorded: &str, version: &str) -> Sandbox {
    let sandbox = Sandbox::new(
        r#"
        //- .terraform/modules/net/main.tf
        variable "zones" { type = list(string) }
        resource "terraform_data" "first" { input = [var.zones[1], timestamp(), file("${path.module}/cidr"), path.module] }
        resource "acme_thing" "never" {
          dynamic "unused" {
            for_each = []
            content { name = var.absent }
          }
        }
        //- .terraform/modules/net/cidr
        10.0.0.0/16
        "#,
    );
    let record =
        format!(r#"{{"Key": "net", "Source": "{recorded}", "Version": "{version}", "Dir": ".terraform/modules/net"}}"#);
    sandbox.write(".terraform/modules/modules.json", format!(r#"{{"Modules": [{record}]}}"#));
    sandbox.write("main.tf", format!("module \"net\" {{\n{call}\nzones = [\"a\"]\n}}\n"));
    let cache = sandbox.path("cache");
    sandbox.env("ASSEMBLE_CACHE_DIR", cache)
}

#[test]
fn a_fault_inside_stands_at_the_call_and_the_modules_own_warnings_are_left_out() {
    let sandbox = root("source = \"acme/net/aws\"", "registry.opentofu.org/acme/net/aws", "1.2.0");
    assert_eq!(sandbox.findings("check --dir ."), ["error invalid-index ./main.tf:1"]);
    sandbox.run("check --dir .").says("in `module.net` at version 1.2.0").says(".terraform/modules/net/main.tf:2");
    sandbox.edit("main.tf", "\"a\"", "\"a\", \"b\"");
    sandbox.run("check --dir . --strict").succeeds();
    sandbox.run("preview --dir .").succeeds().says("10.0.0.0/16").says("\".terraform/modules/net\"");
}

#[test]
fn what_is_installed_counts_only_while_it_matches_the_call() {
    let registry = "registry.terraform.io/acme/net/aws";
    let git = "git::https://github.com/acme/net.git?ref=v1";
    let cases = [
        ("source = \"acme/net/aws\"\nversion = \"~> 1.1\"", registry, true),
        ("source = \"acme/net/aws\"\nversion = \"~> 2.0\"", registry, false),
        ("source = \"acme/other/aws\"", registry, false),
        ("source = \"acme/net/aws//inner\"", registry, false),
        ("source = \"example.com/acme/net/aws\"", registry, false),
        ("source = \"github.com/acme/net?ref=v1\"", git, true),
        ("source = \"git@github.com:acme/net.git?ref=v1\"", "git::ssh://git@github.com/acme/net.git?ref=v1", true),
        ("source = \"github.com/acme/net?ref=v2\"", git, false),
    ];
    for (call, recorded, matches) in cases {
        let run = root(call, recorded, "1.2.0").run("check --dir .");
        assert_eq!((run.code == 1, run.stderr.contains("not fetched")), (matches, !matches), "{call}\n{run}");
    }
}
