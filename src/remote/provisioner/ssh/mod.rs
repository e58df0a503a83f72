//! The SSH client under `remote-exec` and `file`.

mod authenticate;
mod connection;
mod host_key;
mod proxy;
mod scp;
mod settings;

use planwalk_lang::system::runtime;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub(super) use connection::SshConnection;
pub(super) use scp::Item;
pub(super) use settings::{Settings, check_type};

/// Runs `work` on this thread. Cancelling drops it, and with it the connection.
pub(super) fn block_on(
    cancelled: &AtomicBool,
    work: impl Future<Output = Result<(), String>>,
) -> Result<(), String> {
    let cancellation = async {
        while !cancelled.load(Ordering::Relaxed) {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    runtime().block_on(async {
        tokio::select! {
            result = work => result,
            () = cancellation => Err("It was interrupted.".to_owned()),
        }
    })
}
