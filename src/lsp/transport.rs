//! Messages on a stream. `lsp-server`'s own reader ends at the first malformed one, and this one reads on.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message};
use serde_json::{Value, json};

const LENGTH: &str = "content-length:";
/// Twice the largest file that is parsed, with room for its escapes.
const MAX_LENGTH: u64 = 256 * 1024 * 1024;

/// What is no message, with the `id` that it has, or else null.
pub struct Malformed {
    id: Value,
    code: ErrorCode,
    message: String,
}

impl Malformed {
    pub fn reply(&self, output: &mut dyn Write) -> io::Result<()> {
        let error = json!({ "code": self.code as i32, "message": self.message });
        let body = json!({ "jsonrpc": "2.0", "id": self.id, "error": error }).to_string();
        write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
        output.flush()
    }
}

/// `None` at the end of the stream.
pub fn read(input: &mut impl BufRead) -> Option<Result<Message, Malformed>> {
    let malformed = |code, id, message: String| Some(Err(Malformed { id, code, message }));
    let (mut length, mut has_headers) = (None, false);
    loop {
        let mut line = Vec::new();
        input.read_until(b'\n', &mut line).ok().filter(|read| *read > 0)?;
        let line = String::from_utf8_lossy(&line).trim().to_ascii_lowercase();
        // What is left of a message with a wrong length stands before the next header, on the same line.
        match line.rsplit_once(LENGTH) {
            Some((_, digits)) => length = digits.trim().parse::<u64>().ok(),
            None if line.is_empty() && has_headers => break,
            None => {}
        }
        has_headers |= !line.is_empty();
    }
    let Some(length) = length.filter(|length| *length <= MAX_LENGTH) else {
        return malformed(ErrorCode::ParseError, Value::Null, "this message has no usable `Content-Length`".to_owned());
    };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok().filter(|read| *read as u64 == length)?;
    let value: Value = match serde_json::from_slice(&body) {
        Ok(value) => value,
        Err(error) => {
            return malformed(ErrorCode::ParseError, Value::Null, format!("this message is no JSON: {error}"));
        }
    };
    let (id, is_object) = (value.get("id").cloned(), value.is_object());
    match serde_json::from_value(value) {
        Ok(message) if is_object && (id.is_none() || !matches!(message, Message::Notification(_))) => Some(Ok(message)),
        _ => {
            let id = id.filter(|id| id.is_number() || id.is_string()).unwrap_or_default();
            malformed(ErrorCode::InvalidRequest, id, "this is no request, response or notification".to_owned())
        }
    }
}
