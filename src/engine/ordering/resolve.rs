//! Between the steps that a plan stores, which name declarations by address, and steps in terms of
//! a declaration graph's nodes. Neither direction adds or removes any order.

use super::expand::{is_evaluated, stored_resource};
use super::steps::{EdgeReason, NodeInstance, Steps};
use crate::Overrides;
use crate::declarations::{Declarations, Kind};
use crate::evaluation::{ModuleInstanceScope, ModuleInstanceScopes};
use crate::graph::NodeId;
use crate::plan::{
    DeclarationAddress, DeclarationInstance, DeclarationName, Plan, Step, StepGraph,
};
use planwalk_lang::addr::{ProviderConfig, Reference};
use planwalk_lang::diag::Diagnostic;

/// The module instances that a plan lists, with no values yet.
pub(crate) fn module_instances_of(
    graph: &Declarations,
    plan: &Plan,
    overrides: Option<&dyn Overrides>,
) -> Result<ModuleInstanceScopes, Diagnostic> {
    ModuleInstanceScopes::of_plan(graph, &plan.modules, overrides)
        .ok_or_else(|| misfit("It has an instance of a module that is not called."))
}

fn misfit(detail: impl Into<String>) -> Diagnostic {
    Diagnostic::error("Plan does not fit its configuration")
        .detail(detail.into())
        .help("Make a new plan.")
}

/// The plan's module instances, in the order in which its steps number them.
fn numbered_module_instances<'a>(
    graph: &Declarations,
    module_instances: &'a ModuleInstanceScopes,
    plan: &Plan,
) -> Result<Vec<&'a ModuleInstanceScope>, Diagnostic> {
    let mut numbered = vec![module_instances.root()];
    for address in &plan.modules {
        let Ok(module_instance) = module_instances.find(graph, address) else {
            return Err(misfit(format!("It lists {address} out of order.")));
        };
        numbered.push(module_instance);
    }
    Ok(numbered)
}

/// The form of `steps` that a plan stores.
pub(super) fn address_steps(
    steps: &Steps<EdgeReason>,
    graph: &Declarations,
    module_instances: &ModuleInstanceScopes,
    plan: &Plan,
) -> Result<StepGraph, Diagnostic> {
    // By module, and then by ordinal.
    let mut numbers: Vec<_> = (0..graph.modules.len())
        .map(|module| vec![0; module_instances.of(module).len()])
        .collect();
    for (module_instance, number) in numbered_module_instances(graph, module_instances, plan)?
        .into_iter()
        .zip(0..)
    {
        numbers[module_instance.module][module_instance.ordinal] = number;
    }
    let mut stored = StepGraph {
        declarations: Vec::new(),
        steps: Vec::with_capacity(steps.dag.ids().len()),
        edges: steps
            .dag
            .edges()
            .map(|(first, then, _)| (first as u32, then as u32))
            .collect(),
        deferred: Vec::new(),
    };
    let mut declaration_of_node = vec![None; graph.dag.ids().len()];
    for (id, step) in steps.dag.nodes() {
        if let Step::Evaluate(at) | Step::Publish(at) = *step {
            let module_instance = &module_instances.of(graph.dag[at.node].module)[at.ordinal];
            if (module_instance.deferral(at.node)).is_some_and(|it| it.is_whole) {
                stored.deferred.push(id);
            }
        }
        let step = step.try_map(|at| {
            let declaration = match declaration_of_node[at.node] {
                Some(declaration) => declaration,
                None => {
                    stored.declarations.push(address_of(graph, at.node)?);
                    *declaration_of_node[at.node].insert(stored.declarations.len() as u32 - 1)
                }
            };
            Ok::<_, Diagnostic>(DeclarationInstance {
                declaration,
                module_instance: numbers[graph.dag[at.node].module][at.ordinal],
            })
        })?;
        stored.steps.push(step);
    }
    Ok(stored)
}

fn address_of(graph: &Declarations, node: NodeId) -> Result<DeclarationAddress, Diagnostic> {
    let name = match &graph.dag[node].kind {
        Kind::Variable(variable) => DeclarationName::Variable(variable.name.clone()),
        Kind::Local(local) => DeclarationName::Local(local.name.clone()),
        Kind::Output(output) => DeclarationName::Output(output.name.clone()),
        Kind::Check(check) => DeclarationName::Check(check.name.clone()),
        Kind::Resource(resource) => DeclarationName::Resource(resource.address.local.clone()),
        Kind::Expand(callee) => {
            DeclarationName::ModuleCall(graph.expect_call(*callee)?.config.name.clone())
        }
        Kind::Provider(address, _) => DeclarationName::Provider {
            provider: address.provider.clone(),
            alias: address.alias.clone(),
        },
        Kind::CallOutput(..)
        | Kind::Done(_)
        | Kind::Import(_)
        | Kind::Imports(_)
        | Kind::Orphan(_) => {
            return Err(Diagnostic::internal(format!(
                "{} has a step, and nothing to evaluate.",
                graph.address(node)
            )));
        }
    };
    let module = graph.modules[graph.dag[node].module].config.path.clone();
    Ok(DeclarationAddress { module, name })
}

