//! The plans of an estate's roots, as data.

use std::sync::Arc;

use planwalk_engine::plan::Plan;
use planwalk_lang::config::Config;
use planwalk_lang::diag::Diagnostics;
use planwalk_ui::estate::Standing;
use planwalk_ui::review::Denial;

use crate::cli::estate::RootId;

/// One round of an estate.
#[derive(Clone, Default)]
pub(crate) struct EstatePlan {
    /// Eight hexadecimal digits, by which an approval names the plan that it saw.
    pub id: String,
    /// The selected roots, in the order of the apply.
    pub roots: Vec<RootPlan>,
    pub still_used: Vec<StillUsed>,
}

#[derive(Clone)]
pub(crate) struct RootPlan {
    pub id: RootId,
    pub name: String,
    /// The roots whose applies come before this one's, as indices into [`EstatePlan::roots`].
    pub needs: Vec<usize>,
    /// It is `Planned` exactly if there is a plan.
    pub standing: Standing,
    pub planned: Option<PlannedRoot>,
}

#[derive(Clone)]
pub(crate) struct PlannedRoot {
    /// What is applied and saved. It is never shown.
    pub plan: Arc<Plan>,
    /// The same plan, with the other roots' sensitive outputs marked wherever it has them.
    pub shown: Arc<Plan>,
    pub config: Arc<Config>,
    /// What each gate that refuses the plan has against it, for the review and as an error.
    pub denials: Vec<Denial>,
    pub denial_errors: Diagnostics,
    /// Whether the project file wants the apply recorded.
    pub keeps_record: bool,
}

/// An object that is destroyed while objects of a root downstream still refer to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StillUsed {
    pub root: String,
    pub address: String,
    pub user_root: String,
    pub users: Vec<String>,
    /// The users' root is not in this run, or its plan leaves them as they are. Otherwise they let
    /// go of the object later in the same apply.
    pub is_left_broken: bool,
}
