//! `file:` URIs and the paths that they name.

use std::path::{Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use crate::base::files;
use crate::sys::os;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// What some clients leave bare in a URI, though none may hold it.
const ILLEGAL: &AsciiSet = &percent_encoding::CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// `None` for any other scheme, such as that of a file not yet named.
pub fn to_path(uri: &Uri) -> Option<PathBuf> {
    let (scheme, rest) = uri.as_str().split_once(':')?;
    let path = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
    let path = percent_decode_str(path).decode_utf8().ok()?;
    (scheme.eq_ignore_ascii_case("file") && path.starts_with('/'))
        .then(|| files::join(Path::new(""), os::path_from_uri(&path)))
}

pub fn of_path(path: &Path) -> Uri {
    let text = format!("file://{}", utf8_percent_encode(&os::path_in_uri(path), ESCAPED));
    text.parse().expect("an escaped path is a URI")
}

/// Escapes what the URIs in a message's parameters should not have held.
pub fn mend(parameters: &mut Value) {
    match parameters {
        Value::Array(items) => items.iter_mut().for_each(mend),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, value)| match value {
            Value::String(text) if name == "uri" || name == "rootUri" => {
                *text = utf8_percent_encode(text, ILLEGAL).to_string();
            }
            _ => mend(value),
        }),
        _ => {}
    }
}

/// The path with the links resolved in as much of it as exists.
pub fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| in_real_folder(path))
}

/// The same, but a file that is itself a link keeps its name and folder.
pub fn in_real_folder(path: &Path) -> PathBuf {
    path.parent().zip(path.file_name()).map_or_else(|| path.to_path_buf(), |(folder, name)| real(folder).join(name))
}
