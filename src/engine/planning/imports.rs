//! `import` blocks.

use std::sync::Arc;

use super::walk::{NodeResult, Planned, Planning};
use crate::declarations::ROOT;
use crate::evaluation::{BoundProvider, Expansion, RepetitionData};
use crate::graph::NodeId;
use crate::objects::{self, ObjectMeta};
use crate::plan::{Action, Change, Import, Mode, Reason};
use crate::proposal::{Proposer, Replace, Verdict};
use crate::provider::{self, Object, Subject};
use crate::{EventKind, Operation, generate};
use planwalk_lang::addr::{self, InstanceKey, ModuleStep, ResourceInstance};
use planwalk_lang::config::{self, ImportBy, ImportTarget, Lifecycle, Repetition};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Span};
use planwalk_lang::eval::{self, Scope};
use planwalk_lang::syntax::{self, Expr};
use planwalk_lang::value::{Type, Value};

#[derive(Clone)]
pub(super) struct ImportRequest {
    pub by: Import,
    pub span: Option<Span>,
}

impl Planning<'_> {
    pub fn import_request(&self, address: &ResourceInstance) -> Option<ImportRequest> {
        self.imports.read().get(address).cloned()
    }

    /// Works out the addresses and ids of one block. Its target's node carries the imports out.
    pub fn request_imports(
        &self,
        node: NodeId,
        block: &config::Import,
        diagnostics: &mut Diagnostics,
    ) -> Option<()> {
        let scope = self
            .run
            .evaluation
            .scope(self.run.evaluation.module_instances.root());
        let repeats = match &block.for_each {
            Some(expr) => Expansion::evaluate_pairs(expr, &scope, diagnostics).ok()?,
            None => vec![RepetitionData::None],
        };
        for repeat in repeats {
            let scope = scope.clone().repeated(repeat);
            let address = target(&block.to, &scope, diagnostics)?;
            let request = ImportRequest {
                by: identifier(&block.by, &scope, diagnostics)?,
                span: Some(block.span),
            };
            if let Some(other) = self
                .imports
                .write()
                .insert(address.clone(), request.clone())
            {
                let mut places = [other.span, request.span];
                places.sort_by_key(|span| span.map(|span| (span.file_name(), span.start)));
                let fault = Diagnostic::error("Duplicate import")
                    .detail(format!("More than one import block names {address}."));
                diagnostics.push(fault.at(places[1]).label(places[0]?, "also imported here"));
            } else if self.run.graph.resource_id(&block.to.resource).is_none()
                && self.options.mode == Mode::Normal
            {
                self.import_undeclared(node, block, &address, &request, diagnostics)?;
            }
        }
        Some(())
    }

    /// Finds an object and reads it. The result is marked.
    pub fn import_object(
        &self,
        binding: &BoundProvider,
        address: &addr::Object,
        request: &ImportRequest,
        diagnostics: &mut Diagnostics,
    ) -> Option<Object> {
        let instance = &address.instance;
        let fault = |detail: String| {
            Diagnostic::error("Cannot import the object")
                .detail(detail)
                .at(request.span)
                .about(address)
        };
        let identity;
        let target = match &request.by {
            Import::Id(id) => provider::ImportTarget::Id(id),
            Import::Identity(given) => {
                let schema = binding.schema.identity.as_ref().ok_or_else(|| {
                    fault(format!(
                        "{} has no identity; import it by id.",
                        instance.type_name()
                    ))
                });
                let coerced = diagnostics
                    .ok(schema)?
                    .block
                    .coerce(given)
                    .map_err(|error| fault(format!("The identity is not valid: {error}.")));
                identity = diagnostics.ok(coerced)?;
                provider::ImportTarget::Identity(&identity)
            }
        };
        let call = self.run.begin(None, address, Operation::Import, None);
        let mut answers = Diagnostics::new();
        let found = binding
            .provider
            .import(
                Subject::new(instance.type_name(), instance),
                target,
                &mut answers,
            )
            .ok()
            .filter(|_| !answers.has_errors());
        call.end(None, found.is_some());
        diagnostics.extend(
            answers
                .into_iter()
                .map(|answer| answer.about(address))
                .map(|answer| answer.or_at(request.span)),
        );
        let mut found = found?.into_iter().filter(|imported| {
            *imported.type_name == **instance.type_name() && !imported.object.value.is_null()
        });
        let missing = || {
            fault(format!(
                "The provider finds no object to import as {instance}."
            ))
            .help("Check the id, and the provider's region or endpoint.")
        };
        let stub = diagnostics.ok(found.next().ok_or_else(missing))?.object;
        if found.next().is_some() {
            diagnostics.push(fault(format!(
                "The provider finds more than one object to import as {instance}."
            )));
            return None;
        }
        let object = self.read(
            binding,
            address,
            &Object {
                value: stub.value.unknown_as_null(),
                ..stub
            },
            request.span,
            diagnostics,
        )?;
        diagnostics.ok(Some(object)
            .filter(|object| !object.value.is_null())
            .ok_or_else(missing))
    }

    /// Writes a block for an imported object, and plans the object against that block.
    fn import_undeclared(
        &self,
        node: NodeId,
        block: &config::Import,
        instance: &ResourceInstance,
        request: &ImportRequest,
        diagnostics: &mut Diagnostics,
    ) -> Option<()> {
        let can_generate =
            instance.module().is_root() && instance.key.is_none() && block.for_each.is_none();
        let provider = self.run.graph.import_provider(block).filter(|_| {
            self.options.generate_config && can_generate && self.state.current(instance).is_none()
        });
        let Some(provider) = provider else {
            let help = if can_generate {
                "Write the block, or have one written with `planwalk plan -generate-config-out=FILE`."
            } else {
                "Write the block. One can be generated only for a single resource of the root module."
            };
            let detail = format!("There is no resource block for {}.", block.to.resource);
            diagnostics.push(
                Diagnostic::error("Import target is not declared")
                    .detail(detail)
                    .help(help)
                    .at(block.to.span),
            );
            return None;
        };
        let (address, local) = (instance.current(), &instance.resource.local);
        let binding = self
            .run
            .bind(&provider, local, Some(ROOT), diagnostics)
            .ok()?;
        let current = self.import_object(&binding, &address, request, diagnostics)?;
        let written = block.provider.as_ref().map(|(written, _)| written);
        let text = generate::resource_block(instance, written, binding.block(), &current.value);
        let mut change = Change::new(
            address.clone(),
            provider.clone(),
            Action::NoOp,
            current.value.clone(),
            current.value.clone(),
        );
        (change.import, change.before_identity, change.after_identity) = (
            Some(request.by.clone()),
            current.identity.clone(),
            current.identity.clone(),
        );
        // The text is kept even where it does not plan, so that it can be written and then corrected.
        if let Some(resource) = diagnostics.ok(parse_generated(&text, instance))
            && let Ok(config) = self.run.arguments(
                &resource,
                instance,
                &binding,
                &self.run.evaluation.scope_without_instance(ROOT),
                diagnostics,
            )
            && let Ok(proposal) = (Proposer {
                binding: &binding,
                resource: &resource,
                address: instance,
                config: &config,
            })
            .propose(&current, Replace::IfRequired, diagnostics)
        {
            (change.after, change.replace_paths) = (proposal.object.value, proposal.replace_paths);
            (change.action, change.reason) = match proposal.verdict {
                Verdict::Keep => (Action::NoOp, None),
                Verdict::Replace => (Action::DeleteThenCreate, Some(Reason::CannotUpdate)),
                _ => (Action::Update, None),
            };
        }
        let change = Arc::new(Change {
            generated_config: Some(text),
            ..change
        });
        self.run
            .context
            .hooks
            .emit(|| EventKind::Planned(change.clone()));
        let object = diagnostics.ok(objects::encode(
            instance,
            &current,
            &binding.schema,
            ObjectMeta::default(),
        ));
        self.results[node]
            .set(NodeResult::new(vec![Planned {
                address,
                provider,
                object,
                change: Some(change),
                drift: None,
            }]))
            .ok()
    }

    /// Refuses an import to an instance that the expanded configuration does not have.
    pub fn check_import_targets(&self) -> Diagnostics {
        let (graph, frames) = (self.run.graph, &self.run.evaluation.module_instances);
        let is_missing = |address: &ResourceInstance| {
            let node = graph
                .resource_id(&address.resource.config())
                .filter(|node| {
                    self.selection.active[*node] && self.selection.admits(*node, address)
                })?;
            Some(match frames.find(graph, address.module()) {
                Ok(frame) => frame
                    .instances(node)?
                    .expansion
                    .position(&address.key)
                    .is_none(),
                Err(_) => !self.selection.spreads,
            })
        };
        let imports = self.imports.read();
        let missing = imports
            .iter()
            .filter(|(address, _)| is_missing(address) == Some(true));
        let fault = |(address, request): (&ResourceInstance, &ImportRequest)| {
            Diagnostic::error("Import target does not exist")
                .detail(format!("The configuration has no instance {address}."))
                .at(request.span)
        };
        missing.map(fault).collect()
    }
}

