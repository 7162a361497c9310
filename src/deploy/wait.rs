//! The `wait` step: tries a URL or a TCP address until it answers.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use ureq::http::Uri;

use super::secrets::Secrets;
use super::{console, http};
use crate::engine::Arguments;
use crate::report::human::printable;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10 * 60);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const REPORT_EVERY: Duration = Duration::from_secs(30);

#[derive(Clone)]
enum Endpoint {
    Url(Uri),
    Tcp(String),
}

impl Endpoint {
    fn of(arguments: Arguments) -> Result<Self> {
        if let Some(address) = arguments.tcp {
            let is_sound =
                address.rsplit_once(':').is_some_and(|(host, port)| !host.is_empty() && port.parse::<u16>().is_ok());
            ensure!(is_sound, "`tcp` must be \"host:port\"");
            return Ok(Self::Tcp(address));
        }
        let is_sound = |url: &Uri| {
            matches!(url.scheme_str(), Some("http" | "https")) && url.host().is_some_and(|host| !host.is_empty())
        };
        let url = arguments.url.context("its address is null")?.parse().ok().filter(is_sound);
        url.map(Self::Url).context("`url` must be a URL with a host that starts with `http://` or `https://`")
    }

    /// Without a URL's password and query, which may be secret.
    fn shown(&self) -> String {
        match self {
            Self::Tcp(address) => address.clone(),
            Self::Url(url) => http::origin(url) + url.path(),
        }
    }

    /// The error says why it is not ready.
    fn attempt(&self) -> Result<()> {
        match self {
            Self::Tcp(address) => drop(http::connect(address)?),
            Self::Url(url) => {
                let status = http::status(url)?;
                ensure!(status.is_success(), "HTTP status {status}");
            }
        }
        Ok(())
    }
}

pub fn until_ready(arguments: Arguments, timeout: Option<Duration>, secrets: &Secrets) -> Result<()> {
    let endpoint = Endpoint::of(arguments)?;
    let (limit, started) = (timeout.unwrap_or(DEFAULT_TIMEOUT), Instant::now());
    let shown = printable(&secrets.mask_widely(&endpoint.shown()));
    console::say(&format!("Waiting up to {} for {shown}", console::duration(limit)));
    let (mut pause, mut reported) = (Duration::ZERO, started);
    let mut last = "no answer".to_owned();
    loop {
        let endpoint = endpoint.clone();
        let attempt = move || {
            std::thread::sleep(pause);
            endpoint.attempt()
        };
        match console::interruptible(Some(limit.saturating_sub(started.elapsed())), attempt)? {
            Some(Ok(())) => return Ok(()),
            Some(Err(error)) => last = printable(&secrets.mask_widely(&format!("{error:#}"))),
            None => bail!("timed out after {} waiting for {shown}; last seen: {last}", console::duration(limit)),
        }
        if reported.elapsed() > REPORT_EVERY {
            reported = Instant::now();
            console::say(&format!("Still waiting after {}: {last}", console::duration(started.elapsed())));
        }
        pause = (pause * 3 / 2)
            .clamp(Duration::from_millis(100), LONGEST_PAUSE.min(limit / 4).max(Duration::from_millis(100)));
    }
}
