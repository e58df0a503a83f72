//! Why each change happens. `explain` works this out, and the review reads it.

use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Causes {
    pub hops: Vec<Hop>,
    pub traces: Vec<Trace>,
    /// By resource, the arguments that are written but null, which leaves them to the provider.
    pub unset: BTreeMap<String, Vec<String>>,
}

/// Where the chain of causes for one argument starts. A resource's instances share it.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    /// A resource in one module instance, without a key of its own.
    pub address: String,
    pub attribute: String,
    /// An index into [`Causes::hops`].
    pub hop: usize,
}

/// One step back from a changed value toward its cause. It never holds a secret.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hop {
    pub kind: HopKind,
    pub subject: String,
    /// For [`HopKind::Resource`], the attribute that was read.
    pub attribute: Option<String>,
    /// The source text that defines the subject, on one line.
    pub expression: Option<String>,
    pub value: Option<String>,
    pub location: Option<Location>,
    /// Whether the value is wholly known.
    pub known: bool,
    /// The hops that feed this one. Each has a lower index, so a chain cannot loop.
    pub from: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HopKind {
    /// An argument of the resource itself.
    #[default]
    Argument,
    /// A variable of the root module that was given a value.
    Input,
    /// Any other variable.
    Variable,
    Local,
    Output,
    /// Another resource. The chain goes on in its own traces.
    Resource,
    /// A data source that was read while planning.
    Data,
    /// An argument of a provider block.
    Provider,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub file: Arc<str>,
    pub line: usize,
}
