//! What a walk tells its observers. They can neither block it nor veto anything.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{ChangeOutcome, Operation, Outline};
use crate::plan::Change;
use planwalk_lang::addr::{self, Name};
use planwalk_lang::diag::Diagnostic;

/// Where events go. By default nobody listens.
#[derive(Clone, Default)]
pub struct Hooks(Option<Arc<dyn Fn(Event) + Send + Sync>>);

impl Hooks {
    /// `observer` runs on the walk's threads, so it must only put the event on a queue.
    pub fn new(observer: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(observer)))
    }

    /// The same observer, behind `filter`, which may change an event and says whether it is passed on.
    pub fn filtered(self, filter: impl Fn(&mut EventKind) -> bool + Send + Sync + 'static) -> Self {
        let Some(observer) = self.0 else {
            return self;
        };
        Self::new(move |mut event| {
            if filter(&mut event.kind) {
                observer(event);
            }
        })
    }

    pub(super) fn emit(&self, kind: impl FnOnce() -> EventKind) {
        if let Some(observer) = &self.0 {
            observer(Event {
                at: Instant::now(),
                kind: kind(),
            });
        }
    }
}

pub struct Event {
    pub at: Instant,
    pub kind: EventKind,
}

pub enum EventKind {
    /// The declaration graph, sent before planning calls any provider. It is sent again if
    /// planning starts over because an exclusion holds back a replacement.
    Outlined(Arc<Outline>),
    /// The plan walk has reached a node of the outline, or left it.
    Node { node: usize, progress: NodeProgress },
    /// One object is planned, changed or not. Its values hold secrets, marked. The finished plan
    /// has the last word: it may leave a change out, or turn a replacement's order round.
    Planned(Arc<Change>),
    /// Sent before the first step of an apply starts.
    ApplyStarted,
    /// `step` indexes the plan's steps, and is absent while planning and for ephemeral resources.
    Started {
        step: Option<usize>,
        object: addr::Object,
        operation: Operation,
        id: Option<Id>,
    },
    Ended {
        step: Option<usize>,
        object: addr::Object,
        operation: Operation,
        id: Option<Id>,
        elapsed: Duration,
        succeeded: bool,
    },
    /// A step that has a change failed, perhaps before it called its provider.
    StepFailed {
        step: usize,
        /// The outcome of this step alone, which may be one half of a replacement.
        outcome: ChangeOutcome,
    },

    Provisioner {
        step: usize,
        object: addr::Object,
        kind: Name,
        progress: ProvisionerProgress,
    },
    /// Sent as it happens, and returned again at the end of the walk.
    Diagnostic(Box<Diagnostic>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeProgress {
    Started,
    /// Counted over all instances of its module.
    Expanded {
        instances: usize,
    },
    Done,
    Failed,
    /// Left out by a selection, or blocked by a failure.
    Skipped,
}

/// The attribute by which people know an object: `id`, or else `name`. Never a sensitive one.
#[derive(Clone, Debug)]
pub struct Id {
    pub key: &'static str,
    pub value: Name,
}

#[derive(Clone, Debug)]
pub enum ProvisionerProgress {
    Started,
    /// One line.
    Output(String),
    Done,
    Failed,
}
