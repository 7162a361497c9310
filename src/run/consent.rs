//! What the user has agreed to beforehand.

use super::guard::Guard;
use super::journal::Journal;
use crate::blueprint::steps::triggers;
use crate::engine::address::segments;
use crate::engine::plan::ResourceChange;

#[derive(Clone, Default)]
pub struct Consent {
    pub auto_approve: bool,
    /// `--allow-destroy`.
    pub allows_all: bool,
    /// `--allow-destroy=ADDRESS`.
    pub allowed: Vec<String>,
    /// The recipe has `protect`, so that `allows_all` counts for nothing.
    pub is_protected: bool,
}

impl Consent {
    /// Whether this object must not be deleted, since nobody has agreed and nobody will be asked.
    pub fn forbids(&self, address: &str) -> bool {
        let is_allowed = (self.allows_all && !self.is_protected)
            || self.allowed.iter().any(|own| segments(own) == segments(address));
        self.auto_approve && !is_allowed && Guard::Consent.holds()
    }
}

/// Whether a change needs consent. A tainted object from a failed create may be replaced without it.
pub fn is_loss(change: &ResourceChange, journal: &Journal) -> bool {
    let is_retry = change.is_tainted() && journal.unfinished.contains(&change.address);
    change.deletes() && !is_retry && !change.address.starts_with(&triggers(""))
}
