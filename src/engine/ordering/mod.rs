//! The step graph of an apply. It is built from the plan alone, whole, before anything starts.
//!
//! 1. Puts, reads and evaluations follow the configuration's references, through unchanged
//!    resources too. A literal index waits for that instance alone.
//! 2. A drop is *late* if it is `create_before_destroy` or of a deposed object, and lateness
//!    spreads to all that it depends on. Other drops are *early*.
//! 3. If B's stored dependencies name A, the drop of B comes before the drop of A.
//! 4. Between a drop and a put of one instance, or of two linked resources, an early drop goes
//!    first and a late drop goes last.
//! 5. A link inside one module holds within each of its instances; any other joins all instances.
//! 6. Each provider call waits for its provider's configuration.

mod lateness;
mod lifting;
mod stored_links;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::declarations::Declarations;
use super::evaluation::ModuleInstanceScopes;
use super::{Operation, Overrides};
use crate::graph::{Cycle, Dag, NodeId};
use crate::plan::{Action, Plan};
use planwalk_lang::addr::{InstanceKey, Resource};
use planwalk_lang::config::Config;
use planwalk_lang::diag::{Diagnostic, Diagnostics};

pub(super) type StepId = usize;

/// A declaration in one frame, by the frame's ordinal.
#[derive(Clone, Copy)]
pub(super) struct NodeInstance {
    pub node: NodeId,
    pub frame: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Step {
    Gate,
    /// For a resource, this works out its instances and the values of the unchanged ones.
    Evaluate(NodeInstance),
    /// Follows all of a resource's puts, and checks the conditions of its unchanged instances.
    Publish(NodeInstance),
    /// Creates, updates or reads; the number indexes the plan's changes.
    Put(NodeInstance, usize),
    /// Destroys or forgets.
    Drop(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Why {
    Reference,
    Provider,
    Replacement,
    Group,
    Stored {
        crosses_providers: bool,
        is_configured: bool,
    },
}

pub(super) struct Steps {
    pub dag: Dag<Step, Why>,
    /// By change.
    pub puts: Vec<Option<StepId>>,
    pub drops: Vec<Option<StepId>>,
}

/// A plan's changes, by resource.
pub(super) struct ChangeIndex<'a> {
    plan: &'a Plan,
    ranges: FxHashMap<&'a Resource, Range<usize>>,
}

impl<'a> ChangeIndex<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self {
            plan,
            ranges: by_resource(plan).collect(),
        }
    }

    pub fn of(&self, resource: &Resource) -> Range<usize> {
        self.ranges.get(resource).cloned().unwrap_or(0..0)
    }

    /// The change of one instance's current object, among those of its resource.
    pub fn find(&self, among: &Range<usize>, key: &InstanceKey) -> Option<usize> {
        let found = self.plan.changes[among.clone()].binary_search_by(|change| {
            (
                &change.address.instance.key,
                change.address.deposed.is_some(),
            )
                .cmp(&(key, false))
        });
        found.ok().map(|offset| among.start + offset)
    }
}

fn by_resource(plan: &Plan) -> impl Iterator<Item = (&Resource, Range<usize>)> {
    let mut end = 0;
    plan.changes
        .chunk_by(|a, b| a.address.instance.resource == b.address.instance.resource)
        .map(move |changes| {
            end += changes.len();
            (
                &changes[0].address.instance.resource,
                end - changes.len()..end,
            )
        })
}

/// Fixes the order of each replacement, and finds any cycle before the plan is reviewed.
pub(super) fn settle(
    graph: &Declarations,
    frames: &ModuleInstanceScopes,
    plan: &mut Plan,
) -> Diagnostics {
    let mut diagnostics = Diagnostics::new();
    // Without drops, the steps only follow the declaration graph, which has no cycle.
    if plan.changes.iter().any(|change| change.action.destroys()) {
        lateness::spread(plan);
        Steps::build(
            graph,
            frames,
            plan,
            &ChangeIndex::new(plan),
            &mut diagnostics,
        );
    }
    diagnostics
}

