//! Remote child modules, fetched by the engine from a local git repository and from a registry on loopback.

use super::project;
use super::servers::{Answer, listen, serve};
use crate::common::Sandbox;

on_both_engines!(
    a_module_of_a_git_repository_is_checked_like_a_local_one,
    a_module_of_a_registry_is_checked_at_the_chosen_version,
    a_run_follows_an_update_of_a_module
);

/// The repository `net` has the tags `v1.0.0` and `v1.1.0`, and only the second has an output `zones`.
fn with_remote(engine: &str) -> (Sandbox, String) {
    let project = project(
        engine,
        r#"
        //- net/main.tf
        variable "zones" { type = list(string) }
        resource "terraform_data" "subnet" {
          for_each = toset(var.zones)
          input    = [module.label.text, var.zones[0], path.module]
        }
        module "label" { source = "./label" }
        //- net/label/main.tf
        output "text" { value = "from ${path.module}" }
        //- recipes/app.hcl
        stage "one" { modules = ["app"] }
        "#,
    );
    for tag in ["v1.0.0", "v1.1.0"] {
        for command in ["init -q", "add -A", "commit -qm next", &format!("tag {tag}")] {
            project.git(&format!("-C net {command}")).succeeds();
        }
        project.write("net/outputs.tf", "output \"zones\" { value = var.zones }\n");
    }
    let url = format!("git::file://{}", project.path("net").display());
    (project, url)
}

fn call(project: &Sandbox, source: &str, rest: &str) {
    let text = format!("module \"net\" {{\n{source}\n{rest}\n}}\noutput \"zones\" {{ value = module.net.zones }}\n");
    project.write("library/app/main.tf", text);
}

fn a_module_of_a_git_repository_is_checked_like_a_local_one(engine: &str) {
    let (project, url) = with_remote(engine);
    let source = |tag: &str| format!("source = \"{url}?ref={tag}\"");
    call(&project, &source("v1.1.0"), "zones = [\"a\", \"b\"]");
    project.run("build").succeeds().says("run `assemble fetch`");
    project.run("fetch").succeeds().says("Fetched module");
    project.run("build --check --strict").succeeds().never_says("not fetched");
    let shown = "from .terraform/modules/net/label";
    project.run("preview").succeeds().says("module.net.terraform_data.subnet[\"b\"]").says(shown);
    project.run("plan app").succeeds().says(shown);

    let cases = [
        ("zone = []", "unknown-argument library/app/main.tf:3"),
        ("zones = \"a\"", "invalid-value library/app/main.tf:3"),
    ];
    for (rest, finding) in cases {
        call(&project, &source("v1.1.0"), rest);
        assert_eq!(project.findings("check"), [format!("error {finding}")]);
    }
    call(&project, &source("v1.0.0"), "zones = []");
    project.run("fetch").succeeds();
    assert_eq!(project.findings("check"), ["error unknown-attribute library/app/main.tf:5"]);
    call(&project, &source("v9"), "zones = []");
    project.run("fetch").fails().says("cannot fetch module");
}

fn a_module_of_a_registry_is_checked_at_the_chosen_version(engine: &str) {
    let ((project, url), (listener, address)) = (with_remote(engine), listen());
    serve(listener, move |request| {
        match request.target.strip_prefix("/acme/net/none/").and_then(|it| it.strip_suffix("/download")) {
            Some(version) => Answer(204, Vec::new(), format!("X-Terraform-Get: {url}?ref=v{version}\r\n")),
            None => Answer(
                200,
                br#"{"modules": [{"versions": [{"version": "1.0.0"}, {"version": "1.1.0"}]}]}"#.to_vec(),
                String::new(),
            ),
        }
    });
    project.write(
        "cli.tfrc",
        format!("host \"registry.example.invalid\" {{\nservices = {{ \"modules.v1\" = \"http://{address}/\" }}\n}}\n"),
    );
    let settings = project.path("cli.tfrc");
    let project = project.env("TF_CLI_CONFIG_FILE", settings);
    let source =
        |version: &str| format!("source = \"registry.example.invalid/acme/net/none\"\nversion = \"{version}\"");
    call(&project, &source("~> 1.0"), "zones = [\"a\"]");
    project.run("fetch").succeeds().says("at version 1.1.0");
    project.run("build --strict").succeeds().never_says("not fetched");
    call(&project, &source("~> 1.0.0"), "zones = [\"a\"]");
    project.run("fetch").succeeds().says("at version 1.0.0");
    assert_eq!(project.findings("check"), ["error unknown-attribute library/app/main.tf:6"]);

    std::fs::remove_dir_all(project.path(".cache")).unwrap();
    project.engine(engine, "library/app", "get").succeeds();
    assert_eq!(project.findings("check --dir library/app"), ["error unknown-attribute library/app/main.tf:6"]);
    call(&project, &source("1.1.0"), "zones = [\"a\"]");
    project.run("check --dir library/app").succeeds().says("not fetched");
}

fn a_run_follows_an_update_of_a_module(engine: &str) {
    let (project, url) = with_remote(engine);
    call(&project, &format!("source = \"{url}\""), "zones = [\"a\"]");
    project.run("fetch").succeeds();
    project.run("apply app --auto-approve").succeeds();
    project.write("net/outputs.tf", "output \"names\" { value = var.zones }\nresource \"terraform_data\" \"new\" {}\n");
    ["add -A", "commit -qm next"].iter().for_each(|command| _ = project.git(&format!("-C net {command}")).succeeds());
    project.edit("library/app/main.tf", "module.net.zones", "module.net.names");
    project.run("check").fails().says("run `assemble fetch --update`");
    project.run("fetch --update").succeeds();
    project.run("plan app").succeeds().says("module.net.terraform_data.new");
}
