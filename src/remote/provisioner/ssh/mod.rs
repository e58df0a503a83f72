//! The SSH client under `remote-exec` and `file`.

mod authenticate;
mod host_key;
mod proxy;
mod scp;
mod session;
mod settings;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub(super) use scp::Item;
pub(super) use session::Session;
pub(super) use settings::{Settings, check_type};

/// Runs `work` on this thread. Cancelling drops it, and with it the connection.
pub(super) fn block_on(
    cancelled: &AtomicBool,
    work: impl Future<Output = Result<(), String>>,
) -> Result<(), String> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let runtime = runtime.map_err(|error| format!("Cannot start the SSH client: {error}."))?;
    let cancellation = async {
        while !cancelled.load(Ordering::Relaxed) {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    let outcome = runtime.block_on(async {
        tokio::select! {
            outcome = work => outcome,
            () = cancellation => Err("It was interrupted.".to_owned()),
        }
    });
    // A name look-up that hangs must not hold up the rest of the apply.
    runtime.shutdown_background();
    outcome
}
