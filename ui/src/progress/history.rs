//! How long calls took before, by resource type and action.

use std::collections::BTreeMap;
use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Verb, rough_duration};
use crate::address::Address;
use crate::text::plural;

const VERSION: u32 = 1;
/// Keeps the file quick to read. Past it, the entries that were used longest ago go.
const MAX_ENTRIES: usize = 4000;
/// A timing is a moving average over about this many runs.
const MEMORY: u32 = 4;

/// Keys are `create aws_vpc`, and `create aws_vpc.main`, which is preferred when it is there.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct History {
    version: u32,
    /// How many times this history has been added to.
    generation: u64,
    timings: BTreeMap<String, Timing>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Timing {
    millis: u32,
    runs: u32,
    generation: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Estimate {
    pub duration: Duration,
    /// The fewest earlier runs that any part of it is based on.
    pub runs: u32,
}

impl Estimate {
    /// Whether a call has taken so much longer that the estimate says nothing about its end.
    pub(crate) fn is_far_exceeded_by(&self, took: Duration) -> bool {
        took > self.duration.mul_f64(1.25) + Duration::from_secs(5)
    }

    /// `about 3m (from 4 earlier runs)`.
    pub fn describe(&self) -> String {
        let runs = plural(self.runs as usize, "earlier run");
        format!("about {} (from {runs})", rough_duration(self.duration))
    }
}

/// The calls of one run, summed by key.
#[derive(Default)]
pub(super) struct Samples(FxHashMap<String, (Duration, u32)>);

impl Samples {
    pub(super) fn add(&mut self, address: &Address, verb: Verb, took: Duration) {
        for key in keys(address, verb) {
            let (total, count) = self.0.entry(key).or_default();
            *total += took;
            *count += 1;
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn keys(address: &Address, verb: Verb) -> [String; 2] {
    let parts = address.parts();
    let by_type = [verb.name(), " ", parts.type_name].concat();
    [[&by_type, ".", parts.name].concat(), by_type]
}

impl History {
    /// A damaged file, or one of a later version, counts as no history: it only feeds estimates.
    pub fn decode(bytes: &[u8]) -> Self {
        match serde_json::from_slice::<Self>(bytes) {
            Ok(history) if history.version == VERSION => history,
            _ => Self::default(),
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a history is plain data")
    }

    pub(crate) fn usual(&self, address: &Address, verb: Verb) -> Option<Estimate> {
        if self.timings.is_empty() {
            return None;
        }
        let timing = keys(address, verb)
            .iter()
            .find_map(|key| self.timings.get(key))?;
        Some(Estimate {
            duration: Duration::from_millis(timing.millis.into()),
            runs: timing.runs,
        })
    }

    pub fn usual_of_type(&self, type_name: &str, verb: Verb) -> Option<Duration> {
        let timing = self.timings.get(&[verb.name(), " ", type_name].concat())?;
        Some(Duration::from_millis(timing.millis.into()))
    }

    pub(super) fn learn(&mut self, samples: Samples) {
        self.version = VERSION;
        self.generation = self.generation.saturating_add(1);
        for (key, (total, count)) in samples.0 {
            let timing = self.timings.entry(key).or_default();
            timing.runs = timing.runs.saturating_add(1);
            let parts = u128::from(timing.runs.min(MEMORY));
            let sum = u128::from(timing.millis) * (parts - 1) + (total / count).as_millis();
            timing.millis = u32::try_from(sum / parts).unwrap_or(u32::MAX);
            timing.generation = self.generation;
        }
        if self.timings.len() > MAX_ENTRIES {
            let mut timings: Vec<_> = std::mem::take(&mut self.timings).into_iter().collect();
            timings.sort_by_key(|(key, timing)| (timing.generation, !key.contains('.')));
            self.timings = timings.into_iter().rev().take(MAX_ENTRIES).collect();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(history: &History, address: &str, verb: Verb) -> Option<u64> {
        Some(
            history
                .usual(&Address::new(address), verb)?
                .duration
                .as_secs(),
        )
    }

    #[test]
    fn a_block_seen_before_wins_over_its_type() {
        let mut samples = Samples::default();
        samples.add(
            &Address::new("module.m.t.slow[0]"),
            Verb::Create,
            Duration::from_secs(50),
        );
        samples.add(
            &Address::new("t.quick"),
            Verb::Create,
            Duration::from_secs(10),
        );
        let mut history = History::default();
        history.learn(samples);
        assert_eq!(seconds(&history, "t.slow[7]", Verb::Create), Some(50));
        assert_eq!(seconds(&history, "t.new", Verb::Create), Some(30));
        assert_eq!(seconds(&history, "t.slow", Verb::Destroy), None);
    }

    #[test]
    fn version_1_still_opens() {
        let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/timings-1.json");
        let history = History::decode(&std::fs::read(sample).unwrap());
        assert_eq!(
            seconds(&history, "aws_nat_gateway.other", Verb::Destroy),
            Some(50)
        );
    }
}
