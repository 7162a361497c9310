//! The manual is true: its examples run, its links lead somewhere, and the architecture page matches the tree.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::common::{ASSEMBLE, Run, Sandbox, repository, tree};

/// Each page by its path in the repository.
fn pages() -> BTreeMap<String, String> {
    let docs = tree(&repository().join("docs")).into_iter().filter(|(name, _)| name.ends_with(".md"));
    let readme = ("README.md".to_owned(), fs::read_to_string(repository().join("README.md")).unwrap());
    docs.map(|(name, text)| (format!("docs/{name}"), text)).chain([readme]).collect()
}

/// The fenced blocks in one of these languages, each with its page.
fn examples(languages: &[&str]) -> Vec<(String, String)> {
    let mut found = Vec::new();
    // The engine suite follows the tutorial from start to end.
    for (page, text) in pages().into_iter().filter(|(page, _)| page != "docs/tutorial.md") {
        let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
        found.extend(
            blocks
                .filter(|(language, _)| languages.contains(language))
                .map(|(_, code)| (page.clone(), code.to_owned())),
        );
    }
    assert!(!found.is_empty());
    found
}

/// The shipped project, with what the examples take for granted, and no engine.
fn readers_folder() -> Sandbox {
    let project = Sandbox::shipped();
    project.run("build").succeeds();
    project.add("//- schema.json\n{ \"format_version\": \"1.0\", \"provider_schemas\": {} }");
    project.add("//- home/infra/common.tf\nlocals { a = 1 }\n//- infra/main.tf");
    project.link("home/infra/envs/prod/common.tf", "../../common.tf");
    project.link("bin/assemble", ASSEMBLE);
    project.link("bin/sed", ["/usr/bin/sed", "/bin/sed"].into_iter().find(|path| Path::new(path).exists()).unwrap());
    let (bin, home) = (project.path("bin"), project.path("home"));
    project.env("PATH", bin).env("HOME", home)
}

#[test]
fn each_command_runs_as_far_as_it_can_with_no_engine_and_prints_what_is_shown() {
    for (page, example) in examples(&["sh", "console"]) {
        let (project, mut script) = (readers_folder(), String::new());
        let is_transcript = example.starts_with("$ ");
        let entries: Vec<&str> =
            if is_transcript { example[2..].split("\n$ ").collect() } else { example.lines().collect() };
        for entry in entries {
            let (line, shown) = entry.split_once('\n').unwrap_or((entry, ""));
            let command = if line.starts_with("assemble ") { line.split(" | ").next().unwrap() } else { line };
            if command.starts_with("cd ") {
                script += &format!("{command} && ");
            } else if command.starts_with("assemble init") {
                script += "cd home && ";
            }
            if !command.starts_with("assemble ") && !command.starts_with("sed ") {
                continue;
            }
            let run = Run::of(project.program("/bin/sh").args(["-c", &format!("{script}{command}")]));
            let said = format!("{}{}", run.stdout, run.stderr);
            if shown.is_empty() {
                let lacks_what_the_reader_brings =
                    ["on PATH", "missing-value", "cannot read `demo.plan`"].iter().any(|cause| said.contains(cause));
                assert!(run.code == 0 || lacks_what_the_reader_brings, "{page}: {command}\n{run}");
            } else {
                assert_eq!(run.stdout.trim_end(), shown.trim_end(), "{page}: {command}");
            }
        }
    }
}

#[test]
fn each_manifest_passes_and_other_examples_parse() {
    for (page, example) in examples(&["hcl"]) {
        let project = Sandbox::shipped();
        project.write("recipes/example.hcl", &example);
        let found = project.findings("check example");
        // A whole recipe has a description; the others are excerpts.
        let is_fault = |found: &&String| {
            example.starts_with("description")
                || found.contains("syntax")
                || (found.contains("invalid-manifest") && example.contains("stage \""))
        };
        assert_eq!(found.iter().filter(is_fault).count(), 0, "{page}: {found:?}");
    }
    for (page, example) in examples(&["json"]) {
        assert!(serde_json::from_str::<serde_json::Value>(&example).is_ok(), "{page}: {example}");
    }
}

#[test]
fn each_link_leads_to_a_file_and_a_heading_and_the_readme_lists_every_page() {
    let pages = pages();
    for (page, text) in &pages {
        assert!(page == "README.md" || pages["README.md"].contains(&format!("({page})")), "the README lacks {page}");
        for target in
            text.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|target| !target.contains("://"))
        {
            let (file, heading) = target.split_once('#').unwrap_or((target, ""));
            let own = repository().join(page);
            let linked = fs::read_to_string(if file.is_empty() { own.clone() } else { own.with_file_name(file) });
            let linked = linked.unwrap_or_else(|error| panic!("{page}: {target}: {error}"));
            let anchor = |line: &str| {
                line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-").replace(['`', ','], "")
            };
            assert!(
                heading.is_empty() || linked.lines().any(|line| line.starts_with('#') && anchor(line) == heading),
                "{page}: {target}"
            );
        }
    }
}

#[test]
fn each_part_of_the_source_is_in_the_architecture_table_and_uses_only_those_before_it() {
    let page = &pages()["docs/architecture.md"];
    let rows = page.lines().skip_while(|line| !line.starts_with("| Part")).take_while(|line| line.starts_with('|'));
    let rows: Vec<Vec<&str>> =
        rows.map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2).collect()).collect();
    let parts = rows.concat();
    let sources = tree(&repository().join("src"));
    let part_of = |path: &str| path.split(['/', '.']).next().unwrap().to_owned();
    assert!(parts.iter().all(|part| sources.keys().any(|path| part_of(path) == *part)));
    // The replay is a test, which holds the whole tool against the simulation's model.
    let is_above_all = |path: &str| matches!(path, "lib.rs" | "main.rs" | "run/simulation/replay.rs");
    for (path, text) in sources.iter().filter(|(path, _)| !is_above_all(path)) {
        let rank = rows
            .iter()
            .position(|row| row.contains(&part_of(path).as_str()))
            .unwrap_or_else(|| panic!("{path} is not in the table"));
        for rest in text.split("crate::").skip(1) {
            let named = rest
                .strip_prefix('{')
                .map_or_else(|| rest.split(|c: char| !c.is_alphanumeric()).next(), |group| group.split('}').next());
            let later = named.unwrap().split(',').find(|name| rows[rank + 1..].concat().contains(&name.trim()));
            assert_eq!(later, None, "{path} uses a part that comes after it");
        }
    }
}

/// A message about an unknown key lists all that its block takes.
#[test]
fn the_manifest_reference_has_every_key() {
    let project = Sandbox::project(
        r#"
        //- recipes/a.hcl
        qqq = 1
        stage "a" {
          qqq = 1
          wait "a" { qqq = 1 }
          run "b" { qqq = 1 }
          confirm "c" { qqq = 1 }
        }
        environment "a" { qqq = 1 }
        dependency "a" { qqq = 1 }
        library "a" { qqq = 1 }
        "#,
    );
    let (page, report) = (&pages()["docs/manifest.md"], project.run("check --format json").json());
    let unknown =
        report["diagnostics"].as_array().unwrap().iter().filter(|it| it["message"].as_str().unwrap().contains("qqq"));
    let helps: Vec<&str> = unknown.map(|found| found["help"][0].as_str().unwrap()).collect();
    assert_eq!(helps.len(), 8, "{report}");
    for key in helps.iter().flat_map(|help| help.split('`').skip(1).step_by(2)) {
        assert!(page.contains(&format!("`{key}`")) || page.contains(&format!("`{key} \"")), "{key}");
    }
}
