//! Threads that work beside the screen, and the providers that they start.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use planwalk_engine::Control;
use planwalk_engine::provider::Providers;
use planwalk_lang::diag::{Diagnostic, Diagnostics};

use crate::cli::run::{BackgroundThreads, stop_walk};

/// A job's messages, of which an error is the last.
type Message<T> = Result<T, Diagnostics>;

#[derive(Default)]
pub(super) struct RunningProviders(Mutex<Vec<Weak<Providers>>>);

pub(super) struct Jobs {
    providers: Arc<RunningProviders>,
    threads: BackgroundThreads,
}

/// The thread's side of a job.
pub(super) struct Job<T> {
    messages: Sender<Message<T>>,
    control: Arc<Control>,
    providers: Arc<RunningProviders>,
}

/// The screen's side. Dropping it cancels the job, without waiting.
pub(super) struct Started<T> {
    pub messages: Receiver<Message<T>>,
    control: Arc<Control>,
}

impl RunningProviders {
    pub(super) fn kill(&self) {
        for providers in self.0.lock().iter().filter_map(Weak::upgrade) {
            providers.kill_all();
        }
    }
}

impl Jobs {
    pub(super) fn new(providers: Arc<RunningProviders>) -> Self {
        let threads = BackgroundThreads::new();
        Self { providers, threads }
    }

    pub(super) fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Job<T>) -> Message<T> + Send + 'static,
    ) -> Started<T> {
        let (sender, messages) = mpsc::channel();
        let control = Arc::<Control>::default();
        let job = Job {
            messages: sender.clone(),
            control: control.clone(),
            providers: self.providers.clone(),
        };
        let started = self.threads.spawn(move || {
            let last = catch_unwind(AssertUnwindSafe(|| work(&job)));
            let crashed = |_| Err(Diagnostic::internal("The task has crashed.").into());
            _ = job.messages.send(last.unwrap_or_else(crashed));
        });
        if let Err(error) = started {
            _ = sender.send(Err(error.into()));
        }
        Started { messages, control }
    }
}

impl Drop for Jobs {
    fn drop(&mut self) {
        self.threads.wait_briefly();
        self.providers.kill();
    }
}

impl<T> Job<T> {
    pub(super) fn send(&self, message: T) {
        _ = self.messages.send(Ok(message));
    }

    pub(super) fn control(&self) -> Arc<Control> {
        self.control.clone()
    }

    /// Names providers to kill if the command ends first.
    pub(super) fn watch(&self, providers: &Arc<Providers>) {
        self.providers.0.lock().push(Arc::downgrade(providers));
    }
}

impl<T> Started<T> {
    /// Unlike dropping it, this leaves its messages to be read.
    pub(super) fn stop(&self) {
        stop_walk(&self.control);
    }
}

impl<T> Drop for Started<T> {
    fn drop(&mut self) {
        self.stop();
    }
}