fn parse_generated(
    text: &str,
    address: &ResourceInstance,
) -> Result<config::Resource, Diagnostics> {
    let file = syntax::parse_file(&format!("(generated for {address})"), text.as_bytes())?;
    let block = file
        .blocks
        .first()
        .ok_or_else(|| Diagnostic::error("No configuration could be generated").about(address))?;
    let arguments = block
        .body
        .attributes
        .iter()
        .filter(|attribute| &*attribute.name != "provider")
        .cloned()
        .collect();
    Ok(config::Resource {
        addr: address.resource.local.clone(),
        body: syntax::Body::new(arguments, block.body.blocks.to_vec(), block.body.span),
        repetition: Repetition::Single,
        provider: addr::LocalProviderConfig {
            name: address.resource.local.implied_provider().into(),
            alias: None,
        },
        provider_span: None,
        depends_on: Vec::new(),
        lifecycle: Lifecycle::default(),
        connection: None,
        provisioners: Vec::new(),
        check: None,
        type_span: block.header_span,
        span: block.header_span,
    })
}

/// A value that may be stored and shown.
fn plain(
    expr: &Expr,
    ty: &Type,
    what: &str,
    scope: &dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Option<Value> {
    let value = eval::evaluate_as(expr, ty, scope, diagnostics);
    let problem = match &value {
        _ if diagnostics.has_errors() => return None,
        value if !value.is_wholly_known() => "depends on values that are known only after apply",
        value if value.is_null() => "is null",
        value if value.has_marks_deep() => {
            "is sensitive or ephemeral, and would be shown in the plan"
        }
        _ => return Some(value),
    };
    diagnostics.push(
        Diagnostic::error(format!("Invalid import {what}"))
            .detail(format!("The {what} {problem}."))
            .at(expr.span),
    );
    None
}

fn identifier(by: &ImportBy, scope: &dyn Scope, diagnostics: &mut Diagnostics) -> Option<Import> {
    match by {
        ImportBy::Identity(expr) => {
            plain(expr, &Type::Dynamic, "identity", scope, diagnostics).map(Import::Identity)
        }
        ImportBy::Id(expr) => {
            let id = plain(expr, &Type::String, "id", scope, diagnostics)?
                .as_str()?
                .to_owned();
            let empty = || {
                Diagnostic::error("Invalid import id")
                    .detail("The id is empty.")
                    .at(expr.span)
            };
            diagnostics.ok(Some(id)
                .filter(|id| !id.is_empty())
                .map(Import::Id)
                .ok_or_else(empty))
        }
    }
}

fn target(
    to: &ImportTarget,
    scope: &dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Option<ResourceInstance> {
    let mut key = |expr: &Option<Expr>| {
        let Some(expr) = expr else {
            return Some(InstanceKey::None);
        };
        let value = plain(expr, &Type::Dynamic, "key", scope, diagnostics)?;
        let key = value
            .as_name()
            .cloned()
            .map(InstanceKey::Str)
            .or_else(|| value.as_i64().map(InstanceKey::Int));
        diagnostics.ok(key.ok_or_else(|| {
            Diagnostic::error("Invalid import key")
                .detail("A key is a string or a whole number.")
                .at(expr.span)
        }))
    };
    let steps = to
        .resource
        .module
        .names()
        .iter()
        .zip(&to.module_keys)
        .map(|(name, expr)| {
            Some(ModuleStep {
                name: name.clone(),
                key: key(expr)?,
            })
        });
    let module = steps.collect::<Option<_>>()?;
    Some(
        to.resource
            .local
            .in_instance(&module)
            .instance(key(&to.key)?),
    )
}
