use serde_json::{Value, json};

use super::{DB, shop};
use crate::common::Sandbox;
use crate::common::editor::{Editor, edited};

#[test]
fn each_malformed_message_gets_an_error_and_the_server_goes_on() {
    let project = shop();
    let mut editor = Editor::bare(&project, "");
    assert_eq!(editor.try_request("textDocument/hover", json!({}))["error"]["code"], -32002);
    editor.request("initialize", json!({ "rootUri": null, "capabilities": { "textDocument": 7 } }));
    for (body, id, code) in [
        ("{ not json", Value::Null, -32700),
        ("[1, 2]", Value::Null, -32600),
        (r#"{"jsonrpc":"2.0","id":"a"}"#, json!("a"), -32600),
        (r#"{"jsonrpc":"2.0","id":{},"method":"shutdown"}"#, Value::Null, -32600),
        (r#"{"jsonrpc":"2.0","id":8,"method":"textDocument/hover","params":{"position":"x"}}"#, json!(8), -32602),
        (r#"{"jsonrpc":"2.0","id":9,"method":"initialize"}"#, json!(9), -32600),
    ] {
        editor.send(body);
        let response = editor.response();
        assert_eq!((&response["id"], &response["error"]["code"]), (&id, &json!(code)), "{body}");
    }
    for bytes in [
        &b"Content-Type: text\r\n\r\n{}"[..],
        b"Content-Length: 2\r\n\r\n\xff\xfe",
        b"Content-Length: 3\r\n\r\n{\"a\":1}",
    ] {
        editor.write(bytes);
        assert_eq!(editor.response()["error"]["code"], -32700);
    }
    editor.notify("textDocument/didChange", json!({ "textDocument": 1 }));
    let nameless = json!({ "textDocument": { "uri": "untitled:1" }, "position": { "line": 0, "character": 0 } });
    assert_eq!(editor.request("textDocument/hover", nameless), Value::Null);
    let mut at = editor.at(DB, "var.si|ze");
    assert!(editor.request("textDocument/hover", at.clone()).is_object());
    at["position"] = json!({ "line": 9999, "character": 9999 });
    assert_eq!(editor.request("textDocument/hover", at), Value::Null);

    editor.request("shutdown", Value::Null);
    assert_eq!(editor.try_request("workspace/symbol", json!({ "query": "" }))["error"]["code"], -32600);
    editor.notify("exit", Value::Null);
    assert!(editor.server.wait().unwrap().success());
}

#[test]
fn leaving_without_a_shutdown_fails() {
    let project = shop();
    let mut editor = Editor::new(&project);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(1));
}

#[test]
fn positions_are_right_with_astral_characters_crlf_a_byte_order_mark_and_odd_paths() {
    let sandbox = Sandbox::new("//- mon projet é/recipes/r.hcl\nstage \"s\" { modules = [\"a b/ü\"] }");
    let file = "library/a b/ü/main.tf";
    let text = "\u{feff}locals { a = [\"😀é\", local.bb] }\r\n\r\nresource \"terraform_data\" \"r\" {}\r\nlocals { b = \"😀\" }";
    sandbox.write(&format!("mon projet é/{file}"), text);
    sandbox.link("link", "mon projet é");
    for folder in ["mon projet é", "link"] {
        let mut editor = Editor::in_folder(&sandbox, folder);
        assert_eq!(editor.findings(), [format!("undeclared-reference {file}:1")]);
        editor.open(file);
        editor.settle();
        assert_eq!(editor.excerpt(file, &editor.diagnostics[file][0]["range"]), "local.bb");
        editor.replace(file, "local.bb", "local.b");
        assert_eq!(editor.findings(), [""; 0]);
        for (marked, name) in [("local.|b]", "c"), ("\"|r\"", "s")] {
            let mut at = editor.at(file, marked);
            at["newName"] = json!(name);
            let edit = editor.request("textDocument/rename", at);
            editor.apply(&edit);
        }
        let moved = "\"s\" {}\r\n\r\nmoved {\r\n  from = terraform_data.r\r\n  to   = terraform_data.s\r\n}";
        assert_eq!(
            editor.text(file),
            text.replace("local.bb", "local.c").replace("{ b", "{ c").replace("\"r\" {}", moved)
        );
    }
}

#[test]
fn formatting_edits_only_the_lines_that_change_and_leaves_a_broken_file() {
    let project = shop();
    let mut editor = Editor::new(&project);
    let clean = editor.text(DB);
    let ask = |editor: &mut Editor| {
        let options = json!({ "tabSize": 8, "insertSpaces": false });
        editor.request(
            "textDocument/formatting",
            json!({ "textDocument": { "uri": editor.uri(DB) }, "options": options }),
        )
    };
    editor.replace(DB, "  gb     = local.gb", "gb=\"${local.gb}\"");
    let edits = ask(&mut editor);
    assert_eq!((edits.as_array().unwrap().len(), edited(&editor.text(DB), &edits)), (1, clean));
    editor.replace(DB, "locals {", "locals {{");
    assert_eq!(ask(&mut editor), Value::Null);
}

#[test]
#[cfg(target_os = "linux")]
fn the_server_takes_no_huge_pages() {
    let project = shop();
    let editor = Editor::new(&project);
    let status = std::fs::read_to_string(format!("/proc/{}/status", editor.server.id())).unwrap();
    assert!(!status.contains("THP_enabled:\t1"), "{status}");
}
