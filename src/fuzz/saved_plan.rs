//! The file of `plan --out`, and the review in it.

use std::collections::BTreeSet;

use serde_json::json;

use crate::blueprint::lock::hash;
use crate::deploy::saved::SavedPlan;
use crate::engine::plan::Plan;
use crate::run::review::Review;
use crate::run::work::Planned;

/// The input is taken as a whole file, as the JSON in one, and as an engine's plan.
pub fn saved_plan(data: &[u8]) {
    _ = SavedPlan::decode("plan", data);
    let text = String::from_utf8_lossy(data);
    let file = format!("assemble-plan 1 {}\n{text}", hash(text.trim_end().as_bytes()));
    if let Ok(saved) = SavedPlan::decode("plan", file.as_bytes()) {
        survives_saving(&saved);
    }
    if let Ok(plan) = Plan::parse(&text) {
        admits_only_itself(plan);
    }
}

/// It reads back the same, and not at all once it is cut short.
fn survives_saving(saved: &SavedPlan) {
    let file = saved.encode().expect("JSON");
    let again = SavedPlan::decode("plan", file.as_bytes()).expect("a file that was just written");
    assert_eq!(again.encode().expect("JSON"), file);
    assert!(SavedPlan::decode("plan", &file.as_bytes()[..file.len() - 2]).is_err());
}

/// A review that was saved and read admits its own plan, and refuses that plan with one more action.
fn admits_only_itself(mut plan: Plan) {
    // An engine names each object once.
    let mut names = BTreeSet::new();
    plan.resource_changes.retain(|change| names.insert(change.name()));
    let Ok(review) = serde_json::from_str::<Review>(&json!(Review::of_plan(&plan)).to_string()) else { return };
    let mut planned = Planned { plan, through: 0, loaded: 0 };
    if let Err(beyond) = review.admit(&planned) {
        panic!("{beyond}");
    }
    let is_own = |address: &str| address.starts_with(&crate::blueprint::steps::triggers(""));
    let mut changes = planned.plan.resource_changes.iter_mut();
    if let Some(resource) = changes.find(|it| it.mode == "managed" && !it.change.does("no-op") && !is_own(&it.address))
    {
        resource.change.actions.push("delete".to_owned());
        assert!(review.admit(&planned).is_err());
    }
}
