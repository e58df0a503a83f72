//! How long a call should take. This run knows best, then the project's earlier runs, then any
//! others on this machine. Where the best evidence disagrees with itself, there is no estimate.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::timings::{NOISE, Timings, contradict};
use super::{Verb, rough_duration};
use crate::address::Address;
use crate::text::plural;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Estimate {
    pub duration: Duration,
    pub(crate) source: Source,
}

/// What an estimate is based on, the weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Source {
    /// Any earlier runs on this machine, which may be those of another workspace of this project.
    Machine,
    /// This many earlier runs of this project.
    Project(u32),
    ThisRun,
}

impl Estimate {
    /// Whether a call has taken so much longer that the estimate says nothing about its end.
    pub(crate) fn is_far_exceeded_by(&self, took: Duration) -> bool {
        took > self.duration.mul_f64(1.25) + NOISE
    }

    /// `about 3m (from 4 earlier runs)`.
    pub fn describe(&self) -> String {
        let basis = match self.source {
            Source::Machine => "going by earlier runs on this machine".to_owned(),
            Source::Project(runs) => format!("from {}", plural(runs as usize, "earlier run")),
            Source::ThisRun => "going by this run".to_owned(),
        };
        format!("about {} ({basis})", rough_duration(self.duration))
    }

    /// `usually 50s`, to stand beside a call that has taken this long.
    pub(crate) fn beside(&self, took: Duration) -> Option<String> {
        let time = rough_duration(self.duration);
        match self.source {
            Source::Machine if self.is_far_exceeded_by(took) => None,
            Source::Machine => Some(format!("elsewhere {time}")),
            Source::Project(_) => Some(format!("usually {time}")),
            Source::ThisRun => Some(format!("others {time}")),
        }
    }
}

#[derive(Default)]
pub struct Estimator {
    /// The earlier runs of this directory and workspace.
    pub own: Timings,
    /// Every earlier run on this machine.
    pub shared: Timings,
    this_run: FxHashMap<String, Samples>,
    /// By provider, since it is a provider that may be talking to an emulator.
    trust: FxHashMap<String, Trust>,
}

/// How many blocks of this run have borne some timings out, less those that contradicted them.
#[derive(Clone, Copy, Default)]
struct Trust {
    own: i32,
    shared: i32,
}

/// The calls of one key in this run, in seconds.
#[derive(Default)]
struct Samples {
    count: f64,
    sum: f64,
    sum_of_squares: f64,
}

impl Samples {
    fn add(&mut self, took: Duration) {
        self.count += 1.0;
        self.sum += took.as_secs_f64();
        self.sum_of_squares += took.as_secs_f64().powi(2);
    }

    fn mean(&self) -> Duration {
        Duration::from_secs_f64(self.sum / self.count)
    }

    /// `None` if the calls differ too much for their mean to say anything about the next.
    fn estimate(&self) -> Option<Estimate> {
        let mean = self.sum / self.count;
        let deviation = (self.sum_of_squares / self.count - mean.powi(2))
            .max(0.0)
            .sqrt();
        (deviation <= mean / 2.0 + 1.0).then(|| Estimate {
            duration: self.mean(),
            source: Source::ThisRun,
        })
    }
}

struct Keys<'a> {
    block: String,
    of_type: String,
    provider: &'a str,
}

impl<'a> Keys<'a> {
    fn new(address: &'a Address, verb: Verb) -> Self {
        let parts = address.parts();
        let of_type = type_key(parts.type_name, verb);
        Self {
            block: [&of_type, ".", parts.name].concat(),
            of_type,
            provider: parts.type_name.split('_').next().unwrap_or_default(),
        }
    }

    /// The block's timing, or else its type's, with the number of runs behind it.
    fn look_up(&self, timings: &Timings) -> Option<(Duration, u32)> {
        let timing = timings.get(&self.block).or(timings.get(&self.of_type))?;
        Some((timing.duration(), timing.runs))
    }

    /// What a call says about some timings. A quick one agrees with an emulator too, so says nothing.
    fn verdict(&self, timings: &Timings, took: Duration) -> i32 {
        match self.look_up(timings) {
            Some((expected, _)) if contradict(expected, took) => -1,
            Some((expected, _)) if expected.min(took) >= NOISE => 1,
            _ => 0,
        }
    }
}

fn type_key(type_name: &str, verb: Verb) -> String {
    [verb.name(), " ", type_name].concat()
}

impl Estimator {
    pub fn new(own: Timings, shared: Timings) -> Self {
        Self {
            own,
            shared,
            ..Self::default()
        }
    }

    /// Takes note of a call that succeeded.
    pub(super) fn observe(&mut self, address: &Address, verb: Verb, took: Duration) {
        let keys = Keys::new(address, verb);
        if !self.this_run.contains_key(&keys.block) {
            let trust = self.trust.entry(keys.provider.to_owned()).or_default();
            trust.own += keys.verdict(&self.own, took);
            trust.shared += keys.verdict(&self.shared, took);
        }
        for key in [keys.block, keys.of_type] {
            self.this_run.entry(key).or_default().add(took);
        }
    }

