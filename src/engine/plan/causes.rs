//! Why each change happens. `explain` works this out, and the review reads it.

use std::collections::BTreeMap;
use std::sync::Arc;

use planwalk_lang::addr::Resource;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Causes {
    pub hops: Vec<Hop>,
    pub traces: Vec<Trace>,
    /// By resource, the arguments that are written but null, which leaves them to the provider.
    pub unset: BTreeMap<String, Vec<String>>,
    pub causes: Vec<Cause>,
    pub explanations: Vec<Explanation>,
    /// By instance, an index into `explanations`. Instances with the same causes share one.
    pub explained: BTreeMap<String, usize>,
}

impl Causes {
    pub(crate) fn is_unset(&self, resource: &Resource, argument: &str) -> bool {
        let unset = self.unset.get(&resource.to_string());
        unset.is_some_and(|names| names.iter().any(|name| name == argument))
    }
}

/// One difference between what objects were made from and what there is now. It never holds a secret.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cause {
    pub kind: CauseKind,
    /// What differs, such as `azs` or `provider aws`. It is empty if `difference` says it all.
    pub subject: String,
    /// How it differs, such as `removed "b"` or `6.45 → 6.46`.
    pub difference: String,
    pub location: Option<Location>,
    /// For an edit, the source on one line. Only Git has the old one.
    pub old_text: Option<String>,
    pub new_text: Option<String>,
    /// There is no record, and it differs from the last commit.
    pub is_uncommitted: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum CauseKind {
    #[default]
    Edit,
    Variable,
    File,
    /// An output of another state.
    Output,
    Data,
    Provider,
    Module,
    /// A function that gives another result for the same arguments.
    Function,
    /// An object that is read has changed outside.
    Drift,
    /// An earlier apply did only a part.
    Unfinished,
    /// Nothing differs.
    Unchanged,
    /// There is no record, so all that is known is that the change reads it.
    Read,
}

/// All the causes of a change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Explanation {
    /// Whether the record says what the object was made from.
    pub is_recorded: bool,
    pub causes: Vec<CauseOf>,
    pub follows: Vec<Follows>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CauseOf {
    /// It is empty for the change as a whole.
    pub attribute: String,
    /// An index into [`Causes::causes`].
    pub cause: usize,
    /// The hops between the cause and the attribute, nearest to the cause first.
    pub via: Vec<usize>,
}

/// An attribute reads what another change of the plan changes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Follows {
    pub attribute: String,
    pub address: String,
    /// The attribute of that change that is read.
    pub read: Option<String>,
    pub via: Vec<usize>,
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

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: Arc<str>,
    pub line: usize,
}
