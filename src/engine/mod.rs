//! OpenTofu or Terraform as a child process: finding it, running it safely, and reading what it prints.

pub mod address;
mod binary;
pub mod plan;
pub mod process;
pub mod schemas;
pub mod signals;
pub mod state;
pub mod validate;

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;

pub use binary::{Binary, locate};

/// The JSON document in what an engine printed, which may have warnings around it.
fn document<T: DeserializeOwned>(text: &str, what: &str) -> Result<Option<T>> {
    let Some(start) = text.starts_with('{').then_some(0).or_else(|| text.find("\n{")) else { return Ok(None) };
    let first = serde_json::Deserializer::from_str(&text[start..]).into_iter().next().transpose();
    // The parser's own message may quote a value.
    first.map_err(|error| anyhow!("cannot read the engine's {what}, at line {} of its JSON", error.line()))
}
