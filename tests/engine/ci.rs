//! What is made for other programs, held against those programs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::common::{ASSEMBLE, Run, Sandbox, repository};
use crate::tools::{ENGINES, conda, installed};

const PROJECT: &str = r#"
    //- library/a/main.tf
    variable "size" {}
    //- library/b/main.tf
    locals {
      size = var.size
    }
    //- recipes/web.hcl
    stage "one" { modules = ["a"] }
    stage "two" { modules = ["b"] }
    stage "three" {}
"#;

fn tool(name: &str) -> PathBuf {
    conda("ci", &["actionlint", "jsonschema", "pre-commit"]).join("bin").join(name)
}

/// The OASIS schema, which the crate `serde-sarif` carries.
fn sarif_schema() -> PathBuf {
    let folder = installed("sarif", "0.8.0", |folder| {
        let manifest =
            "[package]\nname = \"schema\"\nedition = \"2024\"\n[dependencies]\nserde-sarif = \"=0.8.0\"\n[workspace]";
        let scratch = Sandbox::new(&format!("//- src/lib.rs\n//- Cargo.toml\n{manifest}"));
        let metadata =
            Run::of(Command::new(env!("CARGO")).args(["metadata", "--format-version=1"]).current_dir(scratch.root()))
                .succeeds()
                .json();
        let package = metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "serde-sarif");
        let manifest = Path::new(package.unwrap()["manifest_path"].as_str().unwrap());
        fs::create_dir_all(folder).unwrap();
        fs::copy(manifest.with_file_name("src/schema.json"), folder.join("schema.json")).unwrap();
    });
    folder.join("schema.json")
}

#[test]
fn sarif_passes_its_schema_and_junit_parses() {
    const JUDGE: &str = "import json, sys, jsonschema, xml.dom.minidom as xml
jsonschema.validate(json.load(open('report.sarif')), json.load(open(sys.argv[1])))
print(*(node.getAttribute('message') for node in xml.parse('report.junit').getElementsByTagName('failure')))";
    let sandbox = Sandbox::project(PROJECT);
    let judge = || {
        for format in ["sarif", "junit"] {
            sandbox.write(&format!("report.{format}"), sandbox.run(&format!("check --format {format}")).stdout);
        }
        Run::of(sandbox.program(tool("python")).args(["-c", JUDGE]).arg(sarif_schema())).succeeds()
    };
    judge();
    sandbox.write(
        "library/b/é x.tf",
        "variable \"size\" {}\nlocals { a = file(\"${path.module}/5% :: <a>]]>\\n\\u0001\\uffff\") }\n",
    );
    judge().says("5% :: <a>]]>");
}

#[test]
fn the_workflows_pass_actionlint() {
    let page = fs::read_to_string(repository().join("docs/ci.md")).unwrap();
    let blocks = page.split("```").filter_map(|block| block.strip_prefix("yaml\n"));
    let release = fs::read_to_string(repository().join(".github/workflows/release.yml")).unwrap();
    let workflows: Vec<&str> = blocks.filter(|text| text.contains("runs-on")).chain([&*release]).collect();
    assert!(workflows.len() > 1);
    for workflow in workflows {
        let sandbox = Sandbox::new("");
        sandbox.write("workflow.yml", workflow);
        Run::of(sandbox.program(tool("actionlint")).arg("workflow.yml")).succeeds();
    }
}

