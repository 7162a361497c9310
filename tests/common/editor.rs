//! A small client of `assemble lsp`, with its own count of positions.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use super::Sandbox;

pub struct Editor {
    pub server: Child,
    input: ChildStdin,
    output: Receiver<Value>,
    root: PathBuf,
    count: i64,
    /// The open files.
    pub texts: BTreeMap<String, String>,
    pub diagnostics: BTreeMap<String, Vec<Value>>,
    /// The parameters of the server's own requests.
    pub asked: Vec<Value>,
}

pub fn position(text: &str, offset: usize) -> Value {
    let line = text[..offset].rsplit('\n').next().unwrap();
    json!({ "line": text[..offset].matches('\n').count(), "character": line.encode_utf16().count() })
}

fn offset(text: &str, position: &Value) -> usize {
    let start = text.split_inclusive('\n').take(position["line"].as_u64().unwrap() as usize).map(str::len).sum();
    let units: Vec<u16> = text[start..].encode_utf16().take(position["character"].as_u64().unwrap() as usize).collect();
    start + String::from_utf16(&units).unwrap().len()
}

/// `text` with a list of the protocol's edits made.
pub fn edited(text: &str, edits: &Value) -> String {
    let ends = |edit: &Value| ["start", "end"].map(|end| offset(text, &edit["range"][end]));
    let mut edits: Vec<_> =
        edits.as_array().unwrap().iter().map(|it| (ends(it), it["newText"].as_str().unwrap())).collect();
    edits.sort_by_key(|(ends, _)| *ends);
    let mut text = text.to_owned();
    edits.into_iter().rev().for_each(|([start, end], new)| text.replace_range(start..end, new));
    text
}

fn read(output: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        output.read_line(&mut header).ok().filter(|read| *read > 0)?;
    }
    let length = header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap();
    let mut body = vec![0; length];
    Read::read_exact(output, &mut body).ok()?;
    Some(serde_json::from_slice(&body).unwrap())
}

