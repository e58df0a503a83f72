//! Messages, clients and servers for provider protocols 5 and 6, generated from `definitions/`.

/// The messages that both protocols share.
pub mod messages {
    tonic::include_proto!("messages");
}

/// Shutdown and output, which every plugin process serves.
pub mod plugin {
    tonic::include_proto!("plugin");
}

/// Protocol 5.
pub mod tfplugin5 {
    tonic::include_proto!("tfplugin5");
}

/// Protocol 6.
pub mod tfplugin6 {
    tonic::include_proto!("tfplugin6");
}

mod calls;
mod widen;

pub use calls::{Client, Handler, MESSAGE_LIMIT, Protocol, Reply, Served};
pub use prost_types::Timestamp;

/// The standard health service.
pub mod health {
    tonic::include_proto!("grpc.health.v1");
}

/// Ends when the other side answers in any way, even to say that it has no health service.
pub async fn probe(channel: tonic::transport::Channel) {
    let _ = health::health_client::HealthClient::new(channel)
        .check(health::Probe {})
        .await;
}
