//! The failures of the set-up, and the SDK's own failures in words.

use aws_sdk_s3::error::ProvideErrorMetadata;

use crate::causes::causes;

#[derive(Debug, thiserror::Error)]
pub(crate) enum SetupError {
    #[error("no AWS region is set")]
    NoRegion,
    /// `name` is the backend's argument for the setting.
    #[error("{name} is invalid: {reason}")]
    Invalid { name: &'static str, reason: String },
}

impl SetupError {
    pub(super) fn invalid(name: &'static str, reason: impl ToString) -> Self {
        SetupError::Invalid {
            name,
            reason: reason.to_string(),
        }
    }
}

/// The service's own code and message, or else why the request did not reach it.
pub(crate) fn reason(error: &(impl ProvideErrorMetadata + std::error::Error)) -> String {
    match error.code() {
        Some(code) => format!("{code}: {}", error.message().unwrap_or("no reason given")),
        // The SDK wraps a failure to send in two layers that say nothing.
        None => causes(error)
            .trim_start_matches("dispatch failure: ")
            .trim_start_matches("other: ")
            .to_owned(),
    }
}
