//! Sends the spans whose target is `otel` to an OpenTelemetry collector.

use std::collections::HashMap;

use opentelemetry::Context;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{TraceContextExt, Tracer, TracerProvider};
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{BatchConfigBuilder, BatchSpanProcessor, SdkTracerProvider};
use tracing::{Level, Subscriber, span};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{self, Layer};

use crate::cli::Environment;
use planwalk_lang::diag::Diagnostic;

/// A walk can end spans much faster than a collector takes them.
const QUEUE_LENGTH: usize = 65_536;

pub(super) struct Trace {
    provider: SdkTracerProvider,
    /// Holds the command's span.
    root: Context,
}

pub(super) fn start(
    env: &Environment,
    command: &str,
) -> Result<Option<(super::Layer, Trace)>, Diagnostic> {
    if env.get("OTEL_TRACES_EXPORTER") != Some("otlp")
        || env.get("OTEL_SDK_DISABLED") == Some("true")
    {
        return Ok(None);
    }
    let trouble = |detail: String| Diagnostic::warning("Traces are not sent").detail(detail);
    let protocol = env
        .get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL")
        .or(env.get("OTEL_EXPORTER_OTLP_PROTOCOL"));
    if let Some(other) = protocol.filter(|protocol| *protocol != "http/protobuf") {
        return Err(trouble(format!(
            "planwalk speaks OTLP as http/protobuf, and not as {other}."
        )));
    }
    let exporter = SpanExporter::builder().with_http().build();
    let exporter = exporter.map_err(|error| trouble(format!("{error}.")))?;
    let mut batches = BatchConfigBuilder::default();
    if env.get("OTEL_BSP_MAX_QUEUE_SIZE").is_none() {
        batches = batches.with_max_queue_size(QUEUE_LENGTH);
    }
    let name = env.get("OTEL_SERVICE_NAME").unwrap_or("planwalk");
    let provider = SdkTracerProvider::builder()
        .with_span_processor(
            BatchSpanProcessor::builder(exporter)
                .with_batch_config(batches.build())
                .build(),
        )
        .with_resource(
            Resource::builder()
                .with_service_name(name.to_owned())
                .build(),
        )
        .build();

    // A pipeline can make the command part of its own trace.
    let inherited = ["traceparent", "tracestate"].into_iter();
    let inherited: HashMap<String, String> = inherited
        .filter_map(|name| Some((name.to_owned(), env.get(&name.to_uppercase())?.to_owned())))
        .collect();
    let parent = TraceContextPropagator::new().extract(&inherited);
    let tracer = provider.tracer("planwalk");
    let root = parent.with_span(tracer.start_with_context(format!("planwalk {command}"), &parent));

    let spans = tracing_opentelemetry::layer()
        .with_tracer(tracer)
        .with_location(false)
        .with_threads(false)
        .with_target(false)
        .with_tracked_inactivity(false);
    let layer = Adopt(root.clone())
        .and_then(spans)
        .with_filter(Targets::new().with_target("otel", Level::INFO));
    Ok(Some((layer.boxed(), Trace { provider, root })))
}

impl Drop for Trace {
    fn drop(&mut self) {
        self.root.span().end();
        if let Err(error) = self.provider.shutdown() {
            super::warn::<()>(
                Diagnostic::warning("Some traces were not sent").detail(format!("{error}.")),
            );
        }
    }
}

/// Puts the command's span above any span that starts on a thread where no other is open.
struct Adopt(Context);

impl<S: Subscriber> Layer<S> for Adopt {
    fn on_new_span(&self, _: &span::Attributes<'_>, _: &span::Id, _: layer::Context<'_, S>) {
        if !Context::map_current(|current| current.has_active_span()) {
            // It stays the thread's outermost context for as long as the thread lasts.
            std::mem::forget(self.0.clone().attach());
        }
    }
}
