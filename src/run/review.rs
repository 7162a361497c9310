//! What a saved plan showed, and whether a later plan stays within it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::outline::Outline;
use super::outlook::Outlook;
use super::work::Planned;
use crate::base::diagnostic::listed;
use crate::blueprint::steps::triggers;
use crate::engine::Arguments;
use crate::engine::plan::{Change, Plan, ResourceChange, is_blank, is_marked};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Review {
    changes: BTreeMap<String, Shown>,
    outputs: BTreeMap<String, Shown>,
    /// Each with its command and environment, if they were known.
    steps: BTreeMap<String, Option<Value>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Shown {
    action: String,
    after: Value,
    unknown: Value,
}

/// What a run would do beyond the review, a line each.
#[derive(Debug)]
pub struct Unreviewed(pub Vec<String>);

impl fmt::Display for Unreviewed {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "this goes beyond the saved plan:")?;
        self.0.iter().try_for_each(|line| write!(out, "\n  {line}"))
    }
}

impl std::error::Error for Unreviewed {}

/// A value, and the marks of its unknown parts.
type Partial<'v> = (&'v Value, &'v Value);

/// Whether all that was known is still so.
fn admits((shown, was_unknown): Partial, (now, is_unknown): Partial) -> bool {
    let names = |value: &Value| Vec::from_iter(value.as_object().into_iter().flatten().map(|(name, _)| name.clone()));
    match (shown, now) {
        _ if *was_unknown == true => true,
        _ if *is_unknown == true => false,
        (Value::Object(_), Value::Object(_)) => [shown, now, is_unknown]
            .into_iter()
            .flat_map(names)
            .all(|name| admits((&shown[&name], &was_unknown[&name]), (&now[&name], &is_unknown[&name]))),
        (Value::Array(old), Value::Array(new)) => {
            let fits = |from: usize, to: usize| admits((&old[from], &was_unknown[from]), (&new[to], &is_unknown[to]));
            // A set's elements change places, and may merge, as they become known.
            let as_set = || {
                is_marked(was_unknown)
                    && new.len() <= old.len()
                    && (0..new.len()).all(|to| (0..old.len()).any(|from| fits(from, to)))
                    && (0..old.len()).all(|from| (0..new.len()).any(|to| fits(from, to)))
            };
            (old.len() == new.len() && (0..old.len()).all(|at| fits(at, at))) || as_set()
        }
        // Older providers turn an absent collection into an empty one as they learn more.
        _ => shown == now || (is_blank(shown) && is_blank(now) && !is_marked(is_unknown)),
    }
}

impl Shown {
    fn of(action: String, change: &Change) -> Self {
        Self { action, after: change.after.clone(), unknown: change.after_unknown.clone() }
    }

    fn admits(&self, change: &Change) -> bool {
        admits((&self.after, &self.unknown), (&change.after, &change.after_unknown))
    }

    /// The attributes that have another value than was shown.
    fn differing(&self, change: &Change) -> String {
        let all = [&self.after, &change.after].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys());
        let differs = |name: &&String| {
            !admits((&self.after[name], &self.unknown[name]), (&change.after[name], &change.after_unknown[name]))
        };
        listed(BTreeSet::from_iter(all.filter(differs)))
    }
}

fn action(change: &ResourceChange) -> String {
    format!("{:?} {:?} {}", change.change.actions, change.previous_address, change.change.importing)
}

fn objects(plan: &Plan) -> impl Iterator<Item = &ResourceChange> {
    plan.acts().filter(|change| !change.address.starts_with(&triggers("")))
}

impl Review {
    pub fn of(outline: &Outline, outlook: &Outlook) -> Self {
        let steps = outlook.stages.iter().flat_map(|stage| &stage.steps);
        let steps = steps.map(|index| (outline.steps[*index].name.clone(), None)).collect();
        Self { steps, ..Self::of_plan(&outlook.plan) }
    }

    pub fn of_plan(plan: &Plan) -> Self {
        Self {
            changes: objects(plan).map(|it| (it.name(), Shown::of(action(it), &it.change))).collect(),
            outputs: plan.changed_outputs().map(|(name, it)| (name.clone(), Shown::of(String::new(), it))).collect(),
            steps: BTreeMap::new(),
        }
    }

    pub fn hold(&mut self, step: &str, arguments: &Arguments) {
        self.steps.insert(step.to_owned(), Some(json!([arguments.command, arguments.env])));
    }

    pub fn admit_step(&self, name: &str, arguments: &Arguments) -> Result<(), Unreviewed> {
        match self.steps.get(name) {
            None => Err(Unreviewed(vec![format!("step `{name}` would run")])),
            Some(Some(held)) if *held != json!([arguments.command, arguments.env]) => {
                Err(Unreviewed(vec![format!("step `{name}` would run with other arguments")]))
            }
            Some(_) => Ok(()),
        }
    }

    /// The values of the saved plan itself need no second look.
    pub fn admit(&self, Planned { plan, through, loaded }: &Planned) -> Result<(), Unreviewed> {
        let beyond = |change: &ResourceChange| {
            // An object that has moved with an earlier stage is planned at its new address.
            let is_same = |shown: &Shown| {
                let unmoved = format!("{:?} ", change.change.actions);
                shown.action == action(change)
                    || (change.previous_address.is_none()
                        && change.change.importing.is_null()
                        && shown.action.starts_with(&unmoved))
            };
            match self.changes.get(&change.name()) {
                Some(shown) if is_same(shown) => (!plan.is_saved && !shown.admits(&change.change)).then(|| {
                    format!("{} would get another value for {}", change.name(), shown.differing(&change.change))
                }),
                _ => Some(change.described()),
            }
        };
        let mut lines: Vec<String> = objects(plan).filter_map(beyond).collect();
        // In a targeted plan, the outputs of later stages are on their way.
        for (name, change) in plan.changed_outputs().filter(|_| through == loaded && !plan.is_saved) {
            if !self.outputs.get(name).is_some_and(|shown| shown.admits(change)) {
                lines.push(format!("output.{name} would get another value"));
            }
        }
        if lines.is_empty() { Ok(()) } else { Err(Unreviewed(lines)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_unknown_may_take_any_value() {
        let known = json!({});
        let (shown, marks) =
            (json!({ "a": 1, "set": [{ "x": 1 }, { "x": 2 }] }), json!({ "id": true, "set": [{ "y": true }, {}] }));
        let is_admitted = |now: Value| admits((&shown, &marks), (&now, &known));
        assert!(is_admitted(json!({ "a": 1, "id": "i", "set": [{ "x": 2 }, { "x": 1, "y": 7 }], "tags": {} })));
        assert!(!is_admitted(json!({ "a": 2, "set": [{ "x": 1 }, { "x": 2 }] })));
        assert!(!is_admitted(json!({ "a": 1, "b": 1, "set": [{ "x": 1 }, { "x": 2 }] })));
        assert!(!is_admitted(json!({ "a": 1, "set": [{ "x": 1 }] })));
        assert!(!is_admitted(json!({ "a": 1, "set": [{ "x": 1 }, { "x": 2 }, { "x": 1 }] })));
        assert!(!admits((&json!([1, 2]), &json!([false, false])), (&json!([2, 1]), &known)));
        assert!(!admits((&json!({ "a": 1 }), &known), (&json!({}), &json!({ "a": true }))));
    }
}
