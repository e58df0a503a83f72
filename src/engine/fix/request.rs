//! What is asked for, and the fix that answers it.

use crate::plan::{Plan, StateMove, Twins};
use planwalk_lang::addr::{ResourceInstance, Target};
use planwalk_lang::patch::Patch;
use planwalk_lang::state::StateEdit;

/// What an operator asks for. An instance is named by its address in the plan.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    /// Write `moved` blocks. `chosen` are an operator's answers about twins, and so are the
    /// addresses that are `new` objects.
    Moves {
        chosen: Vec<StateMove>,
        new: Vec<ResourceInstance>,
    },
    /// Undo index shifts and swaps in the state.
    StateMoves,
    /// Keep what was changed outside, in these instances or, if there are none, in all.
    KeepDrift(Vec<ResourceInstance>),
    /// Like `KeepDrift`, always with `ignore_changes`.
    IgnoreDrift(Vec<ResourceInstance>),
    /// Import an object in place of creating one. With an empty id, it is looked for.
    Adopt {
        instance: ResourceInstance,
        id: String,
    },
    Replace(ResourceInstance),
    Untaint(ResourceInstance),
    /// Leave an object standing that the plan would destroy.
    Forget(ResourceInstance),
    /// Like `Forget`, for all that the plan would destroy of a module or a resource.
    ForgetAll(Target),
    /// Set `prevent_destroy`.
    Protect(ResourceInstance),
}

/// What carrying out a fix does. It is empty if there is nothing to do.
#[derive(Clone, Debug, Default)]
pub struct Edits {
    pub patch: Patch,
    /// For the stored state, in this order.
    pub state: Vec<StateEdit>,
    /// More addresses for `-replace`.
    pub replace: Vec<ResourceInstance>,
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.patch.is_empty() && self.state.is_empty() && self.replace.is_empty()
    }
}

impl From<Patch> for Edits {
    fn from(patch: Patch) -> Self {
        Self {
            patch,
            ..Self::default()
        }
    }
}

#[derive(Debug, Default)]
pub struct Fix {
    pub edits: Edits,
    /// The plan with the edits made. It is absent if they are empty.
    pub plan: Option<Plan>,
    /// Whole sentences, free of secrets: what else changes, and what was left alone and why.
    pub notes: Vec<String>,
    /// Objects that may have moved, and that only an operator can tell apart.
    pub twins: Vec<Twins>,
}
