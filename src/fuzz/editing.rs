//! The language server, under a series of edits to one file of a small project.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::mpsc;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use super::{POOL, SEPARATOR};
use crate::check::Options;
use crate::lsp::Server;

const FILES: [(&str, &str); 5] = [
    (
        "library/app/main.tf",
        "output \"note\" {\n  value = templatefile(\"${path.module}/note.tftpl\", { n = local.name })\n}\n",
    ),
    ("recipes/app.hcl", "var_files = [\"app.tfvars\"]\nstage \"one\" {\n  modules = [\"base\", \"app\"]\n}\n"),
    ("library/base/main.tf", "variable \"size\" {\n  type = number\n}\n\nlocals {\n  name = \"é😀${var.size}\"\n}\n"),
    ("library/app/note.tftpl", "Hello, ${n}\n"),
    ("app.tfvars", "size = 2\n"),
];
const REQUESTS: [&str; 10] = [
    "codeAction",
    "completion",
    "definition",
    "documentSymbol",
    "formatting",
    "hover",
    "prepareRename",
    "references",
    "rename",
    "signatureHelp",
];

/// The first byte picks the file. Each piece after a separator is an edit, and then a request at its place: a byte
/// each for the line, the column, the lines and columns to delete, and the request, and then the text to put in.
///
/// No request may meet an internal error, and the findings at the end are those of a server that saw only the last text.
pub fn editing(data: &[u8]) {
    let Some((&choice, data)) = data.split_first() else { return };
    let project = tempfile::tempdir().expect("a temporary folder");
    for (name, text) in FILES {
        let path = project.path().join(name);
        fs::create_dir_all(path.parent().expect("a folder")).and_then(|()| fs::write(path, text)).expect("a file");
    }
    let (name, original) = FILES[usize::from(choice) % FILES.len()];
    let (uri, mut text, mut messages) = (uri_of(&project.path().join(name)), original.to_owned(), Vec::new());
    for (version, piece) in data.split(|&byte| byte == SEPARATOR).take(16).enumerate() {
        let Some((&[line, column, size, request], new)) = piece.split_first_chunk() else { continue };
        let start = (usize::from(line % 16), usize::from(column % 64));
        let end = (start.0 + usize::from(size / 64), start.1 + usize::from(size % 16));
        let (new, [from, to]) = (String::from_utf8_lossy(new), [start, end].map(|at| offset(&text, at)));
        text.replace_range(from.min(to)..from.max(to), &new);
        let [start, end] = [start, end].map(|(line, character)| json!({ "line": line, "character": character }));
        let (range, document) = (json!({ "start": start, "end": end }), json!({ "uri": uri, "version": version + 1 }));
        let change = json!({ "textDocument": document, "contentChanges": [{ "range": range, "text": new }] });
        let parameters = json!({
            "textDocument": document, "position": end, "range": range, "newName": "other",
            "context": { "includeDeclaration": true, "diagnostics": [] },
        });
        messages.push(notification("textDocument/didChange", change));
        messages
            .push(question(&format!("textDocument/{}", REQUESTS[usize::from(request) % REQUESTS.len()]), parameters));
    }
    let findings = |text: &str, messages| POOL.install(|| last_findings(project.path(), &uri, text, messages));
    let (mut edited, mut fresh) = (findings(original, messages), findings(&text, Vec::new()));
    [&mut edited, &mut fresh].into_iter().for_each(|all| all.retain(|_, found| *found != json!([])));
    assert_eq!(edited, fresh, "{name} ends as {text:?}");
}

/// The protocol's rule for positions, written apart from the server's.
fn offset(text: &str, (line, column): (usize, usize)) -> usize {
    let (mut lines, mut units) = (0, 0);
    for (at, character) in text.char_indices() {
        units += character.len_utf16();
        if lines == line && (units > column || matches!(character, '\r' | '\n')) {
            return at;
        }
        if character == '\n' || (character == '\r' && !text[at..].starts_with("\r\n")) {
            (lines, units) = (lines + 1, 0);
        }
    }
    text.len()
}

fn uri_of(path: &Path) -> String {
    format!("file://{}", path.display())
}

fn notification(method: &str, parameters: Value) -> Message {
    Notification::new(method.to_owned(), parameters).into()
}

fn question(method: &str, parameters: Value) -> Message {
    Request::new(1.into(), method.to_owned(), parameters).into()
}

/// Opens a document with this text, sends the messages, and gives the last findings of each file.
fn last_findings(project: &Path, uri: &str, text: &str, messages: Vec<Message>) -> BTreeMap<String, Value> {
    let document = json!({ "uri": uri, "languageId": "terraform", "version": 0, "text": text });
    let opening = [
        question("initialize", json!({ "capabilities": {}, "rootUri": uri_of(project) })),
        notification("initialized", json!({})),
        notification("textDocument/didOpen", json!({ "textDocument": document })),
    ];
    // This request waits for all findings.
    let closing = [question("workspace/symbol", json!({ "query": "" }))];
    let (sender, receiver) = mpsc::channel();
    opening.into_iter().chain(messages).chain(closing).for_each(|it| sender.send(Ok(it)).expect("a receiver"));
    drop(sender);
    let mut output = Vec::new();
    Server::new(Options::default(), &mut output).run(&receiver).expect("room in memory");
    let (mut rest, mut findings) = (&output[..], BTreeMap::new());
    while let Some(message) = Message::read(&mut rest).expect("a whole message") {
        let message = json!(message);
        // The server refuses some sound requests, such as the rename of a function.
        assert!(message["error"].is_null() || message["error"]["code"] == -32803, "{message}");
        assert_ne!(message["method"], "window/logMessage", "{message}");
        if message["method"] == "textDocument/publishDiagnostics" {
            findings.insert(message["params"]["uri"].to_string(), message["params"]["diagnostics"].clone());
        }
    }
    findings
}
