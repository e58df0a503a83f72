//! One command's trace, and the layer that adds spans to it.

use std::collections::HashMap;

use opentelemetry::Context;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{TraceContextExt, Tracer, TracerProvider};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{BatchConfigBuilder, BatchSpanProcessor, SdkTracerProvider};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::Environment;
use tracing::{Level, Subscriber, span};
use tracing_subscriber::Registry;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{self, Layer};

use super::exporter;

/// A walk can end spans much faster than a collector takes them.
const QUEUE_LENGTH: usize = 65_536;

pub(crate) type TraceLayer = Box<dyn Layer<Registry> + Send + Sync>;

pub struct Trace {
    provider: SdkTracerProvider,
    /// Holds the command's span.
    root: Context,
}

impl Trace {
    /// `None` unless the variables ask for traces. The error is a warning.
    pub fn start(
        environment: &Environment,
        command: &str,
    ) -> Result<Option<(TraceLayer, Trace)>, Diagnostic> {
        if environment.get("OTEL_TRACES_EXPORTER") != Some("otlp")
            || environment.get("OTEL_SDK_DISABLED") == Some("true")
        {
            return Ok(None);
        }
        let not_sent = |detail: String| Diagnostic::warning("Traces are not sent").detail(detail);
        let protocol = environment
            .get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL")
            .or(environment.get("OTEL_EXPORTER_OTLP_PROTOCOL"));
        if let Some(other) = protocol.filter(|protocol| *protocol != "http/protobuf") {
            return Err(not_sent(format!(
                "planwalk speaks OTLP as http/protobuf, and not as {other}."
            )));
        }
        let exporter =
            exporter::build(environment).map_err(|error| not_sent(format!("{error}.")))?;
        let mut batches = BatchConfigBuilder::default();
        if environment.get("OTEL_BSP_MAX_QUEUE_SIZE").is_none() {
            batches = batches.with_max_queue_size(QUEUE_LENGTH);
        }
        let batches = BatchSpanProcessor::builder(exporter).with_batch_config(batches.build());
        // The library panics if it cannot start its thread, and traces must never stop a command.
        let processor = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| batches.build()))
            .map_err(|_| not_sent("The thread that sends them cannot be started.".to_owned()))?;
        let name = environment.get("OTEL_SERVICE_NAME").unwrap_or("planwalk");
        let provider = SdkTracerProvider::builder()
            .with_span_processor(processor)
            .with_resource(
                Resource::builder()
                    .with_service_name(name.to_owned())
                    .build(),
            )
            .build();

        // A pipeline can make the command part of its own trace.
        let inherited = ["traceparent", "tracestate"].into_iter();
        let inherited: HashMap<String, String> = inherited
            .filter_map(|name| {
                Some((
                    name.to_owned(),
                    environment.get(&name.to_uppercase())?.to_owned(),
                ))
            })
            .collect();
        let parent = TraceContextPropagator::new().extract(&inherited);
        let tracer = provider.tracer("planwalk");
        let root =
            parent.with_span(tracer.start_with_context(format!("planwalk {command}"), &parent));

        let spans = tracing_opentelemetry::layer()
            .with_tracer(tracer)
            .with_location(false)
            .with_threads(false)
            .with_target(false)
            .with_tracked_inactivity(false);
        let layer = DefaultParent(root.clone())
            .and_then(spans)
            .with_filter(Targets::new().with_target("otel", Level::INFO));
        Ok(Some((layer.boxed(), Trace { provider, root })))
    }

    /// Ends the command's span, and sends the spans that are still waiting. The error is a warning.
    pub fn finish(&self) -> Result<(), Diagnostic> {
        self.root.span().end();
        self.provider.shutdown().map_err(|error| {
            Diagnostic::warning("Some traces were not sent").detail(format!("{error}."))
        })
    }
}

/// Puts the command's span above any span that starts on a thread where no other is open.
struct DefaultParent(Context);

impl<S: Subscriber> Layer<S> for DefaultParent {
    fn on_new_span(&self, _: &span::Attributes<'_>, _: &span::Id, _: layer::Context<'_, S>) {
        if !Context::map_current(|current| current.has_active_span()) {
            // It stays the thread's outermost context for as long as the thread lasts.
            std::mem::forget(self.0.clone().attach());
        }
    }
}
