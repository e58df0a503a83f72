//! The queue to the views, and the thread that serves it.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use planwalk_ui::app::{Capabilities, Request, Settings};
use planwalk_ui::progress::{Event, Timed};

use super::flags::OutputArgs;
use super::views::Outputs;
use crate::cli::Invocation;
use planwalk_engine::{self as engine, Hooks};
use planwalk_lang::diag::{Diagnostic, Diagnostics};

/// While a walk is busy its events are taken in batches, which spares it a wake-up for each.
/// Anything else in the queue cuts the wait short.
const BATCH: Duration = Duration::from_millis(20);
/// The longest that events may keep the views from drawing.
const LONGEST_BATCH: Duration = Duration::from_millis(100);
/// Values are drawn and written out recursively.
const STACK: usize = 64 << 20;

enum Message {
    Engine(engine::Event),
    Call(Box<dyn FnOnce(&mut Outputs) + Send>),
}

/// Sending never blocks, and never fails: a dead view is no reason to stop.
#[derive(Clone)]
pub(super) struct OutputHandle {
    queue: Sender<Message>,
    thread: Thread,
}

impl OutputHandle {
    pub(super) fn start(invocation: &Invocation, output: &OutputArgs) -> Result<Self, Diagnostic> {
        let make = Outputs::prepare(invocation, output)?;
        let (queue, messages) = mpsc::channel();
        let thread = thread::Builder::new()
            .name("views".into())
            .stack_size(STACK);
        let thread = thread.spawn(move || serve(make(), &messages));
        let failed = |error| Diagnostic::error("Cannot start a thread").detail(format!("{error}"));
        Ok(Self {
            queue,
            thread: thread.map_err(failed)?.thread().clone(),
        })
    }

    pub(super) fn hooks(&self) -> Hooks {
        let queue = self.queue.clone();
        Hooks::new(move |event| _ = queue.send(Message::Engine(event)))
    }

    /// Has the views do something, after all that was sent before.
    pub(super) fn tell(&self, call: impl FnOnce(&mut Outputs) + Send + 'static) {
        _ = self.queue.send(Message::Call(Box::new(call)));
        self.thread.unpark();
    }

    /// Like [`Self::tell`], with an answer to wait for.
    pub(super) fn ask<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Outputs) -> T + Send + 'static,
    ) -> Receiver<T> {
        let (sender, answer) = mpsc::channel();
        self.tell(move |views| _ = sender.send(call(views)));
        answer
    }

    pub(super) fn event(&self, event: Event) {
        let event = Timed::from(event);
        self.tell(|views| views.event(event));
    }

    /// Shows those of the diagnostics that were not shown as they happened.
    pub(super) fn report(&self, diagnostics: impl Into<Diagnostics>) {
        let diagnostics = diagnostics.into();
        self.tell(|views| diagnostics.into_iter().for_each(|it| views.diagnostic(it)));
    }

    /// Text for a person. Under the full screen it waits for the scrollback.
    pub(super) fn print(&self, text: impl Into<String>) {
        let text = text.into();
        self.tell(|views| views.print(text));
    }

    /// Opens the full screen, and says whether it did.
    pub(super) fn open_app(
        &self,
        settings: Settings,
        title: String,
        powers: Capabilities,
        on_request: impl Fn(Request) + Send + 'static,
    ) -> bool {
        let view = self.clone();
        let deliver = move |event| view.tell(|views| views.input(event));
        let open = move |views: &mut Outputs| {
            views.open_app(settings, title, powers, deliver, Box::new(on_request))
        };
        self.ask(open).recv().unwrap_or(false)
    }

    /// Gives the terminal back, and waits until everything is written.
    pub(super) fn close(&self) -> Result<(), Diagnostics> {
        let crashed =
            || Diagnostic::error("The view crashed").detail("The run itself went on to its end.");
        Ok(self
            .ask(Outputs::close)
            .recv()
            .unwrap_or_else(|_| Err(crashed()))?)
    }
}

fn serve(mut views: Outputs, messages: &Receiver<Message>) {
    loop {
        let first = match views.refresh() {
            Some(wait) => messages.recv_timeout(wait),
            None => messages.recv().map_err(RecvTimeoutError::from),
        };
        let first = match first {
            Ok(message) => message,
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => return,
        };
        if matches!(first, Message::Engine(_)) && !views.is_behind {
            thread::park_timeout(BATCH);
        }
        let began = Instant::now();
        views.is_behind = std::iter::once(first)
            .chain(messages.try_iter())
            .any(|message| {
                match message {
                    Message::Engine(event) => views.engine(event),
                    Message::Call(call) => call(&mut views),
                }
                began.elapsed() > LONGEST_BATCH
            });
    }
}
