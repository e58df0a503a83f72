//! The edges that come from the dependencies that the state records. Groups of steps meet through
//! gates, so n steps that wait for m others cost n + m edges.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::change_index::by_resource;
use super::steps::EdgeReason;
use crate::plan::{Plan, Step, StepId};
use planwalk_lang::addr::{self, ConfigResource, Mode, ModuleInstance, Resource};

type Steps = super::steps::Steps<EdgeReason>;

/// The three kinds of step that a group can hold, in the order in which an apply comes to them.
#[derive(Clone, Copy)]
enum Part {
    DestroyBeforeCreate,
    Apply,
    DestroyAfterCreate,
}

#[derive(Clone, Copy)]
enum First {
    Dependent,
    Dependency,
}

/// A part of the dependent's steps, a part of its dependency's, and which of the two goes first.
const ORDERS: [(Part, Part, First); 7] = [
    (
        Part::DestroyBeforeCreate,
        Part::DestroyBeforeCreate,
        First::Dependent,
    ),
    (
        Part::DestroyBeforeCreate,
        Part::DestroyAfterCreate,
        First::Dependent,
    ),
    (
        Part::DestroyAfterCreate,
        Part::DestroyAfterCreate,
        First::Dependent,
    ),
    (Part::DestroyBeforeCreate, Part::Apply, First::Dependent),
    (Part::Apply, Part::DestroyAfterCreate, First::Dependent),
    (Part::Apply, Part::DestroyBeforeCreate, First::Dependency),
    (Part::DestroyAfterCreate, Part::Apply, First::Dependency),
];

struct Group<'a> {
    provider: &'a addr::Provider,
    /// By part, like the gates before and after them.
    members: [Vec<StepId>; 3],
    starts: [Option<StepId>; 3],
    ends: [Option<StepId>; 3],
}

impl<'a> Group<'a> {
    fn new(provider: &'a addr::Provider) -> Self {
        Self {
            provider,
            members: Default::default(),
            starts: [None; 3],
            ends: [None; 3],
        }
    }

    fn add(&mut self, steps: &Steps, plan: &Plan, index: usize) {
        let change = &plan.changes[index];
        let destroys = if change.create_before_destroy {
            Part::DestroyAfterCreate
        } else {
            Part::DestroyBeforeCreate
        };
        // Forgetting an object touches nothing real, so it needs no order.
        if change.action.destroys() {
            self.members[destroys as usize].extend(steps.destroy_steps[index]);
        }
        self.members[Part::Apply as usize].extend(steps.apply_steps[index]);
    }

    fn has(&self, part: Part) -> bool {
        !self.members[part as usize].is_empty()
    }

    fn start(&mut self, part: Part, steps: &mut Steps) -> StepId {
        let members = &self.members[part as usize];
        *self.starts[part as usize]
            .get_or_insert_with(|| gate(members, steps, |gate, member| (gate, member)))
    }

    fn end(&mut self, part: Part, steps: &mut Steps) -> StepId {
        let members = &self.members[part as usize];
        *self.ends[part as usize]
            .get_or_insert_with(|| gate(members, steps, |gate, member| (member, gate)))
    }
}

/// One step that stands for all of `members`.
fn gate(
    members: &[StepId],
    steps: &mut Steps,
    edge: impl Fn(StepId, StepId) -> (StepId, StepId),
) -> StepId {
    if let [only] = members {
        return *only;
    }
    let gate = steps.add(Step::Gate);
    for (first, then) in members.iter().map(|member| edge(gate, *member)) {
        steps.dag.order(first, then, EdgeReason::Group);
    }
    gate
}

/// The steps of one declaration: all of them, and those in each module instance.
struct BlockSteps<'a> {
    all: Group<'a>,
    by_module: FxHashMap<&'a ModuleInstance, Group<'a>>,
}

pub(super) fn connect(steps: &mut Steps, plan: &Plan) {
    let mut blocks: FxHashMap<ConfigResource, BlockSteps<'_>> = FxHashMap::default();
    for (resource, changes) in
        by_resource(plan).filter(|(resource, _)| resource.local.mode == Mode::Managed)
    {
        let provider = &plan.changes[changes.start].provider.provider;
        let groups = blocks
            .entry(resource.config())
            .or_insert_with(|| BlockSteps {
                all: Group::new(provider),
                by_module: FxHashMap::default(),
            });
        let local = groups
            .by_module
            .entry(&resource.module)
            .or_insert_with(|| Group::new(provider));
        for index in changes {
            groups.all.add(steps, plan, index);
            local.add(steps, plan, index);
        }
    }
    for (resource, changes) in by_resource(plan) {
        let first = &plan.changes[changes.start];
        let mut by_list: Vec<(&Arc<[ConfigResource]>, Group<'_>)> = Vec::new();
        for index in changes {
            let change = &plan.changes[index];
            if steps.apply_steps[index].is_none() && steps.destroy_steps[index].is_none() {
                continue;
            }
            // A refreshed object's list includes the configured one; a new object has only that.
            let list = match plan.prior_state.object(&change.address) {
                Some(object) if resource.local.mode == Mode::Managed => &object.dependencies,
                _ => &change.dependencies,
            };
            let position = by_list
                .iter()
                .position(|(known, _)| Arc::ptr_eq(known, list) || *known == list)
                .unwrap_or_else(|| {
                    by_list.push((list, Group::new(&change.provider.provider)));
                    by_list.len() - 1
                });
            by_list[position].1.add(steps, plan, index);
        }
        for (list, mut group) in by_list {
            connect_to_dependencies(
                steps,
                resource,
                list,
                &first.dependencies,
                &mut group,
                &mut blocks,
            );
        }
    }
}

/// Orders the steps of `dependent` against those of each block in `list`.
fn connect_to_dependencies(
    steps: &mut Steps,
    resource: &Resource,
    list: &Arc<[ConfigResource]>,
    configured: &Arc<[ConfigResource]>,
    dependent: &mut Group<'_>,
    blocks: &mut FxHashMap<ConfigResource, BlockSteps<'_>>,
) {
    let declaration = resource.config();
    let is_all_configured = Arc::ptr_eq(list, configured);
    let mut configured_set = FxHashSet::default();
    if !is_all_configured {
        configured_set.extend(configured.iter());
    }
    for dependency in list.iter().filter(|dependency| **dependency != declaration) {
        let Some(groups) = blocks.get_mut(dependency) else {
            continue;
        };
        let dependency_steps = if dependency.module == declaration.module {
            groups.by_module.get_mut(&resource.module)
        } else {
            Some(&mut groups.all)
        };
        let Some(dependency_steps) = dependency_steps else {
            continue;
        };
        let reason = EdgeReason::StoredDependency {
            crosses_providers: dependent.provider != dependency_steps.provider,
            is_configured: is_all_configured || configured_set.contains(dependency),
        };
        for (own_part, other_part, goes_first) in ORDERS {
            if dependent.has(own_part) && dependency_steps.has(other_part) {
                let (first, then) = match goes_first {
                    First::Dependent => (
                        dependent.end(own_part, steps),
                        dependency_steps.start(other_part, steps),
                    ),
                    First::Dependency => (
                        dependency_steps.end(other_part, steps),
                        dependent.start(own_part, steps),
                    ),
                };
                steps.dag.order(first, then, reason);
            }
        }
    }
}
