//! The OTLP exporter, over our HTTP client.

use std::collections::HashMap;
use std::time::Duration;

use bytes::Bytes;
use opentelemetry_http::{HttpClient, HttpError};
use opentelemetry_otlp::{ExporterBuildError, SpanExporter, WithExportConfig, WithHttpConfig};
use percent_encoding::percent_decode_str;
use planwalk_lang::system::Environment;

use crate::causes::causes;
use crate::http::{Client, ClientSettings, Request, Retries};

const DEFAULT_ENDPOINT: &str = "http://localhost:4318";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) fn build(environment: &Environment) -> Result<SpanExporter, ExporterBuildError> {
    let for_traces = |name: &str| environment.get(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}"));
    let for_all = |name: &str| environment.get(&format!("OTEL_EXPORTER_OTLP_{name}"));
    let endpoint = match for_traces("ENDPOINT") {
        Some(url) => url.to_owned(),
        None => {
            let base = for_all("ENDPOINT").unwrap_or(DEFAULT_ENDPOINT);
            format!("{}/v1/traces", base.trim_end_matches('/'))
        }
    };
    let milliseconds = for_traces("TIMEOUT")
        .or(for_all("TIMEOUT"))
        .and_then(|text| text.parse().ok());
    let timeout = milliseconds.map_or(DEFAULT_TIMEOUT, Duration::from_millis);
    let headers = for_traces("HEADERS").or(for_all("HEADERS"));
    // The exporter has retries of its own, which follow the OTLP specification.
    let settings = ClientSettings {
        retries: Retries::at_most(0),
        timeout,
        largest_body: 4 << 20,
        ..ClientSettings::default()
    };
    SpanExporter::builder()
        .with_http()
        .with_http_client(Client::new(environment, settings))
        .with_endpoint(endpoint)
        .with_timeout(timeout)
        .with_headers(parse_headers(headers.unwrap_or_default()))
        .build()
}

/// Reads `name=value,name=value`, where the values are percent-encoded.
fn parse_headers(text: &str) -> HashMap<String, String> {
    let mut headers = HashMap::new();
    for (name, value) in text.split(',').filter_map(|pair| pair.split_once('=')) {
        let value = percent_decode_str(value.trim()).decode_utf8_lossy();
        headers.insert(name.trim().to_owned(), value.into_owned());
    }
    headers
}

#[async_trait::async_trait]
impl HttpClient for Client {
    /// The batch processor calls this on a thread of its own, outside the runtime, so it may block.
    async fn send_bytes(
        &self,
        request: http::Request<Bytes>,
    ) -> Result<http::Response<Bytes>, HttpError> {
        let (parts, body) = request.into_parts();
        let received = self
            .send(Request::from_parts(parts, body)?)
            .map_err(|error| causes(&error))?;
        let mut response = http::Response::new(Bytes::from(received.body));
        *response.status_mut() = received.status;
        *response.headers_mut() = received.headers;
        Ok(response)
    }
}
