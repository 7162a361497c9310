use serde_json::json;

use crate::common::Sandbox;
use crate::common::editor::Editor;

#[test]
fn a_fetched_library_is_noticed_read_and_offered_but_never_edited() {
    let sandbox = Sandbox::new(
        r#"
        //- platform/library/net/main.tf
        locals { cidr=local.size }
        //- platform/library/dns/main.tf
        locals { zone = "example" }
        //- app/library/own/main.tf
        locals { size = 1 }
        output "cidr" { value = local.cidr }
        //- app/recipes/r.hcl
        library "platform" {
          git = "../platform"
          ref = "v1"
        }
        stage "s" { modules = ["own", "platform:net"] }
        "#,
    );
    let cache = sandbox.path("app/cache");
    let sandbox = sandbox.env("ASSEMBLE_CACHE_DIR", cache);
    for command in ["init -q -b main", "add -A", "commit -qm one", "tag v1"] {
        sandbox.git(&format!("-C platform {command}")).succeeds();
    }
    let (mut editor, own) = (Editor::in_folder(&sandbox, "app"), "library/own/main.tf");
    assert_eq!(editor.findings(), ["not-fetched recipes/r.hcl:3"]);
    sandbox.run("-C app fetch").succeeds();
    editor.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
    assert_eq!(editor.findings(), [""; 0]);

    let mut at = editor.at(own, "local.ci|dr");
    let found = editor.request("textDocument/definition", at.clone());
    let fetched = editor.file(found[0]["uri"].as_str().unwrap());
    editor.open(&fetched);
    assert_eq!(editor.findings(), [""; 0]);
    at["newName"] = json!("range");
    assert!(editor.try_request("textDocument/rename", at)["error"]["message"].as_str().unwrap().contains("fetched"));
    assert!(editor.request("textDocument/formatting", json!({ "textDocument": { "uri": found[0]["uri"] } })).is_null());
    ["fmt --check", "fmt --check ."].iter().for_each(|it| _ = sandbox.run(&format!("-C app {it}")).succeeds());

    editor.replace(own, "size = 1", "other = local.zone");
    assert_eq!(
        editor.findings(),
        [format!("undeclared-reference {fetched}:1"), format!("undeclared-reference {own}:1")]
    );
    let at = editor.at(own, "local.z|one");
    assert!(editor.request("textDocument/completion", at).to_string().contains("Add module `platform:dns`"));
    let at = editor.at("recipes/r.hcl", "platform:n|et");
    let module = editor.request("textDocument/definition", at);
    assert_eq!(editor.file(module[0]["uri"].as_str().unwrap()), fetched);
}
