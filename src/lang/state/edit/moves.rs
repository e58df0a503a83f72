//! Giving stored instances other addresses.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::Arc;

use super::missing;
use crate::addr::{ConfigResource, InstanceKey, ModuleInstance, ResourceInstance, Target};
use crate::diag::Diagnostic;
use crate::state::{Instance, ResourceState, State};

/// An old address and a new one.
type Move = (ResourceInstance, ResourceInstance);

/// An instance on its way, with what its resource held beside the instances.
type Leaving = (ResourceState, Instance);

impl State {
    /// Each instance that moves, with its new address.
    pub fn pair_up(&self, from: &Target, to: &Target) -> Result<Vec<Move>, Diagnostic> {
        let instances = self.instances_in(from);
        if instances.is_empty() {
            return Err(self.not_found(from));
        }
        let invalid =
            |reason: &str| Diagnostic::error(format!("Cannot move {from} to {to}")).detail(reason);
        if let (Some(old), Some(new)) = (from.resource(), to.resource())
            && (old.local.mode, &old.local.type_name) != (new.local.mode, &new.local.type_name)
        {
            return Err(invalid("An object keeps its resource type and mode."));
        }
        let new_address = |old: &ResourceInstance| match (from, to) {
            (Target::Module(from), Target::Module(to)) => {
                let module = rebase(old.module(), from, to)
                    .ok_or_else(|| invalid("That module call has several instances: name one."))?;
                Ok(old
                    .resource
                    .local
                    .in_instance(&module)
                    .instance(old.key.clone()))
            }
            (Target::Module(_), _) | (_, Target::Module(_)) => Err(invalid(
                "A module moves to a module, and a resource to a resource.",
            )),
            (Target::Resource(_), Target::Resource(new)) => Ok(new.instance(old.key.clone())),
            (Target::Resource(_), Target::Instance(_)) if !old.key.is_none() => {
                Err(invalid("That resource has keyed instances: name one."))
            }
            (_, Target::Instance(new)) => Ok(new.clone()),
            (Target::Instance(_), Target::Resource(new)) => Ok(new.instance(InstanceKey::None)),
        };
        instances
            .into_iter()
            .map(|old| new_address(&old).map(|new| (old, new)))
            .collect()
    }

    /// Like [`super::StateEdit::Rename`], into another state.
    pub fn move_into(
        &mut self,
        destination: &mut State,
        from: &Target,
        to: &Target,
    ) -> Result<(), Diagnostic> {
        let moves = self.pair_up(from, to)?;
        check_vacant(destination, from, to, &moves)?;
        let leaving = take(self, &moves)?;
        insert(destination, &moves, leaving)?;
        drop_dependencies_on(destination, moves.iter());
        let new_addresses: BTreeMap<_, _> = moves.iter().map(|(old, new)| (old, new)).collect();
        let doubts = self
            .doubts
            .dismiss(|doubt| new_addresses.contains_key(&doubt.address.instance));
        for mut doubt in doubts {
            doubt.address.instance = new_addresses[&doubt.address.instance].clone();
            destination.doubts.insert(doubt);
        }
        Ok(())
    }
}

pub(super) fn rename(state: &mut State, from: &Target, to: &Target) -> Result<(), Diagnostic> {
    let moves = state.pair_up(from, to)?;
    check_vacant(state, from, to, &moves)?;
    exchange(state, &moves)?;
    // Terraform drops them even if only a key has changed.
    drop_dependencies_on(state, moves.iter());
    Ok(())
}

pub(super) fn exchange(state: &mut State, moves: &[Move]) -> Result<(), Diagnostic> {
    let leaving = take(state, moves)?;
    insert(state, moves, leaving)?;
    let changes_block = |(old, new): &&Move| old.resource.config() != new.resource.config();
    drop_dependencies_on(state, moves.iter().filter(changes_block));
    state.move_doubts(moves.iter().map(|(old, new)| (old, new)));
    Ok(())
}

/// `module`, which lies in `from`, at the same place in `to`. A whole call keeps its keys.
fn rebase(
    module: &ModuleInstance,
    from: &ModuleInstance,
    to: &ModuleInstance,
) -> Option<ModuleInstance> {
    let (own, inner) = module.steps().split_at(from.steps().len());
    let mut steps = to.steps().to_vec();
    if own != from.steps() {
        let last = steps.last_mut().filter(|last| last.key.is_none())?;
        last.key = own.last()?.key.clone();
    }
    Some(steps.into_iter().chain(inner.iter().cloned()).collect())
}

fn check_vacant(
    destination: &State,
    from: &Target,
    to: &Target,
    moves: &[Move],
) -> Result<(), Diagnostic> {
    let merges = match (from, to) {
        (Target::Resource(_), Target::Resource(new)) => destination.resources.contains_key(new),
        (_, Target::Module(new)) => destination
            .resources
            .keys()
            .any(|resource| resource.module == *new),
        _ => false,
    };
    if merges
        || moves
            .iter()
            .any(|(_, new)| destination.instance(new).is_some())
    {
        return Err(occupied(from, to));
    }
    Ok(())
}

fn occupied(from: &dyn Display, to: &dyn Display) -> Diagnostic {
    Diagnostic::error(format!("Cannot move {from} to {to}"))
        .detail("The state already has something at that address.")
}

fn take(state: &mut State, moves: &[Move]) -> Result<Vec<Leaving>, Diagnostic> {
    let mut leaving = Vec::new();
    for (old, _) in moves {
        let stored = state.resources.get(&old.resource);
        let stored = stored.ok_or_else(|| missing(old))?;
        let resource = ResourceState {
            unknown: stored.unknown.clone(),
            ..ResourceState::new(stored.provider.clone())
        };
        let instance = state.remove_instance(old).ok_or_else(|| missing(old))?;
        leaving.push((resource, instance));
    }
    Ok(leaving)
}

fn insert(state: &mut State, moves: &[Move], leaving: Vec<Leaving>) -> Result<(), Diagnostic> {
    for ((old, new), (resource, instance)) in moves.iter().zip(leaving) {
        if state.instance(new).is_some() {
            return Err(occupied(old, new));
        }
        let arrived = state
            .resources
            .entry(new.resource.clone())
            .or_insert(resource);
        arrived.instances.insert(new.key.clone(), instance);
    }
    Ok(())
}

/// As in Terraform, a list that names a moved resource is dropped whole; the next apply rebuilds it.
fn drop_dependencies_on<'a>(state: &mut State, moves: impl Iterator<Item = &'a Move>) {
    let moved: BTreeSet<ConfigResource> = moves.map(|(old, _)| old.resource.config()).collect();
    let instances = state
        .resources
        .values_mut()
        .flat_map(|resource| resource.instances.values_mut());
    for object in instances.filter_map(|instance| instance.current.as_mut()) {
        if object
            .dependencies
            .iter()
            .any(|dependency| moved.contains(dependency))
        {
            Arc::make_mut(object).dependencies = Arc::new([]);
        }
    }
}
