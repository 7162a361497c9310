//! The loop: messages first, then stale roots, and when there is neither, a look at the disk.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::{self as lsp, Position, TextDocumentPositionParams, Uri};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::capabilities::{self, Client};
use super::diagnostics::{self, Shown};
use super::document::Document;
use super::session::Session;
use super::transport::Malformed;
use super::view::View;
use super::{actions, completion, definition, formatting, functions, hover, rename, symbols, uri};
use crate::base::files::Files;
use crate::base::source::MAX_FILE_SIZE;
use crate::check::Options;
use crate::sys::Disk;

/// The least time between two looks at the disk.
const LOOK_INTERVAL: Duration = Duration::from_millis(400);
/// On a large project the wait is this many times as long as a look takes.
const LOOK_RATIO: u32 = 40;

struct Failure(ErrorCode, String);

/// Why a sound request cannot be met, in words for the user.
impl From<String> for Failure {
    fn from(reason: String) -> Self {
        Self(ErrorCode::RequestFailed, reason)
    }
}

#[derive(PartialEq, Eq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

pub struct Server<'o> {
    output: &'o mut dyn Write,
    outbox: Vec<Message>,
    phase: Phase,
    session: Session,
    shown: Shown,
    /// The documents that were opened or edited since their findings were last complete.
    edited: BTreeSet<PathBuf>,
    /// The one whose first findings are still to be shown.
    focus: Option<PathBuf>,
    /// More has happened than edits to the documents of `edited`.
    has_news: bool,
    next_look: Instant,
    requests_sent: i32,
}

fn parse<P: DeserializeOwned>(parameters: Value) -> Result<P, Failure> {
    // serde's own message would quote the value.
    let wrong = |_| Failure(ErrorCode::InvalidParams, "these are not the parameters that the method takes".to_owned());
    serde_json::from_value(parameters).map_err(wrong)
}

fn path_of(uri: &Uri) -> Option<PathBuf> {
    uri::to_path(uri).map(|path| uri::in_real_folder(&path))
}

fn guarded<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    let panicked = |_| Err(Failure(ErrorCode::InternalError, "an internal error stopped this request".to_owned()));
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked)
}

impl<'o> Server<'o> {
    pub fn new(options: Options, output: &'o mut dyn Write) -> Self {
        Self {
            output,
            outbox: Vec::new(),
            phase: Phase::Starting,
            session: Session { options, ..Session::default() },
            shown: Shown::default(),
            edited: BTreeSet::new(),
            focus: None,
            has_news: false,
            next_look: Instant::now(),
            requests_sent: 0,
        }
    }

    /// Tells whether the client shut the server down before it left.
    pub fn run(&mut self, messages: &Receiver<Result<Message, Malformed>>) -> io::Result<bool> {
        loop {
            let wait =
                if self.has_work() { Duration::ZERO } else { self.next_look.saturating_duration_since(Instant::now()) };
            match messages.recv_timeout(wait) {
                Ok(Ok(Message::Notification(Notification { method, .. }))) if method == "exit" => break,
                Ok(Ok(Message::Notification(notification))) => self.notified(notification),
                Ok(Ok(Message::Request(request))) => self.requested(request),
                Ok(Ok(Message::Response(_))) => {}
                Ok(Err(malformed)) => malformed.reply(self.output)?,
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => self.unasked(),
            }
            self.outbox.drain(..).try_for_each(|message| message.write(&mut self.output))?;
            if !self.has_work() {
                self.session.areas.iter_mut().for_each(|area| area.free_retired());
            }
        }
        Ok(self.phase == Phase::ShutDown)
    }

    fn has_work(&self) -> bool {
        self.phase == Phase::Serving && (self.has_news || !self.edited.is_empty())
    }

    fn unasked(&mut self) {
        let done = guarded(|| {
            if self.has_work() {
                self.step()
            } else {
                self.look_at_disk()
            }
            Ok(())
        });
        if done.is_err() {
            // The next edit starts afresh. Trying at once would only fail again.
            (self.has_news, self.next_look) = (false, Instant::now() + LOOK_INTERVAL * LOOK_RATIO);
            self.edited.clear();
            self.session.areas.clear();
        }
    }

    fn look_at_disk(&mut self) {
        let start = Instant::now();
        if self.phase == Phase::Serving {
            let Session { areas, documents, .. } = &mut self.session;
            areas.iter_mut().for_each(|area| self.has_news |= area.look_at_disk(documents));
            self.has_news |= self.session.update_areas();
        }
        let taken = if self.has_news { Duration::ZERO } else { start.elapsed() };
        self.next_look = Instant::now() + LOOK_INTERVAL.max(taken * LOOK_RATIO);
    }

