//! One client and one server interface over both protocols, which differ only in their call names.

use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;

use tonic::transport::Channel;
use tonic::{Request, Response, Status};

use crate::messages::*;
use crate::{tfplugin5, tfplugin6};

/// Far above tonic's 4 MiB, which the largest schemas and objects exceed.
pub const MESSAGE_LIMIT: usize = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    V5 = 5,
    V6 = 6,
}

impl Protocol {
    pub fn from_number(number: u8) -> Option<Self> {
        [Self::V5, Self::V6]
            .into_iter()
            .find(|protocol| *protocol as u8 == number)
    }
}

/// A call in flight.
pub type Reply<T> = Pin<Box<dyn Future<Output = Result<T, Status>> + Send>>;

/// A connection to a provider.
#[derive(Clone)]
pub enum Client {
    V5(tfplugin5::provider_client::ProviderClient<Channel>),
    V6(tfplugin6::provider_client::ProviderClient<Channel>),
}

impl Client {
    pub fn new(protocol: Protocol, channel: Channel) -> Self {
        match protocol {
            Protocol::V5 => Self::V5(
                tfplugin5::provider_client::ProviderClient::new(channel)
                    .max_decoding_message_size(MESSAGE_LIMIT),
            ),
            Protocol::V6 => Self::V6(
                tfplugin6::provider_client::ProviderClient::new(channel)
                    .max_decoding_message_size(MESSAGE_LIMIT),
            ),
        }
    }
}

/// Serves a handler under either protocol's names. Being generic, it is compiled only by those who serve.
pub struct Served<H>(pub Arc<H>);

macro_rules! calls {
    ($($name:ident = $v5:ident | $v6:ident ($request:ty) -> $response:ty;)*) => {
        impl Client {$(
            pub fn $name(&self, request: $request) -> Reply<$response> {
                let client = self.clone();
                Box::pin(async move {
                    match client {
                        Self::V5(mut client) => client.$v5(request).await,
                        Self::V6(mut client) => client.$v6(request).await,
                    }
                    .map(Response::into_inner)
                })
            }
        )*}

        /// A provider's side of the calls.
        pub trait Handler: Send + Sync + 'static {$(
            fn $name(self: Arc<Self>, request: $request) -> Reply<$response>;
        )*}

        #[tonic::async_trait]
        impl<H: Handler> tfplugin5::provider_server::Provider for Served<H> {$(
            async fn $v5(&self, request: Request<$request>) -> Result<Response<$response>, Status> {
                self.0.clone().$name(request.into_inner()).await.map(Response::new)
            }
        )*}

        #[tonic::async_trait]
        impl<H: Handler> tfplugin6::provider_server::Provider for Served<H> {$(
            async fn $v6(&self, request: Request<$request>) -> Result<Response<$response>, Status> {
                self.0.clone().$name(request.into_inner()).await.map(Response::new)
            }
        )*}
    };
}

calls! {
    schema = get_schema | get_provider_schema (Empty) -> SchemaResponse;
    identity_schemas = get_resource_identity_schemas | get_resource_identity_schemas (Empty) -> IdentitySchemasResponse;
    validate_provider = prepare_provider_config | validate_provider_config (ValidateProviderRequest) -> ValidateProviderResponse;
    validate_resource = validate_resource_type_config | validate_resource_config (ValidateRequest) -> DiagnosticsResponse;
    validate_data = validate_data_source_config | validate_data_resource_config (ValidateRequest) -> DiagnosticsResponse;
    validate_ephemeral = validate_ephemeral_resource_config | validate_ephemeral_resource_config (ValidateRequest) -> DiagnosticsResponse;
    configure = configure | configure_provider (ConfigureRequest) -> DiagnosticsResponse;
    upgrade_state = upgrade_resource_state | upgrade_resource_state (UpgradeRequest) -> UpgradeStateResponse;
    upgrade_identity = upgrade_resource_identity | upgrade_resource_identity (UpgradeRequest) -> UpgradeIdentityResponse;
    read = read_resource | read_resource (ReadRequest) -> ReadResponse;
    plan = plan_resource_change | plan_resource_change (PlanRequest) -> PlanResponse;
    apply = apply_resource_change | apply_resource_change (ApplyRequest) -> ApplyResponse;
    import = import_resource_state | import_resource_state (ImportRequest) -> ImportResponse;
    move_state = move_resource_state | move_resource_state (MoveRequest) -> MoveResponse;
    read_data = read_data_source | read_data_source (ReadDataRequest) -> ReadDataResponse;
    open_ephemeral = open_ephemeral_resource | open_ephemeral_resource (OpenRequest) -> OpenResponse;
    renew_ephemeral = renew_ephemeral_resource | renew_ephemeral_resource (LeaseRequest) -> RenewResponse;
    close_ephemeral = close_ephemeral_resource | close_ephemeral_resource (LeaseRequest) -> DiagnosticsResponse;
    call_function = call_function | call_function (CallRequest) -> CallResponse;
    stop = stop | stop_provider (Empty) -> StopResponse;
}
