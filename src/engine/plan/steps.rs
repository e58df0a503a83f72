//! The order of an apply, as the plan records it. `ordering` builds it, once.

use super::{Action, Change, Plan};
use crate::graph::Dag;
use crate::operation::Operation;
use planwalk_lang::addr::{self, LocalResource, ModulePath, Name};

/// An index into a step graph.
pub(crate) type StepId = usize;

/// The steps of an apply. Most change nothing: they evaluate a declaration, or are gates that keep
/// the graph linear in size. An errored plan has none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StepGraph {
    pub(crate) declarations: Vec<DeclarationAddress>,
    pub(crate) steps: Vec<Step<DeclarationInstance>>,
    /// A step that goes first, and one that waits for it.
    pub edges: Vec<(u32, u32)>,
    /// The evaluations that wait for a later round, in ascending order. They only keep the order.
    pub(crate) deferred: Vec<StepId>,
}

/// `At` names a declaration in one module instance. A `change` indexes [`Plan::changes`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step<At> {
    Gate,
    /// For a resource, this works out its instances and the values of the unchanged ones.
    Evaluate(At),
    /// Follows a resource's `Apply` steps, and checks the conditions of its unchanged instances.
    Publish(At),
    /// Creates, updates or reads.
    Apply {
        at: At,
        change: usize,
        /// What the state is to record with the resulting object.
        create_before_destroy: bool,
    },
    /// Destroys or forgets.
    Destroy {
        change: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DeclarationInstance {
    /// An index into [`StepGraph::declarations`].
    pub declaration: u32,
    /// Zero for the root module, and otherwise one more than an index into [`Plan::modules`].
    pub module_instance: u32,
}

/// Names a declaration in a way that does not depend on how a graph numbers its nodes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DeclarationAddress {
    pub module: ModulePath,
    pub name: DeclarationName,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum DeclarationName {
    Variable(Name),
    Local(Name),
    Output(Name),
    Check(Name),
    Resource(LocalResource),
    /// The `count` or `for_each` of a module call.
    ModuleCall(Name),
    Provider {
        provider: addr::Provider,
        alias: Option<Name>,
    },
}

impl<At: Copy> Step<At> {
    pub(crate) fn at(&self) -> Option<At> {
        match *self {
            Self::Evaluate(at) | Self::Publish(at) | Self::Apply { at, .. } => Some(at),
            Self::Gate | Self::Destroy { .. } => None,
        }
    }

    /// The same step, with its declaration named in another way.
    pub(crate) fn try_map<To, E>(
        self,
        convert: impl FnOnce(At) -> Result<To, E>,
    ) -> Result<Step<To>, E> {
        Ok(match self {
            Self::Gate => Step::Gate,
            Self::Evaluate(at) => Step::Evaluate(convert(at)?),
            Self::Publish(at) => Step::Publish(convert(at)?),
            Self::Apply {
                at,
                change,
                create_before_destroy,
            } => Step::Apply {
                at: convert(at)?,
                change,
                create_before_destroy,
            },
            Self::Destroy { change } => Step::Destroy { change },
        })
    }
}

impl Action {
    pub(crate) fn has_apply_step(self) -> bool {
        !matches!(self, Self::NoOp | Self::Delete | Self::Forget)
    }
}

impl Change {
    pub(crate) fn has_destroy_step(&self) -> bool {
        let is_left = self.stays_deposed && self.action == Action::CreateThenDelete;
        (self.action.destroys() && !is_left) || self.action == Action::Forget
    }
}

impl StepGraph {
    /// The graph without what its steps do. Every edge must be in range.
    fn shape(&self) -> Dag<(), ()> {
        let mut dag = Dag::default();
        for _ in &self.steps {
            dag.add(());
        }
        for &(first, then) in &self.edges {
            dag.order(first as usize, then as usize, ());
        }
        dag
    }
}

impl Plan {
    /// The index of the change that a step carries out, and what it does to that object.
    pub fn operation(&self, step: StepId) -> Option<(usize, Operation)> {
        match *self.steps.steps.get(step)? {
            Step::Apply { change, .. } => Some(match self.changes[change].action {
                Action::Read => (change, Operation::Read),
                Action::Update => (change, Operation::Update),
                _ => (change, Operation::Create),
            }),
            Step::Destroy { change } => Some(match self.changes[change].action {
                Action::Forget => (change, Operation::Forget),
                _ => (change, Operation::Delete),
            }),
            Step::Gate | Step::Evaluate(_) | Step::Publish(_) => None,
        }
    }

    /// [`Plan::operation`] for every step.
    pub fn operations(&self) -> impl Iterator<Item = Option<(usize, Operation)>> {
        (0..self.steps.steps.len()).map(|step| self.operation(step))
    }

    /// For each change, the length of the longest chain of operations that it waits for. A
    /// replacement has two steps, and counts as the later one.
    pub fn stages(&self) -> Vec<u32> {
        let dag = self.steps.shape();
        let mut starts = vec![0; dag.ids().len()];
        let mut stages = vec![0; self.changes.len()];
        for step in dag.sorted().unwrap_or_default() {
            let mut end = starts[step];
            if let Some((change, _)) = self.operation(step) {
                stages[change] = end.max(stages[change]);
                end += 1;
            }
            for next in dag.after(step) {
                starts[next] = end.max(starts[next]);
            }
        }
        stages
    }

    /// Checks steps that were read from a file, as far as that can be done without the
    /// configuration. The error completes the sentence "It is damaged: …".
    pub(crate) fn check_steps(&self) -> Result<(), String> {
        let graph = &self.steps;
        if !self.changes.is_sorted_by(|a, b| a.address <= b.address) {
            return Err("its changes are out of order".to_owned());
        }
        let mut applies = vec![0; self.changes.len()];
        let mut destroys = vec![0; self.changes.len()];
        for step in &graph.steps {
            if let Some(at) = step.at()
                && (at.declaration as usize >= graph.declarations.len()
                    || at.module_instance as usize > self.modules.len())
            {
                return Err(
                    "a step names a declaration or module instance that the plan lacks".to_owned(),
                );
            }
            let count = match *step {
                Step::Apply { change, .. } => applies.get_mut(change),
                Step::Destroy { change } => destroys.get_mut(change),
                Step::Gate | Step::Evaluate(_) | Step::Publish(_) => continue,
            };
            *count.ok_or("a step names a change that the plan lacks")? += 1;
        }
        let is_step = |step: u32| (step as usize) < graph.steps.len();
        if !graph
            .edges
            .iter()
            .all(|&(first, then)| is_step(first) && is_step(then))
        {
            return Err("its order names a step that it lacks".to_owned());
        }
        let is_evaluation = |step: &StepId| {
            let step = graph.steps.get(*step);
            matches!(step, Some(Step::Evaluate(_) | Step::Publish(_)))
        };
        if !graph.deferred.iter().all(is_evaluation) {
            return Err("it defers a step that cannot wait".to_owned());
        }
        if graph.shape().sorted().is_none() {
            return Err("its steps wait for each other in a cycle".to_owned());
        }
        for (index, change) in self.changes.iter().enumerate() {
            // Neither kind of plan can be applied, so its changes need no steps.
            if self.errored || change.generated_config.is_some() {
                continue;
            }
            if applies[index] != usize::from(change.action.has_apply_step())
                || destroys[index] != usize::from(change.has_destroy_step())
            {
                return Err(format!(
                    "the steps for {} do not fit its change",
                    change.address
                ));
            }
        }
        Ok(())
    }
}