    /// Checks a few roots, and shows the findings if they are complete or are an edit's first.
    fn step(&mut self) {
        let Session { areas, documents, options, .. } = &mut self.session;
        let focus = self.focus.take().and_then(|path| documents.get(&path));
        let mut waiting: Vec<_> = areas.iter_mut().filter(|area| !area.ledger.is_settled()).collect();
        waiting.sort_by_key(|area| !focus.is_some_and(|document| document.path.starts_with(&area.root)));
        waiting.iter_mut().take(1).for_each(|area| area.step(focus, options));
        let focus = focus.map(|document| document.path.clone());
        let is_settled = self.session.areas.iter().all(|area| area.ledger.is_settled());
        let published = match focus {
            _ if is_settled && self.has_news && self.session.update_areas() => return,
            _ if is_settled => {
                self.has_news = false;
                self.shown.all(&self.session, &std::mem::take(&mut self.edited))
            }
            Some(path) if !self.has_news => self.shown.one(&self.session, &path),
            _ => return,
        };
        let notify = |it| Notification::new(diagnostics::METHOD.to_owned(), it).into();
        self.outbox.extend(published.into_iter().map(notify));
    }

    fn settle(&mut self) {
        self.focus = None;
        while self.has_work() {
            self.step();
        }
    }

    fn notified(&mut self, Notification { method, mut params }: Notification) {
        uri::mend(&mut params);
        if self.phase == Phase::Serving
            && let Err(Failure(code, reason)) = guarded(|| self.heed(&method, params))
        {
            if matches!(code, ErrorCode::InternalError) {
                // The ledgers may have missed the change.
                self.session.areas.clear();
                self.has_news = true;
            }
            let message = json!({ "type": 1, "message": format!("`{method}` was passed over: {reason}") });
            self.outbox.push(Notification::new("window/logMessage".to_owned(), message).into());
        }
    }

