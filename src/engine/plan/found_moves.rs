//! Destroys and creates that were planned again as moves, and found to be one object.

use super::StateMove;
use planwalk_lang::addr::ResourceInstance;

/// It is empty unless [`PlanOptions::move_search`](crate::PlanOptions::move_search) asks for it,
/// and is not saved with the plan.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FoundMoves {
    /// From a destroy to a create, in the order of the old addresses. They were planned together,
    /// and none is replaced.
    pub pairs: Vec<StateMove>,
    /// What else has its place in a module or block that moves, and would be replaced there.
    pub replaced: Vec<StateMove>,
    pub twins: Vec<Twins>,
    /// Index shifts and swaps, which `moved` blocks cannot express. All are made at once.
    pub in_state: Vec<StateMove>,
    /// The search stopped at its limit, so another may find more once these have moved.
    pub is_cut_short: bool,
}

/// Each of `to` may be any of `from`, or a new object. The plan does not show which.
#[derive(Clone, Debug, PartialEq)]
pub struct Twins {
    pub from: Vec<ResourceInstance>,
    pub to: Vec<ResourceInstance>,
}
