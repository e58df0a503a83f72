//! What functions may know about the run that calls them.

use std::collections::BTreeMap;

use std::sync::Arc;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::templates::TemplateCache;
use super::{CallError, Guard};
use crate::system::Environment;
use crate::value::{Type, Value, json};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    Validate,
    Plan,
    Apply,
    Console,
}

#[derive(Clone, Debug)]
pub struct FunctionContext {
    /// Where relative paths start from, and what `~` stands for.
    pub environment: Environment,
    pub phase: Phase,
    /// The result of `plantimestamp()`, in RFC 3339 form; unknown while absent.
    pub plan_timestamp: Option<String>,
    pub results: Arc<ResultRecord>,
    pub templates: Arc<TemplateCache>,
    pub guard: Option<Arc<Guard>>,
}

impl FunctionContext {
    /// A context for validation. Callers set the other fields with `..FunctionContext::new(…)`.
    pub fn new(environment: Environment) -> Self {
        Self {
            environment,
            phase: Phase::Validate,
            plan_timestamp: None,
            results: Arc::default(),
            templates: Arc::default(),
            guard: None,
        }
    }

    /// A string that differs at each call, and so is unknown in a plan.
    pub(super) fn once_applying(
        &self,
        make: impl FnOnce() -> Result<Value, CallError>,
    ) -> Result<Value, CallError> {
        match self.phase {
            Phase::Validate | Phase::Plan => Ok(Value::unknown(Type::String)),
            Phase::Apply | Phase::Console => make(),
        }
    }

    /// Records a call's result while planning, and compares it with the record while applying.
    pub(crate) fn hold_to_plan(
        &self,
        name: &str,
        arguments: &[Value],
        result: &Value,
    ) -> Result<(), CallError> {
        if !matches!(self.phase, Phase::Plan | Phase::Apply) {
            return Ok(());
        }
        let call = Value::tuple([name.into(), Value::tuple(arguments.iter().cloned())]);
        let (Some(call), Some(result)) = (digest(&call), digest(result)) else {
            return Ok(());
        };
        let mut digests = self.results.digests.lock();
        if self.phase == Phase::Plan {
            digests.entry(call).or_insert(result);
        } else if digests.get(&call).is_some_and(|planned| *planned != result) {
            return Err(CallError::new(
                "its result differs from the planned one, so something that it reads has changed; plan again",
            ));
        }
        Ok(())
    }
}

/// `None` unless the value is wholly known.
fn digest(value: &Value) -> Option<String> {
    let text = json::encode_plain(&value.unmark_deep().0).ok()?;
    Some(hex::encode(Sha256::digest(text)))
}

/// Digests of what calls that read the outside world returned. A plan stores them, and its apply
/// starts from them, so that a file edited in between is an error and not an unreviewed change.
#[derive(Debug, Default)]
pub struct ResultRecord {
    digests: Mutex<BTreeMap<String, String>>,
}

impl ResultRecord {
    pub fn from_digests(digests: BTreeMap<String, String>) -> ResultRecord {
        ResultRecord {
            digests: Mutex::new(digests),
        }
    }

    /// Digest of a call → digest of its result.
    pub fn digests(&self) -> BTreeMap<String, String> {
        self.digests.lock().clone()
    }
}
