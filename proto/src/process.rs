//! The calls that every plugin process serves beside those of its provider.

use bytes::Bytes;
use tonic::Status;
use tonic::transport::Channel;

use crate::plugin::Output;
use crate::transport::{call, decode, open_stream};

pub const SHUTDOWN_PATH: &str = "/plugin.GRPCController/Shutdown";

/// Asks the process to exit. It closes the connection first, so there is no answer to return.
pub async fn shut_down(channel: Channel) {
    let _ = call(channel, SHUTDOWN_PATH, Bytes::new()).await;
}

/// Ends when the other side answers in any way, even to say that it has no health service.
pub async fn probe(channel: Channel) {
    let _ = call(channel, "/grpc.health.v1.Health/Check", Bytes::new()).await;
}

/// Passes on what the process prints after its handshake, until it ends.
pub async fn read_output(channel: Channel, accept: impl Fn(&[u8])) -> Result<(), Status> {
    let mut stream = open_stream(channel, "/plugin.GRPCStdio/StreamStdio").await?;
    while let Some(message) = stream.message().await? {
        accept(&decode::<Output>(message)?.data);
    }
    Ok(())
}
