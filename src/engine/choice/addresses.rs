//! Naming a set of instances in few addresses.

use rustc_hash::FxHashSet;

use crate::PlanOptions;
use crate::plan::{LeftOutSubject, Plan};
use planwalk_lang::addr::{Resource, ResourceInstance, Target};

/// Addresses for exactly `instances`, which are among those of `plan` and in address order.
/// `options` are those that the plan was made with.
pub(super) fn name(
    instances: &[&ResourceInstance],
    plan: &Plan,
    options: &PlanOptions,
) -> Vec<Target> {
    let named: FxHashSet<_> = instances.iter().copied().collect();
    let split = split_resources(plan, options);
    let kept_whole: FxHashSet<_> = (options.choices.kept.iter())
        .filter(|target| matches!(target, Target::Resource(_)))
        .filter_map(Target::resource)
        .collect();
    // Only a plan that lists every instance of a resource can tell that there is no other.
    let is_fully_listed = |resource: &Resource| {
        !split.contains(resource)
            && (options.choices.kept.is_empty() || kept_whole.contains(resource))
    };
    let is_all_named = |resource: &Resource| {
        let first = (plan.changes).partition_point(|it| it.address.instance.resource < *resource);
        let mut planned = plan.changes[first..]
            .iter()
            .map(|change| &change.address.instance)
            .take_while(|instance| instance.resource == *resource);
        let stored = plan.prior_state.resources.get(resource);
        let mut stored = stored.iter().flat_map(|stored| stored.instances.keys());
        planned.all(|instance| named.contains(instance))
            && stored.all(|key| named.contains(&resource.instance(key.clone())))
    };
    let mut targets = Vec::new();
    for siblings in instances.chunk_by(|a, b| a.resource == b.resource) {
        let resource = &siblings[0].resource;
        if is_fully_listed(resource) && is_all_named(resource) {
            targets.push(Target::Resource(resource.clone()));
        } else {
            targets.extend(siblings.iter().map(|it| Target::Instance((*it).clone())));
        }
    }
    // An instance is listed once for each of its objects.
    targets.dedup();
    targets
}

/// The resources of which a plan may cover some instances and not others.
fn split_resources<'a>(plan: &'a Plan, options: &'a PlanOptions) -> FxHashSet<&'a Resource> {
    let addresses = (options.targets.iter())
        .chain(&options.excludes)
        .chain(&options.choices.skipped);
    let single = addresses.filter(|target| matches!(target, Target::Instance(_)));
    let mut resources: FxHashSet<_> = single.filter_map(Target::resource).collect();
    for left_out in &plan.left_out {
        if let LeftOutSubject::Object(object) = &left_out.what {
            resources.insert(&object.instance.resource);
        }
    }
    resources
}
