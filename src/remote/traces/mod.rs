//! Sends the spans whose target is `otel` to an OpenTelemetry collector.

mod exporter;
mod trace;

pub use trace::Trace;
