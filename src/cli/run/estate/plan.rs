//! The plans of an estate's roots, as data.

use std::collections::BTreeSet;
use std::sync::Arc;

use planwalk_engine::estate::{StillUsed, UpstreamSecrets};
use planwalk_engine::plan::Plan;
use planwalk_lang::config::Config;
use planwalk_lang::diag::Diagnostics;
use planwalk_lang::state::State;
use planwalk_ui::estate::Standing;
use planwalk_ui::review::Denial;

use crate::cli::estate::RootId;
use crate::cli::run::Gates;
use crate::cli::run::gates::Breach;
use crate::report;

/// One round of an estate.
#[derive(Clone, Default)]
pub(crate) struct EstatePlan {
    /// Eight hexadecimal digits, by which an approval names the plan that it saw.
    pub id: String,
    /// The selected roots, in the order of the apply.
    pub roots: Vec<RootPlan>,
    pub still_used: Vec<StillUsed>,
    /// What the plan may not cover, such as a directory that was left out.
    pub warnings: Vec<String>,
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
    /// What must be typed to approve, if the project file protects the workspace.
    pub protected_name: Option<String>,
    pub secrets: UpstreamSecrets,
}

impl EstatePlan {
    pub(crate) fn planned(&self) -> impl Iterator<Item = (&RootPlan, &PlannedRoot)> {
        (self.roots.iter()).filter_map(|root| Some((root, root.planned.as_ref()?)))
    }

    pub(super) fn has_changes(&self) -> bool {
        self.roots.iter().any(RootPlan::has_changes)
    }

    /// Whether anything is left for a later round, be it a whole root.
    pub(super) fn has_deferred(&self) -> bool {
        self.planned().any(|(_, it)| it.plan.has_deferred())
            || self
                .roots
                .iter()
                .any(|it| it.standing == Standing::Postponed)
    }

    /// Whether some root has no plan, and not just because it waits for the next round.
    pub(super) fn has_failures(&self) -> bool {
        let is_fine =
            |it: &RootPlan| matches!(it.standing, Standing::Planned | Standing::Postponed);
        !self.roots.iter().all(is_fine)
    }

    /// Whether there are roots, and none has a plan.
    pub(super) fn has_no_plan(&self) -> bool {
        !self.roots.is_empty() && self.planned().next().is_none()
    }

    pub(super) fn is_denied(&self) -> bool {
        self.planned().any(|(_, it)| !it.denials.is_empty())
    }

    pub(super) fn denial_errors(&self) -> Diagnostics {
        let errors = self.planned().flat_map(|(_, it)| it.denial_errors.clone());
        errors.collect()
    }

    /// What must be typed to approve: the name of each protected workspace that the plan changes.
    pub(super) fn protected_name(&self) -> Option<String> {
        let mut names = BTreeSet::new();
        for (_, planned) in self.planned().filter(|(root, _)| root.has_changes()) {
            names.extend(planned.protected_name.as_deref());
        }
        (!names.is_empty()).then(|| Vec::from_iter(names).join(","))
    }
}

impl RootPlan {
    pub(super) fn has_changes(&self) -> bool {
        (self.planned.as_ref()).is_some_and(|it| it.plan.has_changes())
    }
}

impl PlannedRoot {
    pub(super) fn new(plan: Plan, config: Arc<Config>, secrets: UpstreamSecrets) -> Self {
        let plan = Arc::new(plan);
        Self {
            shown: secrets.shown(&plan),
            plan,
            config,
            denials: Vec::new(),
            denial_errors: Diagnostics::new(),
            protected_name: None,
            secrets,
        }
    }

    /// Holds the plan against the root's project file. `stored` is the state that it was made from.
    pub(super) fn judge(&mut self, gates: &Gates, stored: &State) {
        let describe = || report::plan::review(&self.shown, &self.config);
        let review = gates.need_review().then(describe);
        let breaches = gates.judge(&self.shown, &self.config, stored, review.as_ref());
        self.denial_errors = breaches.iter().map(Breach::error).collect();
        self.denials = breaches.into_iter().map(Breach::into_denial).collect();
        self.protected_name = gates.protections.name_of(&self.plan.origin.workspace);
    }
}