impl Steps {
    pub fn build(
        graph: &Declarations,
        frames: &ModuleInstanceScopes,
        plan: &Plan,
        index: &ChangeIndex<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Self> {
        let none = vec![None; plan.changes.len()];
        let mut steps = Self {
            dag: Dag::default(),
            puts: none.clone(),
            drops: none,
        };
        lifting::add_steps(&mut steps, graph, frames, plan, index);
        if !steps.drops.iter().any(Option::is_some) {
            return Some(steps);
        }
        stored_links::connect(&mut steps, plan);
        if steps.dag.sorted().is_some() {
            return Some(steps);
        }
        // A reference that has turned round leaves links both ways. The old objects follow the old one.
        steps.dag.loosen_cycles(|why| {
            matches!(
                why,
                Why::Stored {
                    is_configured: true,
                    crosses_providers: false
                }
            )
        });
        if steps.dag.loosen_cycles(|why| {
            matches!(
                why,
                Why::Stored {
                    crosses_providers: true,
                    ..
                }
            )
        }) > 0
        {
            diagnostics.push(Diagnostic::warning("Destroy order is loosened").detail(
                "A provider is configured from a resource that is being replaced, so that provider's objects cannot be destroyed before it.",
            ));
        }
        let cycles = steps.dag.cycles();
        diagnostics.extend(
            cycles
                .iter()
                .map(|cycle| steps.describe_cycle(cycle, graph, plan)),
        );
        cycles.is_empty().then_some(steps)
    }

    /// What a step does to which change.
    pub fn operation(&self, step: StepId, plan: &Plan) -> Option<(usize, Operation)> {
        Some(match self.dag[step] {
            Step::Put(_, change) => match plan.changes[change].action {
                Action::Read => (change, Operation::Read),
                Action::Update => (change, Operation::Update),
                _ => (change, Operation::Create),
            },
            Step::Drop(change) if plan.changes[change].action == Action::Forget => {
                (change, Operation::Forget)
            }
            Step::Drop(change) => (change, Operation::Delete),
            _ => return None,
        })
    }

    pub fn schedule(&self, plan: &Plan) -> Schedule {
        Schedule {
            steps: self
                .dag
                .ids()
                .map(|step| self.operation(step, plan))
                .collect(),
            edges: self
                .dag
                .edges()
                .map(|(first, then, _)| (first as u32, then as u32))
                .collect(),
        }
    }

    fn describe_cycle(&self, cycle: &Cycle<&Why>, graph: &Declarations, plan: &Plan) -> Diagnostic {
        let mut lines =
            vec!["Each of these steps waits for the next, and the last for the first:".to_owned()];
        for (position, (step, _)) in cycle.iter().enumerate() {
            let name = match self.dag[*step] {
                Step::Evaluate(site) => format!("evaluate {}", graph.address(site.node)),
                Step::Put(_, change) => {
                    format!("create or update {}", plan.changes[change].address)
                }
                Step::Drop(change) => format!("destroy {}", plan.changes[change].address),
                Step::Gate | Step::Publish(_) => continue,
            };
            let mut onwards = cycle
                .iter()
                .cycle()
                .skip(position)
                .take(cycle.len())
                .map(|(_, why)| **why);
            let reason = match onwards.find(|why| *why != Why::Group) {
                Some(Why::Provider) => "it needs that provider",
                Some(Why::Replacement) => "that is the order of its replacement",
                Some(Why::Stored { .. }) => "the state records a dependency between them",
                _ => "the configuration refers to it",
            };
            lines.push(format!("  {name}, because {reason}"));
        }
        Diagnostic::error("No safe order for these changes")
            .detail(lines.join("\n"))
            .help("Apply a part of them first, with -target or -exclude.")
    }
}

/// The steps of an apply. Most have no change: they are evaluations, and gates that keep the
/// graph linear in size.
pub struct Schedule {
    /// For each step, the index of its change in the plan and what it does to it.
    pub steps: Vec<Option<(usize, Operation)>>,
    /// What goes first, and what waits for it.
    pub edges: Vec<(u32, u32)>,
}

/// The order in which a plan would be applied.
pub fn schedule(config: &Arc<Config>, plan: &Plan) -> Result<Schedule, Diagnostics> {
    let graph = Declarations::build(config, &plan.prior_state)?;
    let mut diagnostics = Diagnostics::new();
    let steps = Steps::build(
        &graph,
        &frames_of(&graph, plan, None)?,
        plan,
        &ChangeIndex::new(plan),
        &mut diagnostics,
    );
    steps.map(|steps| steps.schedule(plan)).ok_or(diagnostics)
}

pub(super) fn frames_of(
    graph: &Declarations,
    plan: &Plan,
    overrides: Option<&dyn Overrides>,
) -> Result<ModuleInstanceScopes, Diagnostic> {
    ModuleInstanceScopes::of_plan(graph, &plan.modules, overrides).ok_or_else(|| {
        Diagnostic::error("Plan does not fit its configuration")
            .detail("It has an instance of a module that is not called.")
    })
}
