//! Planning every selected root, each with the planned outputs of those before it.

use std::sync::Arc;

use parking_lot::Mutex;
use planwalk_engine::PlanOptions;
use planwalk_engine::estate::walk_roots;
use planwalk_engine::plan::{Mode, Plan};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_ui::estate::Standing;

use super::held_up::held_up_by;
use super::outputs::{EstateOutputs, Source};
use super::root_run::Shared;
use super::rounds::Rounds;
use super::{EstatePlan, PlannedRoot, RootPlan, still_used, stored_links};
use crate::cli::estate::{Estate, Link, LinkReason, Order, RootId};
use crate::cli::run::Job;

/// Is told of each root as soon as it has a plan, or is known to get none.
pub(super) type OnRoot<'a> =
    &'a (dyn Fn(RootId, &Standing, Result<&PlannedRoot, Diagnostics>) + Sync);

pub(super) struct Planner<'a> {
    pub shared: &'a Shared,
    pub options: &'a PlanOptions,
    pub rounds: &'a Rounds,
    /// Without one, no lock is taken, and the plans are only good for counting their changes.
    pub job: Option<&'a Job>,
    pub on_root: OnRoot<'a>,
}

/// What has become of one root.
pub(super) struct Outcome {
    pub standing: Standing,
    pub planned: Option<PlannedRoot>,
    /// It has changes, or comes after a root that has.
    pub is_changing: bool,
}

/// One walk of the roots. Another follows if it finds links that the configuration did not show.
pub(super) struct Pass<'a> {
    pub planner: &'a Planner<'a>,
    pub estate: &'a Estate,
    order: &'a Order,
    /// By root, the links to it.
    pub links: Vec<Vec<&'a Link>>,
    pub outputs: &'a Arc<EstateOutputs>,
    /// By root, and absent until it is known.
    outcomes: &'a [Mutex<Option<Arc<Outcome>>>],
    pub late_links: Mutex<Vec<Link>>,
}

impl Planner<'_> {
    /// `estate` gains the links that only planning can find.
    pub(super) fn plan(&self, estate: &mut Estate) -> Result<EstatePlan, Diagnostics> {
        let outputs = Arc::new(EstateOutputs::new(estate));
        if self.options.mode == Mode::Destroy {
            // A destroy goes against the links, so each root reads what is still stored.
            stored_links::add(estate, &outputs)?;
        } else {
            for (id, _) in estate
                .roots
                .iter()
                .enumerate()
                .filter(|(_, it)| it.is_selected)
            {
                outputs.set(id, Source::Pending);
            }
        }
        let outcomes: Vec<_> = estate.roots.iter().map(|_| Mutex::default()).collect();
        let order = loop {
            let order = Order::of(estate, self.options.mode)?;
            let mut links = vec![Vec::new(); estate.roots.len()];
            for link in &estate.links {
                links[link.downstream].push(link);
            }
            let pass = Pass {
                planner: self,
                estate,
                order: &order,
                links,
                outputs: &outputs,
                outcomes: &outcomes,
                late_links: Mutex::default(),
            };
            let late_links = pass.walk()?;
            if late_links.is_empty() {
                break order;
            }
            estate.links.extend(late_links);
        };
        let mut roots = Vec::new();
        for (id, needs) in order.roots.into_iter().zip(order.needs) {
            let missing = || Diagnostic::internal("A root was neither planned nor held up.");
            let outcome: Arc<Outcome> = outcomes[id].lock().take().ok_or_else(missing)?;
            roots.push(RootPlan {
                id,
                name: estate.roots[id].name.clone(),
                needs,
                standing: outcome.standing.clone(),
                planned: outcome.planned.clone(),
            });
        }
        let mut plan = EstatePlan {
            id: Plan::new_id(),
            roots,
            still_used: Vec::new(),
            warnings: estate.warnings.iter().map(ToString::to_string).collect(),
        };
        if self.job.is_some() {
            plan.still_used = still_used::find(self.shared, estate, &outputs, &plan);
        }
        Ok(plan)
    }
}

impl Pass<'_> {
    fn walk(self) -> Result<Vec<Link>, Diagnostic> {
        let shared = self.planner.shared;
        walk_roots(
            &self.order.needs,
            shared.parallel_roots.get(),
            &|index| self.visit(index),
            &|index, error| {
                let id = self.order.roots[index];
                if let Some(view) = &shared.view {
                    view.report(id, error.clone().into());
                }
                self.end_without_plan(id, Standing::Failed, error.into());
            },
        )?;
        Ok(self.late_links.into_inner())
    }

    pub(super) fn outcome(&self, root: RootId) -> Option<Arc<Outcome>> {
        self.outcomes[root].lock().clone()
    }

    fn visit(&self, index: usize) {
        let id = self.order.roots[index];
        let mut needs = Vec::new();
        for need in &self.order.needs[index] {
            let need = self.order.roots[*need];
            // That root waits for the next pass, and this one with it.
            let Some(outcome) = self.outcome(need) else {
                return;
            };
            needs.push((need, outcome));
        }
        let earlier = self.outcome(id);
        if earlier.as_ref().is_some_and(|it| it.planned.is_none()) {
            return;
        }
        let root = &self.estate.roots[id];
        if let Some(standing) = self.planner.rounds.given_up(&root.name) {
            return self.end_without_plan(id, standing.clone(), Diagnostics::new());
        }
        // A root that cannot be loaded says so at once, whatever has become of the others.
        match self.held_up(id, &needs).filter(|_| root.loaded.is_some()) {
            Some(standing) => self.end_without_plan(id, standing, Diagnostics::new()),
            None if earlier.is_some() => {}
            None => self.plan_root(id, &needs),
        }
    }

    fn held_up(&self, id: RootId, needs: &[(RootId, Arc<Outcome>)]) -> Option<Standing> {
        let standings = needs.iter().map(|(need, outcome)| {
            let is_deferred = (outcome.planned.as_ref()).is_some_and(|it| it.plan.has_deferred());
            // Only a remote state can say which parts of this root must wait for the next round.
            let standing = if is_deferred && !self.only_reads(id, *need) {
                Standing::Postponed
            } else {
                outcome.standing.clone()
            };
            (self.estate.roots[*need].name.as_str(), standing)
        });
        // A root whose state has no known place always fails, and may be what this one reads.
        let unplaced = self.estate.roots[id]
            .may_read
            .iter()
            .map(|it| &self.estate.roots[*it]);
        let unplaced =
            unplaced.filter(|it| it.is_selected && self.planner.options.mode != Mode::Destroy);
        let standings = standings.chain(unplaced.map(|it| (it.name.as_str(), Standing::Failed)));
        let is_stopping = self.planner.shared.control.is_stopping();
        held_up_by(standings).or(is_stopping.then_some(Standing::Stopped))
    }

    /// Whether one root comes after another for no other reason than that it reads its state.
    pub(super) fn only_reads(&self, id: RootId, upstream: RootId) -> bool {
        let links = || self.links[id].iter().filter(|it| it.upstream == upstream);
        links().next().is_some()
            && links().all(|it| matches!(it.reason, LinkReason::RemoteState { .. }))
    }

    pub(super) fn end_without_plan(&self, id: RootId, standing: Standing, errors: Diagnostics) {
        (self.planner.on_root)(id, &standing, Err(errors));
        self.end(
            id,
            Outcome {
                standing,
                planned: None,
                is_changing: false,
            },
        );
    }

    pub(super) fn end(&self, id: RootId, outcome: Outcome) {
        (self.planner.shared).set_standing(id, outcome.standing.clone());
        *self.outcomes[id].lock() = Some(Arc::new(outcome));
    }
}
