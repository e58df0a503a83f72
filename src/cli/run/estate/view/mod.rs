//! Showing the roots of an estate as one run.
//!
//! The calls here only queue their news. [`walks`] passes it on, on the outputs' own thread.

pub(super) mod review;
mod walks;

use std::sync::Arc;

use parking_lot::Mutex;
use planwalk_engine::Hooks;
use planwalk_engine::plan::Plan;
use planwalk_lang::diag::Diagnostics;
use planwalk_remote::backend::StateSession;
use planwalk_ui::document;
use planwalk_ui::estate::{RootName, Standing};
use planwalk_ui::progress::{ApplyResult, Event};
use planwalk_ui::review::Review;

use self::walks::Walks;
use super::EstatePlan;
use crate::cli::estate::{Estate, RootId};
use crate::cli::history::Recording;
use crate::cli::run::timing_files::TimingFiles;
use crate::cli::run::{Goal, Job, Operation, OutputHandle, Outputs};
use crate::report;

/// One round. Any thread may tell it of any root, and only `publish` may block.
#[derive(Clone)]
pub(super) struct EstateView {
    outputs: OutputHandle,
    names: Arc<[RootName]>,
    /// Only the outputs' thread locks it.
    walks: Arc<Mutex<Walks>>,
    /// The errors that were reported for each root, which the review shows under it.
    errors: Arc<Mutex<Vec<Vec<document::Diagnostic>>>>,
    needs_review: bool,
    has_screen: bool,
    is_destroy_command: bool,
}

impl EstateView {
    /// Starts a round. The caller has sent `Event::Planning`, unless it is the first.
    pub(super) fn new(operation: &Operation, job: &Job, estate: &Estate) -> Self {
        let names = estate.roots.iter().map(|root| RootName {
            full: root.name.clone(),
            path: root.path.clone(),
        });
        let names: Arc<[RootName]> = names.collect();
        let timing_files = estate.roots.iter().map(|root| match job.goal {
            Goal::Plan { .. } => TimingFiles::default(),
            _ => TimingFiles::of(operation.terminal, &root.project).own_only(),
        });
        let mut order = (estate.order()).unwrap_or_else(|_| (0..names.len()).collect());
        order.retain(|root| estate.roots[*root].is_selected);
        let mut needs = vec![Vec::new(); names.len()];
        for link in &estate.links {
            needs[link.downstream].push(link.upstream);
        }
        let parallelism = job.flags.engine.parallelism.get();
        let view = Self {
            outputs: operation.outputs.clone(),
            walks: Arc::new(Mutex::new(Walks::new(
                &names,
                &order,
                timing_files,
                parallelism,
            ))),
            errors: Arc::new(Mutex::new(vec![Vec::new(); names.len()])),
            names,
            needs_review: job.needs_review(),
            has_screen: operation.has_screen(),
            is_destroy_command: job.is_destroy_command,
        };
        view.send(move |walks, outputs| walks.begin(outputs, &order, &needs));
        view
    }

    fn send(&self, call: impl FnOnce(&mut Walks, &mut Outputs) + Send + 'static) {
        let walks = self.walks.clone();
        (self.outputs).send(move |outputs| call(&mut walks.lock(), outputs));
    }

    /// For one walk of a root.
    pub(super) fn hooks(&self, root: RootId) -> Hooks {
        let walks = self.walks.clone();
        (self.outputs)
            .hooks_through(move |outputs, event| walks.lock().engine(outputs, root, event))
    }

    /// Shows those of a root's diagnostics that were not shown as they happened.
    pub(super) fn report(&self, root: RootId, diagnostics: Diagnostics) {
        if diagnostics.is_empty() {
            return;
        }
        for error in diagnostics.iter().filter(|it| it.is_error()) {
            let error = self.names[root].diagnostic(report::diagnostic::document(error));
            self.errors.lock()[root].push(error);
        }
        self.send(move |walks, outputs| walks.report(outputs, root, diagnostics));
    }

    /// For a wait for a lock, and a provider's log line.
    pub(super) fn event(&self, root: RootId, event: Event) {
        let event = event.into();
        self.send(move |walks, outputs| walks.event(outputs, root, event));
    }

    pub(super) fn set_standing(&self, root: RootId, standing: Standing) {
        self.send(move |walks, outputs| walks.set_standing(outputs, root, standing));
    }

    /// Gives the finished plan to the outputs. There is a review unless only machines are reading.
    pub(super) fn publish(&self, operation: &Operation, plan: &EstatePlan) -> Option<Arc<Review>> {
        let shown = plan.clone();
        self.send(move |walks, outputs| walks.planned(outputs, &shown));
        if !self.needs_review {
            return None;
        }
        let errors = self.errors.lock().clone();
        let mut review = review::of(plan, errors, operation.has_screen());
        review.follow_rounds(operation.rounds_before.get());
        if operation.rounds_before.get() > 0 {
            let failures = (self.outputs).call(|outputs| outputs.run.earlier_failures());
            review.recall_failures(failures.recv().unwrap_or_default());
        }
        let review = Arc::new(review);
        let denials = review::denial_errors(plan, &self.names);
        let shown = review.clone();
        (self.outputs).send(|outputs| outputs.markdown.set_review(shown, denials));
        Some(review)
    }

    /// Prints the whole plan, or under the full screen leaves its short form for the scrollback.
    pub(super) fn print_plan(&self, review: Option<&Arc<Review>>) {
        if let Some(review) = review {
            self.outputs.print_plan(review.clone(), self.has_screen);
        }
    }

    pub(super) fn begin_apply(&self, plan: &EstatePlan) {
        let plan = plan.clone();
        self.send(move |walks, outputs| walks.begin_apply(outputs, &plan));
    }

    /// `shown` is the root's reviewed plan, or one that lacks the changes which proved needless.
    pub(super) fn begin_root(
        &self,
        root: RootId,
        shown: Arc<Plan>,
        session: StateSession,
        recording: Option<Recording>,
    ) {
        self.send(move |walks, outputs| {
            outputs.sessions.insert(root, session);
            walks.begin_root(outputs, root, shown, recording);
        });
    }

    pub(super) fn end_root(&self, root: RootId, result: ApplyResult) {
        self.send(move |walks, outputs| {
            outputs.sessions.remove(&root);
            walks.end_root(outputs, root, Arc::new(result));
        });
    }

    /// Gives the account of every root. Each has its last standing by now.
    pub(super) fn end_apply(&self) {
        let destroy = self.is_destroy_command;
        self.outputs.send(move |outputs| {
            // A second interrupt gives the account by itself.
            if outputs.run.finished.is_none() {
                let result = outputs.run.result_of_roots(destroy);
                outputs.event(Event::Applied(Arc::new(result)).into());
            }
        });
    }
}