    pub(crate) fn usual(&self, address: &Address, verb: Verb) -> Option<Estimate> {
        let keys = Keys::new(address, verb);
        if let Some(block) = self.this_run.get(&keys.block) {
            return block.estimate();
        }
        let earlier = self.earlier(&keys);
        let Some(of_type) = self.this_run.get(&keys.of_type) else {
            return earlier;
        };
        // A block that the project's runs know to be unlike the others of its type keeps its time.
        if let Some(earlier) = earlier
            && earlier.source != Source::Machine
            && self.own.get(&keys.block).is_some()
            && (contradict(earlier.duration, of_type.mean()) || of_type.estimate().is_none())
        {
            return Some(earlier);
        }
        of_type.estimate()
    }

    /// What earlier runs say, unless this one has contradicted them.
    fn earlier(&self, keys: &Keys) -> Option<Estimate> {
        let trust = self.trust.get(keys.provider).copied().unwrap_or_default();
        // The shared timings include the project's own, so they are no second opinion.
        if let Some((duration, runs)) = keys.look_up(&self.own) {
            let source = Source::Project(runs);
            return (trust.own >= 0).then_some(Estimate { duration, source });
        }
        let (duration, _) = keys.look_up(&self.shared)?;
        let source = Source::Machine;
        (trust.shared >= 0).then_some(Estimate { duration, source })
    }

    /// For choosing what to start first, where a guess is better than nothing.
    pub fn usual_of_type(&self, type_name: &str, verb: Verb) -> Option<Duration> {
        let key = type_key(type_name, verb);
        Some(self.own.get(&key).or(self.shared.get(&key))?.duration())
    }

    /// Moves this run's calls into the timings, and says whether there were any.
    pub fn learn(&mut self) -> bool {
        let samples = std::mem::take(&mut self.this_run);
        if samples.is_empty() {
            return false;
        }
        for timings in [&mut self.own, &mut self.shared] {
            timings.learn(samples.iter().map(|(key, it)| (key.as_str(), it.mean())));
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn observe(estimator: &mut Estimator, calls: &[(&str, u64)]) {
        for (address, seconds) in calls {
            let took = Duration::from_secs(*seconds);
            estimator.observe(&Address::new(address), Verb::Create, took);
        }
    }

    fn timings(calls: &[(&str, u64)]) -> Timings {
        let mut estimator = Estimator::default();
        observe(&mut estimator, calls);
        estimator.learn();
        estimator.own
    }

    fn note(estimator: &Estimator, address: &str) -> String {
        let usual = estimator.usual(&Address::new(address), Verb::Create);
        let note = usual.and_then(|usual| usual.beside(Duration::ZERO));
        note.unwrap_or_default()
    }

    #[test]
    fn the_project_comes_before_others_and_a_block_before_its_type() {
        let own = timings(&[("module.m.a_t.slow[0]", 50), ("a_t.quick", 10)]);
        let estimator = Estimator::new(own, timings(&[("a_t.new", 1), ("a_u.x", 7)]));
        assert_eq!(note(&estimator, "a_t.slow[7]"), "usually 50s");
        assert_eq!(note(&estimator, "a_t.new"), "usually 30s");
        assert_eq!(note(&estimator, "a_u.y"), "elsewhere 7s");
        assert_eq!(note(&estimator, "a_v.y"), "");
        let shared = estimator.usual(&Address::new("a_u.y"), Verb::Create);
        let said = "about 7s (going by earlier runs on this machine)";
        assert_eq!(shared.unwrap().describe(), said);
    }

    #[test]
    fn this_run_outranks_earlier_ones_but_for_a_block_known_to_differ() {
        let own = timings(&[("a_t.one", 10), ("a_t.two", 10), ("a_t.slow", 80)]);
        let mut estimator = Estimator::new(own, Timings::default());
        observe(&mut estimator, &[("a_t.one[0]", 14), ("b_first.run[0]", 3)]);
        assert_eq!(note(&estimator, "a_t.one[1]"), "others 14s");
        assert_eq!(note(&estimator, "a_t.two"), "others 14s");
        assert_eq!(note(&estimator, "a_t.slow"), "usually 80s");
        assert_eq!(note(&estimator, "b_first.other"), "others 3s");
    }

    #[test]
    fn timings_that_this_run_contradicts_are_dropped_for_that_provider() {
        let emulated = timings(&[("a_vpc.x", 0), ("a_db.x", 1), ("b_t.x", 2)]);
        for mut estimator in [
            Estimator::new(emulated.clone(), emulated.clone()),
            Estimator::new(Timings::default(), emulated),
        ] {
            assert_ne!(note(&estimator, "a_db.x"), "");
            observe(&mut estimator, &[("a_vpc.x", 12)]);
            assert_eq!(note(&estimator, "a_db.x"), "");
            assert!(note(&estimator, "b_t.x").ends_with(" 2s"));
        }
    }

    #[test]
    fn calls_that_differ_widely_give_no_estimate() {
        let mut estimator = Estimator::default();
        observe(&mut estimator, &[("a_t.x[0]", 1), ("a_t.x[1]", 60)]);
        assert_eq!(note(&estimator, "a_t.x[2]"), "");
        assert_eq!(note(&estimator, "a_t.y"), "");
    }
}
