//! Passing the events of each root's walks on to the outputs, as those of one run.

use std::sync::Arc;
use std::time::SystemTime;

use planwalk_engine as engine;
use planwalk_engine::plan::Plan;
use planwalk_lang::config::Config;
use planwalk_lang::diag::Diagnostics;
use planwalk_ui::estate::{RootName, Standing};
use planwalk_ui::progress::{ApplyResult, Event, Planned, RootEvent, RunProgress, Schedule, Timed};

use crate::cli::estate::RootId;
use crate::cli::history::Recording;
use crate::cli::run::Outputs;
use crate::cli::run::estate::EstatePlan;
use crate::cli::run::timing_files::TimingFiles;
use crate::report::{self, events::Translator};

pub(super) struct Walks {
    /// One for each root of the estate.
    roots: Vec<Root>,
    parallelism: usize,
}

struct Root {
    name: RootName,
    /// Its place among the roots of the run, if it is selected.
    row: Option<usize>,
    translator: Translator,
    /// How many of its walks have begun. The tree shows the first.
    outlines: usize,
    config: Option<Arc<Config>>,
    timing_files: TimingFiles,
    apply: Option<OwnApply>,
}

/// A root's apply as it would be alone, which is how its history and its timings keep it.
struct OwnApply {
    run: RunProgress,
    recording: Option<Recording>,
}

impl Root {
    fn tell(&self, outputs: &mut Outputs, event: RootEvent) {
        if let Some(row) = self.row {
            outputs.event(Event::Root(row, event).into());
        }
    }
}

impl Walks {
    /// `order` has the selected roots.
    pub(super) fn new(
        names: &[RootName],
        order: &[RootId],
        timing_files: impl Iterator<Item = TimingFiles>,
        parallelism: usize,
    ) -> Self {
        let root = |(name, timing_files): (&RootName, _)| Root {
            name: name.clone(),
            row: None,
            translator: Translator::default(),
            outlines: 0,
            config: None,
            timing_files,
            apply: None,
        };
        let mut roots: Vec<_> = names.iter().zip(timing_files).map(root).collect();
        for (row, root) in order.iter().enumerate() {
            roots[*root].row = Some(row);
        }
        Self { roots, parallelism }
    }

    pub(super) fn begin(&self, outputs: &mut Outputs, order: &[RootId], needs: &[Vec<RootId>]) {
        let names = order.iter().map(|root| self.roots[*root].name.clone());
        outputs.event(Event::Roots(names.collect()).into());
        for root in order {
            self.set_needs(outputs, *root, needs[*root].iter().copied());
        }
    }

    fn set_needs(&self, outputs: &mut Outputs, root: RootId, needs: impl Iterator<Item = RootId>) {
        let mut rows: Vec<_> = needs.filter_map(|need| self.roots[need].row).collect();
        rows.sort_unstable();
        rows.dedup();
        self.roots[root].tell(outputs, RootEvent::Needs(rows));
    }

    pub(super) fn set_standing(&self, outputs: &mut Outputs, root: RootId, standing: Standing) {
        let root = &self.roots[root];
        let shown = root.row.and_then(|row| outputs.run.roots().get(row));
        if shown.is_some_and(|shown| shown.standing != standing) {
            root.tell(outputs, RootEvent::Standing(standing));
        }
    }

    pub(super) fn engine(&mut self, outputs: &mut Outputs, root: RootId, event: engine::Event) {
        if let Some(event) = self.roots[root].translator.translate(event) {
            self.event(outputs, root, event);
        }
    }

    pub(super) fn report(&mut self, outputs: &mut Outputs, root: RootId, diagnostics: Diagnostics) {
        for diagnostic in diagnostics {
            if let Some(event) = self.roots[root].translator.diagnostic(diagnostic) {
                self.event(outputs, root, event.into());
            }
        }
    }

