//! Carries the SDK's requests over our HTTP client.

use std::time::Duration;

use aws_sdk_s3::primitives::{ByteStream, SdkBody};
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;

use crate::http::{Client, Failure, Request};

#[derive(Clone, Copy, Debug)]
pub(crate) enum BodyMode {
    /// The SDK sees a response only once it is whole, and so retries one that breaks off.
    Buffered,
    /// For objects that may not fit in memory.
    Streamed,
}

pub(super) fn sdk_client(client: Client, body_mode: BodyMode) -> SharedHttpClient {
    http_client_fn(move |settings, _| {
        // Only the credential services set a read timeout. Outside AWS, they must fail quickly.
        let connect_timeout = settings.connect_timeout().unwrap_or_default();
        let timeout = settings.read_timeout().map(|read| read + connect_timeout);
        SharedHttpConnector::new(Connector {
            client: client.clone(),
            body_mode,
            timeout,
        })
    })
}

#[derive(Clone, Debug)]
struct Connector {
    client: Client,
    body_mode: BodyMode,
    timeout: Option<Duration>,
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        HttpConnectorFuture::new(self.clone().send(request))
    }
}

impl Connector {
    async fn send(self, request: HttpRequest) -> Result<HttpResponse, ConnectorError> {
        let request = request
            .try_into_http1x()
            .map_err(|error| ConnectorError::user(error.into()))?;
        let (parts, body) = request.into_parts();
        let body = ByteStream::new(body)
            .collect()
            .await
            .map_err(|error| ConnectorError::user(error.into()))?;
        let request = Request::from_parts(parts, body.into_bytes())
            .map_err(|error| ConnectorError::user(error.into()))?;
        let result = match self.timeout {
            Some(timeout) => tokio::time::timeout(timeout, self.exchange(&request))
                .await
                .unwrap_or(Err(Failure::TimedOut(timeout))),
            None => self.exchange(&request).await,
        };
        // The SDK retries the errors that are marked as I/O.
        let response = result.map_err(|failure| {
            if failure.is_transient() {
                ConnectorError::io(failure.into())
            } else {
                ConnectorError::user(failure.into())
            }
        })?;
        HttpResponse::try_from(response).map_err(|error| ConnectorError::other(error.into(), None))
    }

    async fn exchange(&self, request: &Request) -> Result<http::Response<SdkBody>, Failure> {
        let mut response = self.client.exchange(request).await?;
        Ok(match self.body_mode {
            BodyMode::Buffered => {
                let body = self.client.read_body(&mut response).await?;
                http::Response::from(response).map(|_| SdkBody::from(body))
            }
            BodyMode::Streamed => http::Response::from(response).map(SdkBody::from_body_1_x),
        })
    }
}
