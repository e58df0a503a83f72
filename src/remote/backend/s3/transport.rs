//! The AWS clients' connection, with the backend's own proxies and certificate settings.

use aws_sdk_s3::primitives::{ByteStream, SdkBody};
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use reqwest::{Certificate, Client, NoProxy, Proxy, redirect};
use std::time::Duration;

use crate::backend::Result;
use crate::backend::settings::Arguments;
use crate::backend::web::{CONNECT_TIMEOUT, REQUEST_TIMEOUT, causes};

/// The instance and container credential services are local, whatever proxy is set.
const NEVER_PROXIED: &str = "169.254.0.0/16,fd00:ec2::/32";

pub fn client(arguments: &Arguments<'_>) -> Result<SharedHttpClient> {
    let mut builder = Client::builder()
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .no_proxy()
        .tls_danger_accept_invalid_certs(arguments.enabled("insecure", &[]));
    if let Some(path) = arguments.path("custom_ca_bundle", &["AWS_CA_BUNDLE"]) {
        let invalid = |reason: String| {
            arguments.invalid("custom_ca_bundle", format!("{}: {reason}", path.display()))
        };
        let pem = std::fs::read(&path).map_err(|error| invalid(error.to_string()))?;
        builder = builder.tls_certs_merge(
            Certificate::from_pem_bundle(&pem).map_err(|error| invalid(causes(&error)))?,
        );
    }
    let direct = format!(
        "{NEVER_PROXIED},{}",
        arguments
            .text("no_proxy", &["NO_PROXY", "no_proxy"])
            .unwrap_or("localhost,127.0.0.0/8")
    );
    let http = arguments
        .text("http_proxy", &["HTTP_PROXY", "http_proxy"])
        .map(|url| ("http_proxy", Proxy::http(url)));
    let https = arguments
        .text("https_proxy", &["HTTPS_PROXY", "https_proxy"])
        .map(|url| ("https_proxy", Proxy::https(url)));
    for (name, proxy) in http.into_iter().chain(https) {
        let proxy = proxy.map_err(|_| arguments.invalid(name, "it is not a URL"))?;
        builder = builder.proxy(proxy.no_proxy(NoProxy::from_string(&direct)));
    }
    let client = builder
        .build()
        .map_err(|error| arguments.invalid("custom_ca_bundle", causes(&error)))?;
    Ok(http_client_fn(move |settings, _| {
        // Only the credential services set this: off EC2, they must fail quickly.
        let timeout = settings
            .read_timeout()
            .map(|read| read + settings.connect_timeout().unwrap_or_default());
        SharedHttpConnector::new(Connector {
            client: client.clone(),
            timeout: timeout.unwrap_or(REQUEST_TIMEOUT),
        })
    }))
}

#[derive(Clone, Debug)]
struct Connector {
    client: Client,
    timeout: Duration,
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        HttpConnectorFuture::new(self.clone().send(request))
    }
}

impl Connector {
    async fn send(self, request: HttpRequest) -> Result<HttpResponse, ConnectorError> {
        let (parts, body) = request
            .try_into_http1x()
            .map_err(|error| ConnectorError::user(error.into()))?
            .into_parts();
        let body = ByteStream::new(body)
            .collect()
            .await
            .map_err(|error| ConnectorError::user(error.into()))?;
        let transient = |error: reqwest::Error| ConnectorError::io(error.into());
        let request = self
            .client
            .request(parts.method, parts.uri.to_string())
            .headers(parts.headers)
            .timeout(self.timeout);
        let response = request
            .body(body.into_bytes())
            .send()
            .await
            .map_err(transient)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let mut answer =
            http::Response::new(SdkBody::from(response.bytes().await.map_err(transient)?));
        (*answer.status_mut(), *answer.headers_mut()) = (status, headers);
        HttpResponse::try_from(answer).map_err(|error| ConnectorError::other(error.into(), None))
    }
}
