//! Gives the engine the backends, provisioners and TLS that it does not depend on itself.

use std::sync::atomic::AtomicBool;

use planwalk_engine::provider::{Connecting, RemoteOutputs, RemoteStateReader, Stream};
use planwalk_engine::{ProvisionerCall, ProvisionerHost};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::schema::Block;
use planwalk_lang::system::Environment;
use planwalk_lang::value::Value;
use planwalk_remote::{backend, pinned_tls, provisioner};

use crate::cli::failpoint::failpoint;

pub(crate) struct RemoteStates(pub Environment);

impl RemoteStateReader for RemoteStates {
    fn read(
        &self,
        kind: &str,
        config: &Value,
        workspace: &str,
    ) -> Result<Option<RemoteOutputs>, Diagnostic> {
        failpoint(&self.0, "worker");
        let state = backend::read_remote_state(kind, config, workspace, &self.0)?;
        Ok(state.as_ref().map(RemoteOutputs::from))
    }
}

pub(crate) fn start_tls(stream: Box<dyn Stream>, certificate: Vec<u8>) -> Connecting {
    Box::pin(async move {
        let stream = pinned_tls::connect(stream, certificate).await?;
        Ok(Box::new(stream) as Box<dyn Stream>)
    })
}

pub(crate) struct Provisioners(pub Environment);

impl ProvisionerHost for Provisioners {
    fn schema(&self, kind: &str) -> Option<&Block> {
        provisioner::schema(kind)
    }

    fn connection_schema(&self) -> &Block {
        provisioner::connection_schema()
    }

    fn validate(&self, call: ProvisionerCall<'_>) -> Result<(), Diagnostic> {
        provisioner::validate(call.kind, call.config, call.connection)
    }

    fn run(
        &self,
        call: ProvisionerCall<'_>,
        output: &(dyn Fn(&str) + Sync),
        cancelled: &AtomicBool,
    ) -> Result<(), Diagnostic> {
        provisioner::run(
            call.kind,
            call.config,
            call.connection,
            &self.0,
            output,
            cancelled,
        )
    }
}
