//! Reading one stored object with its provider, with no plan.

use std::sync::Arc;

use super::provider_walk::ProviderWalk;
use crate::Context;
use crate::declarations::Declarations;
use crate::moves;
use crate::objects::{self, ObjectMeta};
use crate::plan::{Action, Change};
use planwalk_lang::addr;
use planwalk_lang::config::InputValues;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use planwalk_lang::state::{Object, State};

/// How the object differs from the state, and what to store for it: nothing, if it is gone.
pub fn refresh_object(
    context: &Context,
    state: &State,
    variables: &InputValues,
    address: &addr::Object,
    diagnostics: &mut Diagnostics,
) -> Result<(Change, Option<Arc<Object>>), Reported> {
    let instance = &address.instance;
    let refuse =
        |detail: String| Diagnostic::error(format!("Cannot refresh {address}")).detail(detail);
    let stored = state
        .object(address)
        .filter(|_| instance.mode() == addr::Mode::Managed);
    let stored = diagnostics
        .record(stored.ok_or_else(|| refuse("The state has no managed object there.".into())))?;
    let made_with = &state.resources[&instance.resource].provider;

    // Other objects that have lost their provider's block are no obstacle to reading this one.
    let mut alone = State::default();
    alone.set_object(address, made_with, Some(stored.clone()));
    let graph = Arc::new(diagnostics.record(Declarations::build(&context.config, &alone))?);
    let node = graph.resource_id(&instance.resource.config());
    let resource = diagnostics.record(node.map(|node| graph.expect_resource(node)).transpose())?;
    // As in a plan, a block's provider wins over the stored one.
    let provider = resource.map_or(made_with, |resource| &resource.provider);
    let provider_node = graph.providers.get(provider).copied();
    let provider_node = diagnostics.record(
        provider_node.ok_or_else(|| refuse(format!("The configuration has no {provider}."))),
    )?;

    // Only the provider's configuration is worked out, from the stored objects at their new addresses.
    let mut moved = state.clone();
    moves::apply(&context.config, &mut moved, diagnostics);
    diagnostics.check()?;
    let walk = ProviderWalk {
        context,
        graph: &graph,
        state: &moved,
        variables,
        needed: vec![provider_node],
        refers_to_stored_objects: true,
    };
    let module = node.map(|node| graph.dag[node].module);
    let span = resource.map(|resource| resource.config.span);
    let (bound, before, found) = walk.run(diagnostics, |planning, diagnostics| {
        let local = &instance.resource.local;
        let bound = planning.walk.bind(provider, local, module, diagnostics)?;
        // In this walk, refreshing only upgrades the stored object.
        let before = planning.refresh(&bound, address, stored, span, diagnostics)?;
        let found = planning.read(&bound, address, &before.current, span, diagnostics)?;
        Ok((bound, before.current, found))
    })?;

    let mut object = None;
    let mut action = Action::Delete;
    if !found.value.is_null() {
        let encoded = objects::encode(instance, &found, &bound.schema, ObjectMeta::of(stored));
        object = Some(diagnostics.record(encoded)?);
        let is_same = found.value.unmark_deep().0 == before.value.unmark_deep().0;
        action = if is_same {
            Action::NoOp
        } else {
            Action::Update
        };
    }
    let change = Change::new(
        address.clone(),
        provider.clone(),
        action,
        before.value,
        found.value,
    );
    Ok((change, object))
}
