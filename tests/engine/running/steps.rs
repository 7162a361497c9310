//! Steps, and the secrets that pass through them.

use std::net::TcpListener;

use super::{APP, APPLY, SECRET, project};
use crate::common::Run;
use crate::tools::engine;

on_both_engines!(
    a_planted_secret_shows_nowhere,
    an_awkward_output_is_one_unchanged_argument,
    waits_and_commands_time_out,
    a_step_runs_again_only_when_told,
);

fn a_planted_secret_shows_nowhere(name: &str) {
    let app = project(name, APP);
    app.add(
        r#"
        //- library/leaky/main.tf
        variable "password" {
          type      = string
          sensitive = true
          validation {
            condition     = length(var.password) > 20
            error_message = "Too short."
          }
        }
        resource "terraform_data" "leaky" { input = [var.password] }
        //- vars/app.tfvars
        password = "planted-short"
        "#,
    );
    app.edit("recipes/app.hcl", "[\"a\"]", "[\"a\", \"leaky\"]");
    app.edit(
        "recipes/app.hcl",
        "[\"sh\", \"gate.sh\", \"token\", output.a]",
        "[\"sh\", \"-c\", \"cat token; cat token >&2\"]",
    );
    app.edit(
        "recipes/app.hcl",
        "  modules = [\"c\"]",
        "  run \"tell\" { command = [\"echo\", \"told\", step.token, var.password] }\n  modules = [\"c\"]",
    );
    app.edit(
        "library/c/main.tf",
        "triggers_replace = var.token",
        "triggers_replace = var.token\n  input = nonsensitive(var.token)",
    );
    app.write(
        "spy",
        format!("#!/bin/sh\necho \"$@\" >> {:?}\nexec {:?} \"$@\"\n", app.path("arguments"), engine(name)),
    );
    Run::of(app.program("chmod").args(["+x", "spy"])).succeeds();

    app.run(APPLY).fails().says("Too short").never_says("planted");
    let flags = "app --engine-path ./spy --var password=planted-long-enough-to-pass";
    app.run(&format!("apply {flags} --auto-approve")).succeeds().says("told (sensitive value)").never_says("planted");
    for command in ["plan", "status", "output", "destroy --auto-approve"] {
        app.run(&format!("{command} {flags}")).succeeds().never_says("planted");
    }
    assert!(app.read("arguments").contains("apply") && !app.read("arguments").contains("planted"));
    for (path, text) in app.tree("blueprints").into_iter().chain(app.tree(".assemble")) {
        assert!(!text.contains("planted"), "{path} holds a secret");
    }
}

fn an_awkward_output_is_one_unchanged_argument(name: &str) {
    let app = project(
        name,
        r#"
        //- library/first/main.tf
        resource "terraform_data" "first" { input = "it's \"a\" $(touch ran) `touch ran` $${x} %%{y}\n\\ é *\n" }
        output "text" { value = terraform_data.first.output }
        //- library/last/main.tf
        variable "echoed" { type = string }
        output "echoed" {
          value     = var.echoed
          sensitive = true
        }
        //- keep.sh
        printf '%s' "$1" > argument
        printf '%s' "$# $2 $TEXT" > rest
        printf '%s\n' "$1"
        //- recipes/app.hcl
        stage "first" { modules = ["first"] }
        stage "last" {
          run "keep" {
            command = ["sh", "keep.sh", output.text, 12345678901234567890]
            env     = { TEXT = "${recipe.name} ${output.text}" }
            capture = true
          }
          modules = ["last"]
          inputs  = { echoed = step.keep }
        }
        "#,
    );
    let text = "it's \"a\" $(touch ran) `touch ran` ${x} %{y}\n\\ é *\n";
    app.run(APPLY).succeeds();
    assert_eq!(app.read("argument"), text);
    assert_eq!(app.read("rest"), format!("2 12345678901234567890 app {text}"));
    assert_eq!(app.run("output app echoed --json").json(), text);
    assert!(!app.exists("ran"));
}

fn waits_and_commands_time_out(name: &str) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    // `/soon` is ready at the third try, and `/never` never.
    let mut tries = 0;
    super::serve(listener, move |line| {
        tries += usize::from(line.contains("/soon"));
        line.contains("/soon") && tries >= 3
    });
    let app = project(name, "//- library/a/main.tf\nresource \"terraform_data\" \"a\" {}");
    let recipe =
        |steps: &str| app.write("recipes/app.hcl", format!("stage \"one\" {{\n{steps}\nmodules = [\"a\"]\n}}"));

    recipe(&format!("wait \"web\" {{\nurl = \"http://me:hunter@{address}/never\"\ntimeout = \"300ms\"\n}}"));
    app.run(APPLY).fails().says("step `web` (recipes/app.hcl:2): timed out").never_says("hunter");
    app.run("apply app --auto-approve --skip-waits").succeeds().says("step web: skipped");
    recipe("run \"slow\" {\ncommand = [\"sh\", \"-c\", \"sleep 600; true\"]\ntimeout = \"200ms\"\n}");
    app.run(APPLY).fails().says("timed out");
    recipe("run \"lost\" { command = [\"scripts/lost\"] }");
    app.run(APPLY).fails().says("cannot run").says("scripts/lost");
    recipe(&format!("wait \"port\" {{ tcp = \"{address}\" }}\nwait \"web\" {{ url = \"http://{address}/soon\" }}"));
    app.run("apply app --auto-approve --rerun port --rerun web").succeeds().says("2 steps run");
    assert_eq!(app.ids().into_keys().collect::<Vec<_>>(), ["a"]);
}

fn a_step_runs_again_only_when_told(name: &str) {
    let app = project(name, APP);
    // The step succeeds, but its record cannot be written.
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = apply ] && grep -q token {:?} && exit 1\nexec {:?} \"$@\"\n",
        app.path("log"),
        engine(name)
    );
    app.write("flaky", script);
    Run::of(app.program("chmod").args(["+x", "flaky"])).succeeds();
    app.run("apply app --auto-approve --engine-path ./flaky").fails().says("not recorded yet");
    app.run(APPLY).succeeds();
    assert_eq!(app.log(), "a b token c");
    app.run("output app token").says(SECRET);

    app.write("token", "rotated-value\n");
    app.run("apply app --auto-approve --rerun token").fails().says("terraform_data.c would be replaced");
    app.run("apply app --auto-approve --allow-destroy").succeeds();
    assert_eq!(app.log(), "a b token c token c");
    app.run("output app token").says("rotated-value");
}
