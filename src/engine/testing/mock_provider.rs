//! A provider that touches nothing: it plans what is configured and makes up the rest.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;

use super::mock_values;
use super::overrides::{MockValues, TargetedValues};
use crate::change::null_write_only;
use crate::provider::{
    Applied, ApplyRequest, FunctionError, ImportTarget, Imported, Lease, MoveRequest, Object,
    Opened, PlanRequest, Planned, Provider, Providers, ReadDataRequest, ReadRequest, Stored,
    Subject,
};
use planwalk_lang::addr::{self, Mode, Name};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use planwalk_lang::schema::ResourceSchema;
use planwalk_lang::value::{Value, json};

pub(crate) struct MockProvider {
    /// The real provider still supplies the schemas, checks arguments and runs functions.
    pub real: addr::Provider,
    pub providers: Arc<Providers>,
    pub overrides: TargetedValues,
    pub defaults: BTreeMap<(Mode, Name), MockValues>,
    /// For an object that neither of those covers.
    pub fallback: MockValues,
}

impl MockProvider {
    fn schema(
        &self,
        mode: Mode,
        subject: Subject<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Arc<ResourceSchema>, Reported> {
        let schemas = diagnostics.record(self.providers.schema(&self.real))?;
        let schema = diagnostics
            .record(schemas.resource(mode, subject.type_name))?
            .cloned();
        diagnostics.record(schema.ok_or_else(|| {
            Diagnostic::error(format!(
                "{} has no {} {:?}",
                self.real,
                mode.noun(),
                subject.type_name
            ))
        }))
    }

    fn values(&self, mode: Mode, subject: Subject<'_>) -> &MockValues {
        let overridden = subject
            .address
            .and_then(|address| self.overrides.for_instance(address));
        overridden
            .or(self.defaults.get(&(mode, subject.type_name.into())))
            .unwrap_or(&self.fallback)
    }

    fn fill(
        &self,
        mode: Mode,
        subject: Subject<'_>,
        object: &Value,
        config: Option<&Value>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, Reported> {
        let schema = self.schema(mode, subject, diagnostics)?;
        let values = self.values(mode, subject);
        let seed = subject.address.map(ToString::to_string).unwrap_or_default();
        diagnostics.record(
            mock_values::fill(&schema.block, object, config, Some(&values.object), &seed).map_err(
                |error| {
                    Diagnostic::error("A mocked value does not fit its attribute")
                        .detail(format!("{error}."))
                        .label(values.span, "given here")
                },
            ),
        )
    }

    fn real_provider(&self, diagnostics: &mut Diagnostics) -> Result<Arc<dyn Provider>, Reported> {
        diagnostics.record(self.providers.unconfigured(&self.real))
    }
}

fn cannot<T>(what: &str, diagnostics: &mut Diagnostics) -> Result<T, Reported> {
    Err(diagnostics.report(Diagnostic::error(format!(
        "A mocked provider cannot {what}"
    ))))
}

impl Provider for MockProvider {
    fn validate_provider(&self, _: &Value, _: &mut Diagnostics) -> Result<(), Reported> {
        Ok(())
    }

    fn validate_resource(
        &self,
        subject: Subject,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        self.real_provider(diagnostics)?
            .validate_resource(subject, config, diagnostics)
    }

    fn validate_data(
        &self,
        subject: Subject,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        self.real_provider(diagnostics)?
            .validate_data(subject, config, diagnostics)
    }

    fn validate_ephemeral(
        &self,
        subject: Subject,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        self.real_provider(diagnostics)?
            .validate_ephemeral(subject, config, diagnostics)
    }

    fn configure(&self, _: &Value, _: &mut Diagnostics) -> Result<(), Reported> {
        Ok(())
    }

    fn upgrade_state(
        &self,
        subject: Subject,
        stored: Stored,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, Reported> {
        let schema = self.schema(Mode::Managed, subject, diagnostics)?;
        decode(stored, &schema.block, diagnostics)
    }

    fn upgrade_identity(
        &self,
        subject: Subject,
        stored: Stored,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, Reported> {
        match &self.schema(Mode::Managed, subject, diagnostics)?.identity {
            Some(identity) => decode(stored, &identity.block, diagnostics),
            None => cannot("read an identity for a type that has none", diagnostics),
        }
    }

    fn read(&self, request: ReadRequest, _: &mut Diagnostics) -> Result<Object, Reported> {
        Ok(request.current.clone())
    }

    fn plan(
        &self,
        request: PlanRequest,
        diagnostics: &mut Diagnostics,
    ) -> Result<Planned, Reported> {
        let schema = self.schema(Mode::Managed, request.subject, diagnostics)?;
        let mut value = request.proposed.clone();
        if request.prior.value.is_null() {
            value = mock_values::unknowns(&schema.block, request.config);
            if self.values(Mode::Managed, request.subject).during_plan {
                value = self.fill(
                    Mode::Managed,
                    request.subject,
                    &value,
                    Some(request.config),
                    diagnostics,
                )?;
            }
        }
        Ok(Planned {
            object: Object {
                value: null_write_only(&schema.block, &value),
                ..request.prior.clone()
            },
            requires_replace: Vec::new(),
            legacy_type_system: false,
        })
    }

    fn apply(
        &self,
        request: ApplyRequest,
        diagnostics: &mut Diagnostics,
    ) -> Result<Applied, Reported> {
        let value = self.fill(
            Mode::Managed,
            request.subject,
            &request.planned.value,
            None,
            diagnostics,
        );
        Ok(Applied {
            object: Object {
                value: value.unwrap_or_else(|_| request.prior.clone()),
                ..request.planned.clone()
            },
            legacy_type_system: false,
        })
    }

    fn import(
        &self,
        subject: Subject,
        _: ImportTarget,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Imported>, Reported> {
        let schema = self.schema(Mode::Managed, subject, diagnostics)?;
        let blank = mock_values::unknowns(&schema.block, &schema.block.empty_value());
        Ok(vec![Imported {
            type_name: subject.type_name.to_owned(),
            object: Object::plain(self.fill(Mode::Managed, subject, &blank, None, diagnostics)?),
        }])
    }

    fn move_state(
        &self,
        _: MoveRequest,
        diagnostics: &mut Diagnostics,
    ) -> Result<Object, Reported> {
        cannot("move an object to another type", diagnostics)
    }

    fn read_data(
        &self,
        request: ReadDataRequest,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, Reported> {
        let schema = self.schema(Mode::Data, request.subject, diagnostics)?;
        self.fill(
            Mode::Data,
            request.subject,
            &mock_values::unknowns(&schema.block, request.config),
            None,
            diagnostics,
        )
    }

    fn open_ephemeral(
        &self,
        subject: Subject,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<Opened, Reported> {
        let schema = self.schema(Mode::Ephemeral, subject, diagnostics)?;
        Ok(Opened {
            value: self.fill(
                Mode::Ephemeral,
                subject,
                &mock_values::unknowns(&schema.block, config),
                None,
                diagnostics,
            )?,
            lease: Lease::default(),
        })
    }

    fn renew_ephemeral(
        &self,
        _: Subject,
        _: &Bytes,
        _: &mut Diagnostics,
    ) -> Result<Lease, Reported> {
        Ok(Lease::default())
    }

    fn close_ephemeral(&self, _: Subject, _: &Bytes, _: &mut Diagnostics) -> Result<(), Reported> {
        Ok(())
    }

    fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
        self.providers
            .unconfigured(&self.real)?
            .call_function(name, arguments)
    }

    fn stop(&self) {}
}

/// A test's state was written a moment ago with this same schema, so there is nothing to upgrade.
fn decode(
    stored: Stored<'_>,
    schema: &planwalk_lang::schema::Block,
    diagnostics: &mut Diagnostics,
) -> Result<Value, Reported> {
    let value = json::decode(&String::from_utf8_lossy(stored.json), schema.implied_type());
    diagnostics.record(value.map_err(|error| {
        Diagnostic::error("Cannot read a mocked object").detail(error.to_string())
    }))
}
