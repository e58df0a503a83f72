//! Fixes: edits that mend a plan. Each is drafted from the plan, and then checked by planning it.
//! Nothing here writes a file or the state.

mod adopt;
mod check;
mod config;
mod dispatch;
mod drift;
mod forget;
mod menu;
mod moves;
mod offers;
mod protect;
mod replace;
mod secret_texts;
mod secrets;

use planwalk_lang::addr::{ResourceInstance, Target};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::patch::{Editor, Patch};
use planwalk_lang::state::{State, StateEdit};

pub use crate::plan::Twins;
use crate::plan::{Change, Plan, StateMove};
use crate::{Context, Inspector, PlanOptions};

pub use config::{ConfigFix, propose_config};
pub use dispatch::propose;
pub use menu::{Menu, menu, reverted_drift};
pub use offers::{drift_offer, found_offers};

/// A plan without errors, and all that it was made from.
#[derive(Clone, Copy)]
pub struct Planned<'a> {
    pub context: &'a Context,
    /// As it is stored.
    pub state: &'a State,
    /// Their refresh cache should hold what the plan read, or a check reads it all again.
    pub options: &'a PlanOptions,
    pub plan: &'a Plan,
    pub inspector: &'a Inspector,
}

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

impl<'a> Planned<'a> {
    fn editor(self) -> Editor<'a> {
        Editor::new(&self.context.environment, &self.context.config)
    }

    fn change(self, instance: &ResourceInstance) -> Result<&'a Change, Diagnostic> {
        let change = self.plan.change(&instance.current());
        change.map(AsRef::as_ref).ok_or_else(|| {
            Diagnostic::error("No such change").detail(format!("{instance} is not in the plan."))
        })
    }
}
