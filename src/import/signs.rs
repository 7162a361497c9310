//! What the files around a root's code tell of how it has been run.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::layout::Old;
use super::origin::Origin;
use crate::base::Engine;
use crate::base::files::{FileKind, Files};
use crate::config::File;
use crate::project::recipe::backend::is_credential;
use crate::project::values;
use crate::syntax::Block;

pub const PROVIDER_LOCK: &str = ".terraform.lock.hcl";
const MAX_STATE_SIZE: u64 = 1 << 30;

pub fn json(origin: &Origin, path: &Path) -> Option<Value> {
    serde_json::from_slice(&origin.read(path, MAX_STATE_SIZE).ok()?).ok()
}

pub fn has_been_run(origin: &Origin, folder: &Path) -> bool {
    let traces = ["terraform.tfstate", "terraform.tfstate.d", ".terraform/terraform.tfstate"];
    traces.iter().any(|name| origin.exists(&folder.join(name)))
}

/// The backend's settings as `init` last recorded them, with what `-backend-config` added.
pub fn recorded_backend(origin: &Origin, folder: &Path) -> Value {
    json(origin, &folder.join(".terraform/terraform.tfstate")).unwrap_or_default()["backend"]["config"].take()
}

/// The engine that the state, the lock file or a version manager's file belongs to. The other would rewrite them.
pub fn engine(origin: &Origin, folder: &Path, state: &Path) -> Engine {
    let one_of = |opentofu: bool, terraform: bool| match (opentofu, terraform) {
        (true, false) => Some(Engine::OpenTofu),
        (false, true) => Some(Engine::Terraform),
        _ => None,
    };
    let by_registry = |path: &Path| {
        let text = String::from_utf8(origin.read(path, MAX_STATE_SIZE).ok()?).ok()?;
        let names = |host: &str| {
            [format!("provider \"{host}/"), format!("provider[\\\"{host}/")].iter().any(|it| text.contains(it))
        };
        one_of(names("registry.opentofu.org"), names("registry.terraform.io"))
    };
    let pinned = |folder: &Path| {
        let [opentofu, terraform] =
            [".opentofu-version", ".terraform-version"].map(|it| origin.exists(&folder.join(it)));
        one_of(opentofu, terraform)
    };
    let found = by_registry(state).or_else(|| by_registry(&folder.join(PROVIDER_LOCK)));
    found.or_else(|| folder.ancestors().take_while(|it| origin.holds(it)).find_map(pinned)).unwrap_or_default()
}

/// Whether a file of this name is meant for `-backend-config`.
pub fn is_backend_file(name: &str) -> bool {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    extension == "tfbackend"
        || (stem.contains("backend")
            && !stem.ends_with(".auto")
            && matches!(extension, "hcl" | "conf" | "config" | "tfvars"))
}

/// The file in a root's folder that completes its backend block. Fails with the reason why that cannot be told.
pub fn backend_file<'a>(old: Old<'a>, folder: &Path, block: &Block) -> Result<Option<(PathBuf, &'a File)>, String> {
    let entries = old.origin.entries(folder).into_iter();
    let found: Vec<_> = entries.filter(|it| it.kind == FileKind::File && is_backend_file(&it.name)).collect();
    let path = match &found[..] {
        [] => return Ok(None),
        [only] => folder.join(&only.name),
        _ => return Err("it has several files of backend settings".to_owned()),
    };
    let (file, recorded) = (values::read(old.loader, &path), recorded_backend(old.origin, folder));
    let refuse = |why: &str| Err(format!("`{}` may complete its backend, but {why}", file.name));
    if let Some(why) = old.origin.why_private(&path) {
        return refuse(why);
    }
    if file.is_incomplete() || !old.origin.holds(&old.origin.real(&path)) {
        return refuse("it cannot be read whole, or lies outside the source");
    }
    for setting in &file.body().attributes {
        let name = &*setting.name;
        if is_credential(name) && name != "kms_key_id" {
            return refuse(&format!("`{name}` may be a credential"));
        }
        if block.body.value(name).is_some_and(|own| own.as_str() != Some("") && own.as_str() != setting.value.as_str())
        {
            return refuse(&format!("the block sets `{name}` too"));
        }
        if setting
            .value
            .as_str()
            .is_some_and(|text| !recorded.is_null() && recorded[name].as_str().is_none_or(|it| it != text))
            && !recorded[name].is_boolean()
            && !recorded[name].is_number()
        {
            return refuse(&format!("`init` was last given another `{name}`"));
        }
    }
    Ok(Some((path, file)))
}
