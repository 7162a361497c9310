//! Tests of evaluation as a whole, on generated expressions.

mod corners;
#[cfg(feature = "engine-tests")]
mod engines;
mod soundness;

use super::trial::{evaluate_text, world};

/// A number from the environment, to run a test longer or on other expressions.
fn setting(name: &str, usual: usize) -> usize {
    std::env::var(name).map_or(usual, |text| text.parse().unwrap())
}

fn seed() -> u64 {
    setting("ASSEMBLE_TEST_SEED", 0) as u64
}

fn samples(usual: usize) -> usize {
    setting("ASSEMBLE_TEST_SAMPLES", usual)
}
