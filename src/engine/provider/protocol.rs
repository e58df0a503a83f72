//! What the engine may ask of a provider, whichever way it is reached.

use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;

use planwalk_lang::addr;
use planwalk_lang::diag::{Diagnostics, Reported};
use planwalk_lang::value::Value;

/// One provider instance. Calls block, and may be made from many threads at once.
///
/// Values going in must be unmarked, and values coming out are unmarked and of the schema's
/// implied type. Problems are appended to `diagnostics`, with the attribute path the provider gave
/// and no span. A call fails if it reports any error, except for [`Provider::apply`].
pub trait Provider: Send + Sync {
    fn validate_provider(
        &self,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported>;

    fn validate_resource(
        &self,
        subject: Subject,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported>;

    fn validate_data(
        &self,
        subject: Subject,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported>;

    fn validate_ephemeral(
        &self,
        subject: Subject,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported>;

    /// Lets the provider put work off, if this comes before `configure`. Such a call then fails,
    /// with an error whose code [`is_put_off`](planwalk_lang::diag::Code::is_put_off).
    fn offer_deferral(&self) {}

    /// The same instance, for calls that it may not put off. Absent if it never does.
    fn without_deferral(&self) -> Option<Arc<dyn Provider>> {
        None
    }

    /// May be called once, and must come before every call below except `call_function`.
    fn configure(&self, config: &Value, diagnostics: &mut Diagnostics) -> Result<(), Reported>;

    /// Turns stored attributes into a value of the current schema.
    fn upgrade_state(
        &self,
        subject: Subject,
        stored: Stored,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, Reported>;

    /// Turns a stored identity into a value of the current identity schema.
    fn upgrade_identity(
        &self,
        subject: Subject,
        stored: Stored,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, Reported>;

    /// Refreshes an object. A null value means that it is gone.
    fn read(&self, request: ReadRequest, diagnostics: &mut Diagnostics)
    -> Result<Object, Reported>;

    fn plan(
        &self,
        request: PlanRequest,
        diagnostics: &mut Diagnostics,
    ) -> Result<Planned, Reported>;

    /// Unlike the other calls, this returns whatever the provider answered even beside errors,
    /// because a failed create may have made something. `Err` means that no readable answer
    /// came, so the outcome is in doubt.
    fn apply(
        &self,
        request: ApplyRequest,
        diagnostics: &mut Diagnostics,
    ) -> Result<Applied, Reported>;

    fn import(
        &self,
        subject: Subject,
        target: ImportTarget,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Imported>, Reported>;

    /// The configuration that describes an imported object, if the provider offers to work it out.
    fn generate_config(
        &self,
        _subject: Subject,
        _object: &Value,
        _diagnostics: &mut Diagnostics,
    ) -> Result<Option<Value>, Reported> {
        Ok(None)
    }

    /// Converts an object of another resource type into one of the subject's type.
    fn move_state(
        &self,
        request: MoveRequest,
        diagnostics: &mut Diagnostics,
    ) -> Result<Object, Reported>;

    fn read_data(
        &self,
        request: ReadDataRequest,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, Reported>;

    fn open_ephemeral(
        &self,
        subject: Subject,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<Opened, Reported>;

    fn renew_ephemeral(
        &self,
        subject: Subject,
        private: &Bytes,
        diagnostics: &mut Diagnostics,
    ) -> Result<Lease, Reported>;

    fn close_ephemeral(
        &self,
        subject: Subject,
        private: &Bytes,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported>;

    /// The arguments must already have the types of the function's parameters.
    fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionError>;

    /// Asks the provider to abandon the calls in flight. Returns at once.
    fn stop(&self);
}

/// What a call is about.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub type_name: &'a str,
    /// This is used only to label logs and traces.
    pub address: Option<&'a addr::ResourceInstance>,
}

impl<'a> Subject<'a> {
    pub fn new(type_name: &'a str, address: &'a addr::ResourceInstance) -> Self {
        Self {
            type_name,
            address: Some(address),
        }
    }

    pub(crate) fn of_type(type_name: &'a str) -> Self {
        Self {
            type_name,
            address: None,
        }
    }
}

/// A remote object as a provider describes it.
#[derive(Clone, Debug)]
pub struct Object {
    pub value: Value,
    /// The provider's own data, which the engine only stores. It is empty when there is none.
    pub private: Bytes,
    /// A null identity is given as `None`.
    pub identity: Option<Value>,
}

impl Object {
    /// An object with no private data and no identity.
    pub(crate) fn plain(value: Value) -> Self {
        Self {
            value,
            private: Bytes::new(),
            identity: None,
        }
    }
}

/// Attributes or an identity as the state holds them.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub version: u64,
    pub json: &'a [u8],
    /// The flat attributes of states written before Terraform 0.12; `json` is then empty.
    pub flatmap: Option<&'a std::collections::BTreeMap<String, String>>,
}

impl<'a> Stored<'a> {
    pub(crate) fn json(version: u64, json: &'a [u8]) -> Self {
        Self {
            version,
            json,
            flatmap: None,
        }
    }
}

pub struct ReadRequest<'a> {
    pub subject: Subject<'a>,
    pub current: &'a Object,
    pub provider_meta: Option<&'a Value>,
}

/// A null prior value plans a create. Null `proposed` and `config` plan a delete, which is
/// answered without a call if the provider has not asked to see deletes.
pub struct PlanRequest<'a> {
    pub subject: Subject<'a>,
    pub prior: &'a Object,
    pub proposed: &'a Value,
    pub config: &'a Value,
    pub provider_meta: Option<&'a Value>,
}

#[derive(Clone, Debug)]
pub struct Planned {
    pub object: Object,
    /// The paths as the provider gave them. See `change::replace_paths`.
    pub requires_replace: Vec<planwalk_lang::value::Path>,
    pub legacy_type_system: bool,
}

/// A null `prior` creates; a null planned value and `config` delete.
pub struct ApplyRequest<'a> {
    pub subject: Subject<'a>,
    pub prior: &'a Value,
    pub planned: &'a Object,
    pub config: &'a Value,
    pub provider_meta: Option<&'a Value>,
}

#[derive(Clone, Debug)]
pub struct Applied {
    pub object: Object,
    pub legacy_type_system: bool,
}

#[derive(Clone, Copy)]
pub enum ImportTarget<'a> {
    Id(&'a str),
    Identity(&'a Value),
}

#[derive(Clone, Debug)]
pub struct Imported {
    pub type_name: String,
    pub object: Object,
}

pub struct MoveRequest<'a> {
    /// The new type and address.
    pub subject: Subject<'a>,
    pub source_provider: &'a addr::Provider,
    pub source_type: &'a str,
    pub source_state: Stored<'a>,
    pub source_private: &'a Bytes,
    pub source_identity: Option<Stored<'a>>,
}

pub struct ReadDataRequest<'a> {
    pub subject: Subject<'a>,
    pub config: &'a Value,
    pub provider_meta: Option<&'a Value>,
}

#[derive(Clone, Debug)]
pub struct Opened {
    pub value: Value,
    pub lease: Lease,
}

/// What is needed to renew and to close an open ephemeral resource.
#[derive(Clone, Debug, Default)]
pub struct Lease {
    pub private: Bytes,
    pub renew_at: Option<SystemTime>,
}

#[derive(Clone, Debug)]
pub struct FunctionError {
    pub message: String,
    /// The index of the argument at fault.
    pub argument: Option<usize>,
}

impl From<planwalk_lang::diag::Diagnostic> for FunctionError {
    fn from(error: planwalk_lang::diag::Diagnostic) -> Self {
        Self {
            message: error.to_string().trim_end_matches('.').into(),
            argument: None,
        }
    }
}
