//! A resource block's arguments for one instance, and the provider's verdict on them.

use std::fmt::Display;

use super::{BoundProvider, WalkContext};
use crate::provider::Subject;
use planwalk_lang::addr::{Mode, ResourceInstance};
use planwalk_lang::config::Resource;
use planwalk_lang::diag::{Diagnostic, Diagnostics, PathStep, Span};
use planwalk_lang::eval::{self, Scope};
use planwalk_lang::syntax::Body;
use planwalk_lang::value::{Marks, Path, Step, Value};

/// Shorter texts are too likely to occur by chance.
const SHORTEST_HIDDEN_SECRET: usize = 4;

impl WalkContext<'_> {
    /// Decodes and validates the arguments, which keep their marks. `None` comes with an error.
    pub fn arguments(
        &self,
        resource: &Resource,
        address: &ResourceInstance,
        binding: &BoundProvider,
        scope: &dyn Scope,
        diagnostics: &mut Diagnostics,
    ) -> Option<Value> {
        let errors = diagnostics.error_count();
        let config = eval::decode(&resource.body, binding.block(), scope, diagnostics);
        if resource.addr.mode != Mode::Ephemeral {
            for path in config.paths_with(Marks::EPHEMERAL) {
                if !binding
                    .block()
                    .attribute_at(path.steps())
                    .is_some_and(|attribute| attribute.write_only)
                {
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
        if diagnostics.error_count() > errors {
            return None;
        }
        let (subject, (plain, _)) = (
            Subject::new(address.type_name(), address),
            config.unmark_deep(),
        );
        let mut answers = Diagnostics::new();
        match resource.addr.mode {
            Mode::Managed => binding
                .provider
                .validate_resource(subject, &plain, &mut answers),
            Mode::Data => binding
                .provider
                .validate_data(subject, &plain, &mut answers),
            Mode::Ephemeral => binding
                .provider
                .validate_ephemeral(subject, &plain, &mut answers),
        }
        let valid = !answers.has_errors();
        // Without an address, a warning about the block is given once, not for each instance.
        let placed = place(
            answers,
            Some((&resource.body, resource.span)),
            &config,
            address,
        );
        diagnostics.extend(placed.map(|answer| Diagnostic {
            address: answer.address.clone().filter(|_| answer.is_error()),
            ..answer
        }));
        valid.then_some(config)
    }
}

/// Points a provider's diagnostics at the source, and hides the secrets of `sent` that they quote.
pub(crate) fn place<'a>(
    answers: Diagnostics,
    block: Option<(&'a Body, Span)>,
    sent: &Value,
    address: &'a dyn Display,
) -> impl Iterator<Item = Diagnostic> + use<'a> {
    let secrets = if answers.is_empty() {
        Vec::new()
    } else {
        secrets_in(sent)
    };
    answers.into_iter().map(move |mut answer| {
        for secret in &secrets {
            answer.summary = answer.summary.replace(secret.as_str(), "(sensitive)");
            answer.detail = answer.detail.replace(secret.as_str(), "(sensitive)");
        }
        let step = |step: &PathStep| match step {
            PathStep::Attribute(name) => Step::attr(name.as_str()),
            PathStep::Key(key) => Step::Index(Value::string(key.as_str())),
            PathStep::Index(index) => Step::Index(Value::number(*index)),
        };
        let path: Path = answer.path.iter().map(step).collect();
        let span = block.map(|(body, header)| {
            eval::locate(body, &path)
                .filter(|_| !path.is_empty())
                .unwrap_or(header)
        });
        answer.or_at(span).about(address)
    })
}

/// Longest first, so that no secret is left partly visible by one that it contains.
fn secrets_in(value: &Value) -> Vec<String> {
    let mut secrets = Vec::new();
    for (path, _) in value.marked_paths() {
        value.get_path(&path).into_iter().for_each(|secret| {
            secret.walk(&mut |_, part| {
                secrets.extend(
                    part.as_str()
                        .filter(|text| text.len() >= SHORTEST_HIDDEN_SECRET)
                        .map(str::to_owned),
                );
                true
            });
        });
    }
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets
}
