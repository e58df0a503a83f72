//! Threads that work beside the screen, and the providers that they start.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use planwalk_engine::Control;
use planwalk_engine::provider::Providers;
use planwalk_lang::diag::{Diagnostic, Diagnostics};

/// As large as the main thread's, on which other commands plan.
const STACK: usize = 8 << 20;
/// How long a command that is ending waits for cancelled jobs to close what they opened.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

/// A job's messages, of which an error is the last.
type Message<T> = Result<T, Diagnostics>;

#[derive(Default)]
pub(super) struct RunningProviders(Mutex<Vec<Weak<Providers>>>);

pub(super) struct Jobs {
    providers: Arc<RunningProviders>,
    /// Each thread holds a clone and sends nothing, so `all_ended` disconnects after the last.
    running: Option<Sender<()>>,
    all_ended: Receiver<()>,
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
        let (running, all_ended) = mpsc::channel();
        Self {
            providers,
            running: Some(running),
            all_ended,
        }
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
        let running = self.running.clone();
        let thread = thread::Builder::new().name("workbench".into());
        let started = thread.stack_size(STACK).spawn(move || {
            let last = catch_unwind(AssertUnwindSafe(|| work(&job)));
            let crashed = |_| Err(Diagnostic::internal("The task has crashed.").into());
            _ = job.messages.send(last.unwrap_or_else(crashed));
            drop(running);
        });
        if let Err(error) = started {
            let error = Diagnostic::error("Cannot start a thread").detail(error.to_string());
            _ = sender.send(Err(error.into()));
        }
        Started { messages, control }
    }
}

impl Drop for Jobs {
    fn drop(&mut self) {
        self.running = None;
        _ = self.all_ended.recv_timeout(SHUTDOWN_TIMEOUT);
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

impl<T> Drop for Started<T> {
    fn drop(&mut self) {
        crate::cli::run::stop_walk(&self.control);
    }
}
