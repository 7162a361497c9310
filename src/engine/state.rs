//! What `state pull` prints.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::syntax::quote;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct State {
    pub lineage: String,
    pub serial: u64,
    pub outputs: BTreeMap<String, Output>,
    resources: Vec<Resource>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Output {
    pub sensitive: bool,
    #[serde(rename = "type")]
    pub kind: Value,
    pub value: Value,
}

#[derive(Deserialize)]
struct Resource {
    module: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    name: String,
    #[serde(default)]
    instances: Vec<Instance>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Instance {
    index_key: Value,
    status: String,
    attributes: Option<Attributes>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attributes {
    triggers_replace: Value,
}

/// One instance of a resource or a data source.
pub struct Object<'s> {
    pub address: String,
    pub is_managed: bool,
    pub is_tainted: bool,
    /// The `triggers_replace` of a `terraform_data`, when it is a string.
    pub trigger: Option<&'s str>,
}

impl State {
    /// An absent state prints nothing.
    pub fn parse(text: &str) -> Result<Self> {
        Ok(super::document(text, "state")?.unwrap_or_default())
    }

    pub fn is_empty(&self) -> bool {
        self.outputs.is_empty() && self.objects().next().is_none()
    }

    pub fn objects(&self) -> impl Iterator<Item = Object<'_>> {
        self.resources.iter().flat_map(|resource| {
            let is_managed = resource.mode == "managed";
            let prefixes = [resource.module.as_ref(), (!is_managed).then_some(&resource.mode)];
            let prefix: String = prefixes.into_iter().flatten().map(|word| format!("{word}.")).collect();
            resource.instances.iter().map(move |instance| {
                let key = match &instance.index_key {
                    Value::Null => String::new(),
                    Value::String(text) => format!("[{}]", quote(text)),
                    number => format!("[{number}]"),
                };
                Object {
                    address: format!("{prefix}{}.{}{key}", resource.kind, resource.name),
                    is_managed,
                    is_tainted: instance.status == "tainted",
                    trigger: instance.attributes.as_ref().and_then(|all| all.triggers_replace["value"].as_str()),
                }
            })
        })
    }
}