    pub(super) fn event(&mut self, outputs: &mut Outputs, root: RootId, timed: Timed) {
        let root = &mut self.roots[root];
        if let Some(apply) = &mut root.apply {
            apply.run.fold(timed.clone());
        }
        let is_planning = outputs.run.apply.is_none();
        let event = match timed.event {
            Event::LockWait(holder) => {
                return root.tell(outputs, RootEvent::LockWait(Some(holder)));
            }
            Event::Locked(_) => return root.tell(outputs, RootEvent::LockWait(None)),
            Event::Outline(nodes) => {
                root.outlines += 1;
                if is_planning && root.outlines == 1 {
                    let nodes = nodes.into_iter().map(|node| node.in_root(&root.name));
                    root.tell(outputs, RootEvent::Outline(nodes.collect()));
                }
                return;
            }
            Event::Node(..) | Event::Expanded { .. } | Event::Found(_)
                if !is_planning || root.outlines > 1 || root.row.is_none() =>
            {
                return;
            }
            // The calls of a plan that is checked again before its apply are no steps of that apply.
            Event::Started { .. } | Event::Ended { .. } if !is_planning && root.apply.is_none() => {
                return;
            }
            Event::Applying(_) => return,
            event => event,
        };
        let shown = root.row.and_then(|row| outputs.run.roots().get(row));
        let first_node = shown.map_or(0, |shown| shown.nodes.start);
        outputs.event(Timed {
            at: timed.at,
            event: event.in_root(&root.name, first_node),
        });
    }

    pub(super) fn planned(&self, outputs: &mut Outputs, plan: &EstatePlan) {
        let mut all = Planned::default();
        for root in &plan.roots {
            self.set_standing(outputs, root.id, root.standing.clone());
            if let Some(planned) = &root.planned {
                let own = report::events::planned(&planned.shown, &planned.config);
                all.add_root(&self.roots[root.id].name, own);
            }
        }
        outputs.event(Event::Planned(Arc::new(all)).into());
    }

    pub(super) fn begin_apply(&mut self, outputs: &mut Outputs, plan: &EstatePlan) {
        let mut all = Schedule {
            parallelism: Some(self.parallelism),
            ..Schedule::default()
        };
        let mut last_steps: Vec<u32> = Vec::new();
        for root in &plan.roots {
            let needs = root.needs.iter();
            self.set_needs(outputs, root.id, needs.clone().map(|it| plan.roots[*it].id));
            let mut own = Schedule::default();
            if let Some(planned) = &root.planned {
                own = report::events::schedule(&planned.shown, self.parallelism);
                self.roots[root.id].config = Some(planned.config.clone());
            }
            let needs = needs.filter_map(|need| last_steps.get(*need).copied());
            let last = all.add_root(&self.roots[root.id].name, own, needs.collect());
            last_steps.push(last);
        }
        outputs.event(Event::Applying(all).into());
    }

    pub(super) fn begin_root(
        &mut self,
        outputs: &mut Outputs,
        root: RootId,
        shown: Arc<Plan>,
        recording: Option<Recording>,
    ) {
        let root = &mut self.roots[root];
        let mut run = RunProgress::new(root.timing_files.read(), SystemTime::now());
        if let Some(config) = &root.config {
            let planned = report::events::planned(&shown, config);
            let changes = planned.changes.iter().cloned();
            let changes = changes.map(|change| change.in_root(&root.name));
            root.tell(outputs, RootEvent::Applying(changes.collect()));
            run.fold(Event::Planned(Arc::new(planned)).into());
        }
        root.translator.will_apply(shown, self.parallelism);
        root.apply = Some(OwnApply { run, recording });
    }

    pub(super) fn end_root(&mut self, outputs: &mut Outputs, id: RootId, result: Arc<ApplyResult>) {
        let root = &mut self.roots[id];
        root.tell(outputs, RootEvent::Applied(result.clone()));
        let Some(OwnApply { mut run, recording }) = root.apply.take() else {
            return;
        };
        run.stop = outputs.run.stop;
        run.fold(Event::Applied(result).into());
        if run.estimator.learn() {
            root.timing_files.write(&run.estimator);
        }
        if let Some(Err(warning)) = recording.map(|recording| recording.finish(&run)) {
            self.report(outputs, id, warning.into());
        }
    }
}
