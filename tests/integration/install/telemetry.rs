//! `TF_LOG`, and spans sent to a collector on loopback.

use std::os::unix::fs::PermissionsExt;

use prost::Message;

use super::offline;
use super::server::{Answer, Server};
use crate::support::{Fake, Sandbox};

fn with_fake() -> (Sandbox, Fake) {
    let mut sandbox =
        offline("resource \"fake_object\" \"a\" {\n name = \"a\"\n secret = \"s3cret\"\n}");
    let fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    (sandbox, fake)
}

#[test]
fn logs_go_to_standard_error_or_a_private_file_and_include_the_providers() {
    let (mut sandbox, fake) = with_fake();
    fake.set_faults(&["plan a log"]);
    assert_eq!(sandbox.env("TF_LOG", "off").ok("plan").stderr, "");
    let output = sandbox
        .env("TF_LOG", "TRACE")
        .ok("plan")
        .never_says("s3cret");
    assert!(output.stderr.contains("[INFO] planwalk") && output.stderr.contains("] provider: "));
    assert!(!output.stdout.contains("[INFO]"));
    assert!(
        !sandbox
            .env("TF_LOG_PROVIDER", "off")
            .ok("plan")
            .stderr
            .contains("] provider: ")
    );

    sandbox.env("TF_LOG", "json").env("TF_LOG_PATH", "run.log");
    assert_eq!(
        sandbox.ok("plan").stderr + &sandbox.ok("modules").stderr,
        ""
    );
    let entries = Vec::from_iter(
        sandbox
            .read("run.log")
            .lines()
            .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()),
    );
    assert_eq!(
        entries
            .iter()
            .filter(|entry| entry["@message"].as_str().unwrap().contains(" runs "))
            .count(),
        2
    );
    assert_eq!(
        sandbox
            .path("run.log")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
    sandbox
        .env("TF_LOG_PATH", "absent/run.log")
        .ok("modules")
        .stderr_has("TF_LOG_PATH");
}

// The few fields of OTLP's export request that the test reads.

#[derive(Clone, Message)]
struct Export {
    #[prost(message, repeated, tag = "1")]
    resources: Vec<ResourceSpans>,
}

#[derive(Clone, Message)]
struct ResourceSpans {
    #[prost(message, repeated, tag = "2")]
    scopes: Vec<ScopeSpans>,
}

#[derive(Clone, Message)]
struct ScopeSpans {
    #[prost(message, repeated, tag = "2")]
    spans: Vec<Span>,
}

#[derive(Clone, Message)]
struct Span {
    #[prost(bytes, tag = "1")]
    trace: Vec<u8>,
    #[prost(bytes, tag = "2")]
    id: Vec<u8>,
    #[prost(bytes, tag = "4")]
    parent: Vec<u8>,
    #[prost(string, tag = "5")]
    name: String,
}

#[test]
fn spans_are_sent_only_when_asked_for_and_form_one_trace() {
    let (mut sandbox, _fake) = with_fake();
    let collector = Server::start_plain();
    collector.set("/v1/traces", Answer::ok(""));
    sandbox
        .env(
            "OTEL_EXPORTER_OTLP_ENDPOINT",
            format!("http://{}", collector.host),
        )
        .ok("plan");
    assert!(collector.take_requests().is_empty());

    let (trace, caller) = ("ab".repeat(16), "cd".repeat(8));
    sandbox
        .env("OTEL_TRACES_EXPORTER", "otlp")
        .env("TRACEPARENT", format!("00-{trace}-{caller}-01"));
    sandbox.ok("apply -auto-approve").never_says("Warning");
    let mut spans = Vec::new();
    for request in collector.take_requests() {
        assert!(!String::from_utf8_lossy(&request.body).contains("s3cret"));
        let scopes = Export::decode(&request.body[..])
            .unwrap()
            .resources
            .into_iter()
            .flat_map(|resource| resource.scopes);
        spans.extend(scopes.flat_map(|scope| scope.spans));
    }
    assert!(spans.iter().all(|span| hex::encode(&span.trace) == trace));
    let parent = |span: &Span| {
        spans
            .iter()
            .find(|other| other.id == span.parent)
            .map(|other| other.name.as_str())
    };
    let roots = Vec::from_iter(spans.iter().filter(|span| parent(span).is_none()));
    assert_eq!(
        (
            roots.len(),
            roots[0].name.as_str(),
            hex::encode(&roots[0].parent)
        ),
        (1, "planwalk apply", caller)
    );
    let under_the_resource =
        |span: &Span| parent(span).is_some_and(|name| name.contains("fake_object.a"));
    assert!(
        spans
            .iter()
            .any(|span| span.name == "provider call" && under_the_resource(span)),
        "{spans:?}"
    );

    sandbox
        .env("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
        .ok("modules")
        .stderr_has("not as grpc");
    assert!(collector.take_requests().is_empty());
}
