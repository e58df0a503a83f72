//! The AWS SDK's set-up, shared by the `s3` backend and by module sources in S3.
//!
//! The SDK is built without an HTTP client, so every service and credential provider must be given
//! ours. It would also read the process's variables, so it is given the project's values wherever
//! it accepts them. It accepts none for a `credential_process`, which therefore runs with the
//! process's directory and variables.

mod clients;
mod connector;
mod credentials;
mod error;
mod shared_config;
#[cfg(test)]
mod tests;

pub(crate) use clients::{Addressing, Aws, AwsSettings};
pub(crate) use connector::BodyMode;
pub(crate) use credentials::{
    InstanceMetadata, WebIdentityToken, from_sts, session_name, web_identity,
};
pub(crate) use error::{SetupError, reason};
