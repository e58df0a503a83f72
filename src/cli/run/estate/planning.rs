//! Planning every selected root, each with the planned outputs of those before it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;
use planwalk_engine::estate::{RemoteRead, walk_roots};
use planwalk_engine::explain::OtherRoots;
use planwalk_engine::plan::{Mode, Plan};
use planwalk_engine::{self as engine, MoveSearch, PlanOptions, UpstreamChanges};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_ui::estate::Standing;

use super::order::{Order, held_up_by};
use super::outputs::{EstateOutputs, KnownOutputs, Source};
use super::root_run::{RootRun, Shared};
use super::rounds::Rounds;
use super::{EstatePlan, PlannedRoot, RootPlan, still_used};
use crate::cli::estate::{Estate, Link, LinkReason, Root, RootId};
use crate::cli::flags::LockFlags;
use crate::cli::project::{Access, LoadedProject};
use crate::cli::run::causes::Annotator;
use crate::cli::run::planning::stopped;
use crate::cli::run::{Gates, Job};
use crate::cli::term::signals;

/// Is told of each root as soon as it has a plan, or is known to get none.
pub(super) type OnRoot<'a> =
    &'a (dyn Fn(RootId, &Standing, Result<&PlannedRoot, Diagnostics>) + Sync);

pub(super) struct Planner<'a> {
    pub shared: &'a Shared,
    pub options: &'a PlanOptions,
    pub rounds: &'a Rounds,
    /// Without one, no lock is taken, and the plans are only good for counting their changes.
    pub job: Option<&'a Job>,
    pub has_screen: bool,
    pub on_root: OnRoot<'a>,
}

/// What has become of one root.
struct Outcome {
    standing: Standing,
    planned: Option<PlannedRoot>,
    /// It has changes, or comes after a root that has.
    is_changing: bool,
}

/// One walk of the roots. Another follows if it finds links that the configuration did not show.
struct Pass<'a> {
    planner: &'a Planner<'a>,
    estate: &'a Estate,
    order: &'a Order,
    /// By root, the links to it.
    links: Vec<Vec<&'a Link>>,
    outputs: &'a Arc<EstateOutputs>,
    /// By root, and absent until it is known.
    outcomes: &'a [Mutex<Option<Arc<Outcome>>>],
    late_links: Mutex<Vec<Link>>,
}

