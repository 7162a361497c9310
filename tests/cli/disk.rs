//! Libraries as they really lie on disk, files as people save them, and the edge of the project.

use crate::common::{Run, Sandbox};

const RECIPE: &str = "stage \"one\" {\n  modules = [\"net/vpc\"]\n}\n";
const MODULE: &str =
    "# café\nvariable \"size\" {\n  type = number\n}\nlocals {\n  text = <<-T\n    ${var.size}\n  T\n}\n";

fn project() -> Sandbox {
    let project = Sandbox::project("");
    project.write("recipes/app.hcl", RECIPE);
    project.write("library/net/vpc/main.tf", MODULE);
    project.write("vars/app.tfvars", "size = 1\n");
    project
}

fn blueprint(project: &Sandbox) -> std::collections::BTreeMap<String, String> {
    project.run("check --vars --strict").succeeds();
    project.run("app").succeeds();
    project.tree("blueprints")
}

const FILES: [&str; 3] = ["recipes/app.hcl", "library/net/vpc/main.tf", "vars/app.tfvars"];

#[test]
fn litter_links_and_pipes_neither_hang_nor_double_a_module() {
    let clean = blueprint(&project());
    let project = project();
    for name in [".hidden.tf", "main.tf~", "#main.tf#", "main.tf.bak", ".terraform/modules/main.tf"] {
        project.write(&format!("library/net/vpc/{name}"), MODULE);
    }
    project.write("library/net/vpc/logo.png", [0xff, 0xfe, 0, 0x89]);
    project.link("library/net/vpc/.#main.tf", "someone@host.1234");
    project.link("library/net/vpc/up", "..");
    project.link("library/net/self", "self");
    project.link("library/alias", "net/vpc");
    Run::of(project.program("mkfifo").arg("library/net/vpc/pipe")).succeeds();
    project.edit("recipes/app.hcl", "\"net/vpc\"", "\"net/vpc\", \"alias\"");
    assert_eq!(blueprint(&project), clean);
}

#[test]
fn a_mounted_volume_reads_like_the_files_in_it() {
    let clean = blueprint(&project());
    let project = project();
    std::fs::create_dir(project.path("library/..2026_01_01")).unwrap();
    std::fs::rename(project.path("library/net"), project.path("library/..2026_01_01/net")).unwrap();
    project.link("library/..data", "..2026_01_01");
    project.link("library/net", "..data/net");
    assert_eq!(blueprint(&project), clean);
}

#[test]
fn a_terraform_name_that_is_no_regular_file_is_reported() {
    let project = project();
    project.link("library/net/vpc/dangling.tf", "absent");
    project.link("library/net/vpc/loop.tf", "loop.tf");
    project.write("library/net/vpc/folder.tf/x", "");
    Run::of(project.program("mkfifo").arg("library/net/vpc/pipe.tf")).succeeds();
    let wanted =
        ["dangling", "folder", "loop", "pipe"].map(|name| format!("error unreadable-file library/net/vpc/{name}.tf:1"));
    assert_eq!(project.findings("check"), wanted);
}

#[test]
fn line_ends_byte_order_marks_and_latin_1_comments_change_nothing() {
    let clean = blueprint(&project());
    let saves: [fn(String) -> Vec<u8>; 2] =
        [|text| text.replace('\n', "\r\n").into(), |text| format!("\u{feff}{text}").into()];
    for save in saves {
        let project = project();
        FILES.iter().for_each(|path| project.write(path, save(project.read(path))));
        assert_eq!(blueprint(&project), clean);
    }
    let project = project();
    FILES.iter().for_each(|path| {
        project.write(path, [b"# caf\xe9\n", project.read(path).replace("  ", "\t").as_bytes()].concat())
    });
    assert_eq!(blueprint(&project).len(), clean.len());
}

#[test]
fn what_no_engine_reads_gets_a_message_that_names_the_cause() {
    type Save = fn(&str) -> Vec<u8>;
    let utf16: Save = |text| "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let saves: [(Save, &str); 4] = [
        (utf16, "UTF-16"),
        (|text| format!("{text}x = “a”\n").into(), "curly quote"),
        (|text| [text.as_bytes(), b"x = \"caf\xe9\"\n"].concat(), "not UTF-8"),
        (|text| text.replace('\n', "\r").into(), "carriage return"),
    ];
    for (save, cause) in saves {
        for path in FILES {
            let project = project();
            project.write(path, save(&project.read(path).replace("# café\n", "")));
            assert_eq!(project.findings("check app --vars").len(), 1, "{cause} in {path}");
            project.run("check app").says(cause).says(path);
        }
    }
}

