//! Validation: a walk of the declaration graph in which every input is unknown, and one instance of
//! each block stands for all.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Context;
use super::declarations::{
    Declarations, Kind, ResourceNode, expressions_for_each_import, is_in_trigger,
};
use super::evaluation::{
    CheckSubject, Evaluation, Expansion, ExpressionScope, ModuleInstanceScope, ProviderPool,
    RepetitionData, WalkContext,
};
use super::{deprecations, moves, provisioning};
use crate::graph::{Lane, NodeId, NodeOutcome, WalkProblem, Work};
use crate::{EventKind, Hooks};
use planwalk_lang::addr::{InstanceKey, Mode, Reference};
use planwalk_lang::config::{IgnoreChanges, Import, Repetition, Resource};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported, Severity, Span, did_you_mean};
use planwalk_lang::eval::functions::Phase;
use planwalk_lang::eval::{self, Ref};
use planwalk_lang::schema::Block;
use planwalk_lang::state::State;
use planwalk_lang::syntax::StaticStep;
use planwalk_lang::value::{Marks, Value};

/// Checks the configuration with no state and no values.
pub fn validate(context: &Context) -> Diagnostics {
    let mut diagnostics = Diagnostics::new();
    if let Ok(graph) =
        Declarations::build_despite_errors(&context.config, &State::default(), &mut diagnostics)
    {
        diagnostics.extend(validate_graph(context, &Arc::new(graph)));
    }
    diagnostics.sorted()
}

/// An error counts only once the providers themselves have given their schemas, as one may depend
/// on a file, which the cache cannot know. So nothing is shown before the end.
pub(super) fn validate_graph(context: &Context, graph: &Arc<Declarations>) -> Diagnostics {
    let unobserved = Context {
        hooks: Hooks::default(),
        ..context.clone()
    };
    let (mut diagnostics, mut invalid) = validate_once(&unobserved, graph);
    if (diagnostics.has_errors() || !invalid.is_empty())
        && !context.control.is_stopping()
        && context.providers.replace_cached_schemas()
    {
        (diagnostics, invalid) = validate_once(&unobserved, graph);
    }
    graph
        .schema_errors_if_evaluated
        .get_or_init(|| invalid.in_optional_code);
    for diagnostic in &diagnostics {
        context
            .hooks
            .emit(|| EventKind::Diagnostic(Box::new(diagnostic.clone())));
    }
    diagnostics
}

fn validate_once(context: &Context, graph: &Arc<Declarations>) -> (Diagnostics, InvalidReferences) {
    let evaluation = Evaluation::new(context, graph, Phase::Validate, Default::default());
    let pool = ProviderPool::new(context);
    let validation = Validation {
        walk: WalkContext::new(context, &evaluation, &pool),
        invalid: Mutex::default(),
    };
    validation
        .walk
        .report(moves::check_statements(&context.config));
    let walked = validation.walk.run_graph(&graph.dag, &validation, &[]);
    validation.warn_of_invalid_references();
    validation.walk.report(deprecations::warnings(
        graph,
        &pool,
        context.module_deprecations,
    ));
    let mut diagnostics = validation.walk.diagnostics();
    if walked.result.is_err() && !diagnostics.has_errors() {
        diagnostics.push(Diagnostic::internal("Validation failed without an error."));
    }
    (diagnostics, validation.invalid.into_inner())
}

/// What the schemas show to be wrong with references that may never be evaluated.
#[derive(Default)]
struct InvalidReferences {
    in_optional_code: Vec<Diagnostic>,
    /// A trigger's attribute is read only when its resource changes, so the plan checks it then.
    in_triggers: Vec<Diagnostic>,
}

impl InvalidReferences {
    fn is_empty(&self) -> bool {
        self.in_optional_code.is_empty() && self.in_triggers.is_empty()
    }
}

struct Validation<'a> {
    walk: WalkContext<'a>,
    invalid: Mutex<InvalidReferences>,
}

impl Work for Validation<'_> {
    type Batch = ();

    fn lane(&self, node: NodeId) -> Option<Lane> {
        Some(self.walk.lane(node))
    }

    /// A node that fails leaves its value unknown and blocks nothing, so every error is found.
    fn run(&self, node: NodeId) -> Result<NodeOutcome<()>, Reported> {
        let _reported = self.validate_node(node);
        Ok(NodeOutcome::Done)
    }

    fn is_stopping(&self) -> bool {
        self.walk.is_stopping()
    }

    fn report(&self, problem: WalkProblem<'_>) -> Reported {
        self.walk.report_problem(problem)
    }
}

