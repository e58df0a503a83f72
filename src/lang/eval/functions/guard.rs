//! Tighter bounds for an expression that is typed beside a plan, which must outlive it.

use std::sync::atomic::{AtomicBool, Ordering};

const MAX_TURNS: usize = 5_000_000;
const MAX_WEIGHT: u64 = 512 << 20;

/// An evaluation with a guard can be cancelled, has small loops, and reads only ordinary files.
#[derive(Debug, Default)]
pub struct Guard {
    is_cancelled: AtomicBool,
}

impl Guard {
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }

    /// Why loops of this many turns may not go on, if they may not.
    pub(crate) fn refuses_turns(&self, turns: usize) -> Option<String> {
        if self.is_cancelled() {
            return Some("the question was withdrawn".to_owned());
        }
        (turns > MAX_TURNS).then(|| format!("a question's loops may take {MAX_TURNS} turns"))
    }

    /// Why a loop may not build this much, if it may not.
    pub(crate) fn refuses_weight(&self, weight: u64) -> Option<String> {
        let limit = MAX_WEIGHT >> 20;
        (weight > MAX_WEIGHT).then(|| format!("a question's loop may build {limit} MiB"))
    }
}