#[test]
fn a_modules_name_may_be_typed_as_a_path() {
    let clean = blueprint(&project());
    for typed in ["net/vpc/", "library/net/vpc", "./net/vpc", r"net\\vpc", r"library\\net\\vpc\\"] {
        let project = project();
        project.edit("recipes/app.hcl", "net/vpc", typed);
        assert_eq!(blueprint(&project), clean, "{typed}");
    }
    for (typed, cause) in [("Net/VPC", "did you mean `net/vpc`?"), (r"net\vpc", "backslash"), (r"net\nat", "backslash")]
    {
        let project = project();
        project.edit("recipes/app.hcl", "net/vpc", typed);
        project.run("check app").fails().says(cause);
    }
}

#[test]
fn spaces_accents_and_template_marks_in_paths_stay_text() {
    let project = Sandbox::project("");
    project.write("recipes/équipe a/app.hcl", r#"stage "été" { modules = ["mon réseau/$${x} \"y\""] }"#);
    project.write("library/mon réseau/${x} \"y\"/main.tf", "locals { a = file(\"${path.module}/à lire.txt\") }\n");
    project.write("library/mon réseau/${x} \"y\"/à lire.txt", "");
    project.run("build").succeeds();
    project.run("check --dir blueprints --recursive").succeeds();
    std::fs::remove_file(project.path("blueprints/équipe a/app/files/mon réseau/${x} \"y\"/à lire.txt")).unwrap();
    project.run("check --dir blueprints/ --recursive").fails().says("missing-file");
}

#[test]
fn nothing_is_copied_from_outside_the_project() {
    let outside = Sandbox::new("//- main.tf\n# OUTSIDE\n//- secret.txt\nOUTSIDE");
    let up = format!("../../../../{}", outside.root().file_name().unwrap().display());
    let attempts: [&dyn Fn(&Sandbox); 7] = [
        &|project| project.edit("recipes/app.hcl", "net/vpc", &up[6..]),
        &|project| project.edit("recipes/app.hcl", "net/vpc", outside.root().to_str().unwrap()),
        &|project| {
            project.link("library/linked", outside.root());
            project.edit("recipes/app.hcl", "net/vpc", "linked");
        },
        &|project| project.link("library/net/vpc/linked.tf", outside.path("main.tf")),
        &|project| {
            project.write(
                "library/net/vpc/more.tf",
                format!("locals {{ a = file(\"${{path.module}}/{up}/secret.txt\") }}"),
            )
        },
        &|project| project.write("library/net/vpc/more.tf", format!("module \"m\" {{ source = \"{up}\" }}")),
        &|project| {
            project.write("library/net/vpc/more.tf", "locals { a = fileset(path.module, \"*\") }");
            project.link("library/net/vpc/linked.txt", outside.path("secret.txt"));
        },
    ];
    for attempt in attempts {
        let project = project();
        attempt(&project);
        project.run("app").fails().says("outside-project").never_says("OUTSIDE");
        assert!(!project.exists("blueprints"));
    }
}

#[test]
fn values_and_state_are_never_copied_even_where_git_would_not_ignore_them() {
    let project = project();
    project.write("library/net/vpc/more.tf", "locals { a = file(\"${path.module}/../../../vars/app.tfvars\") }");
    assert_eq!(project.findings("app"), ["error ignored-file library/net/vpc/more.tf:1"]);
}

#[test]
fn nothing_is_written_through_a_link() {
    let outside = Sandbox::new("");
    for link in ["blueprints", "blueprints/app", "blueprints/app/files"] {
        let project = project();
        project.write("library/net/vpc/more.tf", "locals { a = path.module }");
        project.link(link, outside.root());
        project.run("app --force").fails();
        assert!(outside.tree("").is_empty());
    }
}

#[test]
fn names_that_differ_only_in_case_are_an_error() {
    for extra in [
        "//- recipes/App.hcl\nstage \"a\" {}",
        "//- library/net/vpc/more.tf\nlocals { a = path.module }\n//- library/net/vpc/a\n//- library/net/vpc/A",
    ] {
        let project = project();
        project.add(extra);
        project.run("app").fails().says("name-collision");
    }
}

#[test]
fn check_and_build_run_nothing_that_a_recipe_names() {
    let project = project();
    project.edit("recipes/app.hcl", "{\n", "{\n  run \"touch\" { command = [\"touch\", \"ran\"] }\n");
    blueprint(&project);
    assert!(!project.exists("ran"));
}
