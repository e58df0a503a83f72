//! From a stored object to what its provider says it is now.

use std::sync::Arc;

use bytes::Bytes;

use super::refresh_cache::{Key, Request};
use super::walk::Planning;
use crate::change;
use crate::evaluation::{BoundProvider, locate_and_redact};
use crate::plan::{Action, Change, Mode};
use crate::provider::{MoveRequest, Object, ReadRequest, Stored, Subject};
use crate::{Operation, objects};
use planwalk_lang::addr;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported, Span};
use planwalk_lang::state::{self, Attributes};
use planwalk_lang::value::{Marks, Value, ValueError, json};

pub(super) struct Refreshed {
    /// The refreshed object, with its marks. It is null if the object is gone.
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
    pub(crate) fn refresh(
        &self,
        bound_provider: &BoundProvider,
        address: &addr::Object,
        stored: &Arc<state::Object>,
        span: Option<Span>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Refreshed, Reported> {
        let mut provider_diagnostics = Diagnostics::new();
        let upgraded = provider_diagnostics
            .attempt(|diagnostics| self.upgrade(bound_provider, address, stored, diagnostics));
        diagnostics.extend(
            provider_diagnostics
                .into_iter()
                .map(|diagnostic| diagnostic.or_at(span).about(address)),
        );
        let mut before = upgraded?;
        before.value = objects::with_stored_marks(
            &change::null_write_only(bound_provider.block(), &before.value),
            stored,
            &bound_provider.schema,
        );
        let mut read_now = || self.read(bound_provider, address, &before, span, diagnostics);
        // An object that is to be forgotten may well be out of reach already.
        let current = if self.options.skip_refresh || self.is_forgotten(address) {
            before.clone()
        } else if objects::is_in_process(&bound_provider.address, &address.instance.resource.local)
        {
            read_now()?
        } else {
            let key = Key {
                provider_config: self.walk.pool.configuration(&bound_provider.address),
                request: Request::Refresh(stored.clone()),
            };
            let earlier = self.options.reuse.as_deref();
            // A `moved` block that is added or taken away does not have its object read again.
            let mut stored_at = address.clone();
            if let Some(previous) = self.previous_address(address)
                && previous.type_name() == address.instance.type_name()
            {
                stored_at.instance = previous;
            }
            let read = (self.refresh_cache).get_or_read(earlier, &stored_at, key, read_now)?;
            let given = (self.options.answers).object(address, bound_provider.block(), &read);
            given.unwrap_or(read)
        };
        if current.value.is_null() {
            let believed = self.check_may_be_gone(&bound_provider.address, address);
            diagnostics.record(believed.map_err(|error| error.or_at(span)))?;
        }
        Ok(Refreshed {
            drift: self.drift(bound_provider, address, before, &current),
            current,
        })
    }

    fn drift(
        &self,
        bound_provider: &BoundProvider,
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
            bound_provider.address.clone(),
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

    pub(crate) fn previous_address(
        &self,
        address: &addr::Object,
    ) -> Option<addr::ResourceInstance> {
        self.moves
            .get(&address.instance)
            .map(|origin| origin.address.clone())
    }

    fn upgrade(
        &self,
        bound_provider: &BoundProvider,
        address: &addr::Object,
        stored: &state::Object,
        diagnostics: &mut Diagnostics,
    ) -> Result<Object, Reported> {
        let instance = &address.instance;
        let subject = Subject::new(instance.type_name(), instance);
        let private = Bytes::copy_from_slice(&stored.private);
        let origin = self
            .moves
            .get(instance)
            .filter(|origin| origin.address.type_name() != instance.type_name());
        let object = if let Some(origin) = origin {
            let request = MoveRequest {
                subject,
                source_provider: &origin.provider.provider,
                source_type: origin.address.type_name(),
                source_state: attributes(stored),
                source_private: &private,
                source_identity: identity(stored),
            };
            bound_provider.provider.move_state(request, diagnostics)?
        } else {
            diagnostics.record(check_version(
                "schema",
                stored.schema_version,
                bound_provider.schema.version,
                address,
            ))?;
            let value =
                bound_provider
                    .provider
                    .upgrade_state(subject, attributes(stored), diagnostics)?;
            let identity = upgrade_identity(bound_provider, address, stored, diagnostics)?;
            Object {
                value,
                private,
                identity: identity.filter(|identity| !identity.is_null()),
            }
        };
        // A null here would pass for an object that is gone, and lose it.
        if !diagnostics.has_errors() && (object.value.is_null() || !object.value.is_wholly_known())
        {
            let problem = ValueError::new("the upgraded object is null or has unknown parts");
            diagnostics.push(change::provider_bug(
                "Provider gave an invalid result",
                &bound_provider.address.provider,
                address,
                &[problem],
            ));
        }
        diagnostics.check()?;
        Ok(object)
    }

    /// `before` and the result are marked.
    pub(crate) fn read(
        &self,
        bound_provider: &BoundProvider,
        address: &addr::Object,
        before: &Object,
        span: Option<Span>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Object, Reported> {
        let call = self
            .walk
            .begin(None, address, Operation::Refresh, Some(&before.value));
        let current = Object {
            value: before.value.unmark_deep().0,
            ..before.clone()
        };
        let subject = Subject::new(address.instance.type_name(), &address.instance);
        let mut provider_diagnostics = Diagnostics::new();
        let result = provider_diagnostics.attempt(|diagnostics| {
            let request = ReadRequest {
                subject,
                current: &current,
                provider_meta: bound_provider.meta.as_ref(),
            };
            let object = bound_provider.provider.read(request, diagnostics)?;
            diagnostics.check()?;
            let mut problems =
                change::assert_write_only_null(bound_provider.block(), &object.value);
            if !object.value.is_wholly_known() {
                problems.push(ValueError::new("the refreshed object has unknown parts"));
            }
            if !problems.is_empty() {
                return Err(diagnostics.report(change::provider_bug(
                    "Provider gave an invalid result",
                    &bound_provider.address.provider,
                    address,
                    &problems,
                )));
            }
            let value: Value = object
                .value
                .mark_each(&before.value.paths_with(Marks::SENSITIVE), Marks::SENSITIVE);
            Ok(Object {
                value: bound_provider.block().mark_sensitive(&value),
                ..object
            })
        });
        let shown = result.as_ref().map(|object| Some(&object.value));
        call.end_call(shown, &provider_diagnostics);
        diagnostics.extend(
            locate_and_redact(provider_diagnostics, None, &before.value, address)
                .map(|diagnostic| diagnostic.or_at(span)),
        );
        result
    }
}

/// The stored identity under the provider's current identity schema, if both exist.
fn upgrade_identity(
    bound_provider: &BoundProvider,
    address: &addr::Object,
    stored: &state::Object,
    diagnostics: &mut Diagnostics,
) -> Result<Option<Value>, Reported> {
    let (Some(schema), Some(text)) = (&bound_provider.schema.identity, &stored.identity) else {
        return Ok(None);
    };
    let version = stored.identity_schema_version;
    if version == schema.version {
        // An identity that does not fit its schema is dropped, and the refresh supplies a new one.
        return Ok(json::decode(text.as_str(), schema.block.implied_type()).ok());
    }
    diagnostics.record(check_version(
        "identity schema",
        version,
        schema.version,
        address,
    ))?;
    let subject = Subject::new(address.instance.type_name(), &address.instance);
    let identity = Stored::json(version, text.as_str().as_bytes());
    bound_provider
        .provider
        .upgrade_identity(subject, identity, diagnostics)
        .map(Some)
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
