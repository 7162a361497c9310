//! The server checks only what an edit may have changed, and must come to what a whole `check` does.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{DB, SHOP, shop};
use crate::common::Sandbox;
use crate::common::editor::Editor;

fn of_check(project: &Sandbox) -> Vec<String> {
    let report = project.run("check --format json").json();
    let line = |it: &Value| {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let all = |key: &str| it[key].as_array().unwrap().iter();
        let stages = all("stages").map(|it| format!("\nin stage `{}` of {}", text(&it["stage"]), text(&it["recipe"])));
        let rest = stages
            .chain(all("notes").map(|it| format!("\nnote: {}", text(it))))
            .chain(all("help").map(|it| format!("\nhelp: {}", text(it))));
        let place = format!("{}:{}:{}", text(&it["file"]), it["line"], it["column"]);
        format!(
            "{place} {} {} {}{}",
            it["severity"] == "error",
            it["code"],
            text(&it["message"]),
            rest.collect::<String>()
        )
    };
    let mut all: Vec<String> = report["diagnostics"].as_array().unwrap().iter().map(line).collect();
    all.sort();
    all
}

fn of_server(editor: &mut Editor) -> Vec<String> {
    editor.settle();
    let line = |file: &str, it: &Value| {
        let [line, column] = ["line", "character"].map(|key| it["range"]["start"][key].as_u64().unwrap() + 1);
        format!("{file}:{line}:{column} {} {} {}", it["severity"] == 1, it["code"], it["message"].as_str().unwrap())
    };
    // In an open template, a finding of its caller shows a second time.
    let is_copy = |it: &&Value| {
        it["relatedInformation"][0]["message"] == "the template is rendered here"
            && it["message"].as_str().unwrap().starts_with("in ")
    };
    let files = editor.diagnostics.iter();
    let mut all: Vec<String> =
        files.flat_map(|(file, all)| all.iter().filter(|it| !is_copy(it)).map(|it| line(file, it))).collect();
    all.sort();
    all
}

/// A word swapped for another of the project, a line lost or borrowed, or a few characters typed or deleted.
fn mutated(rng: &mut Rng, text: &str, other: &str) -> String {
    let pieces = |text: &str, by: fn(char) -> bool| {
        text.split(by).filter(|it| !it.trim().is_empty()).map(str::to_owned).collect::<Vec<_>>()
    };
    let mut pick = |text: &str, by| rng.choice(pieces(text, by)).unwrap_or_default();
    let [word, line]: [fn(char) -> bool; 2] = [|c| !c.is_alphanumeric() && c != '_', |c| c == '\n'];
    let (own_word, other_word, own_line, other_line) =
        (pick(text, word), pick(other, word), pick(text, line), pick(other, line));
    let at = text.floor_char_boundary(rng.usize(..=text.len()));
    match rng.u8(..8) {
        0..=3 => text.replacen(&own_word, &other_word, 1),
        4 => text.replacen(&own_line, "", 1),
        5 => format!("{text}{other_line}\n"),
        6 => format!("{}{}{}", &text[..at], rng.choice(["\"", "{", "}", ".", "${", "x", "\n"]).unwrap(), &text[at..]),
        _ => format!("{}{}", &text[..at], &text[text.floor_char_boundary(at + 3)..]),
    }
}

