//! gRPC calls that carry bytes. Messages are encoded outside tonic, so that its generic code is
//! compiled once and not once for every call.

use bytes::{Buf, BufMut, Bytes};
use http::uri::PathAndQuery;
use prost::Message;
use tonic::client::Grpc;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::transport::Channel;
use tonic::{Request, Status, Streaming};

/// Far above tonic's 4 MiB, which the largest schemas and objects exceed.
pub const MESSAGE_LIMIT: usize = 1 << 30;

pub(crate) async fn call(
    channel: Channel,
    path: &'static str,
    request: Bytes,
) -> Result<Bytes, Status> {
    let path = PathAndQuery::from_static(path);
    let mut client = ready(channel).await?;
    let response = client
        .unary(Request::new(request), path, BytesCodec)
        .await?;
    Ok(response.into_inner())
}

/// Makes a call that has an empty request, and is answered by a stream of messages.
pub(crate) async fn open_stream(
    channel: Channel,
    path: &'static str,
) -> Result<Streaming<Bytes>, Status> {
    let path = PathAndQuery::from_static(path);
    let mut client = ready(channel).await?;
    let response = client
        .server_streaming(Request::new(Bytes::new()), path, BytesCodec)
        .await?;
    Ok(response.into_inner())
}

async fn ready(channel: Channel) -> Result<Grpc<Channel>, Status> {
    let mut client = Grpc::new(channel).max_decoding_message_size(MESSAGE_LIMIT);
    client
        .ready()
        .await
        .map_err(|error| Status::from_error(error.into()))?;
    Ok(client)
}

pub(crate) fn decode<T: Message + Default>(bytes: Bytes) -> Result<T, Status> {
    T::decode(bytes).map_err(|error| Status::internal(error.to_string()))
}

/// Passes each message through as it is.
#[derive(Clone, Copy)]
pub struct BytesCodec;

impl Codec for BytesCodec {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for BytesCodec {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put(message);
        Ok(())
    }
}

impl Decoder for BytesCodec {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}
