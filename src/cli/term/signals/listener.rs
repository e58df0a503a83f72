//! The one signal listener, and the list of what it must stop or release.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};

use parking_lot::Mutex;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::try_runtime;
use tokio::signal::unix::{self, SignalKind};

use super::policy::{Phase, Reaction, Signal, reaction};

/// The part of a command that signals act on. Both methods are called on the listener's thread.
pub(crate) trait Stoppable: Send + Sync {
    /// Carries out a reaction other than `Ignore` and `Exit`. It must not block for long, because
    /// the next signal waits for it.
    fn react(&self, _reaction: Reaction) {}

    /// Saves and unlocks what it holds, because the process is about to exit.
    fn release(&self) {}
}

struct Entry {
    phase: Phase,
    target: Arc<dyn Stoppable>,
    escalations: AtomicU32,
}

enum Delivery {
    /// A signal concerns every command in the process.
    Signal(Signal),
    /// A key concerns the command whose screen it was pressed on.
    InterruptKey(Arc<Entry>),
}

// Signals are sent to the process as a whole, so these are statics.
static QUEUE: Mutex<Option<Sender<Delivery>>> = Mutex::new(None);
static ENTRIES: Mutex<Vec<Arc<Entry>>> = Mutex::new(Vec::new());
/// Set once a signal is ending the process.
static EXITING: AtomicBool = AtomicBool::new(false);
static WAS_SIGNALLED: AtomicBool = AtomicBool::new(false);

/// Keeps a [`Stoppable`] registered until it is dropped.
pub(crate) struct Registration {
    entry: Arc<Entry>,
    queue: Sender<Delivery>,
}

pub(crate) fn register(
    phase: Phase,
    target: Arc<dyn Stoppable>,
) -> Result<Registration, Diagnostic> {
    let queue = queue()?;
    let entry = Arc::new(Entry {
        phase,
        target,
        escalations: AtomicU32::new(0),
    });
    ENTRIES.lock().push(entry.clone());
    Ok(Registration { entry, queue })
}

impl Registration {
    /// A function to call for each Ctrl-C on the full screen. It never blocks.
    pub(crate) fn interrupt_key(&self) -> impl Fn() + Send + use<> {
        let entry = self.entry.clone();
        let queue = self.queue.clone();
        move || _ = queue.send(Delivery::InterruptKey(entry.clone()))
    }

    /// Makes the next interrupt count as the first.
    pub(crate) fn forget_interrupts(&self) {
        self.entry.escalations.store(0, Ordering::SeqCst);
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        ENTRIES
            .lock()
            .retain(|entry| !Arc::ptr_eq(entry, &self.entry));
    }
}

/// Takes over signals without registering anything, so that they give the terminal back.
pub(crate) fn listen() -> Result<(), Diagnostic> {
    queue().map(drop)
}

/// Never returns if a signal is ending the process. A command calls this after work that the
/// signal may have cut short, so that it does not also report that work as failed.
pub(crate) fn wait_if_exiting() {
    while is_exiting() {
        std::thread::park();
    }
}

/// Whether any signal has come, after which a command that runs others must start no more.
pub(crate) fn was_signalled() -> bool {
    WAS_SIGNALLED.load(Ordering::SeqCst)
}

/// Whether a signal is ending the process.
pub(crate) fn is_exiting() -> bool {
    EXITING.load(Ordering::SeqCst)
}

fn queue() -> Result<Sender<Delivery>, Diagnostic> {
    let mut queue = QUEUE.lock();
    if let Some(sender) = &*queue {
        return Ok(sender.clone());
    }
    let sender = start().map_err(|error| {
        Diagnostic::error("Cannot listen for signals").detail(error.to_string())
    })?;
    Ok(queue.insert(sender).clone())
}

/// The runtime only passes signals on. Reactions get a thread of their own, since they may block.
fn start() -> io::Result<Sender<Delivery>> {
    let (sender, deliveries) = mpsc::channel();
    std::thread::Builder::new()
        .name("signals".into())
        .spawn(move || serve(&deliveries))?;
    let mut wanted = vec![
        (SignalKind::interrupt(), Signal::Interrupt),
        (SignalKind::terminate(), Signal::Interrupt),
    ];
    if !ignores_hang_up() {
        wanted.push((SignalKind::hangup(), Signal::HangUp));
    }
    let runtime = try_runtime()?;
    let _context = runtime.enter();
    for (kind, signal) in wanted {
        let mut source = unix::signal(kind)?;
        let sender = sender.clone();
        runtime.spawn(async move {
            while source.recv().await.is_some() {
                WAS_SIGNALLED.store(true, Ordering::SeqCst);
                _ = sender.send(Delivery::Signal(signal));
            }
        });
    }
    Ok(sender)
}

fn serve(deliveries: &Receiver<Delivery>) {
    for delivery in deliveries {
        let (signal, entries) = match delivery {
            Delivery::Signal(signal) => (signal, ENTRIES.lock().clone()),
            Delivery::InterruptKey(entry) => (Signal::InterruptKey, vec![entry]),
        };
        // The process ends only when no command in it has work to stop in good order.
        let mut all_exit = true;
        for entry in entries {
            let reaction = reaction(
                entry.phase,
                signal,
                entry.escalations.load(Ordering::SeqCst),
            );
            if reaction.escalates() {
                entry.escalations.fetch_add(1, Ordering::SeqCst);
            }
            all_exit &= reaction == Reaction::Exit;
            if !matches!(reaction, Reaction::Ignore | Reaction::Exit) {
                survive_panic(&|| entry.target.react(reaction));
            }
        }
        if all_exit {
            exit();
        }
    }
}

fn exit() -> ! {
    EXITING.store(true, Ordering::SeqCst);
    let entries = ENTRIES.lock().clone();
    for entry in entries {
        survive_panic(&|| entry.target.release());
    }
    planwalk_ui::app::restore_terminal();
    std::process::exit(1)
}

/// If this thread died, no signal could end the process. The panic hook prints the message.
fn survive_panic(work: &dyn Fn()) {
    _ = catch_unwind(AssertUnwindSafe(work));
}

/// `nohup` sets SIGHUP to be ignored so that the run goes on.
fn ignores_hang_up() -> bool {
    // SAFETY: with no new action, sigaction only fills in the plain struct that it is given.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
