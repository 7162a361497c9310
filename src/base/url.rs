//! Keeps the credentials that a URL may hold out of what is shown or stored.

/// The text with each URL's password, token and query taken out. An SSH user's name alone is no secret.
pub fn without_credentials(text: &str) -> String {
    let mut pieces = text.split("://");
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (url, rest) =
            piece.split_at(piece.find(|c: char| c.is_whitespace() || "\"'`".contains(c)).unwrap_or(piece.len()));
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let authority = address.split('/').next().unwrap_or_default();
        // A password may hold a slash that should have been escaped.
        let has_password =
            authority.split_once(':').is_some_and(|(_, port)| !port.is_empty() && port.parse::<u16>().is_err());
        let at = if has_password { address.rfind('@') } else { authority.rfind('@') };
        let user = at
            .filter(|_| kept.ends_with("ssh"))
            .map(|at| format!("{}@", address[..at].split(':').next().unwrap_or_default()));
        let is_plain = |setting: &&str| ["ref=", "depth=", "archive="].iter().any(|name| setting.starts_with(name));
        let query = query.split('&').filter(is_plain).collect::<Vec<_>>().join("&");
        let (address, mark) = (&address[at.map_or(0, |at| at + 1)..], if query.is_empty() { "" } else { "?" });
        kept += &format!("://{}{address}{mark}{query}{rest}", user.unwrap_or_default());
    }
    kept
}

/// Whether a text has a URL with a login in it.
pub fn has_login(text: &str) -> bool {
    text.contains("://") && without_credentials(text).matches(['@', ':']).count() < text.matches(['@', ':']).count()
        || ["token=", "sshkey=", "secret=", "sig="]
            .iter()
            .any(|name| text.contains(name) && !without_credentials(text).contains(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_out_what_may_be_secret_and_nothing_else() {
        let cases = [
            ("https://ci:hunter2@example.com/a.git", "https://example.com/a.git"),
            ("https://hunter2@example.com:8443/a.git", "https://example.com:8443/a.git"),
            ("https://ci:hun/ter@2@example.com/a.git", "https://example.com/a.git"),
            ("ssh://git:hunter2@example.com/a.git", "ssh://git@example.com/a.git"),
            (
                "no 'git::https://example.com/a?token=hunter2&ref=v1': 403",
                "no 'git::https://example.com/a?ref=v1': 403",
            ),
        ];
        for (text, wanted) in cases {
            assert_eq!((without_credentials(text).as_str(), has_login(text)), (wanted, true));
        }
        for text in [
            "git@example.com:a.git",
            "ssh://git@example.com:22/a.git",
            "file:///srv/a@b.git",
            "https://example.com:1/a@b",
        ] {
            assert_eq!((without_credentials(text).as_str(), has_login(text)), (text, false));
        }
    }
}
