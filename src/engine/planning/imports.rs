//! `import` blocks.

use super::refresh_cache::{Key, Request};
use super::walk::Planning;
use crate::Operation;
use crate::evaluation::{BoundProvider, Expansion, RepetitionData};
use crate::graph::NodeId;
use crate::plan::{Import, Mode};
use crate::provider::{self, Object, Subject};
use planwalk_lang::addr::{self, InstanceKey, ModuleStep, ResourceInstance};
use planwalk_lang::config::{self, ImportBy, ImportTarget};
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics, Reported, Span};
use planwalk_lang::eval::{self, Scope};
use planwalk_lang::syntax::Expr;
use planwalk_lang::value::{Type, Value};

#[derive(Clone)]
pub(super) struct ImportRequest {
    pub by: Import,
    pub is_sensitive: bool,
    pub span: Option<Span>,
    /// Where the address is written.
    pub target_span: Option<Span>,
}

impl Planning<'_> {
    pub(crate) fn import_request(&self, address: &ResourceInstance) -> Option<ImportRequest> {
        self.imports.read().get(address).cloned()
    }

    /// Works out the addresses and ids of one block. Its target's node carries the imports out.
    pub(crate) fn request_imports(
        &self,
        node: NodeId,
        block: &config::Import,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let scope = self
            .walk
            .evaluation
            .scope(self.walk.evaluation.module_instances.root());
        let mut repeats = vec![RepetitionData::None];
        let mut keys_are_sensitive = false;
        if let Some(expr) = &block.for_each {
            let collection = Expansion::evaluate_collection(expr, &scope, diagnostics)?;
            keys_are_sensitive = collection.is_sensitive();
            // As in Terraform, `each.key` has no mark, so that it can be used in the address.
            let each = |(key, value): (Value, &Value)| {
                let value = value.clone().with_marks(collection.marks());
                RepetitionData::Each(key.unmark_deep().0, Some(value))
            };
            repeats = collection.pairs().map(each).collect();
        }
        for repeat in repeats {
            let scope = scope.clone().repeated(repeat);
            let address = target(&block.to, &scope, diagnostics)?;
            let mut request = request(block, &scope, diagnostics)?;
            request.is_sensitive |= keys_are_sensitive;
            if request.is_sensitive {
                self.walk.import_secrets.add(&address, &request.by);
            }
            if let Some(other) = self
                .imports
                .write()
                .insert(address.clone(), request.clone())
            {
                let mut places = [other.span, request.span];
                places.sort_by_key(|span| span.map(|span| (span.file_name(), span.start)));
                let error = Diagnostic::error("Duplicate import")
                    .detail(format!("More than one import block names {address}."));
                let mut error = error.at(places[1]);
                if let Some(first) = places[0] {
                    error = error.label(first, "also imported here");
                }
                diagnostics.push(error);
            } else if self.walk.graph.resource_id(&block.to.resource).is_none()
                && self.options.mode == Mode::Normal
                && !self.selection.is_excluded(&address)
            {
                self.import_undeclared(node, block, &address, &request, diagnostics)?;
            }
        }
        Ok(())
    }

    /// Finds an object and reads it. The result is marked.
    pub(crate) fn import_object(
        &self,
        bound_provider: &BoundProvider,
        address: &addr::Object,
        request: &ImportRequest,
        diagnostics: &mut Diagnostics,
    ) -> Result<Object, Reported> {
        let key = Key {
            provider_config: self.walk.pool.configuration(&bound_provider.address),
            request: Request::Import(request.by.clone()),
        };
        let import = || self.import_from_provider(bound_provider, address, request, diagnostics);
        let earlier = self.options.reuse.as_deref();
        let read = (self.refresh_cache).get_or_read(earlier, address, key, import)?;
        let given = (self.options.answers).object(address, bound_provider.block(), &read);
        Ok(given.filter(|given| !given.value.is_null()).unwrap_or(read))
    }

    fn import_from_provider(
        &self,
        bound_provider: &BoundProvider,
        address: &addr::Object,
        request: &ImportRequest,
        diagnostics: &mut Diagnostics,
    ) -> Result<Object, Reported> {
        let instance = &address.instance;
        let refuse = |detail: String| {
            Diagnostic::error("Cannot import the object")
                .detail(detail)
                .at(request.span)
                .about(address)
        };
        let identity;
        let target = match &request.by {
            Import::Id(id) => provider::ImportTarget::Id(id),
            Import::Identity(given) => {
                let schema = bound_provider.schema.identity.as_ref().ok_or_else(|| {
                    refuse(format!(
                        "{} has no identity; import it by id.",
                        instance.type_name()
                    ))
                });
                let coerced = diagnostics
                    .record(schema)?
                    .block
                    .coerce(given)
                    .map_err(|cause| refuse(format!("The identity is not valid: {cause}.")));
                identity = diagnostics.record(coerced)?;
                provider::ImportTarget::Identity(&identity)
            }
        };
        let known = match &request.by {
            Import::Id(id) => Some(Value::object([("id", Value::string(id.as_str()))])),
            Import::Identity(_) => None,
        };
        let call = self
            .walk
            .begin(None, address, Operation::Import, known.as_ref());
        let mut provider_diagnostics = Diagnostics::new();
        let imported = provider_diagnostics.attempt(|diagnostics| {
            bound_provider.provider.import(
                Subject::new(instance.type_name(), instance),
                target,
                diagnostics,
            )
        });
        call.end_call(imported.as_ref().map(|_| None), &provider_diagnostics);
        diagnostics.extend(
            provider_diagnostics
                .into_iter()
                .map(|diagnostic| diagnostic.about(address))
                .map(|diagnostic| diagnostic.or_at(request.span)),
        );
        let mut candidates = imported?.into_iter().filter(|imported| {
            *imported.type_name == **instance.type_name() && !imported.object.value.is_null()
        });
        let missing = || {
            let error = refuse(format!(
                "The provider finds no object to import as {instance}."
            ));
            Diagnostic {
                summary: "Cannot import non-existent remote object".into(),
                ..error.help("Check the id, and the provider's region or endpoint.")
            }
        };
        let stub = diagnostics
            .record(candidates.next().ok_or_else(missing))?
            .object;
        if candidates.next().is_some() {
            return Err(diagnostics.report(refuse(format!(
                "The provider finds more than one object to import as {instance}."
            ))));
        }
        let object = self.read(
            bound_provider,
            address,
            &Object {
                value: stub.value.unknown_as_null(),
                ..stub
            },
            request.span,
            diagnostics,
        )?;
        if object.value.is_null() {
            return Err(diagnostics.report(missing()));
        }
        Ok(object)
    }

    /// Refuses an import to an instance that the expanded configuration does not have. A block
    /// whose object is in the state already has no effect, wherever it points.
    pub(crate) fn check_import_targets(&self) -> Diagnostics {
        // The plan that the changes were kept from has passed this check.
        if !self.options.choices.kept.is_empty() {
            return Diagnostics::new();
        }
        let graph = self.walk.graph;
        let module_instances = &self.walk.evaluation.module_instances;
        let is_missing = |address: &ResourceInstance| {
            let node = graph.resource_id(&address.resource.config())?;
            if !self.selection.active[node]
                || self.selection.is_excluded(address)
                || self.state.current(address).is_some()
                || self.deferrals.covers(&address.current())
            {
                return None;
            }
            Some(match module_instances.find(graph, address.module()) {
                Ok(module_instance) => module_instance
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
        missing
            .map(|(address, request)| missing_instance(address).at(request.target_span))
            .collect()
    }
}

pub(super) fn missing_instance(address: &ResourceInstance) -> Diagnostic {
    Diagnostic::error("Import target does not exist")
        .detail(format!("The configuration has no instance {address}."))
        .help("Check the keys against count and for_each. The next plan would destroy an object at that address.")
}

/// Evaluates a part of an `import` block, which the plan cannot do without.
fn evaluate_known(
    expr: &Expr,
    ty: &Type,
    what: &str,
    scope: &dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Result<Value, Reported> {
    let value = eval::evaluate_as(expr, ty, scope, diagnostics)?;
    let error = if !value.is_wholly_known() {
        let problem = "depends on values that are known only after apply";
        invalid(what, problem, expr).code(Code::UnknownImport)
    } else if value.is_null() {
        invalid(what, "is null", expr)
    } else {
        return Ok(value);
    };
    Err(diagnostics.report(error))
}

fn invalid(what: &str, problem: &str, expr: &Expr) -> Diagnostic {
    Diagnostic::error(format!("Invalid import {what}"))
        .detail(format!("The {what} {problem}."))
        .at(expr.span)
}

fn request(
    block: &config::Import,
    scope: &dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Result<ImportRequest, Reported> {
    let (by, value) = match &block.by {
        ImportBy::Identity(expr) => {
            let value = evaluate_known(expr, &Type::Dynamic, "identity", scope, diagnostics)?;
            (Import::Identity(value.unmark_deep().0), value)
        }
        ImportBy::Id(expr) => {
            let value = evaluate_known(expr, &Type::String, "id", scope, diagnostics)?;
            let id = value.as_str().unwrap_or_default().to_owned();
            if id.is_empty() {
                return Err(diagnostics.report(invalid("id", "is empty", expr)));
            }
            (Import::Id(id), value)
        }
    };
    Ok(ImportRequest {
        by,
        is_sensitive: value.has_marks_deep(),
        span: Some(block.span),
        target_span: Some(block.to.span),
    })
}

fn target(
    to: &ImportTarget,
    scope: &dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Result<ResourceInstance, Reported> {
    let mut key = |expr: &Option<Expr>| {
        let Some(expr) = expr else {
            return Ok(InstanceKey::None);
        };
        let value = evaluate_known(expr, &Type::Dynamic, "key", scope, diagnostics)?;
        if value.is_marked() {
            let problem = "is sensitive or ephemeral, and addresses are shown";
            return Err(diagnostics.report(invalid("key", problem, expr)));
        }
        let key = value
            .as_name()
            .cloned()
            .map(InstanceKey::Str)
            .or_else(|| value.as_i64().map(InstanceKey::Int));
        diagnostics.record(key.ok_or_else(|| {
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
            Ok(ModuleStep {
                name: name.clone(),
                key: key(expr)?,
            })
        });
    let module = steps.collect::<Result<_, Reported>>()?;
    Ok(to
        .resource
        .local
        .in_instance(&module)
        .instance(key(&to.key)?))
}
