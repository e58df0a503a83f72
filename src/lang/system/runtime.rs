//! The one tokio runtime, which carries all network traffic, plugin calls and signals.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};

/// Callers block on their own threads and encode and decode there, so the one worker has little
/// to do, and more workers would only add wake-ups. A spawned task must therefore never block.
pub fn runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("io")
            .enable_all()
            .build()
            .expect("the system can start a thread")
    });
    &RUNTIME
}
