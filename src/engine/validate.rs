//! Validation: the plan's walk, with every input unknown and one stand-in for all instances.

use std::sync::Arc;

use super::Context;
use super::declarations::{Declarations, Kind, ResourceNode, narrow_output};
use super::evaluation::{
    Evaluation, Expansion, FrameScope, ModuleInstanceScope, ProviderPool, RepetitionData, Subject,
    WalkContext,
};
use super::{moves, provisioning};
use crate::graph::{Lane, NodeId, Outcome, Work};
use planwalk_lang::addr::{InstanceKey, Mode, Reference};
use planwalk_lang::config::{IgnoreChanges, Repetition, Resource};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Span, did_you_mean};
use planwalk_lang::eval::Ref;
use planwalk_lang::eval::functions::Phase;
use planwalk_lang::schema::Block;
use planwalk_lang::state::State;
use planwalk_lang::syntax::StaticStep;
use planwalk_lang::value::{Marks, Value};

/// Checks the configuration with no state and no values.
pub fn validate(context: &Context) -> Diagnostics {
    let mut diagnostics = Diagnostics::new();
    if let Some(graph) =
        Declarations::build_despite_errors(&context.config, &State::default(), &mut diagnostics)
    {
        diagnostics.extend(validate_graph(context, &Arc::new(graph)));
    }
    diagnostics.sorted()
}

pub(super) fn validate_graph(context: &Context, graph: &Arc<Declarations>) -> Diagnostics {
    let evaluation = Evaluation::new(context, graph, Phase::Validate, Default::default());
    let pool = ProviderPool::new(context);
    let validation = Validation {
        run: WalkContext::new(context, &evaluation, &pool),
    };
    validation
        .run
        .report(moves::check_statements(&context.config));
    validation.run.walk(&graph.dag, &validation, &[]);
    validation.run.diagnostics()
}

struct Validation<'a> {
    run: WalkContext<'a>,
}

impl Work for Validation<'_> {
    type Batch = ();

    fn lane(&self, node: NodeId) -> Option<Lane> {
        Some(self.run.lane(node))
    }

    /// A node that fails leaves its value unknown and blocks nothing, so every error is found.
    fn run(&self, node: NodeId) -> Outcome<()> {
        let run = &self.run;
        let references = run
            .graph
            .dag
            .before(node)
            .filter_map(|(first, link)| Some((first, link.reference()?)));
        let faults: Diagnostics = references
            .filter_map(|(first, reference)| self.check_reference(first, reference))
            .filter(|found| {
                found.is_error() || run.graph.hears_deprecations(run.graph.dag[node].module)
            })
            .collect();
        if !run.report(faults) || run.graph.unresolved.contains(&node) {
            return Outcome::Done;
        }
        match &run.graph.dag[node].kind {
            Kind::Expand(callee) => {
                run.expand_module(*callee, |_| true);
            }
            Kind::Resource(resource) => {
                for frame in run.frames(node) {
                    run.attempt(|diagnostics| self.resource(node, resource, frame, diagnostics));
                }
            }
            _ => run.evaluate_everywhere(node),
        }
        Outcome::Done
    }

    fn stopping(&self) -> bool {
        self.run.is_stopping()
    }

    fn panicked(&self) {
        self.run.report_panic();
    }
}

