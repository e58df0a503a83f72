//! What the rounds so far have left to do.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use planwalk_engine::PlanOptions;
use planwalk_engine::plan::{Plan, no_progress_error};
use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::diag::Diagnostic;
use planwalk_ui::estate::Standing;

use super::EstatePlan;
use super::applying::RootEnd;
use crate::cli::estate::Estate;
use crate::cli::run::rounds::replace_flags;

/// How to go on after a round that no other follows in the same run.
pub(super) const MORE_REMAIN: &str =
    "This round is applied, and more remain. For the next one, plan the same roots again.";

#[derive(Default)]
pub(super) struct Rounds {
    /// How many have been applied and left something for another.
    pub count: usize,
    /// The names of the roots that the next round is for. Absent before the first.
    remaining: Option<BTreeSet<String>>,
    /// By root, the plans that were applied with something deferred, oldest first.
    applied: BTreeMap<String, Vec<Arc<Plan>>>,
    /// The roots that failed in an earlier round, or were blocked in it. They stay in the run, so
    /// that they block whatever turns out to read them, and so that the last account has them.
    given_up: BTreeMap<String, Standing>,
    /// By root, what a trigger has called for and no round has replaced yet. Only this run knows.
    replacements: BTreeMap<String, Vec<ResourceInstance>>,
}

impl Rounds {
    /// Keeps a freshly loaded estate to the roots that are not finished.
    pub(super) fn select(&self, estate: &mut Estate) {
        if let Some(remaining) = &self.remaining {
            for root in &mut estate.roots {
                root.is_selected =
                    remaining.contains(&root.name) || self.given_up.contains_key(&root.name);
            }
        }
    }

    /// Tells a root's options what its earlier rounds have left to this one.
    pub(super) fn follow(&self, root: &str, options: &mut PlanOptions) {
        for plan in self.applied.get(root).into_iter().flatten() {
            options.follow(plan);
        }
        options.replace = self.replacements.get(root).cloned().unwrap_or_default();
    }

    /// For when somebody asks for a new plan of all the roots.
    pub(super) fn start_over(&mut self) {
        *self = Self {
            replacements: std::mem::take(&mut self.replacements),
            ..Self::default()
        };
    }

    pub(super) fn note_replacements(&mut self, plan: &EstatePlan, ends: &[RootEnd]) {
        for (root, end) in plan.roots.iter().zip(ends) {
            if let Some(left) = &end.replacements {
                self.replacements.insert(root.name.clone(), left.clone());
            }
        }
    }

    /// Takes in how a round has ended, and says whether another follows.
    pub(super) fn go_on(
        &mut self,
        plan: &EstatePlan,
        ends: &[RootEnd],
    ) -> Result<bool, Diagnostic> {
        let mut remaining = BTreeSet::new();
        let mut has_progressed = false;
        for (root, RootEnd { standing, .. }) in plan.roots.iter().zip(ends) {
            let deferring = root.planned.as_ref().filter(|it| it.plan.has_deferred());
            if *standing == Standing::Applied && deferring.is_none() {
                self.applied.remove(&root.name);
            }
            let mut needs = root.needs.iter().map(|need| &plan.roots[*need].name);
            match (standing, deferring) {
                (Standing::Postponed, _) => {}
                (Standing::Applied, Some(planned)) => {
                    let applied = self.applied.entry(root.name.clone()).or_default();
                    has_progressed |= planned.plan.makes_progress(applied.last().map(|it| &**it));
                    applied.push(planned.plan.clone());
                }
                // What is still to come upstream may change it again.
                (Standing::Applied, None) if needs.any(|name| remaining.contains(name)) => {}
                (Standing::Applied, None) => {
                    has_progressed |= root.has_changes();
                    continue;
                }
                _ => {
                    self.given_up.insert(root.name.clone(), standing.clone());
                    continue;
                }
            }
            remaining.insert(root.name.clone());
        }
        if remaining.is_empty() {
            return Ok(false);
        }
        if !has_progressed {
            let plans = plan
                .planned()
                .filter(|(root, _)| remaining.contains(&root.name));
            return Err(no_progress_error(
                plans.map(|(root, it)| (&*root.name, &*it.shown)),
            ));
        }
        self.remaining = Some(remaining);
        self.count += 1;
        Ok(true)
    }

    /// Where an earlier round has left a root that it gave up on.
    pub(super) fn given_up(&self, root: &str) -> Option<&Standing> {
        self.given_up.get(root)
    }

    /// A warning for the replacements that are handed on to a round which was not applied.
    pub(super) fn lost_replacements(&self) -> Option<Diagnostic> {
        let mut advice = Vec::new();
        for (root, left) in self.replacements.iter().filter(|(_, it)| !it.is_empty()) {
            advice.push(format!(
                "Plan {root} alone first, with -allow-deferral{}.",
                replace_flags(left)
            ));
        }
        let warning = Diagnostic::warning("A replacement is still to be made");
        (!advice.is_empty()).then(|| warning.detail(advice.join("\n")))
    }
}
