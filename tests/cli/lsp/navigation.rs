use serde_json::{Value, json};

use super::{DB, NET, SHOP, shop};
use crate::common::editor::Editor;

/// Each location, as `file:line text`.
fn places(editor: &mut Editor, method: &str, file: &str, marked: &str) -> Vec<String> {
    let mut at = editor.at(file, marked);
    at["context"] = json!({ "includeDeclaration": true });
    let found = editor.request(&format!("textDocument/{method}"), at);
    let brief = |it: &Value| {
        let file = editor.file(it["uri"].as_str().unwrap());
        format!("{file}:{} {}", it["range"]["start"]["line"].as_u64().unwrap() + 1, editor.excerpt(&file, &it["range"]))
    };
    found.as_array().unwrap().iter().map(brief).collect()
}

fn try_rename(editor: &mut Editor, file: &str, marked: &str, name: &str) -> Result<(), String> {
    let mut at = editor.at(file, marked);
    at["newName"] = json!(name);
    let response = editor.try_request("textDocument/rename", at);
    response["error"]["message"].as_str().map_or(Ok(()), |message| Err(message.to_owned()))?;
    editor.apply(&response["result"]);
    Ok(())
}

#[test]
fn a_definition_is_found_across_fragments_manifests_and_values() {
    let project = shop();
    let editor = &mut Editor::new(&project);
    for (file, marked, expected) in [
        (DB, "terra|form_data.network", "library/net/main.tf:6 network"),
        (DB, "module.disk.la|bel", "library/db/disk/main.tf:3 label"),
        (DB, "  g|b     =", "library/db/disk/main.tf:1 gb"),
        (DB, "\"./di|sk\"", "library/db/disk/main.tf:1 "),
        (DB, "mo|td", "library/db/motd.tftpl:1 "),
        (SHOP, "{ zo|ne", "library/db/main.tf:2 zone"),
        (SHOP, "{ si|ze", "library/db/main.tf:1 size"),
        (SHOP, "output.zo|ne", "library/net/main.tf:10 zone"),
        (SHOP, "[\"n|et\"]", "library/net/main.tf:1 "),
        (SHOP, "_env|ironments", "recipes/_environments.hcl:1 "),
        ("recipes/app.hcl", "shop.zo|ne", "library/net/main.tf:10 zone"),
        ("recipes/app.hcl", "sh|op@dev", "recipes/shop.hcl:1 "),
        ("recipes/_environments.hcl", "values/d|ev", "values/dev.tfvars:1 "),
        ("values/prod.tfvars", "e|nv", "library/net/main.tf:1 env"),
        ("library/backups/main.tf", "var.e|nv", "library/net/main.tf:1 env"),
        ("library/db/motd.tftpl", "ho|st", "library/db/main.tf:11 host"),
    ] {
        assert_eq!(places(editor, "definition", file, marked), [expected], "{marked}");
    }
}

#[test]
fn references_and_renames_reach_every_file_that_must_agree() {
    let project = shop();
    project.add(
        r#"
        //- recipes/other.hcl
        defaults = { env = "dev", size = 1, zone = "a" }
        stage "all" { modules = ["lan", "db"] }
        //- recipes/apart.hcl
        stage "all" { modules = ["apart"] }
        //- library/lan/main.tf
        variable "env" {}
        resource "terraform_data" "network" {}
        //- library/apart/main.tf
        variable "size" { default = 1 }
        //- vars/other.tfvars
        size = 2
        "#,
    );
    let editor = &mut Editor::new(&project);
    let expected = [
        "library/db/main.tf:1",
        "library/db/main.tf:6",
        "recipes/other.hcl:1",
        "recipes/shop.hcl:2",
        "values/prod.tfvars:2",
        "vars/other.tfvars:1",
    ];
    assert_eq!(places(editor, "references", DB, "var.si|ze"), expected.map(|it| format!("{it} size")));
    for (file, marked, name, changed, text) in [
        (NET, "\"e|nv\"", "tier", "library/lan/main.tf", "variable \"tier\""),
        (DB, "var.ti|er", "var.ring", "library/backups/main.tf", "${var.ring}"),
        (DB, "var.zo|ne", "domain", SHOP, "{ domain = output.zone }"),
        (NET, "output \"zo|ne\"", "dns", "recipes/app.hcl", "dependency.shop.dns"),
        (DB, "disk.la|bel", "title", "library/db/disk/main.tf", "output \"title\""),
        (
            DB,
            "data.net|work",
            "lan",
            "library/lan/main.tf",
            "\n\nmoved {\n  from = terraform_data.network\n  to   = terraform_data.lan\n}\n",
        ),
        (DB, "data.l|an", "wan", NET, "from = terraform_data.lan\n  to   = terraform_data.wan"),
        (DB, "module.di|sk", "volume", DB, "moved {\n  from = module.disk\n  to   = module.volume\n}"),
        (DB, "module.vol|ume.", "disk", DB, "moved {\n  from = module.volume\n  to   = module.disk\n}"),
    ] {
        try_rename(editor, file, marked, name).unwrap();
        assert!(editor.text(changed).contains(text), "{marked}: {}", editor.text(changed));
        assert_eq!(editor.findings(), [""; 0], "{marked}");
    }
    assert_eq!([NET, DB].map(|file| editor.text(file).matches("moved {").count()), [2, 1]);
}