impl Validation<'_> {
    fn resource(
        &self,
        node: NodeId,
        resource: &ResourceNode,
        frame: &ModuleInstanceScope,
        diagnostics: &mut Diagnostics,
    ) -> Option<()> {
        let (run, block) = (&self.run, &resource.config);
        diagnostics.ok(run
            .pool
            .schema(&resource.provider, &block.addr)
            .map_err(|fault| fault.or_at(block.type_span)))?;
        let binding = run.bind(
            &resource.provider,
            &block.addr,
            Some(frame.module),
            diagnostics,
        )?;
        let scope = run.evaluation.scope(frame);
        Expansion::evaluate(&block.repetition, &scope, diagnostics);
        let scope = scope.repeated(RepetitionData::unknown(&block.repetition));
        run.arguments(
            block,
            &block
                .addr
                .in_instance(&frame.address)
                .instance(InstanceKey::None),
            &binding,
            &scope,
            diagnostics,
        );
        check_ignored_paths(block, binding.block(), diagnostics);

        let marks = if block.addr.mode == Mode::Ephemeral {
            Marks::EPHEMERAL
        } else {
            Marks::NONE
        };
        let any_instance = Value::unknown(binding.block().implied_type().clone()).with_marks(marks);
        self.conditions_and_provisioners(node, resource, frame, &scope, &any_instance, diagnostics);
        let single = matches!(block.repetition, Repetition::Single);
        let instances = frame.expand(node, Expansion::Single, binding.block().implied_type())?;
        instances.set(
            0,
            if single {
                any_instance
            } else {
                Value::dynamic().with_marks(marks)
            },
        );
        Some(())
    }

    fn conditions_and_provisioners(
        &self,
        node: NodeId,
        resource: &ResourceNode,
        frame: &ModuleInstanceScope,
        scope: &FrameScope<'_>,
        own: &Value,
        diagnostics: &mut Diagnostics,
    ) {
        let (block, subject) = (&resource.config, Subject::new(node, frame));
        self.run
            .check(&subject, &block.lifecycle.preconditions, scope, diagnostics);
        let scope = scope.with_self(own.clone());
        self.run.check(
            &subject,
            &block.lifecycle.postconditions,
            &scope,
            diagnostics,
        );
        for provisioner in &block.provisioners {
            provisioning::arguments(
                &*self.run.context.provisioners,
                provisioner,
                block.connection.as_ref(),
                &scope,
                diagnostics,
            );
        }
    }

    /// The faults that a reference has whatever the values are, which `try` does not hide.
    fn check_reference(&self, target: NodeId, reference: &Ref) -> Option<Diagnostic> {
        let graph = self.run.graph;
        match &graph.dag[target].kind {
            Kind::Resource(resource) => {
                let schema = self
                    .run
                    .pool
                    .schema(&resource.provider, &resource.address.local)
                    .ok()?;
                check_resource_reference(resource, &schema.block, reference)
            }
            Kind::CallOutput(callee, _) => {
                let module = &graph.modules[*callee];
                let (_, name) = narrow_output(&module.call.as_ref()?.config.repetition, reference)?;
                let message = module.config.outputs.get(name)?.deprecated.as_ref()?;
                Some(
                    Diagnostic::warning(format!("Output {name:?} is deprecated"))
                        .detail(message)
                        .at(reference.span),
                )
            }
            _ => None,
        }
    }
}

fn check_resource_reference(
    resource: &ResourceNode,
    schema: &Block,
    reference: &Ref,
) -> Option<Diagnostic> {
    let Reference::Resource(name) = &reference.subject else {
        return None;
    };
    let attribute = match (&resource.config.repetition, &reference.rest[..]) {
        (Repetition::Single, [StaticStep::Attribute(attribute, _), ..]) => attribute,
        (
            Repetition::Count(_) | Repetition::ForEach(_),
            [
                StaticStep::Index(..),
                StaticStep::Attribute(attribute, _),
                ..,
            ],
        ) => attribute,
        (Repetition::Single, [StaticStep::Index(key, _), ..]) if key.as_str().is_none() => {
            let detail = format!("{name} has neither count nor for_each, so it takes no index.");
            return Some(
                Diagnostic::error("Unexpected instance key")
                    .detail(detail)
                    .at(reference.span),
            );
        }
        (Repetition::Count(_), [StaticStep::Attribute(attribute, _), ..]) => {
            return Some(
                Diagnostic::error("Missing instance key")
                    .detail(format!(
                        "{name} has count, so it stands for a list of instances."
                    ))
                    .help(format!(
                        "Write {name}[count.index].{attribute} or {name}[*].{attribute}."
                    ))
                    .at(reference.span),
            );
        }
        _ => return None,
    };
    if schema
        .attributes
        .get(attribute)
        .is_some_and(|attribute| attribute.deprecated)
    {
        let detail = format!(
            "The provider has deprecated the attribute {attribute:?} of {}. {}",
            name.type_name, schema.attributes[attribute].deprecation_message
        );
        return Some(
            Diagnostic::warning("Deprecated attribute")
                .detail(detail.trim_end())
                .at(reference.span),
        );
    }
    no_such_attribute(schema, attribute, reference.span)
}

fn no_such_attribute(schema: &Block, name: &str, span: Span) -> Option<Diagnostic> {
    if schema.attributes.contains_key(name) || schema.blocks.contains_key(name) {
        return None;
    }
    let fault = Diagnostic::error("Unsupported attribute").detail(format!(
        "This resource type has no attribute or block named {name:?}."
    ));
    Some(
        fault
            .maybe_help(did_you_mean(
                name,
                schema.attributes.keys().chain(schema.blocks.keys()),
            ))
            .at(span),
    )
}

fn check_ignored_paths(resource: &Resource, schema: &Block, diagnostics: &mut Diagnostics) {
    let IgnoreChanges::Paths(paths) = &resource.lifecycle.ignore_changes else {
        return;
    };
    for (path, span) in paths {
        let Some(name) = path.steps().first().and_then(|step| step.name()) else {
            continue;
        };
        diagnostics.extend(no_such_attribute(schema, name, *span));
        if schema
            .attributes
            .get(name)
            .is_some_and(|attribute| attribute.is_read_only())
        {
            let detail = format!(
                "Only the provider sets {name:?}, so there is no configured value to ignore."
            );
            diagnostics.push(
                Diagnostic::warning("Entry in ignore_changes has no effect")
                    .detail(detail)
                    .at(resource.span)
                    .label(*span, "this entry"),
            );
        }
    }
}
