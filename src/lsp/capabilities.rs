//! What each side can do.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::actions::ADD_MODULE;
use super::uri;

/// Read by name from the JSON, so that an odd field elsewhere in a client's capabilities does no harm.
#[derive(Default)]
pub struct Client {
    pub hovers_markdown: bool,
    pub nests_symbols: bool,
    pub takes_related: bool,
}

impl Client {
    pub fn of(parameters: &Value) -> Self {
        let get = |pointer: &str| parameters.pointer(&format!("/capabilities/{pointer}"));
        let has = |pointer| get(pointer) == Some(&Value::Bool(true));
        let formats = get("textDocument/hover/contentFormat").and_then(Value::as_array);
        Self {
            hovers_markdown: formats.is_some_and(|formats| formats.contains(&json!("markdown"))),
            nests_symbols: has("textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            takes_related: has("textDocument/publishDiagnostics/relatedInformation"),
        }
    }
}

/// The folders that `initialize` names, in any of the three ways that the protocol has had.
pub fn folders(parameters: &Value) -> Vec<PathBuf> {
    let path = |uri: &Value| uri::to_path(&uri.as_str()?.parse().ok()?);
    let listed =
        parameters["workspaceFolders"].as_array().into_iter().flatten().filter_map(|folder| path(&folder["uri"]));
    let root = path(&parameters["rootUri"]).or_else(|| parameters["rootPath"].as_str().map(PathBuf::from));
    let listed: Vec<PathBuf> = listed.collect();
    if listed.is_empty() { root.into_iter().collect() } else { listed }
}

pub fn of_server() -> Value {
    json!({
        "serverInfo": { "name": "assemble", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "positionEncoding": "utf-16",
            "textDocumentSync": { "openClose": true, "change": 2, "save": { "includeText": false } },
            "completionProvider": { "triggerCharacters": [".", "\"", "/"] },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "renameProvider": { "prepareProvider": true },
            "documentSymbolProvider": true,
            "workspaceSymbolProvider": true,
            "documentFormattingProvider": true,
            "codeActionProvider": { "codeActionKinds": ["quickfix"] },
            "executeCommandProvider": { "commands": [ADD_MODULE] },
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        },
    })
}
