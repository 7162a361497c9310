use serde_json::json;

use super::{DB, NET, SHOP, shop};
use crate::common::Sandbox;
use crate::common::editor::Editor;

const NONE: [&str; 0] = [];

#[test]
fn unsaved_text_of_every_kind_of_file_is_checked_and_names_the_recipe_and_stage() {
    let project = shop();
    let mut editor = Editor::new(&project);
    assert_eq!(editor.findings(), NONE);
    for (file, old, new, expected) in [
        (NET, "\"network\"", "\"lan\"", &["undeclared-reference library/db/main.tf:10"][..]),
        (SHOP, "[\"db\"]", "[\"db\", \"nope\"]", &["unknown-module recipes/shop.hcl:9"]),
        ("values/prod.tfvars", "\"prod\"", "\"live\"", &["invalid-index library/db/main.tf:6"]),
        (
            "library/db/motd.tftpl",
            "host",
            "hots",
            &["missing-template-variable library/db/main.tf:11", "missing-template-variable library/db/motd.tftpl:1"],
        ),
    ] {
        editor.replace(file, old, new);
        assert_eq!(editor.findings(), expected);
        let message = editor.diagnostics.values().flatten().next().unwrap()["message"].to_string();
        assert!(message.contains("in stage `db` of shop@prod"), "{message}");
        assert_eq!(message.contains("shop@dev"), !file.starts_with("values"), "{message}");
        editor.close(file);
        assert_eq!(editor.findings(), NONE);
    }
}

#[test]
fn a_half_typed_block_is_the_only_finding_even_for_the_readers_of_its_state() {
    let project = shop();
    let mut editor = Editor::new(&project);
    let clean = editor.text(NET);
    for (old, new) in [("= string", "= "), ("${var.env}.example\"", "${var."), ("${var.env}\"\n}", "x\"\n  y = f(")] {
        editor.set(NET, &clean.replace(old, new));
        let found = editor.findings();
        assert!(found.len() == 1 && found[0].starts_with("syntax library/net/main.tf"), "{new}: {found:?}");
    }
}

#[test]
fn a_branch_switch_is_noticed_with_no_word_from_the_editor() {
    let project = shop();
    for command in
        ["init -q -b main", "add .", "commit -qm one", "switch -qc other", "rm -qr library/net", "commit -qm two"]
    {
        project.git(command).succeeds();
    }
    let mut editor = Editor::new(&project);
    assert!(editor.findings().contains(&"unknown-module recipes/shop.hcl:5".to_owned()));
    project.git("switch -q main").succeeds();
    while editor.diagnostics.values().any(|all| !all.is_empty()) {
        editor.receive();
    }
    project.edit(NET, "\"network\"", "\"netwerk\"");
    while editor.diagnostics.get(DB).is_none_or(Vec::is_empty) {
        editor.receive();
    }
    assert_eq!(editor.findings(), ["undeclared-reference library/db/main.tf:10"]);
}

#[test]
fn a_file_that_was_never_saved_joins_its_module() {
    let project = shop();
    let mut editor = Editor::new(&project);
    editor.replace(DB, "* var.size", "* local.factor");
    assert_eq!(editor.findings().len(), 1);
    editor.set("library/db/new.tf", "locals { factor = 2 }\n");
    assert_eq!(editor.findings(), NONE);
}

#[test]
fn a_plain_folder_is_checked_with_its_links_and_children() {
    let sandbox = Sandbox::new(
        r#"
        //- common.tf
        locals { name = "a-${var.env}" }
        //- prod/main.tf
        variable "env" { default = "prod" }
        module "m" {
          source = "../m"
          name   = local.name
        }
        //- m/main.tf
        variable "name" {}
        "#,
    );
    sandbox.link("prod/common.tf", "../common.tf");
    let mut editor = Editor::new(&sandbox);
    editor.open("prod/common.tf");
    assert_eq!(editor.findings(), NONE);
    let at = editor.at("prod/common.tf", "var.e|nv");
    assert!(editor.request("textDocument/hover", at).to_string().contains("\\\"prod\\\""));
    editor.replace("prod/common.tf", "var.env", "var.nev");
    assert_eq!(editor.findings(), ["undeclared-reference prod/common.tf:1"]);
    editor.close("prod/common.tf");
    assert_eq!(editor.findings(), NONE);

    let mut at = editor.at("m/main.tf", "\"na|me\"");
    at["newName"] = json!("title");
    let edit = editor.request("textDocument/rename", at);
    editor.apply(&edit);
    assert!(editor.text("prod/main.tf").contains("title   = local.name"));
    assert_eq!(editor.findings(), NONE);
}

#[test]
fn a_users_own_files_in_a_blueprints_folder_belong_to_the_recipe_and_generated_ones_are_never_edited() {
    let project = Sandbox::project(
        r#"
        //- recipes/r.hcl
        blueprint = "live/prod"
        stage "s" { modules = ["m"] }
        //- library/m/main.tf
        variable "name" { default = "${"a"}" }
        //- live/prod/own.tf
        output "name" { value=var.name }
        "#,
    );
    project.run("build").succeeds();
    let (mut editor, own, generated) = (Editor::new(&project), "live/prod/own.tf", "live/prod/01-s.tf");
    editor.open(generated);
    let mut at = editor.at(own, "var.na|me");
    at["newName"] = json!("title");
    let edit = editor.request("textDocument/rename", at);
    editor.apply(&edit);
    assert_eq!((edit["changes"].as_object().unwrap().len(), editor.findings().len()), (2, 0));
    editor.close(own);
    assert_eq!(editor.findings(), ["undeclared-reference live/prod/own.tf:1"]);
    let parameters = json!({ "textDocument": { "uri": editor.uri(generated) } });
    assert!(editor.request("textDocument/formatting", parameters).is_null());
    for arguments in ["fmt --check", "fmt --check ."] {
        assert_eq!(project.run(arguments).fails().stdout, "library/m/main.tf\nlive/prod/own.tf\n");
    }
}