#[test]
fn a_rename_that_could_not_be_whole_is_refused_with_the_reason() {
    let project = shop();
    let editor = &mut Editor::new(&project);
    let mut refuses = |old: &str, new: &str, marked: &str, name: &str, reason: &str| {
        editor.replace(DB, old, new);
        let message = try_rename(editor, DB, marked, name).unwrap_err();
        assert!(message.contains(reason), "{message}");
        editor.close(DB);
    };
    refuses("", "", "var.si|ze", "env", "there is already variable `var.env`");
    refuses("", "", "var.si|ze", "1 a", "is no name");
    refuses("* var.size", "* var.size +", "\"si|ze\"", "count_of", "mend the syntax error");
    refuses(
        "module.disk.label",
        "[module.disk.label, [for it in [module.disk] : it.label]]",
        "disk.la|bel",
        "a",
        "`module.disk` is read as a whole",
    );
    refuses(
        "module.disk.label",
        "[module.disk.label, lookup(module.disk, \"label\", 0)]",
        "disk.la|bel",
        "a",
        "as a whole",
    );
    refuses("", "", "var.si|ze", "count", "would break");
}

#[test]
fn a_rename_never_changes_the_value_of_a_variable() {
    for (file, text, name, reason) in [
        ("values/dev.tfvars", "env = \"dev\"\nurl = 7\n", "url", "`values/dev.tfvars`, line 2, already sets `url`"),
        ("vars/shop@dev.tfvars", "x = [\nsize = 2\n", "scale", "mend `vars/shop@dev.tfvars` first"),
        ("vars/shop@dev.tfvars.json", "{\"size\": 2,}", "scale", "mend `vars/shop@dev.tfvars.json` first"),
    ] {
        let project = shop();
        project.write(file, text);
        let message = try_rename(&mut Editor::new(&project), DB, "var.si|ze", name).unwrap_err();
        assert!(message.contains(reason), "{message}");
    }
    let folder = crate::common::Sandbox::new("//- main.tf\nvariable \"s\" {}\n//- prod.tfvars\ns = 2\nt = 3\n");
    let message = try_rename(&mut Editor::new(&folder), "main.tf", "\"|s\"", "t").unwrap_err();
    assert!(message.contains("prod.tfvars`, line 2, already sets `t`"), "{message}");
}

#[test]
fn in_a_plain_folder_a_rename_reaches_values_in_subfolders_and_minds_twins_and_earlier_moves() {
    let folder = crate::common::Sandbox::new(
        r#"
        //- main.tf
        variable "size" { default = 0 }
        resource "terraform_data" "third" { count = var.size }
        locals { label = 1 }
        moved {
          from = terraform_data.first
          to   = terraform_data.second
        }
        //- envs/prod.tfvars
        size = 2
        //- other/main.tf
        variable "size" {}
        //- other/terraform.tfvars
        size = 3
        //- out.tf
        output "o" { value = local.label }
        //- out.tofu
        output "o" { value = local.label }
        "#,
    );
    let editor = &mut Editor::new(&folder);
    editor.replace("main.tf", "", "");
    try_rename(editor, "main.tf", "var.si|ze", "number").unwrap();
    assert_eq!(
        ["envs/prod.tfvars", "other/terraform.tfvars"].map(|it| editor.text(it)),
        ["number = 2\n", "size = 3\n"]
    );
    assert!(try_rename(editor, "main.tf", "la|bel", "title").unwrap_err().contains("only the other engine loads"));
    assert!(try_rename(editor, "main.tf", "th|ird", "first").unwrap_err().contains("leads away from"));
}

#[test]
fn symbols_outline_a_broken_file_and_are_found_in_the_whole_project() {
    let project = shop();
    let mut editor = Editor::new(&project);
    editor.replace(DB, "* var.size", "* var.");
    let names = |all: Value| {
        all.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    let outline = editor.request("textDocument/documentSymbol", json!({ "textDocument": { "uri": editor.uri(DB) } }));
    assert_eq!(names(outline), "var.size var.zone local.disks local.gb terraform_data.server module.disk output.disk");
    assert_eq!(names(editor.request("workspace/symbol", json!({ "query": "Vault" }))), "local.vault");
    assert_eq!(names(editor.request("workspace/symbol", json!({ "query": "stagenet" }))), "stage \"net\"");
}