impl Validation<'_> {
    fn validate_node(&self, node: NodeId) -> Result<(), Reported> {
        self.check_references(node)?;
        let walk = &self.walk;
        if walk.graph.unresolved.contains(&node) {
            return Ok(());
        }
        match &walk.graph.dag[node].kind {
            Kind::Expand(callee) => walk.expand_module(*callee, &|_| true),
            Kind::Resource(resource) => walk.in_each_module_instance(node, &|module_instance| {
                walk.attempt(|diagnostics| {
                    self.resource(node, resource, module_instance, diagnostics)
                })
            }),
            Kind::Import(import) => walk.attempt(|diagnostics| self.import(import, diagnostics)),
            _ => walk.in_each_module_instance(node, &|module_instance| {
                walk.evaluate(node, module_instance)
            }),
        }
    }

    fn check_references(&self, node: NodeId) -> Result<(), Reported> {
        let graph = self.walk.graph;
        self.walk.attempt(|diagnostics| {
            for (target, link) in graph.dag.before(node) {
                if let Some(reference) = link.reference()
                    && let Some(error) = self.check_reference(target, reference)
                {
                    let block = graph.resource(node).map(|resource| &resource.config);
                    if block.is_some_and(|block| is_in_trigger(block, reference.span)) {
                        self.invalid.lock().in_triggers.push(error);
                    } else if graph.may_never_run(node, reference.span) {
                        self.invalid.lock().in_optional_code.push(error);
                    } else {
                        diagnostics.push(error);
                    }
                }
            }
            Ok(())
        })
    }

    /// Warns of the invalid references that the walk did not evaluate, and so did not fail on.
    fn warn_of_invalid_references(&self) {
        let graph = self.walk.graph;
        let by_schema = self.invalid.lock();
        let mut invalid = by_schema.in_optional_code.clone();
        invalid.extend(by_schema.in_triggers.iter().cloned());
        for module in &graph.modules {
            invalid.extend(module.errors_if_evaluated.iter().cloned());
        }
        for resource in graph.dag.ids().filter_map(|node| graph.resource(node)) {
            invalid.extend(resource.self_references.iter().cloned());
        }
        let reported = self.walk.diagnostics();
        let errors = reported.iter().filter(|diagnostic| diagnostic.is_error());
        let failed: Vec<Span> = errors.filter_map(|error| error.span).collect();
        for error in invalid {
            let has_failed = |span: Span| failed.iter().any(|place| span.contains(*place));
            if !error.span.is_some_and(has_failed) {
                self.walk.report(as_warning(error));
            }
        }
    }

    /// An import that is known to have elements will evaluate its references.
    fn import(&self, import: &Import, diagnostics: &mut Diagnostics) -> Result<(), Reported> {
        let Some(for_each) = &import.for_each else {
            return Ok(());
        };
        let evaluation = self.walk.evaluation;
        let scope = evaluation.scope(evaluation.module_instances.root());
        let elements = eval::evaluate(for_each, &scope, diagnostics)?;
        if elements.count().is_some_and(|count| count > 0) {
            for expr in expressions_for_each_import(import) {
                eval::check_evaluable(expr, &scope, diagnostics)?;
            }
        }
        Ok(())
    }

    fn resource(
        &self,
        node: NodeId,
        resource: &ResourceNode,
        module_instance: &ModuleInstanceScope,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let walk = &self.walk;
        let block = &resource.config;
        diagnostics.record(
            walk.pool
                .schema(&resource.provider, &block.addr)
                .map_err(|error| error.or_at(block.type_span)),
        )?;
        let bound_provider = walk.bind(
            &resource.provider,
            &block.addr,
            Some(module_instance.module),
            diagnostics,
        )?;
        let scope = walk.evaluation.scope(module_instance);
        // The checks below are independent, so a failure of one does not hide the others.
        let _reported = Expansion::evaluate(&block.repetition, &scope, diagnostics);
        let scope = scope.repeated(RepetitionData::unknown(&block.repetition));
        let _reported = walk.arguments(
            block,
            &block
                .addr
                .in_instance(&module_instance.address)
                .instance(InstanceKey::None),
            &bound_provider,
            &scope,
            diagnostics,
        );
        check_ignored_paths(block, bound_provider.block(), diagnostics);

        let marks = if block.addr.mode == Mode::Ephemeral {
            Marks::EPHEMERAL
        } else {
            Marks::NONE
        };
        let any_instance =
            Value::unknown(bound_provider.block().implied_type().clone()).with_marks(marks);
        self.conditions_and_provisioners(
            node,
            resource,
            module_instance,
            &scope,
            &any_instance,
            diagnostics,
        );
        let single = matches!(block.repetition, Repetition::Single);
        let instances = diagnostics.record(module_instance.expand(
            node,
            Expansion::Single,
            bound_provider.block().implied_type(),
        ))?;
        instances.set(
            0,
            if single {
                any_instance
            } else {
                Value::dynamic().with_marks(marks)
            },
        );
        Ok(())
    }

    fn conditions_and_provisioners(
        &self,
        node: NodeId,
        resource: &ResourceNode,
        module_instance: &ModuleInstanceScope,
        scope: &ExpressionScope<'_>,
        own: &Value,
        diagnostics: &mut Diagnostics,
    ) {
        let block = &resource.config;
        let subject = CheckSubject::new(node, module_instance);
        self.walk
            .check(&subject, &block.lifecycle.preconditions, scope, diagnostics);
        let scope = scope.with_self(own.clone());
        self.walk.check(
            &subject,
            &block.lifecycle.postconditions,
            &scope,
            diagnostics,
        );
        for provisioner in &block.provisioners {
            let _reported = provisioning::Arguments::evaluate(
                &*self.walk.context.provisioners,
                provisioner,
                block.connection.as_ref(),
                &scope,
                diagnostics,
            );
        }
    }

    /// Finds what is wrong with a reference whatever the values are. `try` does not hide these.
    fn check_reference(&self, target: NodeId, reference: &Ref) -> Option<Diagnostic> {
        let resource = self.walk.graph.resource(target)?;
        let schema = self
            .walk
            .pool
            .schema(&resource.provider, &resource.address.local);
        check_resource_reference(resource, &schema.ok()?.block, reference)
    }
}

fn as_warning(error: Diagnostic) -> Diagnostic {
    Diagnostic {
        severity: Severity::Warning,
        detail: format!("{} It is an error if this code runs.", error.detail),
        ..error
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
    no_such_attribute(schema, attribute, reference.span)
}

fn no_such_attribute(schema: &Block, name: &str, span: Span) -> Option<Diagnostic> {
    if schema.attributes.contains_key(name) || schema.blocks.contains_key(name) {
        return None;
    }
    let error = Diagnostic::error("Unsupported attribute").detail(format!(
        "This resource type has no attribute or block named {name:?}."
    ));
    Some(
        error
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
