//! When the loop holds the state's lock: for a walk, and while an approval may be close.

use std::time::{Duration, Instant};

use planwalk_remote::backend::StateSession;
use planwalk_ui::app::Decision;

use super::RunLoop;
use super::held_lock::NotLocked;
use super::state_lock::StateLock;
use crate::cli::failpoint::test_setting;

/// How long a review keeps the lock without a key.
const IDLE_LIMIT: Duration = Duration::from_secs(60);

impl RunLoop<'_> {
    fn has_open_state(&self) -> bool {
        self.lock.as_ref().is_some_and(|lock| !lock.is_released())
    }

    /// Takes the lock unless it is held, and notes whether the state has moved meanwhile.
    pub(super) fn take_lock(&mut self, is_for_approval: bool) -> Result<(), NotLocked> {
        let Self { operation, job, .. } = *self;
        if self.has_open_state() {
            // While a review is open, a state without a lock can move, and a lock can be forced.
            let is_safe = |lock: &StateLock| lock.session.confirm_lock();
            if !self.is_attended() || self.lock.as_ref().is_some_and(is_safe) {
                return Ok(());
            }
            self.release_lock();
        }
        let (flags, access) = (&job.flags.engine.state, job.goal.access());
        let lock = if is_for_approval || self.is_attended() {
            operation.lock_state_on_screen(flags, access, &self.loaded, is_for_approval)?
        } else {
            let lock = operation.lock_state(flags, access, &self.loaded);
            lock.map_err(NotLocked::Failed)?
        };
        lock.may_be_forced.set(self.is_attended());
        self.unlock_error = None;
        if let Some(earlier) = &self.lock
            && !is_same_state(&earlier.session, &lock.session)
        {
            // Whoever wrote it may have changed objects that are stored just as before.
            self.last_refresh = None;
            self.has_state_moved = true;
        }
        if let Some(file) = lock.session.file() {
            self.edits.ignore(&file);
        }
        self.lock = Some(lock);
        Ok(())
    }

    /// Takes the lock in order to act on the plan that is shown. `false` if that is out of date.
    pub(super) fn lock_if_current(&mut self) -> Result<bool, NotLocked> {
        if self.edits.check() {
            return Ok(false);
        }
        self.take_lock(true)?;
        // The files are checked again, because the wait for the lock may have been long.
        Ok(!self.has_state_moved && !self.edits.check())
    }

    /// Lets go of a lock that was taken in another backend than the one that is configured now.
    pub(super) fn follow_backend(&mut self) {
        let root = &self.loaded.config.root().module;
        let backend = self.operation.project.backend_in_use(Some(root)).ok();
        if backend != self.backend {
            self.release_lock();
        }
        self.backend = backend;
    }

    /// The state that was read stays at hand. A failure is shown, and fails the command when it ends.
    pub(super) fn release_lock(&mut self) {
        let Some(Err(error)) = self.lock.as_ref().map(|lock| lock.try_release()) else {
            return;
        };
        let outputs = &self.operation.outputs;
        let notice = error.to_string();
        outputs.send_to_screen(|app, _| app.notify(notice));
        outputs.report(error.clone());
        self.unlock_error = Some(error);
    }

    /// Waits for a decision in the review, and releases the lock if no key comes for long.
    pub(super) fn next_decision_in_review(&mut self) -> Decision {
        let operation = self.operation;
        let limit = test_setting(&operation.project.environment, "PLANWALK_IDLE_MILLISECONDS")
            .and_then(|text| text.parse().ok())
            .map_or(IDLE_LIMIT, Duration::from_millis);
        while self.has_open_state() {
            let deadline = self.reviewed_since.max(operation.outputs.last_key()) + limit;
            let Some(left) = deadline.checked_duration_since(Instant::now()) else {
                self.release_lock();
                break;
            };
            if let Some(decision) = operation.decisions.next_within(left) {
                return decision;
            }
        }
        operation.decisions.next()
    }
}

fn is_same_state(earlier: &StateSession, now: &StateSession) -> bool {
    earlier.location() == now.location() && earlier.state().is_same_snapshot(&now.state())
}
