//! One request to a plugin and its response, encoded and decoded with the schema of one type.

use std::fmt::Display;

use bytes::Bytes;
use planwalk_proto::messages as wire;
use planwalk_proto::{Client, Reply};

use super::codec;
use super::process::Process;
use crate::provider::{Object, Subject};
use planwalk_lang::addr::Mode;
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics, Reported};
use planwalk_lang::schema::{ProviderSchema, ResourceSchema};
use planwalk_lang::value::{Type, Value};

/// The `encode` methods give an `Option` because the fields of a request are optional.
pub(super) struct Exchange<'a> {
    process: &'a Process,
    provider_schema: &'a ProviderSchema,
    subject: Subject<'a>,
    schema: &'a ResourceSchema,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Exchange<'a> {
    pub(crate) fn about_resource(
        process: &'a Process,
        provider_schema: &'a ProviderSchema,
        mode: Mode,
        subject: Subject<'a>,
        diagnostics: &'a mut Diagnostics,
    ) -> Result<Self, Reported> {
        let type_name = subject.type_name;
        let Some(schema) = diagnostics.record(provider_schema.resource(mode, type_name))? else {
            let detail = format!(
                "Provider {} has no type named {type_name:?}.",
                process.address().short()
            );
            return Err(
                diagnostics.report(Diagnostic::error("Unknown resource type").detail(detail))
            );
        };
        Ok(Self {
            process,
            provider_schema,
            subject,
            schema,
            diagnostics,
        })
    }

    /// An exchange about the provider's own configuration.
    pub(crate) fn about_provider(
        process: &'a Process,
        provider_schema: &'a ProviderSchema,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        Self {
            process,
            provider_schema,
            subject: Subject::of_type(""),
            schema: &provider_schema.config,
            diagnostics,
        }
    }

    pub(crate) fn type_name(&self) -> String {
        self.subject.type_name.into()
    }

    fn encode(&mut self, value: &Value, ty: &Type) -> Result<Option<wire::Encoded>, Reported> {
        self.diagnostics.record(codec::encode(value, ty)).map(Some)
    }

    pub(crate) fn encode_object(
        &mut self,
        value: &Value,
    ) -> Result<Option<wire::Encoded>, Reported> {
        self.encode(value, self.schema.block.implied_type())
    }

    pub(crate) fn encode_identity(
        &mut self,
        identity: Option<&Value>,
    ) -> Result<Option<wire::Identity>, Reported> {
        let (Some(identity), Some(schema)) = (identity, &self.schema.identity) else {
            return Ok(None);
        };
        let data = self.encode(identity, schema.block.implied_type())?;
        Ok(Some(wire::Identity { data }))
    }

    /// A provider that has a schema for `provider_meta` expects a value, even a null one.
    pub(crate) fn encode_meta(
        &mut self,
        meta: Option<&Value>,
    ) -> Result<Option<wire::Encoded>, Reported> {
        let Some(schema) = &self.provider_schema.provider_meta else {
            return Ok(None);
        };
        self.encode(meta.unwrap_or(&schema.null_value()), schema.implied_type())
    }

    /// `doing` completes "while asked to".
    pub(crate) fn send<Request, Response>(
        &mut self,
        doing: &'static str,
        method: fn(&Client, Request) -> Reply<Response>,
        request: Request,
    ) -> Result<Response, Reported> {
        self.process
            .call(doing, self.subject.address, |client| {
                method(client, request)
            })
            .map_err(|error| self.diagnostics.report(error))
    }

    /// Passes the provider's diagnostics on. Fails if one is an error.
    pub(crate) fn accept_diagnostics(
        &mut self,
        received: Vec<wire::Diagnostic>,
    ) -> Result<(), Reported> {
        let received = received.into_iter().map(codec::diagnostic);
        self.diagnostics.append(received.collect())
    }

    /// The rest of an answer that puts the work off says nothing about the real object.
    pub(crate) fn check_not_deferred(
        &mut self,
        deferred: Option<wire::Deferred>,
        was_offered: bool,
    ) -> Result<(), Reported> {
        let Some(deferred) = deferred else {
            return Ok(());
        };
        if !was_offered {
            let problem = "it puts the work off, which it was not allowed to do";
            return Err((self.diagnostics).report(invalid_answer(self.process, problem)));
        }
        let (code, why) = match deferred.reason {
            1 => (Code::DeferredForArguments, "an argument is unknown"),
            2 => (
                Code::DeferredForProviderConfig,
                "its configuration is unknown",
            ),
            3 => (
                Code::DeferredForPrerequisite,
                "something that it needs does not exist",
            ),
            _ => (Code::DeferredUnexplained, "it does not say why"),
        };
        let provider = self.process.address().short();
        Err(self.diagnostics.report(
            Diagnostic::error("Provider puts the work off")
                .detail(format!("Provider {provider} cannot do this yet: {why}."))
                .code(code),
        ))
    }

    fn decode(&mut self, encoded: Option<wire::Encoded>, ty: &Type) -> Result<Value, Reported> {
        codec::decode(encoded, ty)
            .map_err(|error| self.diagnostics.report(invalid_answer(self.process, error)))
    }

    pub(crate) fn decode_object(
        &mut self,
        encoded: Option<wire::Encoded>,
    ) -> Result<Value, Reported> {
        self.decode(encoded, self.schema.block.implied_type())
    }

    pub(crate) fn decode_identity(
        &mut self,
        identity: Option<wire::Identity>,
    ) -> Result<Option<Value>, Reported> {
        let (Some(identity), Some(schema)) = (identity, &self.schema.identity) else {
            return Ok(None);
        };
        let value = self.decode(identity.data, schema.block.implied_type())?;
        Ok(if value.is_null() { None } else { Some(value) })
    }

    /// Decodes and normalizes an object that exists, as opposed to one that is planned.
    pub(crate) fn decode_existing(
        &mut self,
        state: Option<wire::Encoded>,
        private: &[u8],
        identity: Option<wire::Identity>,
    ) -> Result<Object, Reported> {
        let value = self.decode_object(state)?;
        Ok(Object {
            value: self.schema.block.normalize(&value),
            private: copy_private(private),
            identity: self.decode_identity(identity)?,
        })
    }
}

/// A slice of the response would keep its whole buffer alive for as long as the state.
pub(super) fn copy_private(private: &[u8]) -> Bytes {
    Bytes::copy_from_slice(private)
}

pub(super) fn invalid_answer(process: &Process, problem: impl Display) -> Diagnostic {
    Diagnostic::error("Provider gave an invalid answer")
        .detail(format!(
            "The answer of provider {} cannot be used: {problem}.",
            process.address().short()
        ))
        .help("This is a fault in the provider. Report it to its maintainers.")
}
