//! Providers: the contract with a plugin, and real providers.

mod attached;
mod cache;
mod contract;
mod imports;
mod misbehaviour;
mod processes;
mod random_graphs;
mod random_order;
mod real;

use serde_json::Value;

use crate::support::{Fake, Sandbox};

const APPLY: &str = "apply -auto-approve";

/// An initialised directory that uses the fake provider.
fn project(protocol: u8, config: &str) -> (Sandbox, Fake) {
    let mut sandbox = Sandbox::with_config(config);
    let fake = Fake::install(&mut sandbox, protocol);
    sandbox.ok("init");
    (sandbox, fake)
}

/// `fake_object.a`, named `a`, with more arguments.
fn object(arguments: &str) -> String {
    format!("resource \"fake_object\" \"a\" {{\n name = \"a\"\n{arguments}\n}}\n")
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The stored objects of all managed resources.
fn instances(sandbox: &Sandbox) -> Vec<Value> {
    let state = sandbox.state();
    let managed = items(&state["resources"]).filter(|resource| resource["mode"] == "managed");
    managed
        .flat_map(|resource| items(&resource["instances"]))
        .cloned()
        .collect()
}

#[track_caller]
fn assert_settled(sandbox: &Sandbox) {
    sandbox.ok("plan -detailed-exitcode");
}

/// Asserts that no file of the working directory holds the text.
#[track_caller]
fn assert_in_no_file(sandbox: &Sandbox, text: &str) {
    let pattern = regex::bytes::Regex::new(&regex::escape(text)).unwrap();
    let entries = walkdir::WalkDir::new(sandbox.dir())
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "providers");
    for entry in entries
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
    {
        assert!(
            !pattern.is_match(&std::fs::read(entry.path()).unwrap()),
            "{:?} holds {text}",
            entry.path()
        );
    }
}
