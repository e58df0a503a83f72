//! Holding the state's lock during a walk.

use std::cell::{Cell, RefCell};

use planwalk_engine::Control;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_remote::backend::{LockHolder, Saving, StateSession};
use planwalk_ui::progress::Event;

use super::{Operation, OutputHandle};
use crate::cli::flags::StateFlags;
use crate::cli::project::{Access, KeepWaiting, LoadedProject};
use crate::cli::term::Failure;
use crate::report;

/// The state, which is unlocked on every way out.
pub(crate) struct StateLock {
    pub session: StateSession,
    outputs: OutputHandle,
    is_released: Cell<bool>,
    /// It is held while somebody reads, so another run may force it meanwhile.
    pub(super) may_be_forced: Cell<bool>,
}

/// Keeps waiting for a lock until the run is stopped, and tells of each new holder.
pub(super) fn wait_until_stopped(
    control: &Control,
    tell: impl Fn(Event),
) -> impl Fn(&LockHolder) -> bool {
    let last_holder = RefCell::new(String::new());
    move |holder| {
        let holder = holder.to_string();
        if last_holder.replace(holder.clone()) != holder {
            tell(Event::LockWait(holder));
        }
        !control.is_stopping()
    }
}

impl Operation<'_> {
    /// Waits for the lock until the time is up, or the command is interrupted.
    pub(crate) fn lock_state(
        &self,
        flags: &StateFlags,
        access: Access,
        loaded: &LoadedProject,
    ) -> Result<StateLock, Diagnostics> {
        let control = self.interrupts.control();
        let keep_waiting = wait_until_stopped(&control, |event| self.outputs.event(event));
        self.try_lock_state(flags, access, loaded, &keep_waiting)
    }

    pub(super) fn try_lock_state(
        &self,
        flags: &StateFlags,
        access: Access,
        loaded: &LoadedProject,
        keep_waiting: KeepWaiting,
    ) -> Result<StateLock, Diagnostics> {
        self.workspace()?;
        let root = &loaded.config.root().module;
        let session = self
            .project
            .open_state(flags, access, Some(root), keep_waiting)?;
        let outputs = self.outputs.clone();
        session.report_to(move |warning| outputs.report(warning));
        self.interrupts.set_session(session.clone());
        self.interrupts.set_providers(loaded.providers());
        self.outputs.event(Event::Locked(session.holds_lock()));
        let warnings = report::diagnostic::documents(&session.warnings());
        self.outputs
            .send_to_screen(|app, _| app.recovered(warnings));
        self.outputs.report(session.warnings());
        Ok(StateLock {
            session,
            outputs: self.outputs.clone(),
            is_released: Cell::new(false),
            may_be_forced: Cell::new(false),
        })
    }
}

impl StateLock {
    pub(crate) fn release(&self) -> Result<(), Failure> {
        self.try_release().map_err(|error| {
            self.outputs.report(error);
            Failure::already_shown()
        })
    }

    /// The session's state can still be read afterwards.
    pub(super) fn try_release(&self) -> Result<(), Diagnostic> {
        if self.is_released.replace(true) {
            return Ok(());
        }
        if self.may_be_forced.get() {
            // Some servers release a lock whoever asks, so the session must learn that it is lost.
            self.session.confirm_lock();
        }
        self.session.close()?;
        self.outputs.event(Event::Locked(false));
        Ok(())
    }

    pub(super) fn is_released(&self) -> bool {
        self.is_released.get()
    }
}

impl Drop for StateLock {
    fn drop(&mut self) {
        // Other threads hold the session too, so its own drop would come too late, or never.
        _ = self.release();
    }
}

/// What the store has confirmed at the end of an apply, in a line. `None` if there is nothing to say.
pub(super) fn closing_line(session: &StateSession) -> Option<String> {
    let closing = session.closing();
    let mut parts = Vec::new();
    match closing.saving {
        Saving::NotBegun => {}
        Saving::Unchanged(_) => parts.push("state unchanged".to_owned()),
        Saving::Saved(_) => parts.push("state saved".to_owned()),
        Saving::NotSaved => parts.push("state NOT saved".to_owned()),
    }
    if closing.is_lock_released {
        parts.push("lock released".to_owned());
    }
    (!parts.is_empty()).then(|| parts.join(" · "))
}
