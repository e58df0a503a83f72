//! Stopping early, by signal or by key, without losing anything.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use planwalk_ui::app::{Decision, Interrupt, Request};
use planwalk_ui::progress::{ApplyResult, Event, Stop, Timed};

use super::signals::{self, Signal};
use super::view::OutputHandle;
use super::views::Outputs;
use planwalk_engine::Control;
use planwalk_engine::provider::Providers;
use planwalk_lang::diag::Diagnostic;
use planwalk_remote::backend::StateSession;

/// How long a process that is giving up waits for a reader to take its last lines.
const LAST_WORDS: Duration = Duration::from_secs(2);

pub(super) struct InterruptHandler {
    view: OutputHandle,
    requests: Sender<Request>,
    state: Mutex<State>,
    /// Taken for good by the thread that gives up on a walk, so that it alone ends the process.
    exit: Mutex<()>,
}

#[derive(Default)]
struct State {
    control: Arc<Control>,
    interrupts: u32,
    /// The command is to end, with no more questions.
    leaving: bool,
    session: Option<StateSession>,
    providers: std::sync::Weak<Providers>,
}

impl InterruptHandler {
    pub(super) fn new(view: OutputHandle) -> (Arc<Self>, Receiver<Request>) {
        let (requests, receiver) = mpsc::channel();
        (
            Arc::new(Self {
                view,
                requests,
                state: Mutex::default(),
                exit: Mutex::default(),
            }),
            receiver,
        )
    }

    /// Takes over signals. Until there is something to save, their usual effect is the right one.
    pub(super) fn listen(self: &Arc<Self>) -> Result<(), Diagnostic> {
        let stopper = self.clone();
        let listening = signals::listen(move |signal| {
            stopper.state.lock().leaving = true;
            match signal {
                Signal::Interrupt => stopper.interrupt(),
                Signal::HangUp => stopper.drain(),
            }
            stopper.request(Request::Decision(Decision::Quit));
        });
        listening
            .map_err(|error| Diagnostic::error("Cannot handle signals").detail(error.to_string()))
    }

    /// Acts on what cannot wait for the walk to end, and queues the rest.
    pub(super) fn request(self: &Arc<Self>, request: Request) {
        match request {
            Request::Interrupt(Interrupt::Drain) => self.drain(),
            Request::Interrupt(Interrupt::Cancel) => self.interrupt(),
            request => {
                self.state.lock().leaving |= request == Request::Decision(Decision::Quit);
                _ = self.requests.send(request);
            }
        }
    }

    /// Names what must be saved and ended if the command gives up.
    pub(super) fn guard(&self, session: Option<StateSession>, providers: &Arc<Providers>) {
        let mut state = self.state.lock();
        (state.session, state.providers) = (session, Arc::downgrade(providers));
    }

    pub(super) fn control(&self) -> Arc<Control> {
        self.state.lock().control.clone()
    }

    pub(super) fn is_leaving(&self) -> bool {
        self.state.lock().leaving
    }

    /// Lets another walk run after one that was stopped, unless the command is to end.
    pub(super) fn rearm(&self) {
        let mut state = self.state.lock();
        if !state.leaving {
            (state.control, state.interrupts) = (Arc::default(), 0);
        }
    }

    /// Never returns if the command has given up, since the process is then about to end.
    pub(super) fn yield_if_given_up(&self) {
        drop(self.exit.lock());
    }

    fn drain(&self) {
        self.control().drain();
        self.view.event(Event::Stopping(Stop::Drain));
    }

    fn interrupt(self: &Arc<Self>) {
        let (control, interrupts) = {
            let mut state = self.state.lock();
            state.interrupts += 1;
            (state.control.clone(), state.interrupts)
        };
        control.drain();
        self.view.event(Event::Stopping(Stop::Interrupt));
        // Either may block, and the caller must stay free for the next interrupt.
        let stopper = self.clone();
        thread::spawn(move || match interrupts {
            1 => control.interrupt(),
            _ => stopper.give_up(),
        });
    }

    /// Saves what is recorded, unlocks and exits, while the walk is still stuck.
    fn give_up(&self) -> ! {
        let _exit = self.exit.lock();
        let (session, providers) = {
            let state = self.state.lock();
            (state.session.clone(), state.providers.upgrade())
        };
        let saved = session.as_ref().map_or(Ok(()), StateSession::abandon);
        let state = session
            .filter(|_| saved.is_ok())
            .map(|it| super::applying::state_line(&it));
        let closed = self.view.ask(move |views| {
            views.diagnostic(
                Diagnostic::error("Interrupted twice")
                    .detail("The calls in flight were not waited for."),
            );
            saved
                .err()
                .into_iter()
                .for_each(|error| views.diagnostic(error));
            if views.run.apply.is_some() && views.run.finished.is_none() {
                let ending = ApplyResult {
                    state,
                    ..ApplyResult::default()
                };
                views.event(Timed::from(Event::Applied(Arc::new(ending))));
            }
            Outputs::close(views)
        });
        _ = closed.recv_timeout(LAST_WORDS);
        planwalk_ui::app::restore_terminal();
        if let Some(providers) = providers {
            providers.kill_all();
            providers.shut_down();
        }
        std::process::exit(1)
    }
}
