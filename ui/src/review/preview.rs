//! A choice of changes, and how the plan that the engine made for it differs from the current one.

use super::{EntryId, Styled};
use crate::document::Action;
use crate::effect::Effect;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Choice {
    Skip(Vec<EntryId>),
    /// Leave out all other changes, but for those that these need.
    Keep(Vec<EntryId>),
    /// Take back the earlier choices of these addresses.
    Undo(Vec<String>),
}

/// The plan for a choice, or why there is none.
#[derive(Clone, Debug)]
pub enum Preview {
    Planned(PlanDifference),
    /// The engine's errors, each as a summary and its detail.
    Refused(Vec<(String, String)>),
}

/// A change that is in none of the lists is the same in both plans.
#[derive(Clone, Debug, Default)]
pub struct PlanDifference {
    /// Changes of the current plan that the new one lacks.
    pub leaving: Vec<PreviewRow>,
    /// Changes that were not chosen to be kept, and are in the new plan all the same.
    pub staying: Vec<PreviewRow>,
    /// Changes that are in both plans with another action or other values, as the new one has them.
    pub differing: Vec<PreviewRow>,
    /// Changes that only the new plan has.
    pub appearing: Vec<PreviewRow>,
    /// Whether the new plan leaves out part of the configuration.
    pub is_partial: bool,
}

/// A change to an object or an output. It holds no values.
#[derive(Clone, Debug)]
pub struct PreviewRow {
    /// An output's address is `output.NAME`.
    pub address: String,
    pub is_output: bool,
    pub deposed: Option<String>,
    pub action: Action,
    pub effect: Effect,
    /// The import or move that comes before an update or a replacement.
    pub besides: Option<Effect>,
    /// A few words on why it is in its list. It may be empty.
    pub reason: Styled,
}

impl PreviewRow {
    pub fn symbol(&self) -> &'static str {
        self.effect.symbol_after(self.besides, self.action)
    }
}
