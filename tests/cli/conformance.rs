//! Holds `check --dir` against small root modules that both engines have judged.
//!
//! `valid/` must give no error, unless its name starts with `unchecked-`. `broken/` must give
//! one, on the line marked `# fault` where there is one. `tofu-` and `terraform-` pick an engine.

use std::fs;

use crate::common::{Run, Sandbox, repository, tree};

/// The engines put these faults on different lines.
const ANY_LINE: [&str; 1] = ["count-with-for-each"];

fn disagreement(kind: &str, name: &str) -> Option<String> {
    let folder = repository().join("tests/conformance").join(kind).join(name);
    let engine =
        [("tofu-", "opentofu"), ("terraform-", "terraform")].into_iter().find(|(prefix, _)| name.starts_with(prefix));
    let sandbox = Sandbox::new("");
    let mut command = sandbox.command("check --format json --dir .");
    command.current_dir(&folder).args(engine.iter().flat_map(|(_, engine)| ["--engine", engine]));
    let report = Run::of(&mut command).json();
    let errors: Vec<_> =
        report["diagnostics"].as_array().unwrap().iter().filter(|found| found["severity"] == "error").collect();
    let marks: Vec<(String, u64)> = tree(&folder)
        .iter()
        .flat_map(|(path, text)| {
            let marked = text.lines().zip(1..).filter(|(line, _)| line.trim_end().ends_with("# fault"));
            marked.map(move |(_, number)| (format!("./{path}"), number))
        })
        .collect();
    let is_marked = |error: &&serde_json::Value| {
        let lines = error["line"].as_u64().unwrap()..=error["end_line"].as_u64().unwrap();
        marks.iter().any(|(path, line)| error["file"] == **path && lines.contains(line))
    };
    let agrees = match kind {
        "valid" => errors.is_empty() || name.starts_with("unchecked-"),
        _ if marks.is_empty() || ANY_LINE.contains(&name) => !errors.is_empty(),
        _ => errors.iter().any(is_marked),
    };
    (!agrees).then(|| format!("{kind}/{name}: {errors:#?}"))
}

fn assert_all_agree(kind: &str) {
    let cases = fs::read_dir(repository().join("tests/conformance").join(kind)).unwrap();
    let names: Vec<String> = cases.map(|case| case.unwrap().file_name().into_string().unwrap()).collect();
    assert!(names.len() > 50);
    let wrong: Vec<String> = names.iter().filter_map(|name| disagreement(kind, name)).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn valid_cases_give_no_error() {
    assert_all_agree("valid");
}

#[test]
fn broken_cases_give_an_error_at_the_fault() {
    assert_all_agree("broken");
}
