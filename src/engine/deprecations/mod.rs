//! Warnings of deprecated outputs and attributes. As in Terraform, a warning points where the value
//! is used, which may be far from where it is named: inside an object, it passes through locals and
//! module arguments unremarked.
//!
//! Terraform marks the values. Here the expressions are followed instead, so evaluation costs
//! nothing more, and a branch that is not taken counts too.

mod expressions;
mod parts;

use rustc_hash::FxHashMap;

use crate::context::ModuleDeprecations;
use crate::declarations::{
    Declarations, Kind, ModuleId, ResourceNode, expressions_for_each_import,
};
use crate::evaluation::ProviderPool;
use crate::graph::NodeId;
use expressions::Names;
use parts::{DeprecatedParts, Key};
use planwalk_lang::addr::Reference;
use planwalk_lang::config::{CheckRule, Output, Repetition, Resource, Variable};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Span};
use planwalk_lang::eval;
use planwalk_lang::syntax::{Block, Body, Expr};
use planwalk_lang::system::with_stack;

/// A warning for each place where a deprecated value is used.
pub(crate) fn warnings(
    graph: &Declarations,
    pool: &ProviderPool<'_>,
    modules: ModuleDeprecations,
) -> Diagnostics {
    let mut by_node = vec![DeprecatedParts::default(); graph.dag.ids().len()];
    let mut by_type = FxHashMap::default();
    let mut warnings = Diagnostics::new();
    for node in graph.dag.sorted().unwrap_or_default() {
        let mut self_object = DeprecatedParts::default();
        if let Some(resource) = graph.resource(node) {
            let local = &resource.address.local;
            self_object = by_type
                .entry((&resource.provider.provider, local.mode, &local.type_name))
                .or_insert_with(|| parts_of_type(resource, pool))
                .clone();
        }
        let is_source = match &graph.dag[node].kind {
            Kind::Output(output) => output.deprecated.is_some(),
            _ => !self_object.is_empty(),
        };
        if !is_source
            && graph
                .dag
                .before(node)
                .all(|(first, _)| by_node[first].is_empty())
        {
            continue;
        }
        let mut search = Search {
            names: Names {
                graph,
                module: graph.dag[node].module,
                by_node: &by_node,
                each_value: DeprecatedParts::default(),
                self_object,
                bound: Vec::new(),
            },
            modules,
            warnings: &mut warnings,
        };
        by_node[node] = search.node(node);
    }
    warnings
}

/// A missing schema is reported where the resource is validated.
fn parts_of_type(resource: &ResourceNode, pool: &ProviderPool<'_>) -> DeprecatedParts {
    let local = &resource.address.local;
    match pool.schema(&resource.provider, local) {
        Ok(schema) => DeprecatedParts::of_schema(&local.type_name, &schema.block),
        Err(_) => DeprecatedParts::default(),
    }
}

/// Looks through the expressions of one node.
struct Search<'a> {
    names: Names<'a>,
    modules: ModuleDeprecations,
    warnings: &'a mut Diagnostics,
}

