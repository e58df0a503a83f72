//! Importing one object straight into the state, with no plan.

use std::sync::Arc;

use super::imports::{ImportRequest, missing_instance};
use super::provider_walk::ProviderWalk;
use crate::Context;
use crate::declarations::{Declarations, Link, ResourceNode};
use crate::evaluation::{Evaluation, Expansion};
use crate::graph::NodeId;
use crate::objects::{self, ObjectMeta};
use crate::plan::Import;
use planwalk_lang::addr::{self, ResourceInstance};
use planwalk_lang::config::InputValues;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use planwalk_lang::eval;
use planwalk_lang::state::State;

/// The state with one more object, for the `import` command.
pub fn import(
    context: &Context,
    state: &State,
    variables: &InputValues,
    address: &ResourceInstance,
    id: &str,
    diagnostics: &mut Diagnostics,
) -> Result<State, Reported> {
    let mut own = Diagnostics::new();
    let state = own.attempt(|own| try_import(context, state, variables, address, id, own));
    diagnostics.extend(own.sorted());
    state
}

fn try_import(
    context: &Context,
    state: &State,
    variables: &InputValues,
    address: &ResourceInstance,
    id: &str,
    diagnostics: &mut Diagnostics,
) -> Result<State, Reported> {
    let graph =
        Arc::new(diagnostics.record(Declarations::build(&context.config, &State::default()))?);
    let refuse = |detail: String| Diagnostic::error("Cannot import the object").detail(detail);
    let node = match address.mode() {
        addr::Mode::Managed => graph.resource_id(&address.resource.config()),
        _ => None,
    };
    let node = diagnostics.record(node.ok_or_else(|| {
        refuse(format!("There is no resource block for {address}.")).help("Write the block first.")
    }))?;
    let resource = diagnostics.record(graph.expect_resource(node))?;
    if state.current(address).is_some() {
        return Err(diagnostics.report(
            Diagnostic::error("Resource already managed by Terraform")
                .detail(format!("The state already has an object at {address}."))
                .help("To put another in its place, first use `planwalk state rm`."),
        ));
    }

    let Some(&provider) = graph.providers.get(&resource.provider) else {
        return Err(diagnostics.report(Diagnostic::internal(format!(
            "{} is not in the graph.",
            resource.provider
        ))));
    };
    let mut needed = needed_for_instances(&graph, node, resource);
    needed.push(provider);
    let walk = ProviderWalk {
        context,
        graph: &graph,
        state,
        variables,
        needed,
        // The objects that are still to be imported count as instances too.
        refers_to_stored_objects: false,
    };
    walk.run(diagnostics, |planning, diagnostics| {
        check_instance_exists(planning.walk.evaluation, resource, address, diagnostics)?;
        let bound_provider = planning.walk.bind(
            &resource.provider,
            &resource.address.local,
            Some(graph.dag[node].module),
            diagnostics,
        )?;
        let object = planning.import_object(
            &bound_provider,
            &address.current(),
            &ImportRequest {
                by: Import::Id(id.to_owned()),
                is_sensitive: false,
                span: None,
                target_span: None,
            },
            diagnostics,
        )?;
        let object = diagnostics.record(objects::encode(
            address,
            &object,
            &bound_provider.schema,
            ObjectMeta::default(),
        ))?;
        let mut state = state.clone();
        state.set_object(&address.current(), &resource.provider, Some(object));
        planning.store_known_outputs(&mut state);
        Ok(state)
    })
}

/// The nodes that decide a resource's instances: its module's call, and what `count` or `for_each` reads.
fn needed_for_instances(
    graph: &Declarations,
    node: NodeId,
    resource: &ResourceNode,
) -> Vec<NodeId> {
    let references = resource.config.repetition.expr().map(eval::references);
    let references = references.unwrap_or_default();
    let is_needed = |link: &Link| match link.reference() {
        Some(reference) => references.iter().any(|it| it.span == reference.span),
        None => matches!(link, Link::Module),
    };
    let needed = graph.dag.before(node).filter(|(_, link)| is_needed(link));
    needed.map(|(first, _)| first).collect()
}

fn check_instance_exists(
    evaluation: &Evaluation,
    resource: &ResourceNode,
    address: &ResourceInstance,
    diagnostics: &mut Diagnostics,
) -> Result<(), Reported> {
    let module_instances = &evaluation.module_instances;
    if let Ok(module_instance) = module_instances.find(&evaluation.graph, address.module()) {
        let scope = evaluation.scope(module_instance);
        let expansion = Expansion::evaluate(&resource.config.repetition, &scope, diagnostics)?;
        if expansion.position(&address.key).is_some() {
            return Ok(());
        }
    }
    Err(diagnostics.report(missing_instance(address)))
}