fn node_at(graph: &Declarations, address: &DeclarationAddress) -> Option<NodeId> {
    let module = *graph.module_ids.get(&address.module)?;
    let reference = match address.name.clone() {
        DeclarationName::Variable(name) => Reference::Variable(name),
        DeclarationName::Local(name) => Reference::Local(name),
        DeclarationName::Output(name) => Reference::Output(name),
        DeclarationName::Check(name) => Reference::Check(name),
        DeclarationName::Resource(resource) => Reference::Resource(resource),
        DeclarationName::ModuleCall(name) => return Some(graph.callee(module, &name)?.1.expand),
        DeclarationName::Provider { provider, alias } => {
            let provider = ProviderConfig {
                module: address.module.clone(),
                provider,
                alias,
            };
            return graph.providers.get(&provider).copied();
        }
    };
    graph.modules[module].names.get(&reference).copied()
}

/// The plan's steps, ready to be walked. Fails unless they cover exactly what `graph` declares.
pub(crate) fn resolve_steps(
    graph: &Declarations,
    module_instances: &ModuleInstanceScopes,
    plan: &Plan,
) -> Result<Steps, Diagnostic> {
    let stored = &plan.steps;
    let numbered = numbered_module_instances(graph, module_instances, plan)?;
    let nodes: Vec<_> = stored
        .declarations
        .iter()
        .map(|address| node_at(graph, address))
        .collect();
    // A provider has no node once the refresh has found that all of its objects are gone.
    let is_unused_provider = |at: DeclarationInstance| {
        let index = at.declaration as usize;
        nodes[index].is_none()
            && matches!(
                stored.declarations[index].name,
                DeclarationName::Provider { .. }
            )
    };
    let resolve = |at: DeclarationInstance| {
        let module_instance = numbered[at.module_instance as usize];
        match nodes[at.declaration as usize] {
            Some(node) if graph.dag[node].module == module_instance.module => Ok(NodeInstance {
                node,
                ordinal: module_instance.ordinal,
            }),
            _ => Err(misfit("It has a step for something that is not declared.")),
        }
    };
    let mut steps = Steps::new(plan.changes.len());
    for step in &stored.steps {
        steps.add(match *step {
            Step::Evaluate(at) if is_unused_provider(at) => Step::Gate,
            step => step.try_map(resolve)?,
        });
    }
    for &(first, then) in &stored.edges {
        steps.dag.order(first as usize, then as usize, ());
    }
    check_coverage(&steps, graph, module_instances, plan)?;
    Ok(steps)
}

/// How many steps of each kind one declaration has in one module instance.
#[derive(Clone, Copy, Default, PartialEq)]
struct StepCount {
    evaluate: u8,
    publish: u8,
}

fn check_coverage(
    steps: &Steps,
    graph: &Declarations,
    module_instances: &ModuleInstanceScopes,
    plan: &Plan,
) -> Result<(), Diagnostic> {
    let mut counts: Vec<_> = graph
        .dag
        .nodes()
        .map(|(_, node)| vec![StepCount::default(); module_instances.of(node.module).len()])
        .collect();
    for (_, step) in steps.dag.nodes() {
        let count = match *step {
            Step::Evaluate(at) => &mut counts[at.node][at.ordinal].evaluate,
            Step::Publish(at) => &mut counts[at.node][at.ordinal].publish,
            Step::Apply { at, change, .. } => {
                let address = &plan.changes[change].address;
                let resource = &address.instance.resource;
                let module = &module_instances.of(graph.dag[at.node].module)[at.ordinal].address;
                let block = stored_resource(graph, at.node);
                if *module != resource.module
                    || block.is_none_or(|block| block.address.local != resource.local)
                {
                    return Err(misfit(format!(
                        "Its step for {address} names another block."
                    )));
                }
                continue;
            }
            Step::Gate | Step::Destroy { .. } => continue,
        };
        *count = count.saturating_add(1);
    }
    for (node, declaration) in graph.dag.nodes() {
        let expected = StepCount {
            evaluate: is_evaluated(&declaration.kind).into(),
            publish: stored_resource(graph, node).is_some().into(),
        };
        if counts[node].iter().any(|count| *count != expected)
            && !is_idle_provider(graph, node, plan)
        {
            return Err(misfit(format!(
                "It does not evaluate {} exactly once in each module instance.",
                graph.address(node)
            )));
        }
    }
    Ok(())
}

/// Whether a node is a provider that only orphans use, none of which has a change. Planning may not
/// have seen it, because an excluded move is undone only after the walk.
fn is_idle_provider(graph: &Declarations, node: NodeId, plan: &Plan) -> bool {
    let Kind::Provider(address, _) = &graph.dag[node].kind else {
        return false;
    };
    graph
        .dag
        .after(node)
        .all(|user| matches!(graph.dag[user].kind, Kind::Orphan(_)))
        && plan
            .changes
            .iter()
            .all(|change| change.provider != *address)
}
