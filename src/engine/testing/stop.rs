//! Stopping a test, in a way that still lets it destroy what it made.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;

use crate::Control;

/// What a walk is for, which decides how soon it yields to a stop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Run,
    CleanUp,
}

/// Requests to stop, from any thread.
#[derive(Default)]
pub struct Stop {
    requests: AtomicUsize,
    /// The control of the walk that is under way.
    current: Mutex<Option<(Arc<Control>, Stage)>>,
}

impl Stop {
    /// The first request starts no more steps of a run, and lets the clean-up happen. The second
    /// abandons that too. Returns how many there have been.
    pub fn request(&self) -> usize {
        let current = self.current.lock();
        let requests = self.requests.fetch_add(1, Ordering::SeqCst) + 1;
        if let Some((control, stage)) = &*current {
            self.enforce(control, *stage);
        }
        requests
    }

    pub fn is_requested(&self) -> bool {
        self.requests.load(Ordering::SeqCst) > 0
    }

    fn enforce(&self, control: &Control, stage: Stage) {
        match self.requests.load(Ordering::SeqCst) {
            1 if stage == Stage::Run => control.drain(),
            2.. => control.interrupt(),
            _ => {}
        }
    }

    /// The control for the next walk.
    pub(super) fn control(&self, stage: Stage) -> Arc<Control> {
        let control = Arc::<Control>::default();
        let mut current = self.current.lock();
        self.enforce(&control, stage);
        *current = Some((control.clone(), stage));
        control
    }
}