    fn heed(&mut self, method: &str, parameters: Value) -> Result<(), Failure> {
        match method {
            "textDocument/didOpen" => {
                let lsp::TextDocumentItem { uri, version, text, .. } =
                    parse::<lsp::DidOpenTextDocumentParams>(parameters)?.text_document;
                let Some(path) = path_of(&uri) else { return Ok(()) };
                self.look_at_disk();
                self.session.documents.insert(path.clone(), Document::new(uri, path.clone(), version, text));
                self.document_changed(path);
                self.session.update_areas();
                self.has_news = true;
            }
            "textDocument/didChange" => {
                let lsp::DidChangeTextDocumentParams { text_document, content_changes } = parse(parameters)?;
                let Some(document) = path_of(&text_document.uri).and_then(|it| self.session.documents.get_mut(&it))
                else {
                    return Ok(());
                };
                document.change(text_document.version, content_changes);
                let path = document.path.clone();
                self.has_news |= self.session.areas.is_empty()
                    || path.extension().is_some_and(|it| it == "hcl") && self.has_plain_folders();
                self.document_changed(path);
            }
            "textDocument/didClose" => {
                let closed = parse::<lsp::DidCloseTextDocumentParams>(parameters)?.text_document;
                let Some(path) = path_of(&closed.uri) else { return Ok(()) };
                self.look_at_disk();
                self.session.documents.remove(&path);
                self.document_changed(path);
                self.has_news = true;
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => self.look_at_disk(),
            "workspace/didChangeWorkspaceFolders" => {
                let event = parse::<lsp::DidChangeWorkspaceFoldersParams>(parameters)?.event;
                let [added, removed] =
                    [event.added, event.removed].map(|all| all.into_iter().filter_map(|it| uri::to_path(&it.uri)));
                removed.for_each(|path| self.session.folders.retain(|(_, known)| *known != path));
                self.add_folders(added);
            }
            "initialized" => self.has_news = true,
            _ => {}
        }
        Ok(())
    }

    /// An edit to a manifest may make one of them a part of a project.
    fn has_plain_folders(&self) -> bool {
        self.session.areas.iter().any(|area| !area.is_project)
    }

    fn add_folders(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.session.folders.extend(paths.into_iter().map(|path| (uri::real(&path), path)));
        self.has_news = true;
    }

    fn document_changed(&mut self, path: PathBuf) {
        let (Session { areas, documents, .. }, real) = (&mut self.session, uri::real(&path));
        areas.iter_mut().for_each(|area| area.edited(&path, &real, documents));
        self.edited.insert(path.clone());
        self.focus = Some(path);
    }

    fn requested(&mut self, Request { id, method, mut params }: Request) {
        uri::mend(&mut params);
        let response = match guarded(|| self.answer(&method, params)) {
            Ok(result) => Response::new_ok(id, result),
            Err(Failure(code, message)) => Response::new_err(id, code as i32, message),
        };
        self.outbox.push(response.into());
    }

    fn answer(&mut self, method: &str, parameters: Value) -> Result<Value, Failure> {
        let refuse = |code, message: &str| Err(Failure(code, message.to_owned()));
        match (&self.phase, method) {
            (Phase::Starting, "initialize") => {
                (self.phase, self.session.client) = (Phase::Serving, Client::of(&parameters));
                self.add_folders(capabilities::folders(&parameters));
                // Nothing may be sent before the client says `initialized`.
                self.has_news = false;
                self.next_look = Instant::now() + LOOK_INTERVAL;
                Ok(capabilities::of_server())
            }
            (Phase::Starting, _) => refuse(ErrorCode::ServerNotInitialized, "`initialize` must come first"),
            (Phase::ShutDown, _) => refuse(ErrorCode::InvalidRequest, "the server is shut down"),
            (_, "initialize") => refuse(ErrorCode::InvalidRequest, "the server is initialized already"),
            (_, "shutdown") => {
                self.phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            (_, "textDocument/completion") => self.while_typing(parse(parameters)?, completion::complete),
            (_, "textDocument/hover") => self.while_typing(parse(parameters)?, hover::hover),
            (_, "textDocument/signatureHelp") => self.while_typing(parse(parameters)?, functions::signature_help),
            (_, "textDocument/documentSymbol") => {
                let document = parse::<lsp::DocumentSymbolParams>(parameters)?.text_document;
                self.with_document(&document.uri, |session, document| Ok(symbols::of_document(session, document)))
            }
            _ => {
                self.settle();
                self.answer_settled(method, parameters)
            }
        }
    }

    fn answer_settled(&mut self, method: &str, parameters: Value) -> Result<Value, Failure> {
        match method {
            "textDocument/definition" => self.at(parse(parameters)?, |view| Ok(definition::definition(view))),
            "textDocument/references" => {
                let lsp::ReferenceParams { text_document_position, context, .. } = parse(parameters)?;
                self.at(text_document_position, |view| Ok(definition::references(view, context.include_declaration)))
            }
            "textDocument/prepareRename" => self.at(parse(parameters)?, rename::prepare),
            "textDocument/rename" => {
                let lsp::RenameParams { text_document_position, new_name, .. } = parse(parameters)?;
                // Edits made from an old reading of a file would damage it.
                self.look_at_disk();
                self.settle();
                self.at(text_document_position, |view| rename::rename(view, &new_name))
            }
            "textDocument/codeAction" => {
                let lsp::CodeActionParams { text_document, range, context, .. } = parse(parameters)?;
                let position = TextDocumentPositionParams::new(text_document, Position::default());
                self.at(position, |view| Ok(actions::quick_fixes(view, range, &context)))
            }
            "textDocument/formatting" => {
                let document = parse::<lsp::DocumentSymbolParams>(parameters)?.text_document;
                self.with_document(&document.uri, |session, document| Ok(formatting::edits(session, document)))
            }
            "workspace/symbol" => {
                let query = parse::<lsp::WorkspaceSymbolParams>(parameters)?.query;
                Ok(json!(symbols::of_workspace(&self.session, &query)))
            }
            "workspace/executeCommand" => {
                let lsp::ExecuteCommandParams { command, arguments, .. } = parse(parameters)?;
                if command != actions::ADD_MODULE {
                    return Err(Failure(ErrorCode::InvalidParams, format!("there is no command `{command}`")));
                }
                let addition: actions::Addition = parse(arguments.into_iter().next().unwrap_or_default())?;
                self.requests_sent += 1;
                let request =
                    |edit| Request::new(self.requests_sent.into(), "workspace/applyEdit".to_owned(), edit).into();
                self.outbox.extend(addition.request(&self.session).map(request));
                Ok(Value::Null)
            }
            _ => Err(Failure(ErrorCode::MethodNotFound, format!("there is no method `{method}`"))),
        }
    }

    /// These requests do not wait for the findings of edits to their own document.
    fn while_typing<T: Serialize>(
        &mut self,
        position: TextDocumentPositionParams,
        ask: fn(&View) -> T,
    ) -> Result<Value, Failure> {
        let path = path_of(&position.text_document.uri);
        if self.has_news || self.edited.iter().any(|edited| Some(edited) != path.as_ref()) {
            self.settle();
        }
        self.at(position, |view| Ok(ask(view)))
    }

    fn at<T: Serialize>(
        &self,
        at: TextDocumentPositionParams,
        ask: impl FnOnce(&View) -> Result<T, String>,
    ) -> Result<Value, Failure> {
        self.with_document(&at.text_document.uri, |session, document| {
            View::new(session, document, at.position).map(|view| ask(&view)).transpose()
        })
    }

    /// A document that is not open is read from the disk. One that cannot be has the answer null.
    fn with_document<T: Serialize>(
        &self,
        uri: &Uri,
        ask: impl FnOnce(&Session, &Document) -> Result<T, String>,
    ) -> Result<Value, Failure> {
        let Some(path) = path_of(uri) else { return Ok(Value::Null) };
        if let Some(document) = self.session.documents.get(&path) {
            return Ok(json!(ask(&self.session, document)?));
        }
        let text = Disk::default().read(&path, MAX_FILE_SIZE).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        let Some(text) = text else { return Ok(Value::Null) };
        let text = text.trim_start_matches('\u{feff}').to_owned();
        Ok(json!(ask(&self.session, &Document::new(uri.clone(), path, 0, text))?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_internal_error_that_does_not_quote_it() {
        let Err(Failure(code, message)) = guarded::<()>(|| panic!("a secret")) else { unreachable!() };
        assert_eq!((code as i32, message.contains("secret")), (-32603, false));
    }
}
