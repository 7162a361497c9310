//! Asks the engine for the schemas of providers, in a folder that holds nothing of the user's.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Binary;
use crate::config::settings::plain_source;
use crate::schema::{self, BUILT_IN, Schema};
use crate::sys::process;

/// A provider to install.
pub struct Wanted {
    pub source: String,
    /// Empty for any version.
    pub constraint: String,
}

pub struct Installed {
    /// The plain source.
    pub source: String,
    /// For the built-in provider, the engine's.
    pub version: String,
    pub schema: Schema,
}

#[derive(Deserialize)]
struct Versions {
    terraform_version: String,
    #[serde(default)]
    provider_selections: BTreeMap<String, String>,
}

/// Installs one version of each provider, and gives their schemas and the built-in provider's.
pub fn fetch(binary: &Binary, wanted: &[Wanted]) -> Result<Vec<Installed>> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let requirement = |(index, Wanted { source, constraint }): (usize, &Wanted)| {
        let entry = if constraint.is_empty() {
            json!({ "source": source })
        } else {
            json!({ "source": source, "version": constraint })
        };
        (format!("p{index}"), entry)
    };
    let mut required: Map<String, Value> = wanted.iter().enumerate().map(requirement).collect();
    required.insert("terraform".to_owned(), json!({ "source": BUILT_IN }));
    std::fs::write(
        folder.path().join("main.tf.json"),
        json!({ "terraform": { "required_providers": required } }).to_string(),
    )
    .context("cannot write in a temporary folder")?;

    let run = |arguments: &[&str]| {
        let mut command = binary.command(folder.path());
        // These would point the engine at the user's own data folder, workspace or backend.
        for name in ["TF_DATA_DIR", "TF_WORKSPACE"] {
            command.env_remove(name);
        }
        let output = process::capture(command.args(arguments).env("CHECKPOINT_DISABLE", "1"), process::Child::Query)?;
        let line = format!("{} {}", binary.path.display(), arguments.join(" "));
        ensure!(output.status.success(), "`{line}` failed, and no schema was changed\n{}", output.stderr.trim());
        Ok(output.stdout)
    };
    run(&["init", "-backend=false", "-input=false", "-no-color"])?;
    let versions: Versions = serde_json::from_str(&run(&["version", "-json"])?)
        .context("cannot read what the engine's `version -json` printed")?;
    let mut schemas =
        schema::json::read("providers schema -json", run(&["providers", "schema", "-json"])?.into_bytes())
            .map_err(|cause| anyhow!("cannot read what the engine's `providers schema -json` printed: {cause}"))?;

    let mut installed = Vec::new();
    for source in wanted.iter().map(|wanted| plain_source(&wanted.source)) {
        let selected = versions.provider_selections.iter().find(|(address, _)| plain_source(address) == source);
        let ((_, version), schema) = selected
            .zip(schemas.remove(&source))
            .with_context(|| format!("the engine gave no schema for `{source}`"))?;
        installed.push(Installed { source, version: version.clone(), schema });
    }
    let version = versions.terraform_version;
    installed.extend(schemas.remove(BUILT_IN).map(|schema| Installed { source: BUILT_IN.to_owned(), version, schema }));
    Ok(installed)
}
