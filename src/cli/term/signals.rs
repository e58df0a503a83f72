//! Signals, delivered to a function on a thread of their own.

use std::io;

use futures::StreamExt;
use futures::stream::{self, select_all};
use tokio::signal::unix::{SignalKind, signal};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    /// SIGINT or SIGTERM.
    Interrupt,
    HangUp,
}

/// From its return on, these signals no longer end the process.
pub fn listen(handle: impl Fn(Signal) + Send + 'static) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()?;
    let mut wanted = vec![
        (SignalKind::interrupt(), Signal::Interrupt),
        (SignalKind::terminate(), Signal::Interrupt),
    ];
    if !ignores_hang_up() {
        wanted.push((SignalKind::hangup(), Signal::HangUp));
    }
    let mut streams = Vec::new();
    for (kind, meaning) in wanted {
        let _context = runtime.enter();
        let mut source = signal(kind)?;
        streams.push(stream::poll_fn(move |task| source.poll_recv(task)).map(move |()| meaning));
    }
    let deliver = async move {
        let mut signals = select_all(streams);
        while let Some(signal) = signals.next().await {
            handle(signal);
        }
    };
    std::thread::Builder::new()
        .name("signals".into())
        .spawn(move || runtime.block_on(deliver))?;
    Ok(())
}

/// As under `nohup`, whose whole point is that the run goes on.
fn ignores_hang_up() -> bool {
    // SAFETY: with no new action, sigaction only fills in the plain struct that it is given.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
