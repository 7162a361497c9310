use serde_json::{Value, json};

use super::{DB, SHOP, shop};
use crate::common::editor::Editor;

/// The fixes for the first finding of a file.
fn fixes(editor: &mut Editor, file: &str) -> Vec<Value> {
    editor.settle();
    let found = editor.diagnostics[file][0].clone();
    let parameters = json!({ "textDocument": { "uri": editor.uri(file) }, "range": found["range"], "context": { "diagnostics": [found] } });
    editor.request("textDocument/codeAction", parameters).as_array().unwrap().clone()
}

#[test]
fn each_quick_fix_takes_its_finding_away() {
    let project = shop();
    let editor = &mut Editor::new(&project);
    for (file, old, new, title) in [
        (
            DB,
            "terraform_data.network.id",
            "local.vault",
            "Add module `backups` to stage `db` of shop@dev and shop@prod",
        ),
        (SHOP, "{ zone =", "{ url = 1, zone =", "Add module `app`"),
        (DB, "var.size", "var.szie", "Change to `var.size`"),
        (DB, "local.gb", "locals.gb", "Change to `local.gb`"),
        (DB, "network.id", "network.outptu", "Change to `output`"),
        (DB, "templatefile", "templatefiel", "Change to `templatefile`"),
        (DB, "motd.tftpl", "modt.tftpl", "Change to `motd.tftpl`"),
        (DB, "triggers_replace", "trigger_replace", "Change to `triggers_replace`"),
        ("library/db/motd.tftpl", "host", "hots", "Change to `host`"),
        (SHOP, "[\"db\"]", "[\"db\", \"backup\"]", "Change to `backups`"),
        (SHOP, "defaults", "defautls", "Change to `defaults`"),
        (DB, "terraform_data.network.id", "var.nothing", "Silence `undeclared-reference`"),
    ] {
        editor.replace(file, old, new);
        let all = fixes(editor, file);
        let fix = all.iter().find(|it| it["title"].as_str().unwrap().starts_with(title));
        editor.apply(&fix.unwrap_or_else(|| panic!("{title}: {all:#?}"))["edit"]);
        assert_eq!(editor.findings(), [""; 0], "{title}");
        editor.texts.clone().keys().for_each(|open| editor.close(open));
    }
}

#[test]
fn no_comment_is_put_into_a_heredoc() {
    let project = shop();
    let editor = &mut Editor::new(&project);
    editor.replace(DB, "terraform_data.network.id", "<<-END\n    a\n    ${var.nothing}\n  END");
    assert_eq!(fixes(editor, DB), [Value::Null; 0]);
}
