//! Plans that are made beside the one under review, while the screen goes on taking keys.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use planwalk_engine::{Context, Control};
use planwalk_lang::diag::Diagnostic;

/// As large as the main thread's, on which every other plan is made.
const STACK: usize = 8 << 20;
/// How long a command that is ending waits for cancelled plans to close what they opened.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

/// Starts threads that can plan. Dropping it waits briefly for the cancelled ones to end.
pub(crate) struct BackgroundThreads {
    /// Each thread holds a clone and sends nothing, so `all_ended` disconnects after the last.
    running: Option<Sender<()>>,
    all_ended: Receiver<()>,
}

/// Dropping it cancels the plan, without waiting.
pub(super) struct BackgroundPlan<T> {
    control: Arc<Control>,
    result: Receiver<T>,
}

impl BackgroundThreads {
    pub(crate) fn new() -> Self {
        let (running, all_ended) = mpsc::channel();
        Self {
            running: Some(running),
            all_ended,
        }
    }

    pub(crate) fn spawn(&self, work: impl FnOnce() + Send + 'static) -> Result<(), Diagnostic> {
        let running = self.running.clone();
        let thread = thread::Builder::new().name("background".into());
        let started = thread.stack_size(STACK).spawn(move || {
            work();
            drop(running);
        });
        match started {
            Ok(_) => Ok(()),
            Err(error) => Err(Diagnostic::error("Cannot start a thread").detail(error.to_string())),
        }
    }

    /// For when the command ends. Only the first call waits.
    pub(crate) fn wait_briefly(&mut self) {
        if self.running.take().is_some() {
            _ = self.all_ended.recv_timeout(SHUTDOWN_TIMEOUT);
        }
    }

    /// `work` gets a stop control of its own, so that cancelling it stops no other walk.
    pub(super) fn start<T: Send + 'static>(
        &self,
        mut context: Context,
        work: impl FnOnce(&Context) -> T + Send + 'static,
    ) -> Result<BackgroundPlan<T>, Diagnostic> {
        context.control = Arc::default();
        let control = context.control.clone();
        let (sender, result) = mpsc::channel();
        self.spawn(move || _ = sender.send(work(&context)))?;
        Ok(BackgroundPlan { control, result })
    }
}

impl Drop for BackgroundThreads {
    fn drop(&mut self) {
        self.wait_briefly();
    }
}

impl<T> BackgroundPlan<T> {
    /// `None` if the work panicked, or did not end in time.
    pub(crate) fn wait(self, limit: Duration) -> Option<T> {
        self.result.recv_timeout(limit).ok()
    }
}

impl<T> Drop for BackgroundPlan<T> {
    fn drop(&mut self) {
        stop_walk(&self.control);
    }
}

/// Stops a plan that is no longer wanted, without waiting.
pub(crate) fn stop_walk(control: &Arc<Control>) {
    control.drain();
    // Asking a provider to stop can block. Without a thread, its calls are left to end.
    let control = control.clone();
    _ = thread::Builder::new().spawn(move || control.interrupt());
}
