//! The public JSON documents, whether Terraform, OpenTofu or planwalk wrote them.
//!
//! They hold secrets in clear. Only [`crate::review`] may turn their values into text for people.

mod causes;
mod check;
mod deferred;
mod destination;
mod diagnostic;
mod extension;
mod json;
mod plan;
mod shapes;
mod state;

pub use causes::{Cause, CauseKind, CauseOf, Explanation, Follows};
pub(crate) use check::Check;
pub use deferred::{Deferral, DeferredChange};
pub use destination::{Destination, ProviderScope};
pub use diagnostic::{
    Diagnostic, ExpressionValue, Operands, Position, Range, Related, Severity, Snippet,
};
pub use extension::{
    Declaration, Doubt, EXTENSION_VERSION, FixOffer, Hop, HopKind, LeftOut, LeftOutReason,
    Location, PlanExtension, StateMove, Trace,
};
pub use json::Json;
pub(crate) use plan::mask_names_any;
pub use plan::{
    Action, AttributeReference, Change, Importing, Mode, Plan, ResourceChange, Variable, Verb,
};
pub use shapes::{Shape, ShapeId, ShapeKind, Shapes};
pub use state::{Module, Output, Resource, State, Values};

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

/// What `show -json` prints.
pub enum Document {
    Plan(Box<Plan>),
    State(Box<State>),
    /// The plans of an estate, by the names of its roots.
    Estate(BTreeMap<String, Plan>),
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("it is not the JSON that `show -json` prints: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error(
        "it is a JSON log, as `plan -json` prints, which holds no values; use `show -json PLANFILE`"
    )]
    Log,
    #[error("it has no format_version, so it is not the output of `show -json`")]
    Unversioned,
    #[error("its format_version is {0}, and this release reads versions 0.x and 1.x")]
    Version(String),
    #[error("its root {0:?} holds no plan")]
    NoPlanInRoot(String),
    #[error("in its root {0:?}, {1}")]
    InRoot(String, Box<ReadError>),
}

/// The few keys that tell the kinds of document apart.
#[derive(Deserialize)]
struct Envelope {
    format_version: Option<String>,
    planned_values: Option<IgnoredAny>,
    resource_changes: Option<IgnoredAny>,
    output_changes: Option<IgnoredAny>,
    configuration: Option<IgnoredAny>,
    roots: Option<IgnoredAny>,
    #[serde(rename = "@level")]
    level: Option<IgnoredAny>,
}

impl Document {
    pub fn read(text: &str) -> Result<Self, ReadError> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let envelope = Envelope::deserialize(&mut serde_json::Deserializer::from_str(text))?;
        if envelope.level.is_some() {
            return Err(ReadError::Log);
        }
        if envelope.roots.is_some() {
            return Self::read_estate(text);
        }
        let version = envelope.format_version.ok_or(ReadError::Unversioned)?;
        if !matches!(version.split('.').next(), Some("0" | "1")) {
            return Err(ReadError::Version(version));
        }
        let plan_parts = [
            envelope.planned_values,
            envelope.resource_changes,
            envelope.output_changes,
            envelope.configuration,
        ];
        Ok(if plan_parts.iter().any(Option::is_some) {
            Self::Plan(serde_json::from_str(text)?)
        } else {
            Self::State(serde_json::from_str(text)?)
        })
    }

    fn read_estate(text: &str) -> Result<Self, ReadError> {
        #[derive(Deserialize)]
        struct Estate {
            roots: BTreeMap<String, Json>,
        }
        let mut plans = BTreeMap::new();
        for (name, plan) in serde_json::from_str::<Estate>(text)?.roots {
            // An estate inside another is refused before it is read, so that this cannot recurse far.
            if plan.parse::<Envelope>().is_none_or(|it| it.roots.is_some()) {
                return Err(ReadError::NoPlanInRoot(name));
            }
            match Self::read(plan.text()) {
                Ok(Self::Plan(plan)) => plans.insert(name, *plan),
                Ok(_) => return Err(ReadError::NoPlanInRoot(name)),
                Err(error) => return Err(ReadError::InRoot(name, Box::new(error))),
            };
        }
        Ok(Self::Estate(plans))
    }
}

fn is_false(value: &bool) -> bool {
    !value
}
