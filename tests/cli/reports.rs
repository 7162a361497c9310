//! The report formats, `build --check`, and manners at the terminal.

use std::process::Stdio;

use crate::common::{Run, Sandbox};

const PROJECT: &str = r#"
    //- library/a/main.tf
    output "note" {
      value = file("${path.module}/note.txt")
    }
    //- library/a/note.txt
    hello
    //- recipes/web.hcl
    stage "one" { modules = ["a"] }
    variant "big" {}
"#;

fn built() -> Sandbox {
    let sandbox = Sandbox::project(PROJECT);
    sandbox.run("build").succeeds();
    sandbox
}

/// A project in a subfolder, with a fault whose file and message are full of what the formats give a meaning.
fn awkward() -> Sandbox {
    Sandbox::new(
        r#"
        //- .git/HEAD
        //- infra/library/a,b:c d/main.tf
        locals { a = file("${path.module}/50%0A::x <b>&{0}\n::error::y") }
        //- infra/recipes/web.hcl
        stage "one" { modules = ["a,b:c d"] }
        "#,
    )
}

#[test]
fn an_awkward_message_stays_text_in_every_format() {
    let report = |format: &str| awkward().run(&format!("-C infra check --format {format}")).fails();
    let github = report("github").stdout;
    assert_eq!(github.lines().count(), 1, "{github}");
    assert!(github.starts_with("::error file=infra/library/a%2Cb%3Ac d/main.tf,line=1,"), "{github}");
    assert!(github.contains("50%250A::x <b>&{0}"), "{github}");
    let compact = report("compact").stdout;
    assert_eq!(compact.lines().count(), 1, "{compact}");
    assert!(compact.starts_with("library/a,b:c d/main.tf:1:19: error[missing-file]: "), "{compact}");
    report("junit").says("50%0A::x &lt;b&gt;&amp;{0}").says("failures=\"1\"").never_says("<b>");
    let result = &report("sarif").json()["runs"][0]["results"][0];
    assert!(result["message"]["text"].as_str().unwrap().contains("50%0A::x <b>&{{0}}"), "{result}");
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "infra/library/a%2Cb%3Ac%20d/main.tf"
    );
    assert!(!report("human").stdout.contains("\n::error"));
}

#[test]
fn no_format_quotes_a_value() {
    let sandbox = Sandbox::project(PROJECT);
    sandbox.write("vars/web.tfvars", "unknown = \"hunter2\"\n");
    for format in ["human", "compact", "json", "sarif", "junit", "github"] {
        sandbox.run(&format!("check --strict --format {format}")).fails().says("unused-value").never_says("hunter2");
    }
}

#[test]
fn junit_has_a_case_for_each_recipe_that_passed() {
    built().run("build --check --format junit").succeeds().says("name=\"web@big\"").says("tests=\"2\"");
}

#[test]
fn check_finds_what_is_stale_and_writes_nothing() {
    assert_eq!(Sandbox::project(PROJECT).findings("build --check web"), ["error stale-blueprint blueprints/web:1"]);
    let sandbox = built();
    sandbox.run("build --check").succeeds();
    sandbox.write("library/a/note.txt", "goodbye\n");
    sandbox.edit("blueprints/web/01-one.tf", "note", "edited");
    let before = sandbox.tree("");
    assert_eq!(
        sandbox.findings("build --check web"),
        ["error edited-file blueprints/web/01-one.tf:1", "error stale-blueprint blueprints/web/files/a/note.txt:1"]
    );
    sandbox.run("build --diff").fails().says("+++ b/blueprints/web/files/a/note.txt\n@@ -1 +1 @@\n-hello\n+goodbye\n");
    assert_eq!(sandbox.run("build --diff --format json").says("+goodbye").json()["valid"], false);
    sandbox.run("build --diff --format github").says("::stop-commands::");
    assert_eq!(sandbox.tree(""), before);
}

#[test]
fn a_lock_that_is_out_of_date_is_stale() {
    let sandbox = built();
    std::fs::remove_file(sandbox.path("blueprints/web/.assemble.lock")).unwrap();
    assert_eq!(sandbox.findings("build --check"), ["error stale-blueprint blueprints/web/.assemble.lock:1"]);
}

#[test]
fn a_checkout_with_crlf_is_not_stale() {
    for folder in ["blueprints", "."] {
        let sandbox = built();
        for (path, text) in sandbox.tree(folder) {
            sandbox.write(&format!("{folder}/{path}"), text.replace('\n', "\r\n"));
        }
        sandbox.run("build --check --diff").succeeds().never_says("+++");
    }
}

#[test]
fn an_orphan_fails_the_check_and_is_never_removed() {
    let sandbox = built();
    sandbox.edit("recipes/web.hcl", "variant \"big\" {}", "variant \"big\" {");
    assert!(sandbox.findings("build --check").iter().all(|found| found.contains("syntax")));
    sandbox.edit("recipes/web.hcl", "variant \"big\" {", "");
    assert_eq!(sandbox.findings("build --check"), ["error stale-blueprint blueprints/web@big/.assemble.lock:1"]);
    sandbox.run("build --check web").succeeds();
    sandbox.run("build --force").succeeds().says("orphaned");
    assert!(sandbox.exists("blueprints/web@big/01-one.tf"));
}

#[test]
fn colours_follow_the_option_and_then_the_environment() {
    let sandbox = Sandbox::project("").env("CLICOLOR_FORCE", "1");
    sandbox.run("check absent").says("\x1b[");
    sandbox.run("check absent --color never").never_says("\x1b[");
    sandbox.run("--color=never --help").never_says("\x1b[");
    let sandbox = sandbox.env("NO_COLOR", "1");
    sandbox.run("check absent").never_says("\x1b[");
    sandbox.run("--color always absent").says("\x1b[");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let sandbox = built();
    for arguments in ["list --modules", "graph web", "explain", "completions bash", "man", "--help", "build --check"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Run::of(sandbox.command(arguments).stdout(Stdio::from(writer))).succeeds().stderr, "");
    }
}

#[test]
fn a_slip_gets_the_obvious_result_or_hint() {
    let sandbox = built();
    for name in ["web/", "recipes/web.hcl", "./blueprints/web/"] {
        sandbox.run(name).succeeds().says("blueprints/web is up to date");
    }
    sandbox.run("wbe").fails().says("did you mean `web`?");
    sandbox.run("chek").fails().says("`assemble check`");
    sandbox.run("chek --dir .").fails().says("`assemble check`");
    Sandbox::new("").run("inti").fails().says("`assemble init`");
    sandbox.run("explain declared-latr").fails().says("did you mean `declared-later`?");
}

#[test]
fn the_manuals_cover_the_commands() {
    let sandbox = Sandbox::new("");
    sandbox.run("explain error[stale-blueprint]:").succeeds().says("Run `assemble build`").says("No comment can");
    sandbox.run("completions zsh").succeeds().says("--dry-run");
    sandbox.run("man fix").succeeds().says(".TH assemble-fix").says("Examples").says(env!("CARGO_PKG_VERSION"));
    sandbox.run("validate").fails().says("did you mean the command `assemble check`?");
    sandbox.run("man --out pages").succeeds();
    assert!(sandbox.exists("pages/assemble.1") && sandbox.exists("pages/assemble-build.1"));
}
