//! From a stored object to what its provider says it is now.

use std::sync::Arc;

use bytes::Bytes;

use super::readings::{About, Question};
use super::walk::Planning;
use crate::change;
use crate::evaluation::{BoundProvider, locate_and_redact};
use crate::plan::{Action, Change, Mode};
use crate::provider::{MoveRequest, Object, ReadRequest, Stored, Subject};
use crate::{Operation, objects};
use planwalk_lang::addr;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Span};
use planwalk_lang::state::{self, Attributes};
use planwalk_lang::value::{Marks, Value, ValueError, json};

pub(super) struct Refreshed {
    /// Marked; null if the object is gone.
    pub current: Object,
    pub drift: Option<Arc<Change>>,
}

fn attributes(object: &state::Object) -> Stored<'_> {
    match &object.attributes {
        Attributes::Json(json) => Stored::json(object.schema_version, json.as_str().as_bytes()),
        Attributes::Flat(flat) => Stored {
            version: object.schema_version,
            json: &[],
            flatmap: Some(flat),
        },
    }
}

fn identity(object: &state::Object) -> Option<Stored<'_>> {
    object
        .identity
        .as_ref()
        .map(|json| Stored::json(object.identity_schema_version, json.as_str().as_bytes()))
}

impl Planning<'_> {
    pub fn refresh(
        &self,
        binding: &BoundProvider,
        address: &addr::Object,
        stored: &Arc<state::Object>,
        span: Option<Span>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Refreshed> {
        let mut answers = Diagnostics::new();
        let upgraded = self
            .upgrade(binding, address, stored, &mut answers)
            .filter(|_| !answers.has_errors());
        diagnostics.extend(
            answers
                .into_iter()
                .map(|answer| answer.or_at(span).about(address)),
        );
        let mut before = upgraded?;
        before.value = objects::with_stored_marks(
            &change::null_write_only(binding.block(), &before.value),
            stored,
            &binding.schema,
        );
        let mut ask = || self.read(binding, address, &before, span, diagnostics);
        // An object that is to be forgotten may well be out of reach already.
        let current = if self.options.skip_refresh || self.is_forgotten(address) {
            before.clone()
        } else if objects::is_in_process(&binding.address, &address.instance.resource.local) {
            ask()?
        } else {
            let question = Question {
                provider_config: self.run.pool.configuration(&binding.address),
                about: About::Stored(stored.clone()),
            };
            self.readings
                .recall_or(self.options.reuse.as_deref(), address, question, ask)?
        };
        Some(Refreshed {
            drift: self.drift(binding, address, before, &current),
            current,
        })
    }

    fn drift(
        &self,
        binding: &BoundProvider,
        address: &addr::Object,
        before: Object,
        current: &Object,
    ) -> Option<Arc<Change>> {
        let previous_address = self.previous_address(address);
        let action = match &current.value {
            // What is about to be destroyed is not reported as having drifted, as in Terraform.
            _ if address.deposed.is_some() || self.options.mode == Mode::Destroy => return None,
            value if value.is_null() => Action::Delete,
            value
                if *value != before.value
                    && value.unmark_deep().0 != before.value.unmark_deep().0 =>
            {
                Action::Update
            }
            _ if previous_address.is_some() && self.options.mode == Mode::RefreshOnly => {
                Action::NoOp
            }
            _ => return None,
        };
        let change = Change::new(
            address.clone(),
            binding.address.clone(),
            action,
            before.value,
            current.value.clone(),
        );
        Some(Arc::new(Change {
            previous_address,
            before_identity: before.identity,
            after_identity: current.identity.clone(),
            ..change
        }))
    }

    pub fn previous_address(&self, address: &addr::Object) -> Option<addr::ResourceInstance> {
        self.moves
            .get(&address.instance)
            .map(|origin| origin.address.clone())
    }

    fn upgrade(
        &self,
        binding: &BoundProvider,
        address: &addr::Object,
        stored: &state::Object,
        answers: &mut Diagnostics,
    ) -> Option<Object> {
        let instance = &address.instance;
        let (subject, private) = (
            Subject::new(instance.type_name(), instance),
            Bytes::copy_from_slice(&stored.private),
        );
        let origin = self
            .moves
            .get(instance)
            .filter(|origin| origin.address.type_name() != instance.type_name());
        let object = if let Some(origin) = origin {
            let (source_provider, source_type) =
                (&origin.provider.provider, &**origin.address.type_name());
            let request = MoveRequest {
                subject,
                source_provider,
                source_type,
                source_state: attributes(stored),
                source_private: &private,
                source_identity: identity(stored),
            };
            binding.provider.move_state(request, answers).ok()?
        } else {
            answers.ok(check_version(
                "schema",
                stored.schema_version,
                binding.schema.version,
                address,
            ))?;
            let value = binding
                .provider
                .upgrade_state(subject, attributes(stored), answers)
                .ok()?;
            let identity = match binding
                .schema
                .identity
                .as_ref()
                .zip(stored.identity.as_ref())
            {
                Some((schema, text)) if schema.version == stored.identity_schema_version => {
                    json::decode(text.as_str(), schema.block.implied_type()).ok()
                }
                Some((schema, _)) => {
                    answers.ok(check_version(
                        "identity schema",
                        stored.identity_schema_version,
                        schema.version,
                        address,
                    ))?;
                    Some(
                        binding
                            .provider
                            .upgrade_identity(subject, identity(stored)?, answers)
                            .ok()?,
                    )
                }
                None => None,
            };
            Object {
                value,
                private,
                identity: identity.filter(|identity| !identity.is_null()),
            }
        };
        // A null here would pass for an object that is gone, and lose it.
        if !answers.has_errors() && (object.value.is_null() || !object.value.is_wholly_known()) {
            let problem = ValueError::new("the upgraded object is null or has unknown parts");
            answers.push(change::provider_bug(
                "Provider gave an invalid result",
                &binding.address.provider,
                address,
                &[problem],
            ));
        }
        Some(object)
    }

    /// `before` and the result are marked.
    pub fn read(
        &self,
        binding: &BoundProvider,
        address: &addr::Object,
        before: &Object,
        span: Option<Span>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Object> {
        let call = self
            .run
            .begin(None, address, Operation::Refresh, Some(&before.value));
        let current = Object {
            value: before.value.unmark_deep().0,
            ..before.clone()
        };
        let subject = Subject::new(address.instance.type_name(), &address.instance);
        let mut answers = Diagnostics::new();
        let found = binding
            .provider
            .read(
                ReadRequest {
                    subject,
                    current: &current,
                    provider_meta: binding.meta.as_ref(),
                },
                &mut answers,
            )
            .ok();
        if let Some(found) = found.as_ref().filter(|_| !answers.has_errors()) {
            let mut problems = change::assert_write_only_null(binding.block(), &found.value);
            if !found.value.is_wholly_known() {
                problems.push(ValueError::new("the refreshed object has unknown parts"));
            }
            if !problems.is_empty() {
                answers.push(change::provider_bug(
                    "Provider gave an invalid result",
                    &binding.address.provider,
                    address,
                    &problems,
                ));
            }
        }
        let found = found.filter(|_| !answers.has_errors()).map(|found| {
            let value: Value = found
                .value
                .mark_each(&before.value.paths_with(Marks::SENSITIVE), Marks::SENSITIVE);
            Object {
                value: binding.block().mark_sensitive(&value),
                ..found
            }
        });
        call.end(found.as_ref().map(|found| &found.value), found.is_some());
        diagnostics.extend(
            locate_and_redact(answers, None, &before.value, address)
                .map(|answer| answer.or_at(span)),
        );
        found
    }
}

fn check_version(
    what: &str,
    stored: u64,
    known: u64,
    address: &addr::Object,
) -> Result<(), Diagnostic> {
    if stored <= known {
        return Ok(());
    }
    Err(Diagnostic::error("Object was stored by a newer provider")
        .detail(format!("{address} has {what} version {stored}, and the installed provider knows only version {known}."))
        .help("Use the newer provider version again."))
}
