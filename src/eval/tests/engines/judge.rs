//! Has one engine evaluate many expressions at a time, as local values that a plan stores.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::{fmt, fs};

use tempfile::TempDir;

use super::plan_file::{self, Planned};
use crate::eval::trial::world::{EPHEMERAL, FILES, LOCALS};

pub enum Verdict {
    Planned(Planned),
    Refused(String),
    /// The engine ends with no verdict on this expression alone.
    Crashed,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Planned(Planned { value, is_sensitive, has_sensitive_part }) => {
                write!(f, "{value:?} of type {}, sensitive: {is_sensitive}, in part: {has_sensitive_part}", value.ty())
            }
            Self::Refused(reason) => write!(f, "fails: {reason}"),
            Self::Crashed => f.write_str("crashes"),
        }
    }
}

pub struct Judge {
    program: PathBuf,
    folder: TempDir,
}

impl Judge {
    pub fn new(program: PathBuf) -> Self {
        let judge = Self { program, folder: TempDir::new().unwrap() };
        let variable = format!("variable \"ephemeral\" {{\n  ephemeral = true\n  default = \"{EPHEMERAL}\"\n}}\n");
        let inputs = format!("{variable}locals {{\n{LOCALS}}}\n");
        for (name, bytes) in FILES.into_iter().chain([("inputs.tf", inputs.as_bytes())]) {
            let path = judge.folder().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        judge
    }

    pub fn folder(&self) -> PathBuf {
        dunce::canonicalize(self.folder.path()).unwrap()
    }

    /// A verdict for each, in order.
    pub fn judge(&self, texts: &[String]) -> impl Iterator<Item = Verdict> + use<> {
        let mut verdicts = BTreeMap::new();
        let mut groups: Vec<Vec<usize>> = vec![(0..texts.len()).collect()];
        while let Some(mut group) = groups.pop() {
            let found = self.plan(texts, &group);
            if found.is_empty() && group.len() == 1 {
                verdicts.insert(group[0], Verdict::Crashed);
                continue;
            }
            if found.is_empty() {
                groups.push(group.split_off(group.len() / 2));
            }
            verdicts.extend(found);
            group.retain(|index| !verdicts.contains_key(index));
            groups.extend((!group.is_empty()).then_some(group));
        }
        verdicts.into_values()
    }

    /// The values of all the group, or else the errors of some of it.
    fn plan(&self, texts: &[String], group: &[usize]) -> Vec<(usize, Verdict)> {
        let (mut locals, mut input, mut by_line) = (String::from("locals {\n"), String::new(), BTreeMap::new());
        let mut line = 2;
        for &index in group {
            let local = format!("e{index} = ({})\n", texts[index]);
            by_line.insert(line, index);
            line += local.lines().count() as u64;
            locals += &local;
            input += &format!("e{index} = local.e{index}\n");
        }
        let main = format!("{locals}}}\nresource \"terraform_data\" \"all\" {{\ninput = {{\n{input}}}\n}}\n");
        let folder = self.folder();
        fs::write(folder.join("main.tf"), main).unwrap();
        let output = (Command::new(&self.program).current_dir(&folder))
            .args(["plan", "-json", "-input=false", "-lock=false", "-out=plan.zip"])
            .env_clear()
            .envs([("CHECKPOINT_DISABLE", "1".as_ref()), ("HOME", folder.as_os_str())])
            .output()
            .unwrap();
        if output.status.success() {
            let planned = plan_file::inputs(&folder.join("plan.zip")).into_iter();
            return planned.map(|(name, value)| (name[1..].parse().unwrap(), Verdict::Planned(value))).collect();
        }
        let refusal = |message: serde_json::Value| {
            let error = Some(&message["diagnostic"]).filter(|it| it["severity"] == "error")?;
            let range = Some(&error["range"]).filter(|range| range["filename"] == "main.tf")?;
            let (_, index) = by_line.range(..=range["start"]["line"].as_u64().filter(|at| *at < line)?).next_back()?;
            let detail = error["detail"].as_str()?.lines().next().unwrap_or_default();
            Some((*index, Verdict::Refused(format!("{}: {detail}", error["summary"].as_str()?))))
        };
        serde_json::Deserializer::from_slice(&output.stdout)
            .into_iter()
            .map_while(Result::ok)
            .filter_map(refusal)
            .collect()
    }
}