impl Planner<'_> {
    /// `estate` gains the links that only planning can find.
    pub(super) fn plan(&self, estate: &mut Estate) -> Result<EstatePlan, Diagnostic> {
        let outputs = Arc::new(EstateOutputs::new(estate));
        for (id, root) in estate.roots.iter().enumerate() {
            // A destroy goes against the links, so each root reads what is still stored.
            if root.is_selected && self.options.mode != Mode::Destroy {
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

    fn outcome(&self, root: RootId) -> Option<Arc<Outcome>> {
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
        let is_stopping = self.planner.shared.control.is_stopping();
        held_up_by(standings).or(is_stopping.then_some(Standing::Stopped))
    }

    /// Whether one root comes after another for no other reason than that it reads its state.
    fn only_reads(&self, id: RootId, upstream: RootId) -> bool {
        let links = self.links[id].iter().filter(|it| it.upstream == upstream);
        links.clone().next().is_some()
            && links
                .into_iter()
                .all(|it| matches!(it.reason, LinkReason::RemoteState { .. }))
    }

    fn end_without_plan(&self, id: RootId, standing: Standing, errors: Diagnostics) {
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

    fn end(&self, id: RootId, outcome: Outcome) {
        (self.planner.shared).set_standing(id, outcome.standing.clone());
        *self.outcomes[id].lock() = Some(Arc::new(outcome));
    }

    fn plan_root(&self, id: RootId, needs: &[(RootId, Arc<Outcome>)]) {
        let (shared, root) = (self.planner.shared, &self.estate.roots[id]);
        let linked: BTreeSet<_> = self.links[id].iter().map(|link| link.upstream).collect();
        let run = RootRun::new(shared, self.outputs, (id, root), Some(linked));
        let mut upstream = UpstreamChanges::None;
        for (need, _) in needs.iter().filter(|(_, outcome)| outcome.is_changing) {
            upstream = upstream.max(if self.only_reads(id, *need) {
                UpstreamChanges::InRemoteStates
            } else {
                UpstreamChanges::Anywhere
            });
        }
        shared.set_standing(id, Standing::Planning);
        let mut diagnostics = root.diagnostics.clone();
        let planned = self.try_plan(&run, root, upstream, &mut diagnostics);
        signals::wait_if_exiting();
        for upstream in run.reader.unlinked() {
            self.late_links.lock().push(Link {
                upstream,
                downstream: id,
                reason: LinkReason::RemoteState {
                    address: match &root.unresolved[..] {
                        [only] => only.clone(),
                        _ => "a terraform_remote_state".to_owned(),
                    },
                    span: None,
                },
            });
        }
        if run.reader.will_plan_again() {
            return shared.set_standing(id, Standing::Waiting);
        }
        run.report(diagnostics.clone());
        let Some(planned) = planned else {
            let standing = shared.standing_after(&diagnostics);
            return self.end_without_plan(id, standing, run.hidden(diagnostics));
        };
        if self.planner.options.mode != Mode::Destroy {
            let known = KnownOutputs::of_plan(&planned.plan, planned.secrets.clone());
            self.outputs.set(id, Source::Known(Arc::new(known)));
        }
        (self.planner.on_root)(id, &Standing::Planned, Ok(&planned));
        self.end(
            id,
            Outcome {
                standing: Standing::Planned,
                is_changing: planned.plan.has_changes() || upstream != UpstreamChanges::None,
                planned: Some(planned),
            },
        );
    }

    /// There is a plan only if `diagnostics` has no error.
    fn try_plan(
        &self,
        run: &RootRun,
        root: &Root,
        upstream: UpstreamChanges,
        diagnostics: &mut Diagnostics,
    ) -> Option<PlannedRoot> {
        let inputs = root.loaded.clone()?;
        let job = self.planner.job.map(|job| job.for_root(root));
        let gates = job.as_ref().map(|job| Gates::load(&run.project, job));
        let gates = diagnostics.record(gates.transpose()).ok()?;
        let providers = diagnostics.record(run.providers(&inputs.config)).ok()?;
        let loaded = LoadedProject::new(inputs, providers, None);
        let (access, locking) = match &job {
            Some(job) => (job.goal.access(), job.flags.engine.state.locking),
            None => (Access::Read, LockFlags::default()),
        };
        let lock = run.lock(&loaded.config, access, locking);
        let mut lock = diagnostics.record(lock).ok()?;
        let (context, stored) = (run.context(&loaded, &lock.session), lock.session.state());
        run.reader.note_earlier_reads(&stored);
        let mut options = PlanOptions {
            variables: loaded.inputs.clone(),
            upstream,
            move_search: match job {
                Some(_) => MoveSearch::IndexShifts,
                None => MoveSearch::Off,
            },
            ..self.planner.options.clone()
        };
        self.planner.rounds.follow(&root.name, &mut options);
        let outcome = engine::plan(&context, &stored, &options);
        diagnostics.extend(outcome.diagnostics);
        // Each lock is held only for its own plan, and the apply checks that nothing has moved.
        _ = diagnostics.record(lock.release());
        if context.control.is_stopping() && !diagnostics.has_errors() {
            diagnostics.push(stopped());
        }
        diagnostics.check().ok()?;
        let (mut plan, inspector) = outcome.plan.zip(outcome.inspector)?;
        plan.origin = loaded.origin(&lock.session);
        let (remote_states, other_roots) = self.roots_read_by(run, &plan);
        if let Some((job, gates)) = job.as_ref().zip(gates.as_ref()) {
            let annotator = Annotator {
                project: &run.project,
                job,
                gates,
                has_screen: self.planner.has_screen,
                other_roots: Some(&other_roots),
            };
            annotator.add_notes(&mut plan, &stored);
            plan.notes.remote_states = remote_states;
            annotator.add_causes(&mut plan, &context, &inspector, &stored);
        }
        let secrets = run.reader.secrets();
        let mut planned = PlannedRoot::new(plan, loaded.config.clone(), secrets);
        if let Some(gates) = &gates {
            planned.judge(gates, &stored);
        }
        Some(planned)
    }

    /// For each `terraform_remote_state` of a root of the estate, that root's name and its plan.
    fn roots_read_by(&self, run: &RootRun, plan: &Plan) -> (BTreeMap<String, String>, OtherRoots) {
        let (mut names, mut plans) = (BTreeMap::new(), OtherRoots::new());
        for read in RemoteRead::all_in_plan(plan) {
            let other = self.outputs.root_of(&read, &run.project.environment);
            let Some(other) = other.filter(|other| *other != run.id) else {
                continue;
            };
            let name = self.estate.roots[other].name.clone();
            names.insert(read.instance.to_string(), name);
            if let Some(planned) = self.outcome(other).and_then(|it| it.planned.clone()) {
                plans.insert(read.instance, planned.plan);
            }
        }
        (names, plans)
    }
}