impl Search<'_> {
    /// Warns of what the node uses, and gives what it passes on to those that refer to it.
    fn node(&mut self, node: NodeId) -> DeprecatedParts {
        let graph = self.names.graph;
        match &graph.dag[node].kind {
            Kind::Variable(variable) => return self.variable(variable),
            Kind::Local(local) => return self.warn_of_whole(&local.value).inner(),
            Kind::Output(output) => return self.output(output),
            Kind::Resource(resource) => return self.resource(&resource.config),
            Kind::CallOutput(callee, name) => {
                let output = graph.modules[*callee].names[&Reference::Output(name.clone())];
                return self.names.by_node[output].clone();
            }
            Kind::Done(callee) => return self.module_call(*callee),
            // What an expand node passes on is the `each.value` of the call's arguments.
            Kind::Expand(callee) => {
                if let Some(call) = &graph.modules[*callee].call {
                    return self.each_value(call.config.repetition.expr());
                }
            }
            Kind::Provider(_, Some(block)) => self.body(&block.body, block.span),
            Kind::Check(check) => self.rules(&check.asserts),
            Kind::Import(import) => {
                self.names.each_value = self.each_value(import.for_each.as_ref());
                for expr in expressions_for_each_import(import) {
                    self.warn_of_any_part(expr);
                }
            }
            Kind::Provider(_, None) | Kind::Orphan(_) | Kind::Imports(_) => {}
        }
        DeprecatedParts::default()
    }

    fn variable(&mut self, variable: &Variable) -> DeprecatedParts {
        self.rules(&variable.validations);
        let Some(call) = &self.names.graph.modules[self.names.module].call else {
            return DeprecatedParts::default();
        };
        let Some(argument) = call.config.arguments.attribute(&variable.name) else {
            return DeprecatedParts::default();
        };
        self.names.module = call.parent;
        self.names.each_value = self.names.by_node[call.expand].clone();
        let parts = self.warn_of_whole(&argument.value);
        match &variable.constraint {
            Some(constraint) => parts.converted(&constraint.ty),
            None => parts,
        }
    }

    /// An output that is deprecated itself may be made of deprecated values.
    fn output(&mut self, output: &Output) -> DeprecatedParts {
        self.rules(&output.preconditions);
        let Some(message) = &output.deprecated else {
            self.warn_of_any_part(&output.value);
            return DeprecatedParts::default();
        };
        if !self
            .modules
            .includes(self.names.graph.is_local(self.names.module))
        {
            return DeprecatedParts::default();
        }
        let module = &self.names.graph.modules[self.names.module].config.path;
        DeprecatedParts::whole(&format!("{module}.{}", output.name), message)
    }

    fn module_call(&self, callee: ModuleId) -> DeprecatedParts {
        let mut parts = DeprecatedParts::default();
        let module = &self.names.graph.modules[callee];
        for name in module.config.outputs.keys() {
            let output = module.names[&Reference::Output(name.clone())];
            parts.add(self.names.by_node[output].inside(Key::Name(name.clone())));
        }
        match &module.call {
            Some(call) => repeated(&parts, &call.config.repetition),
            None => parts,
        }
    }

    fn resource(&mut self, resource: &Resource) -> DeprecatedParts {
        self.names.each_value = self.each_value(resource.repetition.expr());
        self.body(&resource.body, resource.span);
        self.rules(&resource.lifecycle.preconditions);
        self.rules(&resource.lifecycle.postconditions);
        for provisioner in &resource.provisioners {
            self.body(&provisioner.body, provisioner.span);
            for connection in provisioner.connection.iter().chain(&resource.connection) {
                self.body(&connection.body, connection.span);
            }
        }
        repeated(&self.names.self_object, &resource.repetition)
    }

    /// Warns of a `count` or `for_each`, and gives the parts of its elements.
    fn each_value(&mut self, repetition: Option<&Expr>) -> DeprecatedParts {
        match repetition {
            Some(expr) => self.warn_of_whole(expr).inner().get(&Key::Any),
            None => DeprecatedParts::default(),
        }
    }

    fn rules(&mut self, rules: &[CheckRule]) {
        for rule in rules {
            self.warn_of_whole(&rule.condition);
            self.warn_of_whole(&rule.error_message);
        }
    }

    /// `header` is that of the resource or provider, where a warning from a dynamic block points.
    fn body(&mut self, body: &Body, header: Span) {
        let is_generated = !self.names.bound.is_empty();
        for attribute in body.attributes.iter() {
            if is_generated {
                let parts = self.names.parts_of(&attribute.value);
                self.warn(&parts, header, Some(attribute.value.span));
            } else {
                self.warn_of_any_part(&attribute.value);
            }
        }
        for block in body.blocks.iter() {
            with_stack(|| match &*block.name {
                "dynamic" => self.dynamic_block(block, header),
                _ => self.body(&block.body, header),
            });
        }
    }

    fn dynamic_block(&mut self, block: &Block, header: Span) {
        let (Some(for_each), Some(iterator)) =
            (block.body.attribute("for_each"), eval::iterator_name(block))
        else {
            return;
        };
        let collection = self.names.parts_of(&for_each.value);
        self.warn(&collection.outer(), header, Some(for_each.value.span));
        let element = collection.inner().get(&Key::Any);
        self.names
            .bound
            .push((iterator, element.inside(Key::Name("value".into()))));
        for content in block.body.blocks.iter() {
            self.body(&content.body, header);
        }
        self.names.bound.pop();
    }

    /// Warns if the value as a whole is deprecated, and gives all its parts.
    fn warn_of_whole(&mut self, expr: &Expr) -> DeprecatedParts {
        let parts = self.names.parts_of(expr);
        self.warn(&parts.outer(), expr.span, None);
        parts
    }

    /// Warns at the innermost item of an object or tuple that is written out.
    fn warn_of_any_part(&mut self, expr: &Expr) {
        if let Some(items) = expr.as_object() {
            for item in items {
                self.warn_of_whole(&item.key);
                with_stack(|| self.warn_of_any_part(&item.value));
            }
        } else if let Some(items) = expr.as_list() {
            for item in items {
                with_stack(|| self.warn_of_any_part(item));
            }
        } else {
            let parts = self.names.parts_of(expr);
            self.warn(&parts, expr.span, None);
        }
    }

    fn warn(&mut self, parts: &DeprecatedParts, span: Span, used_at: Option<Span>) {
        if parts.is_empty() || !self.names.graph.warns_of_deprecations(self.names.module) {
            return;
        }
        let notices: Vec<&str> = parts.notices().into_iter().collect();
        let mut warning = Diagnostic::warning("Deprecated value used")
            .detail(notices.join("\n"))
            .at(span);
        if let Some(used_at) = used_at {
            warning = warning.label(used_at, "used here");
        }
        self.warnings.push(warning);
    }
}

fn repeated(instance: &DeprecatedParts, repetition: &Repetition) -> DeprecatedParts {
    match repetition {
        Repetition::Single => instance.clone(),
        _ => instance.inside(Key::Any),
    }
}
