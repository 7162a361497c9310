//! `apply` and its companions. Where the engines do not differ a test runs OpenTofu alone, and most need no provider.

/// Makes two tests of each function that takes an engine's program name.
macro_rules! on_both_engines {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn tofu() {
                super::$name("tofu")
            }

            #[test]
            fn terraform() {
                super::$name("terraform")
            }
        }
    )*};
}

mod backends;
mod claims;
mod commands;
mod day_two;
mod disks;
mod estate;
mod fetching;
mod foresight;
mod in_place;
mod recovery;
mod refactoring;
mod released;
mod remote;
mod review;
mod secrets;
mod servers;
mod settings;
mod steps;
mod wrappers;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;

use crate::common::{Run, Sandbox};
use crate::tools::engine;

const APPLY: &str = "apply app --auto-approve";
const SECRET: &str = "planted-7f3a9c-secret";

/// Three stages, with a captured secret before the last. Each object and the step pass `gate.sh`,
/// which logs its name, fails if there is a file `fail-NAME`, and waits while there is a `hold-NAME`.
const APP: &str = r#"
    //- gate.sh
    cd "$(dirname "$0")"
    echo "$1" >> log
    [ -e "fail-$1" ] && exit 1
    [ -e "hold-$1" ] && touch "at-$1"
    while [ -e "hold-$1" ]; do sleep 0.05; done
    [ "$1" != token ] || cat token
    //- token
    planted-7f3a9c-secret
    //- library/a/main.tf
    resource "terraform_data" "a" {
      input = "from-a"
      provisioner "local-exec" { command = "sh ../../gate.sh a" }
    }
    output "a" { value = terraform_data.a.output }
    //- library/b/main.tf
    resource "terraform_data" "early" {}
    resource "terraform_data" "b" {
      depends_on = [terraform_data.early]
      provisioner "local-exec" { command = "sh ../../gate.sh b" }
    }
    //- library/c/main.tf
    variable "token" {
      type      = string
      sensitive = true
    }
    resource "terraform_data" "c" {
      triggers_replace = var.token
      provisioner "local-exec" { command = "sh ../../gate.sh c" }
    }
    output "token" {
      value     = terraform_data.c.triggers_replace
      sensitive = true
    }
    //- recipes/app.hcl
    stage "one" { modules = ["a"] }
    stage "two" { modules = ["b"] }
    stage "three" {
      run "token" {
        command = ["sh", "gate.sh", "token", output.a]
        capture = true
      }
      modules = ["c"]
      inputs  = { token = step.token }
    }
"#;

/// Two stages of one object each.
const PAIR: &str = r#"
    //- library/a/main.tf
    resource "terraform_data" "a" {}
    //- library/b/main.tf
    resource "terraform_data" "b" {}
    //- recipes/app.hcl
    stage "one" { modules = ["a"] }
    stage "two" { modules = ["b"] }
"#;

/// A `run` step that adds its name to the log.
fn logging_step(name: &str) -> String {
    format!("run \"{name}\" {{\ncommand = [\"sh\", \"-c\", \"echo {name} >> log\"]\n}}")
}

fn project(engine_name: &str, fixture: &str) -> Sandbox {
    Sandbox::project(fixture).with_engines().env("ASSEMBLE_ENGINE_PATH", engine(engine_name))
}

/// The id of each object in a state that is not tainted. A replaced object gets a new one.
fn ids(state: &str) -> BTreeMap<String, String> {
    let state: Value = serde_json::from_str(state).unwrap();
    let mut found = BTreeMap::new();
    for resource in state["resources"].as_array().unwrap().iter().filter(|it| it["mode"] == "managed") {
        for instance in resource["instances"].as_array().unwrap().iter().filter(|own| own["status"] != "tainted") {
            let key = instance.get("index_key").map_or(String::new(), |key| format!("[{key}]"));
            let name = format!("{}{key}", resource["name"].as_str().unwrap());
            found.insert(name, instance["attributes"]["id"].as_str().unwrap().to_owned());
        }
    }
    found
}

#[track_caller]
fn assert_kept(before: &BTreeMap<String, String>, after: &BTreeMap<String, String>) {
    for (name, id) in before {
        assert!(after.values().any(|other| other == id), "`{name}` was deleted or replaced; now there are {after:?}");
    }
}

/// The limit only keeps a broken test from hanging.
#[track_caller]
fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(300), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A process in a group of its own, as a shell would start it.
struct Background {
    child: Child,
    output: tempfile::NamedTempFile,
}

impl Background {
    fn start(command: &mut Command) -> Self {
        let output = tempfile::NamedTempFile::new().unwrap();
        let open = || File::options().append(true).open(output.path()).unwrap();
        Self { child: command.process_group(0).stdout(open()).stderr(open()).spawn().unwrap(), output }
    }

    fn text(&self) -> String {
        fs::read_to_string(self.output.path()).unwrap()
    }

    #[track_caller]
    fn until(&mut self, what: &str, is_so: impl Fn(&Self) -> bool) {
        wait_until(what, || {
            let has_ended = self.child.try_wait().unwrap().is_some();
            assert!(!has_ended || is_so(self), "it ended before {what}:\n{}", self.text());
            is_so(self)
        });
    }

    #[track_caller]
    fn until_it_says(&mut self, text: &str) {
        self.until(&format!("it says `{text}`"), |own| own.text().contains(text));
    }

    /// To the whole group, as a terminal does.
    fn signal(&self, signal: Signal) {
        kill_process_group(Pid::from_child(&self.child), signal).unwrap();
    }

    fn finish(mut self) -> Run {
        wait_until("it ends", || self.child.try_wait().unwrap().is_some());
        Run { code: self.child.wait().unwrap().code().unwrap_or(-1), stdout: self.text(), stderr: String::new() }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Sandbox {
    fn ids(&self) -> BTreeMap<String, String> {
        ids(&self.read("state/app.tfstate"))
    }

    fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).unwrap();
    }

    /// The names that have passed the gate, in order.
    fn log(&self) -> String {
        self.read("log").split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Starts an apply, and returns once it is held at this gate.
    #[track_caller]
    fn apply_until(&self, gate: &str) -> Background {
        self.write(&format!("hold-{gate}"), "");
        let mut run = Background::start(&mut self.command(APPLY));
        run.until("it is at the gate", |_| self.exists(&format!("at-{gate}")));
        self.remove(&format!("at-{gate}"));
        run
    }

    fn names(&self) -> Vec<String> {
        self.ids().into_keys().collect()
    }

    fn run_with(&self, variable: &str, value: &str, arguments: &str) -> Run {
        Run::of(self.command(arguments).env(variable, value))
    }

    /// Writes a shell script for `--engine-path`, in which `$ENGINE` is the real engine and `$ROOT` the project.
    fn wrapper(&self, path: &str, engine_name: &str, script: &str) {
        self.write(path, format!("#!/bin/sh\nENGINE={:?} ROOT={:?}\n{script}\n", engine(engine_name), self.root()));
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Puts steps into a stage of one module that is written on one line.
    fn add_steps(&self, module: &str, steps: &str) {
        let modules = format!("modules = [\"{module}\"]");
        self.edit("recipes/app.hcl", &format!("{{ {modules} }}"), &format!("{{\n{steps}\n{modules}\n}}"));
    }

    fn prepend(&self, path: &str, text: &str) {
        self.write(path, format!("{text}\n{}", self.read(path)));
    }
}