impl Editor {
    /// A server that has not been initialized.
    pub fn bare(sandbox: &Sandbox, folder: &str) -> Self {
        let mut server = sandbox.command("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, mut stdout) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let (sender, output) = channel();
        std::thread::spawn(move || std::iter::from_fn(|| read(&mut stdout)).try_for_each(|it| sender.send(it)));
        let (texts, diagnostics, asked) = Default::default();
        Self { server, input, output, root: sandbox.path(folder), count: 0, texts, diagnostics, asked }
    }

    pub fn new(sandbox: &Sandbox) -> Self {
        Self::in_folder(sandbox, "")
    }

    pub fn in_folder(sandbox: &Sandbox, folder: &str) -> Self {
        let mut editor = Self::bare(sandbox, folder);
        let capabilities = json!({ "textDocument": {
            "hover": { "contentFormat": ["markdown"] },
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
            "publishDiagnostics": { "relatedInformation": true },
        } });
        editor.request("initialize", json!({ "rootUri": editor.uri(""), "capabilities": capabilities }));
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, file: &str) -> String {
        let path = self.root.join(file);
        let parts = path.to_str().unwrap().split('/').map(|it| utf8_percent_encode(it, NON_ALPHANUMERIC).to_string());
        format!("file://{}", parts.collect::<Vec<_>>().join("/"))
    }

    pub fn file(&self, uri: &str) -> String {
        let path = percent_decode_str(uri.strip_prefix("file://").unwrap()).decode_utf8().unwrap();
        pathdiff::diff_paths(&*path, &self.root).unwrap().display().to_string()
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.input.write_all(bytes).unwrap();
    }

    pub fn send(&mut self, body: &str) {
        self.write(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    /// Takes in the next message, whatever it is.
    pub fn receive(&mut self) -> Value {
        let message = self.output.recv_timeout(Duration::from_secs(120)).expect("the server answers");
        if message["method"] == "textDocument/publishDiagnostics" {
            let file = self.file(message["params"]["uri"].as_str().unwrap());
            self.diagnostics.insert(file, message["params"]["diagnostics"].as_array().unwrap().clone());
        } else if message["method"].is_string() && !message["id"].is_null() {
            self.asked.push(message["params"].clone());
        }
        message
    }

    pub fn response(&mut self) -> Value {
        std::iter::repeat_with(|| self.receive()).find(|message| message["method"].is_null()).unwrap()
    }

    pub fn ask(&mut self, method: &str, params: Value) {
        self.count += 1;
        self.send(&json!({ "jsonrpc": "2.0", "id": self.count, "method": method, "params": params }).to_string());
    }

    pub fn try_request(&mut self, method: &str, params: Value) -> Value {
        self.ask(method, params);
        self.response()
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.try_request(method, params);
        assert!(response["error"].is_null(), "{method}: {response}");
        response["result"].take()
    }

    pub fn text(&self, file: &str) -> String {
        self.texts
            .get(file)
            .cloned()
            .unwrap_or_else(|| std::fs::read_to_string(self.root.join(file)).unwrap_or_default())
    }

    pub fn open(&mut self, file: &str) {
        if !self.texts.contains_key(file) {
            let text = self.text(file);
            let document = json!({ "uri": self.uri(file), "languageId": "terraform", "version": 0, "text": text });
            self.notify("textDocument/didOpen", json!({ "textDocument": document }));
            self.texts.insert(file.to_owned(), text);
        }
    }

    pub fn close(&mut self, file: &str) {
        self.texts.remove(file);
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(file) } }));
    }

    /// Gives the new version.
    pub fn splice(&mut self, file: &str, range: std::ops::Range<usize>, new: &str) -> i64 {
        self.open(file);
        let text = self.texts.get_mut(file).unwrap();
        let change =
            json!({ "range": { "start": position(text, range.start), "end": position(text, range.end) }, "text": new });
        text.replace_range(range, new);
        self.count += 1;
        let document = json!({ "uri": self.uri(file), "version": self.count });
        self.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": [change] }));
        self.count
    }

    #[track_caller]
    pub fn replace(&mut self, file: &str, old: &str, new: &str) {
        let start = self.text(file).find(old).unwrap_or_else(|| panic!("{file} has no `{old}`"));
        self.splice(file, start..start + old.len(), new);
    }

    pub fn set(&mut self, file: &str, text: &str) {
        self.splice(file, 0..self.text(file).len(), text);
    }

    pub fn apply(&mut self, edit: &Value) {
        for (uri, edits) in edit["changes"].as_object().unwrap() {
            let file = self.file(uri);
            self.set(&file, &edited(&self.text(&file), edits));
        }
    }

    /// The parameters for the place that `|` marks in an excerpt of the file.
    #[track_caller]
    pub fn at(&mut self, file: &str, marked: &str) -> Value {
        self.open(file);
        let text = self.text(file);
        let start = text.find(&marked.replace('|', "")).unwrap_or_else(|| panic!("{file} has no `{marked}`"));
        json!({ "textDocument": { "uri": self.uri(file) }, "position": position(&text, start + marked.find('|').unwrap()) })
    }

    /// The server finishes its checks before it answers a request that it does not know.
    pub fn settle(&mut self) {
        assert_eq!(self.try_request("$/wait", Value::Null)["error"]["code"], -32601);
    }

    /// Each finding, as `code file:line`.
    pub fn findings(&mut self) -> Vec<String> {
        self.settle();
        let brief = |file: &str, it: &Value| {
            format!("{} {file}:{}", it["code"].as_str().unwrap(), it["range"]["start"]["line"].as_u64().unwrap() + 1)
        };
        self.diagnostics.iter().flat_map(|(file, all)| all.iter().map(move |it| brief(file, it))).collect()
    }

    /// The text in a range of a file.
    pub fn excerpt(&self, file: &str, range: &Value) -> String {
        let text = self.text(file);
        text[offset(&text, &range["start"])..offset(&text, &range["end"])].to_owned()
    }

    /// Empties a file and types it again, `stride` characters at a time, asking for completion and hover after each.
    /// Gives how often it asked.
    pub fn retype(&mut self, file: &str, stride: usize) -> usize {
        let characters: Vec<char> = self.text(file).chars().collect();
        self.set(file, "");
        // The requests go out in bursts, as from a fast typist, so the server checks little in between.
        for burst in characters.chunks(stride * 64) {
            for piece in burst.chunks(stride) {
                let end = self.texts[file].len();
                self.splice(file, end..end, &String::from_iter(piece));
                let text = &self.texts[file];
                let at = json!({ "textDocument": { "uri": self.uri(file) }, "position": position(text, text.len()) });
                self.ask("textDocument/completion", at.clone());
                self.ask("textDocument/hover", at);
            }
            for _ in 0..burst.chunks(stride).count() * 2 {
                let response = self.response();
                assert!(response["error"].is_null(), "{response} in {file}, by the end of:\n{}", self.texts[file]);
            }
            let mut shown = self.diagnostics.values().flatten();
            assert!(
                shown.all(|it| !it["message"].as_str().unwrap().contains("internal error")),
                "{}",
                self.texts[file]
            );
        }
        self.close(file);
        characters.chunks(stride).count()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

impl Sandbox {
    /// The files of the library and the recipes, less the stored schemas, which nobody types.
    pub fn sources(&self) -> Vec<String> {
        let files =
            ["library", "recipes"].map(|top| self.tree(top).into_keys().map(move |file| format!("{top}/{file}")));
        files.into_iter().flatten().filter(|file| !file.ends_with(".schema")).collect()
    }
}
