//! Cuts a generated file where the text of one module ends and another's begins, from its bytes alone.
//!
//! Locks hold the hashes of these parts, so a later release must cut the files of this one in the same places.

use crate::project::library;

/// In the heading of a file of another library, it stands before the commit.
pub const AT_COMMIT: &str = " at commit ";

pub struct Part<'b> {
    /// One line that says what it is. The first part has none.
    pub label: String,
    pub bytes: &'b [u8],
}

/// The parts of a file with LF line ends. Only the numbered files have more than one.
pub fn of<'b>(path: &str, bytes: &'b [u8]) -> Vec<Part<'b>> {
    let is_numbered = path.starts_with(|c: char| c.is_ascii_digit()) && !path.contains('/');
    let text = Some(bytes).filter(|_| is_numbered).and_then(|bytes| str::from_utf8(bytes).ok()).unwrap_or_default();
    let mut parts = vec![Part { label: String::new(), bytes }];
    let (mut at, mut is_after_blank, mut in_providers) = (0, false, false);
    for line in text.split_inclusive('\n') {
        let words = line.trim_end();
        let start = match heading(words) {
            // The blank line goes with what follows it, so that a part is the same whether or not it is the last.
            Some(label) if is_after_blank => Some((at - 1, label.to_owned())),
            _ if in_providers && words == "  }" => Some((at, "the other settings".to_owned())),
            _ if in_providers => provider(words).map(|name| (at, format!("provider {name}"))),
            _ => None,
        };
        if let (Some((start, label)), Some(last)) = (start, parts.last_mut()) {
            last.bytes = &last.bytes[..last.bytes.len() - (bytes.len() - start)];
            parts.push(Part { label: label.replace(char::is_control, " "), bytes: &bytes[start..] });
        }
        in_providers = words == "  required_providers {" || (in_providers && words != "  }");
        (at, is_after_blank) = (at + line.len(), line == "\n");
    }
    parts
}

/// The path in a label that names a file of the library.
pub fn library_file(label: &str) -> Option<&str> {
    label.strip_prefix(library::FOLDER)?.starts_with('/').then_some(label)
}

/// The label of a comment that the generator puts above a library file, a binding or an output.
fn heading(line: &str) -> Option<&str> {
    let comment = line.strip_prefix("# ")?;
    let file = || {
        let label = comment.strip_prefix("--- ")?.strip_suffix(" ---")?;
        let of_other =
            label.rsplit_once(AT_COMMIT).filter(|(name, commit)| library::split(name).is_some() && commit.len() >= 40);
        library_file(label).or(of_other.map(|(name, _)| name))
    };
    let is_generated = comment.ends_with(" binds it.") || comment.contains("`, for the recipe to read.");
    file().or_else(|| comment.split('`').nth(1).filter(|name| is_generated && !name.is_empty()))
}

/// The name of the entry of `required_providers` that a line begins.
fn provider(line: &str) -> Option<&str> {
    let (name, _) = line.strip_prefix("    ")?.split_once(' ')?;
    Some(name).filter(|name| !name.is_empty())
}
