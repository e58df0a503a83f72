//! How long calls took in earlier runs, by action and by resource type or block.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
/// Keeps the file quick to read. Past it, the entries that were used longest ago go.
const MAX_ENTRIES: usize = 4000;
/// A timing is a moving average over about this many runs.
const MEMORY: u32 = 4;
/// Calls differ by this much for no reason at all.
pub(super) const NOISE: Duration = Duration::from_secs(5);

/// Keys are `create aws_vpc` for a type, and `create aws_vpc.main` for a block.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Timings {
    version: u32,
    /// How many times these timings have been added to.
    generation: u64,
    timings: BTreeMap<String, Timing>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Timing {
    millis: u32,
    pub runs: u32,
    generation: u64,
}

impl Timing {
    pub(super) fn duration(self) -> Duration {
        Duration::from_millis(self.millis.into())
    }
}

/// Whether two times are too far apart to be of the same work, as an emulator's and a cloud's are.
pub(super) fn contradict(a: Duration, b: Duration) -> bool {
    a.max(b) > a.min(b) * 2 + NOISE
}

impl Timings {
    /// A damaged file, or one of a later version, counts as empty: it only feeds estimates.
    pub fn decode(bytes: &[u8]) -> Self {
        match serde_json::from_slice::<Self>(bytes) {
            Ok(timings) if timings.version == VERSION => timings,
            _ => Self::default(),
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("timings are plain data")
    }

    pub(super) fn get(&self, key: &str) -> Option<Timing> {
        self.timings.get(key).copied()
    }

    /// Adds one run's mean for each key.
    pub(super) fn learn<'a>(&mut self, means: impl Iterator<Item = (&'a str, Duration)>) {
        self.version = VERSION;
        self.generation = self.generation.saturating_add(1);
        for (key, mean) in means {
            let timing = self.timings.entry(key.to_owned()).or_default();
            // An average of times that contradict each other would be true of neither.
            if contradict(timing.duration(), mean) {
                timing.runs = 0;
            }
            timing.runs = timing.runs.saturating_add(1);
            let parts = u128::from(timing.runs.min(MEMORY));
            let sum = u128::from(timing.millis) * (parts - 1) + mean.as_millis();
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

    #[test]
    fn close_times_are_averaged_and_one_far_off_starts_afresh() {
        let mut timings = Timings::default();
        let mut after = |seconds| {
            timings.learn([("create t", Duration::from_secs(seconds))].into_iter());
            let timing = timings.get("create t").unwrap();
            (timing.duration().as_secs(), timing.runs)
        };
        assert_eq!(after(1), (1, 1));
        assert_eq!(after(90), (90, 1));
        assert_eq!(after(70), (80, 2));
    }

    #[test]
    fn version_1_still_opens() {
        let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/timings-1.json");
        let timings = Timings::decode(&std::fs::read(sample).unwrap());
        let timing = timings.get("destroy aws_nat_gateway").unwrap();
        assert_eq!(timing.duration().as_secs(), 50);
    }
}
