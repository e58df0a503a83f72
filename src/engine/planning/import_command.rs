//! Importing one object straight into the state, with no plan.

use std::sync::Arc;

use super::PlanOptions;
use super::imports::ImportRequest;
use super::selection::Selection;
use super::walk::Planning;
use crate::Context;
use crate::declarations::Declarations;
use crate::evaluation::{Evaluation, ProviderPool};
use crate::moves::Moves;
use crate::objects::{self, ObjectMeta};
use crate::plan::{Import, Mode};
use planwalk_lang::addr::{self, ResourceInstance};
use planwalk_lang::config::{InputValues, Repetition};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::eval::functions::Phase;
use planwalk_lang::state::State;

/// The state with one more object, for the `import` command. Absent on any error.
pub fn import(
    context: &Context,
    state: &State,
    variables: &InputValues,
    address: &ResourceInstance,
    id: &str,
) -> (Option<State>, Diagnostics) {
    let mut diagnostics = Diagnostics::new();
    let state = try_import(context, state, variables, address, id, &mut diagnostics);
    (
        state.filter(|_| !diagnostics.has_errors()),
        diagnostics.sorted(),
    )
}

fn try_import(
    context: &Context,
    state: &State,
    variables: &InputValues,
    address: &ResourceInstance,
    id: &str,
    diagnostics: &mut Diagnostics,
) -> Option<State> {
    let graph = Arc::new(diagnostics.ok(Declarations::build(&context.config, &State::default()))?);
    let refuse = |detail: String| Diagnostic::error("Cannot import the object").detail(detail);
    let node = graph
        .resource_id(&address.resource.config())
        .filter(|_| address.mode() == addr::Mode::Managed);
    let node = diagnostics.ok(node.ok_or_else(|| {
        refuse(format!("There is no resource block for {address}.")).help("Write the block first.")
    }))?;
    let resource = graph.resource(node)?;
    if state.current(address).is_some() {
        diagnostics.push(
            refuse(format!("The state already has an object at {address}."))
                .help("To put another in its place, first use `planwalk state rm`."),
        );
        return None;
    }
    if matches!(resource.config.repetition, Repetition::Single) && !address.key.is_none() {
        diagnostics.push(refuse(format!(
            "{} has neither count nor for_each, so it takes no key.",
            address.resource
        )));
        return None;
    }

    // Only the provider's configuration is evaluated, from the objects as they are stored.
    let options = PlanOptions {
        mode: Mode::RefreshOnly,
        skip_refresh: true,
        ..PlanOptions::default()
    };
    let evaluation = Evaluation::new(context, &graph, Phase::Plan, variables.clone());
    let (pool, moves) = (ProviderPool::new(context), Moves::new());
    let selection = Selection::upstream_of(&graph, *graph.providers.get(&resource.provider)?);
    let planning = Planning::new(
        context,
        &evaluation,
        &pool,
        &options,
        state,
        &moves,
        selection,
    );
    let walked = planning.walk();
    diagnostics
        .append(planning.run.diagnostics())
        .and(walked)
        .ok()?;
    let binding = planning
        .run
        .bind(
            &resource.provider,
            &resource.address.local,
            Some(graph.dag[node].module),
            diagnostics,
        )
        .ok()?;
    let object = planning.import_object(
        &binding,
        &address.current(),
        &ImportRequest {
            by: Import::Id(id.to_owned()),
            span: None,
        },
        diagnostics,
    )?;
    let object = diagnostics.ok(objects::encode(
        address,
        &object,
        &binding.schema,
        ObjectMeta::default(),
    ))?;
    let mut state = state.clone();
    state.set_object(&address.current(), &resource.provider, Some(object));
    planning.store_known_outputs(&mut state);
    diagnostics.extend(planning.run.diagnostics());
    Some(state)
}
