//! Messages and calls of provider protocols 5 and 6. `generator/` makes the messages from `definitions/`.

mod calls;
mod process;
mod transport;
mod widen;

pub use calls::{Client, Handler, Protocol, Reply, answer};
pub use process::{SHUTDOWN_PATH, probe, read_output, shut_down};
pub use prost_types::Timestamp;
pub use transport::{BytesCodec, MESSAGE_LIMIT};

/// The messages that both protocols share.
pub mod messages {
    include!("generated/messages.rs");
}

#[allow(unreachable_pub)]
mod plugin {
    include!("generated/plugin.rs");
}

/// A schema in protocol 5.
pub mod tfplugin5 {
    include!("generated/tfplugin5.rs");
}

/// A schema in protocol 6.
pub mod tfplugin6 {
    include!("generated/tfplugin6.rs");
}
