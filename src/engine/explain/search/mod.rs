//! The search for what differs behind one part of a value.
//!
//! It follows an expression as it was evaluated: only the branch that was taken, and only the
//! element that was picked. Each piece of source, value or file on the way is compared with the
//! baseline.

mod bodies;
mod calls;
mod disclosure;
mod drafts;
mod edits;
mod expressions;
mod focus;
mod inputs;
mod loops;
mod place;
mod references;
mod remote_outputs;
mod resources;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use drafts::{Draft, DraftId, Drafts};
pub(super) use focus::{Focus, Step, changed_parts};
pub(super) use place::Place;

use super::hop_index::HopIndex;
use super::other_roots::OtherRoots;
use super::past::Past;
use crate::plan::Plan;
use crate::record::{Declaration, Keys, Part, Reach, ValueDigests};
use crate::{Context, Inspector};
use planwalk_lang::addr::{ModuleInstance, ModulePath, Name, Reference, ResourceInstance};
use planwalk_lang::state::State;
use planwalk_lang::state::record::Key;
use planwalk_lang::syntax::{Expr, ExprId};
use planwalk_lang::value::Value;

/// More findings than this for one value would not be read.
const MAX_FINDINGS: usize = 24;

/// A longer way to a finding loses steps from its middle.
const MAX_VIA: usize = 10;

/// Loops within loops multiply, and no plan may wait long for its causes. A search visits no more
/// expressions than this.
const STEPS: usize = 500_000;
const STEPS_PER_CHANGE: usize = 500;

/// What stays the same for every baseline.
pub(super) struct Facts<'a> {
    pub context: &'a Context,
    pub inspector: &'a Inspector,
    pub plan: &'a Plan,
    /// The state before the refresh.
    pub stored: &'a State,
    /// The module instances that have an object, in themselves or below.
    pub stored_modules: FxHashSet<ModuleInstance>,
    pub keys: Keys,
    pub secrets: &'a Reach<'a>,
    pub unquoted: &'a Reach<'a>,
    pub other_roots: Option<&'a OtherRoots>,
    pub hops: HopIndex,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Found {
    Cause(DraftId),
    /// Another change of the plan, and the attribute of it that is read.
    Change(ResourceInstance, Option<Name>),
}

#[derive(Clone, Debug)]
pub(super) struct Finding {
    pub found: Found,
    /// The hops between the finding and the argument, nearest to the finding first.
    pub via: Vec<usize>,
    /// It came through a provider, so evaluating again cannot show whether it had an effect.
    pub is_through_provider: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Findings(pub Vec<Finding>);

pub(super) struct Search<'a> {
    facts: &'a Facts<'a>,
    past: &'a Past<'a>,
    pub drafts: Drafts,
    parts: FxHashMap<(ModulePath, Declaration), Option<Rc<Part>>>,
    values: ValueDigests,
    results: FxHashMap<Key, Option<bool>>,
    /// Many instances read the same declarations, and these keep that linear.
    by_reference: FxHashMap<(ModuleInstance, Reference, Focus), Findings>,
    by_expr: FxHashMap<(ModuleInstance, ExprId, Focus), Findings>,
    evaluated: FxHashMap<(ModuleInstance, ExprId), Value>,
    entries: FxHashMap<ExprId, Option<Rc<FxHashMap<String, Expr>>>>,
    loops: FxHashMap<(ModuleInstance, ExprId), Rc<loops::Turns>>,
    /// For a call that reads a file, by its path, and for the keys that a loop lacks.
    by_call: FxHashMap<(ModuleInstance, ExprId, String), Findings>,
    /// By variable, how far below the start of its value each part is written.
    lines: FxHashMap<Name, FxHashMap<Vec<String>, usize>>,
    has_file_changes: bool,
    steps_left: usize,
}

impl<'a> Search<'a> {
    pub(super) fn new(facts: &'a Facts<'a>, past: &'a Past<'a>) -> Self {
        let environment = &facts.context.environment;
        let mut files = environment.reads().answers().into_iter();
        Self {
            facts,
            past,
            drafts: Drafts::default(),
            parts: FxHashMap::default(),
            values: ValueDigests::default(),
            results: FxHashMap::default(),
            by_reference: FxHashMap::default(),
            by_expr: FxHashMap::default(),
            evaluated: FxHashMap::default(),
            entries: FxHashMap::default(),
            loops: FxHashMap::default(),
            by_call: FxHashMap::default(),
            lines: FxHashMap::default(),
            steps_left: STEPS + STEPS_PER_CHANGE * facts.plan.changes.len(),
            has_file_changes: files.any(|file| past.has_changed(&facts.keys, environment, &file)),
        }
    }

    pub(super) fn report(&mut self, draft: Draft, findings: &mut Findings) {
        findings.add_found(Found::Cause(self.drafts.add(draft)));
    }
}

impl Findings {
    fn add_found(&mut self, found: Found) {
        self.add(Finding {
            found,
            via: Vec::new(),
            is_through_provider: false,
        });
    }

    fn add(&mut self, finding: Finding) {
        let is_full = self.0.len() >= MAX_FINDINGS;
        match self.0.iter_mut().find(|it| it.found == finding.found) {
            Some(known) => known.is_through_provider |= finding.is_through_provider,
            None if is_full => {}
            None => self.0.push(finding),
        }
    }

    pub(super) fn extend(&mut self, other: Findings) {
        for finding in other.0 {
            self.add(finding);
        }
    }

    /// These, as seen from whatever reads `hop`.
    fn through(mut self, hop: Option<usize>) -> Self {
        for finding in &mut self.0 {
            if let Some(hop) = hop {
                finding.via.truncate(MAX_VIA - 1);
                finding.via.push(hop);
            }
        }
        self
    }

    fn through_provider(mut self) -> Self {
        for finding in &mut self.0 {
            finding.is_through_provider = true;
        }
        self
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