/// Its two commands, with a folder in the place of the releases.
#[test]
fn the_action_installs_only_an_archive_that_matches_its_checksum_and_annotates() {
    let action = fs::read_to_string(repository().join("action.yml")).unwrap();
    let commands: Vec<&str> = action.lines().filter_map(|line| line.trim().strip_prefix("run: ")).collect();
    let (runner, project) = (Sandbox::new("//- path"), Sandbox::project(PROJECT));
    let (name, release) = ("tf-assemble-x86_64-unknown-linux-musl", format!("v{}", env!("CARGO_PKG_VERSION")));
    runner.link(&format!("{release}/{name}/assemble"), ASSEMBLE);
    let pack =
        format!("cd {release} && tar -czf {name}.tar.gz {name} && sha256sum -b {name}.tar.gz > {name}.tar.gz.sha256");
    Run::of(runner.program("sh").args(["-c", &pack])).succeeds();
    let programs = conda("download", &["curl", "openssl"]).join("bin");
    let step = |command: &str| {
        let added = runner.read("path").lines().map(|folder| format!("{folder}:")).collect::<String>();
        let mut bash = project.program("bash");
        bash.args(["-c", command]).env("PATH", format!("{added}{}:/usr/bin:/bin", programs.display()));
        bash.envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64"), ("VERSION", ""), ("DIRECTORY", ".")]);
        bash.env("RUNNER_TEMP", runner.root()).env("GITHUB_PATH", runner.path("path"));
        Run::of(
            bash.env("GITHUB_ACTION_PATH", repository()).env("RELEASES", format!("file://{}", runner.root().display())),
        )
    };
    step(commands[0]).succeeds();
    project.edit("library/b/main.tf", "var.size", "var.sise");
    step(commands[1]).fails().says("::error file=library/b/main.tf,line=2");
    runner.write(&format!("{release}/{name}.tar.gz.sha256"), "0".repeat(64));
    step(commands[0]).fails().says("does not match its checksum");
    assert_eq!(runner.read("path").lines().count(), 1);
}

/// With `language: system`, since building the hook's own binary takes minutes.
#[test]
fn the_hooks_run_under_pre_commit() {
    let (hooks, project) = (Sandbox::new(""), Sandbox::project(PROJECT));
    let git = |sandbox: &Sandbox, arguments: &str| {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
        Run::of(sandbox.program("git").args(identity).args(arguments.split(' '))).succeeds().stdout
    };
    hooks.write(".pre-commit-hooks.yaml", fs::read(repository().join(".pre-commit-hooks.yaml")).unwrap());
    for arguments in ["init -q", "add .", "commit -qm hooks"] {
        git(&hooks, arguments);
    }
    let entries = ["assemble-check", "assemble-build"].map(|id| serde_json::json!({ "id": id, "language": "system" }));
    let source =
        serde_json::json!({ "repo": hooks.root(), "rev": git(&hooks, "rev-parse HEAD").trim(), "hooks": entries });
    project.write(".pre-commit-config.yaml", format!("repos: [{source}]"));
    git(&project, "init -q");
    git(&project, "add .");
    let path = format!("{}:{}", Path::new(ASSEMBLE).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let project = project.env("PATH", path).env("PRE_COMMIT_HOME", hooks.path("home"));
    let hook = |id| Run::of(project.program(tool("pre-commit")).args(["run", id]));
    hook("assemble-check").fails().says("stale-blueprint");
    hook("assemble-build").succeeds();
    hook("assemble-check").succeeds().says("Passed");
}

#[test]
fn validate_places_the_engine_s_errors_in_the_library() {
    for engine in ENGINES {
        let sandbox = Sandbox::project(PROJECT).with_engines();
        let command = format!("check --validate --engine-path {engine}");
        sandbox.run(&command).succeeds();
        sandbox.edit(
            "library/b/main.tf",
            "}",
            "}\n\nresource \"random_string\" \"a\" {\n  length = lower(\"many\")\n}",
        );
        let report = sandbox.run(&format!("{command} --format json")).fails().json();
        let found = &report["diagnostics"][0];
        assert_eq!(report["error_count"], 1, "{report}");
        assert_eq!(
            (&found["code"], &found["file"], &found["line"]),
            (&"engine-validate".into(), &"library/b/main.tf".into(), &6.into())
        );
        assert_eq!(found["stages"][0]["stage"], "two");
        sandbox.write("library/b/main.tf", "resource \"absent_thing\" \"a\" {}\n");
        sandbox.run(&command).fails().says("`init` failed").says("hashicorp/absent");
        assert!(sandbox.tree(".assemble").is_empty() && !sandbox.exists("blueprints"));
    }
}
