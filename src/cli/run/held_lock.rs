//! Taking the state's lock with somebody at the screen, who decides what to do if it is held.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use planwalk_lang::diag::{Code, Diagnostics};
use planwalk_remote::backend::LockHolder;
use planwalk_ui::app::{Decision, HeldLock, LockRecord};

use super::Operation;
use super::state_lock::StateLock;
use crate::cli::flags::StateFlags;
use crate::cli::project::{Access, LoadedProject};

/// Why the lock was not taken.
pub(super) enum NotLocked {
    Failed(Diagnostics),
    /// The user went back to the review.
    Withdrawn,
}

impl Operation<'_> {
    /// Waits as long as `-lock-timeout` says, and then shows the holder until somebody decides.
    pub(super) fn lock_state_on_screen(
        &self,
        flags: &StateFlags,
        access: Access,
        loaded: &LoadedProject,
        is_for_approval: bool,
    ) -> Result<StateLock, NotLocked> {
        let began = Instant::now();
        let mut patience = flags.locking.lock_timeout;
        let mut endless = flags.clone();
        endless.locking.lock_timeout = Duration::MAX;
        let control = self.interrupts.control();
        let shown = RefCell::new(None);
        let show = |holder: &LockHolder, is_waiting, failure| {
            let lock = HeldLock {
                is_waiting,
                is_for_approval,
                failure,
                ..describe(holder)
            };
            if shown.replace(Some(lock.clone())).as_ref() != Some(&lock) {
                self.outputs.send_to_screen(|app, _| app.show_lock(lock));
            }
        };
        let mut id_to_unlock: Option<String> = None;
        let result = loop {
            let holder = RefCell::new(None);
            let decision = RefCell::new(None);
            let keep_waiting = |current: &LockHolder| {
                holder.replace(Some(current.clone()));
                if id_to_unlock.is_some() || began.elapsed() >= patience {
                    return false;
                }
                show(current, true, None);
                decision.replace(
                    self.decisions
                        .next_within(Duration::ZERO)
                        .filter(is_about_lock),
                );
                decision.borrow().is_none() && !control.is_stopping()
            };
            let error = match self.try_lock_state(&endless, access, loaded, &keep_waiting) {
                Ok(lock) => break Ok(lock),
                Err(error) => error,
            };
            let holder = holder.take().filter(|_| error.has_code(Code::StateLocked));
            let Some(holder) = holder.filter(|_| !control.is_stopping()) else {
                break Err(NotLocked::Failed(error));
            };
            // Some servers remove a lock whatever ID they are given, so the holder was asked for again.
            let failure = match id_to_unlock.take() {
                Some(id) if holder.id_to_force() == Some(&id) => match self.unlock(loaded, &id) {
                    Ok(()) => continue,
                    Err(failure) => Some(failure),
                },
                Some(_) => Some("Another run has the lock now, so it was left in place.".into()),
                None => None,
            };
            let decision = decision.take().unwrap_or_else(|| {
                patience = Duration::ZERO;
                show(&holder, false, failure);
                self.next_decision_about_lock()
            });
            match decision {
                Decision::WaitForLock => patience = Duration::MAX,
                Decision::ForceUnlock { id } => id_to_unlock = Some(id),
                Decision::WithdrawApproval => break Err(NotLocked::Withdrawn),
                _ => break Err(NotLocked::Failed(error)),
            }
        };
        self.outputs.send_to_screen(|app, _| app.hide_lock());
        result
    }

    fn next_decision_about_lock(&self) -> Decision {
        loop {
            let decision = self.decisions.next();
            if is_about_lock(&decision) {
                return decision;
            }
        }
    }

    fn unlock(&self, loaded: &LoadedProject, id: &str) -> Result<(), String> {
        let unlock = || -> Result<(), Diagnostics> {
            let backend = self.project.backend(Some(&loaded.config.root().module))?;
            Ok(backend.store(self.workspace()?)?.force_unlock(id)?)
        };
        unlock().map_err(|errors| {
            let sentences: Vec<_> = errors.into_iter().map(|it| it.to_string()).collect();
            sentences.join(" ")
        })
    }
}

fn is_about_lock(decision: &Decision) -> bool {
    matches!(
        decision,
        Decision::WaitForLock
            | Decision::ForceUnlock { .. }
            | Decision::WithdrawApproval
            | Decision::Quit
    )
}

fn describe(holder: &LockHolder) -> HeldLock {
    HeldLock {
        location: holder.location.clone(),
        can_unlock: holder.id_to_force().is_some(),
        holder: holder.record.as_ref().map(|record| LockRecord {
            id: record.id.clone(),
            who: record.who.clone(),
            purpose: record.purpose(),
            created: record.created.clone(),
            info: record.info.clone(),
        }),
        ..HeldLock::default()
    }
}
