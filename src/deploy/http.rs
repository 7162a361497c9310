//! One `GET` for its status, with redirects, proxies and credentials as curl treats them.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use ureq::http::{StatusCode, Uri};

use super::proxy;
use crate::sys::os;

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 10;

/// A status, and where a redirect leads.
type Answer = (StatusCode, Option<String>);

pub fn connect(address: &str) -> std::io::Result<TcpStream> {
    let mut outcome = Err(std::io::Error::other("the name has no address"));
    for address in address.to_socket_addrs()? {
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, TIMEOUT));
    }
    outcome
}

/// The host and the port, as they are written.
pub fn host(url: &Uri) -> &str {
    url.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default()
}

pub fn origin(url: &Uri) -> String {
    format!("{}://{}", url.scheme_str().unwrap_or_default(), host(url))
}

/// The header's value for the user and password in a URL.
fn credentials(url: &Uri) -> Option<String> {
    let (written, _) = url.authority()?.as_str().rsplit_once('@')?;
    let mut pair: Vec<u8> = percent_decode_str(written).collect();
    pair.extend((!written.contains(':')).then_some(b':'));
    Some(format!("Basic {}", STANDARD.encode(pair)))
}

pub fn status(first: &Uri) -> Result<StatusCode> {
    let mut url = first.clone();
    for _ in 0..=MAX_REDIRECTS {
        // A redirect to another server does not take the password along.
        let login = credentials(&url).or_else(|| credentials(first).filter(|_| origin(&url) == origin(first)));
        let answer = match proxy::for_url(&url, |name| std::env::var(name).ok()) {
            None => get(&url, login, None),
            Some((name, proxy)) => {
                through(&proxy, &url, login).with_context(|| format!("through the proxy in `{name}`"))
            }
        };
        match answer? {
            (status, Some(location)) if status.is_redirection() => url = resolved(&url, &location)?,
            (status, _) => return Ok(status),
        }
    }
    bail!("too many redirects")
}

fn bare(url: &Uri) -> String {
    format!("{}{}{}", origin(url), url.path(), url.query().map(|query| format!("?{query}")).unwrap_or_default())
}

fn resolved(base: &Uri, location: &str) -> Result<Uri> {
    let start = match location.chars().next() {
        _ if location.starts_with("//") => format!("{}:", base.scheme_str().unwrap_or_default()),
        Some('/') => origin(base),
        Some('?') => origin(base) + base.path(),
        _ if location.starts_with("http://") || location.starts_with("https://") => String::new(),
        _ => format!("{}{}/", origin(base), base.path().rsplit_once('/').map_or("", |(folder, _)| folder)),
    };
    (start + location).parse().ok().context("a redirect leads to no URL")
}

fn get(url: &Uri, login: Option<String>, proxy: Option<ureq::Proxy>) -> Result<Answer> {
    let settings = ureq::Agent::config_builder()
        .timeout_global(Some(TIMEOUT))
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(proxy)
        .tls_config(os::tls());
    let request = settings.build().new_agent().get(bare(url));
    let response = login.into_iter().fold(request, |request, login| request.header("Authorization", login)).call()?;
    let location = response.headers().get("Location").and_then(|value| value.to_str().ok());
    Ok((response.status(), location.map(str::to_owned)))
}

/// ureq would ask for a tunnel even for plain HTTP, which most proxies refuse for any port but 443.
fn through(proxy: &str, url: &Uri, login: Option<String>) -> Result<Answer> {
    let address: Uri = proxy.parse().ok().context("it is no URL")?;
    if url.scheme_str() != Some("http") || address.scheme_str() != Some("http") {
        return get(url, login, Some(ureq::Proxy::new(proxy)?));
    }
    let mut stream = connect(host(&address))?;
    stream.set_read_timeout(Some(TIMEOUT))?;
    let logins = [("Authorization", login), ("Proxy-Authorization", credentials(&address))];
    let logins: String =
        logins.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}\r\n", value?))).collect();
    let head = format!(
        "GET {} HTTP/1.1\r\nHost: {}\r\n{logins}Accept: */*\r\nConnection: close\r\n\r\n",
        bare(url),
        host(url)
    );
    stream.write_all(head.as_bytes())?;
    let (mut reader, mut head) = (BufReader::new(stream.take(1 << 16)), Vec::new());
    while reader.read_until(b'\n', &mut head)? > "\r\n".len() {}
    let mut headers = [httparse::EMPTY_HEADER; 200];
    let mut response = httparse::Response::new(&mut headers);
    response.parse(&head)?;
    let location = response.headers.iter().find(|header| header.name.eq_ignore_ascii_case("Location"));
    let status = StatusCode::from_u16(response.code.context("it gave no answer")?)?;
    Ok((status, location.map(|header| String::from_utf8_lossy(header.value).into_owned())))
}