/// `copy` gets on disk what the editor has.
fn history(make: fn() -> Sandbox, seed: u64, steps: usize) {
    let (project, copy, rng) = (make(), make(), &mut Rng::with_seed(seed));
    let originals: Vec<(String, String)> =
        project.tree("").into_iter().filter(|(file, _)| !file.ends_with(".schema")).collect();
    let (mut editor, mut touched, mut faulty) = (Editor::new(&project), Vec::new(), 0);
    for step in 0..steps {
        let is_undo = touched.len() > rng.usize(..4);
        let (file, original) =
            if is_undo { touched.swap_remove(rng.usize(..touched.len())) } else { rng.choice(&originals).unwrap() };
        let other = &rng.choice(&originals).unwrap().1;
        let text = if is_undo { original.clone() } else { mutated(rng, &editor.text(file), other) };
        touched.extend(originals.iter().find(|it| it.0 == *file && !is_undo));
        copy.write(file, &text);
        // Opened while no recipe has it, such a file would be checked as plain Terraform.
        match rng.u8(..if file.starts_with("live/") { 3 } else { 12 }) {
            0 if !is_undo => {
                editor.close(file);
                [&project, &copy].iter().for_each(|it| _ = std::fs::remove_file(it.path(file)));
                editor.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
            }
            0..=2 => {
                editor.close(file);
                project.write(file, &text);
                editor.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
            }
            _ => editor.set(file, &text),
        }
        if rng.u8(..4) > 0 {
            let expected = of_check(&copy);
            faulty += usize::from(!expected.is_empty());
            assert_eq!(of_server(&mut editor), expected, "seed {seed}, step {step}, after {file} became:\n{text}");
        }
    }
    assert!(faulty > 0);
}

/// The shop, with all the ways in which one recipe's findings rest on another's files.
fn estate() -> Sandbox {
    let project = shop();
    project.add(
        r#"
        //- recipes/east.hcl
        backend "s3" {
          bucket = "states"
          key    = var.key
        }
        defaults = { key = "east" }
        stage "s" { modules = ["keys"] }
        //- recipes/west.hcl
        var_files = ["values/dev.tfvars"]
        backend "s3" {
          bucket = "states"
          key    = recipe.name
        }
        variant "b" { add = { s = ["backups", "net"] } }
        stage "s" { modules = ["reader"] }
        //- library/keys/main.tf
        variable "key" { default = "west" }
        output "east" { value = jsondecode(file("${path.module}/../shared/east.json")).east }
        //- library/shared/east.json
        { "east": "west" }
        //- library/reader/main.tf
        data "terraform_remote_state" "east" {
          backend = "s3"
          config  = { bucket = "states", key = "east" }
        }
        output "west" { value = data.terraform_remote_state.east.outputs.east }
        //- library/spare/main.tf
        output "spare" { value = [local.vault, var.key, module.disk.label] }
        //- recipes/live.hcl
        blueprint = "live/prod"
        stage "s" { modules = ["keys"] }
        //- live/prod/own.tf
        module "part" {
          source = "../part"
          key    = templatefile("${path.module}/key.tftpl", { key = var.key })
        }
        output "part" { value = module.part.east }
        //- live/prod/key.tftpl
        ${key}
        //- recipes/part.hcl
        blueprint    = "live/part"
        child_module = true
        stage "s" { modules = ["keys"] }
        //- vars/app.tfvars
        "#,
    );
    project
}

/// `ASSEMBLE_TEST_SEED=N` goes through the twenty histories from that one on.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    std::env::var("ASSEMBLE_TEST_SEED").map_or(0..usual, |seed| seed.parse().map(|it| it..it + 20).unwrap())
}

#[test]
fn after_any_edits_to_a_small_estate_the_findings_are_those_of_check() {
    seeds(3).for_each(|seed| history(estate, seed, 50));
}

#[test]
fn the_shipped_project_has_no_finding_and_after_edits_those_of_check() {
    assert_eq!(Editor::new(&Sandbox::shipped()).findings(), [""; 0]);
    seeds(1).for_each(|seed| history(Sandbox::shipped, seed, 6));
}

#[test]
fn typing_gives_no_error() {
    let project = shop();
    let mut editor = Editor::new(&project);
    [DB, SHOP, "library/db/motd.tftpl", "values/prod.tfvars"].iter().for_each(|file| _ = editor.retype(file, 1));
    assert_eq!(editor.findings(), [""; 0]);

    // The benchmark types every shipped file, a character at a time.
    let project = Sandbox::shipped();
    let mut editor = Editor::new(&project);
    ["library/gcp/network/main.tf", "recipes/local/demo.hcl"].iter().for_each(|file| _ = editor.retype(file, 17));
    assert_eq!(editor.findings(), [""; 0]);
}
