//! The one tokio runtime, which carries all network traffic, plugin calls and signals.

use std::io;
use std::panic::catch_unwind;
use std::sync::OnceLock;

use parking_lot::Mutex;
use tokio::runtime::{Builder, Runtime};

static RUNTIME: OnceLock<Runtime> = OnceLock::new();

/// Callers block on their own threads and encode and decode there, so the one worker has little
/// to do, and more workers would only add wake-ups. A spawned task must therefore never block.
pub fn runtime() -> &'static Runtime {
    try_runtime().expect("the system can start a thread")
}

/// Like [`runtime`], for the first use in a command, which can still report that the system has
/// no thread or file descriptor to spare.
pub fn try_runtime() -> io::Result<&'static Runtime> {
    static STARTING: Mutex<()> = Mutex::new(());
    if let Some(runtime) = RUNTIME.get() {
        return Ok(runtime);
    }
    let _starting = STARTING.lock();
    if let Some(runtime) = RUNTIME.get() {
        return Ok(runtime);
    }
    let build = || {
        Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("io")
            .enable_all()
            .build()
    };
    // Tokio panics if it cannot start its worker.
    let runtime =
        catch_unwind(build).map_err(|_| io::Error::other("no thread can be started"))??;
    Ok(RUNTIME.get_or_init(|| runtime))
}
