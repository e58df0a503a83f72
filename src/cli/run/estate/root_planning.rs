//! Planning one root of an estate, once those before it are planned.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use planwalk_engine::estate::RemoteRead;
use planwalk_engine::explain::OtherRoots;
use planwalk_engine::plan::{Mode, Plan};
use planwalk_engine::{self as engine, MoveSearch, PlanOptions, UpstreamChanges};
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics};
use planwalk_ui::estate::Standing;

use super::PlannedRoot;
use super::outputs::{KnownOutputs, Source};
use super::planning::{Outcome, Pass};
use super::root_run::RootRun;
use crate::cli::estate::{Link, LinkReason, Root, RootId};
use crate::cli::flags::LockFlags;
use crate::cli::project::{Access, LoadedProject};
use crate::cli::run::Gates;
use crate::cli::run::causes::Annotator;
use crate::cli::run::planning::stopped;
use crate::cli::term::signals;

impl Pass<'_> {
    pub(super) fn plan_root(&self, id: RootId, needs: &[(RootId, Arc<Outcome>)]) {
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
        if waits_for_upstream(&run, &diagnostics) {
            let detail = "A protected object depends on outputs that are unknown until the roots before it are applied.";
            run.report(Diagnostic::warning("The root waits for the next round").detail(detail));
            return self.end_without_plan(id, Standing::Postponed, Diagnostics::new());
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
        diagnostics.extend(
            outcome
                .diagnostics
                .into_iter()
                .map(|it| with_advice(run, it)),
        );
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
                has_screen: self.planner.shared.has_screen,
                other_roots: Some(&other_roots),
            };
            annotator.add_notes(&mut plan, &stored);
            annotator.add_causes(&mut plan, &context, &inspector, &stored);
        }
        plan.notes.remote_states = remote_states;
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
            run.reader.expect_read_of(other);
            let name = self.estate.roots[other].name.clone();
            names.insert(read.instance.to_string(), name);
            if let Some(planned) = self.outcome(other).and_then(|it| it.planned.clone()) {
                plans.insert(read.instance, planned.plan);
            }
        }
        (names, plans)
    }
}

/// Whether the plan failed only because it cannot yet tell that a protected object survives.
fn waits_for_upstream(run: &RootRun, diagnostics: &Diagnostics) -> bool {
    let mut errors = diagnostics.iter().filter(|it| it.is_error());
    diagnostics.has_errors()
        && run.reader.has_read_unknown()
        && errors.all(|it| it.code == Code::ProtectedObjectDeferred)
}

/// The engine's advice is for one root, and does not know that the replacement may prove needless.
fn with_advice(run: &RootRun, mut diagnostic: Diagnostic) -> Diagnostic {
    if diagnostic.code == Code::DestroyPrevented
        && let Some(help) = &mut diagnostic.help
    {
        *help += " For anything but an edit, run the root alone.";
        if run.reader.has_read_unknown() {
            *help += " This may follow from an output that is unknown until its root is applied. If \
                      that will keep its value, apply that root first, with -root.";
        }
    }
    diagnostic
}
