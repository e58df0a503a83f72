//! A resource block's arguments for one instance, and the provider's verdict on them.

use std::fmt::Display;

use super::{BoundProvider, WalkContext};
use crate::provider::Subject;
use planwalk_lang::addr::{Mode, ResourceInstance};
use planwalk_lang::config::Resource;
use planwalk_lang::diag::{Diagnostic, Diagnostics, PathStep, Reported, Span};
use planwalk_lang::eval::functions::Phase;
use planwalk_lang::eval::{self, Scope};
use planwalk_lang::schema::Block;
use planwalk_lang::syntax::Body;
use planwalk_lang::value::{Marks, Path, Step, Value};

/// A shorter secret is not redacted, because it is too likely to occur by chance.
const SHORTEST_HIDDEN_SECRET: usize = 4;

impl WalkContext<'_> {
    /// Decodes and validates the arguments, which keep their marks.
    pub(crate) fn arguments(
        &self,
        resource: &Resource,
        address: &ResourceInstance,
        bound_provider: &BoundProvider,
        scope: &dyn Scope,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, Reported> {
        let mut own_diagnostics = Diagnostics::new();
        let config = own_diagnostics.attempt(|diagnostics| {
            if self.evaluation.phase() == Phase::Plan
                && let Some(node) = self.graph.resource_id(&address.resource.config())
                && let Some(declared) = self.graph.resource(node)
            {
                diagnostics.append(declared.self_references.iter().cloned().collect())?;
            }
            let config = eval::decode(&resource.body, bound_provider.block(), scope, diagnostics)?;
            refuse_stored_ephemeral_values(resource, bound_provider.block(), &config, diagnostics);
            Ok(config)
        });
        for mut diagnostic in own_diagnostics {
            // Validation looks at the block, which has no instances yet.
            if diagnostic.is_error() && self.evaluation.phase() != Phase::Validate {
                diagnostic.instance = Some(address.to_string().into());
            }
            diagnostics.push(diagnostic);
        }
        let config = config?;
        let subject = Subject::new(address.type_name(), address);
        let (unmarked, _) = config.unmark_deep();
        let provider = &bound_provider.provider;
        let mut provider_diagnostics = Diagnostics::new();
        let validated = provider_diagnostics.attempt(|diagnostics| match resource.addr.mode {
            Mode::Managed => provider.validate_resource(subject, &unmarked, diagnostics),
            Mode::Data => provider.validate_data(subject, &unmarked, diagnostics),
            Mode::Ephemeral => provider.validate_ephemeral(subject, &unmarked, diagnostics),
        });
        let block = Some((&resource.body, resource.span));
        for mut diagnostic in locate_and_redact(provider_diagnostics, block, &config, address) {
            // Without an address, a warning about the block is given once, not for each instance.
            if !diagnostic.is_error() {
                diagnostic.address = None;
            }
            diagnostics.push(diagnostic);
        }
        validated?;
        Ok(config)
    }
}

fn refuse_stored_ephemeral_values(
    resource: &Resource,
    schema: &Block,
    config: &Value,
    diagnostics: &mut Diagnostics,
) {
    if resource.addr.mode == Mode::Ephemeral {
        return;
    }
    for path in config.paths_with(Marks::EPHEMERAL) {
        let attribute = schema.attribute_at(path.steps());
        if !attribute.is_some_and(|attribute| attribute.write_only) {
            diagnostics.push(
                Diagnostic::error("Ephemeral value would be stored")
                    .detail(format!(
                        "{path} is kept in the state, so it cannot take an ephemeral value."
                    ))
                    .help("Use a write-only argument, or ephemeralasnull().")
                    .at(eval::locate(&resource.body, &path).unwrap_or(resource.span)),
            );
        }
    }
}

/// Points a provider's diagnostics at the source, and hides the secrets of `sent` that they quote.
pub(crate) fn locate_and_redact<'a>(
    provider_diagnostics: Diagnostics,
    block: Option<(&'a Body, Span)>,
    sent: &Value,
    address: &'a dyn Display,
) -> impl Iterator<Item = Diagnostic> + use<'a> {
    let secrets = if provider_diagnostics.is_empty() {
        Vec::new()
    } else {
        secrets_in(sent)
    };
    provider_diagnostics.into_iter().map(move |mut diagnostic| {
        for secret in &secrets {
            diagnostic.summary = diagnostic.summary.replace(secret.as_str(), "(sensitive)");
            diagnostic.detail = diagnostic.detail.replace(secret.as_str(), "(sensitive)");
        }
        let step = |step: &PathStep| match step {
            PathStep::Attribute(name) => Step::attr(name.as_str()),
            PathStep::Key(key) => Step::Index(Value::string(key.as_str())),
            PathStep::Index(index) => Step::Index(Value::number(*index)),
        };
        let path: Path = diagnostic.path.iter().map(step).collect();
        let span = block.map(|(body, header)| {
            if path.is_empty() {
                return header;
            }
            eval::locate(body, &path).unwrap_or(header)
        });
        diagnostic.or_at(span).about(address)
    })
}

/// The texts in the marked parts of a value. The longest comes first, so that
/// no secret is left partly visible by one that it contains.
fn secrets_in(value: &Value) -> Vec<String> {
    let mut secrets = Vec::new();
    for (path, _) in value.marked_paths() {
        if let Some(secret) = value.get_path(&path) {
            secret.walk(&mut |_, part| {
                secrets.extend(
                    part.as_str()
                        .filter(|text| text.len() >= SHORTEST_HIDDEN_SECRET)
                        .map(str::to_owned),
                );
                true
            });
        }
    }
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets
}
