//! The queue to the outputs, and the thread that serves it.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use planwalk_engine::{self as engine, Hooks};
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics};
use planwalk_ui::app::{App, Capabilities, Response, Settings, TerminalEvent};
use planwalk_ui::progress::{Event, RunProgress, Timed};

use super::Outputs;
use crate::cli::flags::OutputFlags;
use crate::cli::project::Project;
use crate::cli::term::Terminal;

/// While a walk is busy its events are taken in batches, which spares it a wake-up for each.
/// Anything else in the queue cuts the wait short.
const BATCH: Duration = Duration::from_millis(20);
/// The longest that events may keep the outputs from drawing.
const LONGEST_BATCH: Duration = Duration::from_millis(100);
/// Values are drawn and written out recursively.
const STACK: usize = 64 << 20;

/// What is done with the events of one walk.
type Receive = dyn Fn(&mut Outputs, engine::Event) + Send + Sync;

enum Message {
    Engine(engine::Event, Arc<Receive>),
    Call(Box<dyn FnOnce(&mut Outputs) + Send>),
}

/// Sending never blocks, and never fails: outputs that have crashed are no reason to stop a walk.
#[derive(Clone)]
pub(crate) struct OutputHandle {
    queue: Sender<Message>,
    thread: Thread,
    /// It is kept here because the outputs answer nothing while an editor has the terminal.
    last_key: Arc<Mutex<Instant>>,
}

impl OutputHandle {
    pub(super) fn start(
        terminal: &Terminal,
        project: &Project,
        flags: &OutputFlags,
    ) -> Result<Self, Diagnostic> {
        let make = Outputs::prepare(terminal, project, flags)?;
        let (queue, messages) = mpsc::channel();
        let thread = thread::Builder::new()
            .name("outputs".into())
            .stack_size(STACK);
        let thread = thread.spawn(move || serve(make(), &messages));
        let failed = |error| Diagnostic::error("Cannot start a thread").detail(format!("{error}"));
        Ok(Self {
            queue,
            thread: thread.map_err(failed)?.thread().clone(),
            last_key: Arc::new(Mutex::new(Instant::now())),
        })
    }

    pub(super) fn hooks(&self) -> Hooks {
        self.hooks_through(Outputs::engine)
    }

    /// For a walk whose events must be changed before they are shown.
    pub(super) fn hooks_through(
        &self,
        receive: impl Fn(&mut Outputs, engine::Event) + Send + Sync + 'static,
    ) -> Hooks {
        let (queue, receive) = (self.queue.clone(), Arc::new(receive));
        Hooks::new(move |event| _ = queue.send(Message::Engine(event, receive.clone())))
    }

    /// Has the outputs do something, after all that was sent before.
    pub(crate) fn send(&self, call: impl FnOnce(&mut Outputs) + Send + 'static) {
        self.send_boxed(Box::new(call));
    }

    /// Keeps the queue's code from being compiled again for each closure.
    fn send_boxed(&self, call: Box<dyn FnOnce(&mut Outputs) + Send>) {
        _ = self.queue.send(Message::Call(call));
        self.thread.unpark();
    }

    /// Like [`Self::send`], with an answer to wait for. None comes if the outputs have crashed.
    pub(super) fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Outputs) -> T + Send + 'static,
    ) -> Receiver<T> {
        let (sender, answer) = mpsc::channel();
        self.send(move |outputs| _ = sender.send(call(outputs)));
        answer
    }

    /// Like [`Self::send`], for the full screen if it is up.
    pub(super) fn send_to_screen(
        &self,
        call: impl FnOnce(&mut App, &RunProgress) + Send + 'static,
    ) {
        self.send(|outputs| {
            if let Some((app, run)) = outputs.app() {
                call(app, run);
            }
            while let Some(key) = outputs.app().and_then(|(app, _)| app.take_waiting_key()) {
                outputs.input(key);
            }
        });
    }

    pub(super) fn event(&self, event: Event) {
        let event = Timed::from(event);
        self.send(|outputs| outputs.event(event));
    }

    /// Shows those of the diagnostics that were not shown as they happened.
    pub(crate) fn report(&self, diagnostics: impl Into<Diagnostics>) {
        let diagnostics = diagnostics.into();
        self.send(|outputs| outputs.diagnostics(diagnostics));
    }

    /// Prints text for a person. Under the full screen it waits for the scrollback.
    pub(crate) fn print(&self, text: String) {
        self.send(|outputs| outputs.print(text));
    }

    /// Opens the full screen, and says whether it did.
    pub(super) fn open_screen(
        &self,
        settings: Settings,
        title: String,
        capabilities: Capabilities,
        on_response: Box<dyn Fn(Response) + Send>,
    ) -> bool {
        let handle = self.clone();
        let deliver = move |event: TerminalEvent| {
            if event.is_key() {
                *handle.last_key.lock() = Instant::now();
            }
            handle.send(|outputs| outputs.input(event));
        };
        let opened = self.call(move |outputs| {
            outputs.open_screen(settings, title, capabilities, deliver, on_response)
        });
        opened.recv().unwrap_or(false)
    }

    /// When a key was last pressed on the full screen, or else when the command began.
    pub(super) fn last_key(&self) -> Instant {
        *self.last_key.lock()
    }

    /// Gives the terminal back, and waits until everything is written.
    pub(super) fn close(&self) -> Result<(), Diagnostic> {
        self.call(Outputs::close).recv().unwrap_or_else(|_| {
            Err(Diagnostic::error("The view crashed")
                .code(Code::Internal)
                .detail("A walk that was under way went on to its end."))
        })
    }
}

fn serve(mut outputs: Outputs, messages: &Receiver<Message>) {
    loop {
        let first = match outputs.refresh() {
            Some(wait) => messages.recv_timeout(wait),
            None => messages.recv().map_err(RecvTimeoutError::from),
        };
        let first = match first {
            Ok(message) => message,
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => return,
        };
        if matches!(first, Message::Engine(..)) && !outputs.is_behind {
            thread::park_timeout(BATCH);
        }
        let began = Instant::now();
        outputs.is_behind = false;
        for message in std::iter::once(first).chain(messages.try_iter()) {
            match message {
                Message::Engine(event, receive) => receive(&mut outputs, event),
                Message::Call(call) => call(&mut outputs),
            }
            if began.elapsed() > LONGEST_BATCH {
                outputs.is_behind = true;
                break;
            }
        }
    }
}
