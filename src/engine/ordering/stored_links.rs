//! The edges that stored dependencies give drops. Groups meet through gates, so n steps waiting
//! for m cost n + m edges.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Step, StepId, Steps, Why, by_resource};
use crate::plan::Plan;
use planwalk_lang::addr::{self, ConfigResource, Mode, ModuleInstance, Resource};

#[derive(Clone, Copy)]
enum Part {
    EarlyDrops,
    Puts,
    LateDrops,
}

/// For B standing on A: which of B's steps and which of A's are ordered, and whether B's go first.
const ORDERS: [(Part, Part, bool); 7] = [
    (Part::EarlyDrops, Part::EarlyDrops, true),
    (Part::EarlyDrops, Part::LateDrops, true),
    (Part::LateDrops, Part::LateDrops, true),
    (Part::EarlyDrops, Part::Puts, true),
    (Part::Puts, Part::LateDrops, true),
    (Part::Puts, Part::EarlyDrops, false),
    (Part::LateDrops, Part::Puts, false),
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
        let drops = if change.create_before_destroy {
            Part::LateDrops
        } else {
            Part::EarlyDrops
        };
        self.members[drops as usize]
            .extend(steps.drops[index].filter(|_| change.action.destroys()));
        self.members[Part::Puts as usize].extend(steps.puts[index]);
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

fn gate(
    members: &[StepId],
    steps: &mut Steps,
    edge: impl Fn(StepId, StepId) -> (StepId, StepId),
) -> StepId {
    if let [only] = members {
        return *only;
    }
    let gate = steps.dag.add(Step::Gate);
    for (first, then) in members.iter().map(|member| edge(gate, *member)) {
        steps.dag.order(first, then, Why::Group);
    }
    gate
}

/// The steps of one declaration: all of them, and those in each module instance.
struct Beneath<'a> {
    all: Group<'a>,
    by_module: FxHashMap<&'a ModuleInstance, Group<'a>>,
}

pub(super) fn connect(steps: &mut Steps, plan: &Plan) {
    let mut beneath: FxHashMap<ConfigResource, Beneath<'_>> = FxHashMap::default();
    for (resource, changes) in
        by_resource(plan).filter(|(resource, _)| resource.local.mode == Mode::Managed)
    {
        let provider = &plan.changes[changes.start].provider.provider;
        let groups = beneath.entry(resource.config()).or_insert_with(|| Beneath {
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
            if steps.puts[index].is_none() && steps.drops[index].is_none() {
                continue;
            }
            // A refreshed object's list includes the configured one; a new object has only that.
            let list = plan
                .prior_state
                .object(&change.address)
                .filter(|_| resource.local.mode == Mode::Managed)
                .map_or(&change.dependencies, |object| &object.dependencies);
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
            link(
                steps,
                resource,
                list,
                &first.dependencies,
                &mut group,
                &mut beneath,
            );
        }
    }
}

fn link(
    steps: &mut Steps,
    resource: &Resource,
    list: &Arc<[ConfigResource]>,
    configured: &Arc<[ConfigResource]>,
    above: &mut Group<'_>,
    beneath: &mut FxHashMap<ConfigResource, Beneath<'_>>,
) {
    let declaration = resource.config();
    let configured: Option<FxHashSet<_>> =
        (!Arc::ptr_eq(list, configured)).then(|| configured.iter().collect());
    for dependency in list.iter().filter(|dependency| **dependency != declaration) {
        let Some(groups) = beneath.get_mut(dependency) else {
            continue;
        };
        let below = if dependency.module == declaration.module {
            groups.by_module.get_mut(&resource.module)
        } else {
            Some(&mut groups.all)
        };
        let Some(below) = below else { continue };
        let why = Why::Stored {
            crosses_providers: above.provider != below.provider,
            is_configured: configured
                .as_ref()
                .is_none_or(|configured| configured.contains(dependency)),
        };
        for (upper, lower, upper_first) in ORDERS {
            if above.has(upper) && below.has(lower) {
                let (first, then) = match upper_first {
                    true => (above.end(upper, steps), below.start(lower, steps)),
                    false => (below.end(lower, steps), above.start(upper, steps)),
                };
                steps.dag.order(first, then, why);
            }
        }
    }
}
