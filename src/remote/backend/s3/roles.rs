//! Assumed roles, renewed whenever the SDK finds that their credentials are about to expire.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_credential_types::credential_fn::provide_credentials_fn;
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_credential_types::provider::error::CredentialsError;
use aws_sdk_sts::Client;
use aws_sdk_sts::types::{PolicyDescriptorType, Tag};

use crate::backend::Result;
use crate::backend::settings::Arguments;
use planwalk_lang::system::parse_duration;

pub fn assumed(role: &Arguments<'_>, sts: &Client) -> Result<SharedCredentialsProvider> {
    let text = |name| role.text(name, &[]).map(str::to_owned);
    let mut request = sts
        .assume_role()
        .role_arn(role.required("role_arn", &[])?)
        .role_session_name(session_name(role, &[]))
        .set_duration_seconds(seconds(role)?)
        .set_external_id(text("external_id"))
        .set_policy(text("policy"))
        .set_policy_arns(policies(role))
        .set_source_identity(text("source_identity"));
    for (key, value) in role.map("tags") {
        request = request.tags(
            Tag::builder()
                .key(key)
                .value(value)
                .build()
                .map_err(|error| role.invalid("tags", error))?,
        );
    }
    for key in role.texts("transitive_tag_keys") {
        request = request.transitive_tag_keys(key);
    }
    Ok(SharedCredentialsProvider::new(provide_credentials_fn(
        move || {
            let request = request.clone();
            async move {
                convert(
                    request
                        .send()
                        .await
                        .map_err(CredentialsError::provider_error)?
                        .credentials,
                )
            }
        },
    )))
}

pub fn with_web_identity(role: &Arguments<'_>, sts: &Client) -> Result<SharedCredentialsProvider> {
    let request = sts
        .assume_role_with_web_identity()
        .role_arn(role.required("role_arn", &["AWS_ROLE_ARN"])?)
        .role_session_name(session_name(role, &["AWS_ROLE_SESSION_NAME"]))
        .set_duration_seconds(seconds(role)?)
        .set_policy(role.text("policy", &[]).map(str::to_owned))
        .set_policy_arns(policies(role));
    let token = role.text("web_identity_token", &[]).map(str::to_owned);
    let file = role.path("web_identity_token_file", &["AWS_WEB_IDENTITY_TOKEN_FILE"]);
    if token.is_none() && file.is_none() {
        return Err(role.missing("web_identity_token_file", &["AWS_WEB_IDENTITY_TOKEN_FILE"]));
    }
    Ok(SharedCredentialsProvider::new(provide_credentials_fn(
        move || {
            // The file is read each time, because its token is rotated.
            let token = token.clone().map_or_else(
                || std::fs::read_to_string(file.as_deref().unwrap_or("".as_ref())),
                Ok,
            );
            let request = request.clone();
            async move {
                let request = request
                    .web_identity_token(token.map_err(CredentialsError::provider_error)?.trim());
                convert(
                    request
                        .send()
                        .await
                        .map_err(CredentialsError::provider_error)?
                        .credentials,
                )
            }
        },
    )))
}

fn session_name(role: &Arguments<'_>, variables: &[&str]) -> String {
    let generated = || format!("planwalk-{}", chrono::Utc::now().timestamp_millis());
    role.text("session_name", variables)
        .map_or_else(generated, str::to_owned)
}

fn seconds(role: &Arguments<'_>) -> Result<Option<i32>> {
    let parse = |text| i32::try_from(parse_duration(text)?.as_secs()).ok();
    let parse = |text| {
        parse(text)
            .ok_or_else(|| role.invalid("duration", "it must be a duration such as 1h or 15m"))
    };
    role.text("duration", &[]).map(parse).transpose()
}

fn policies(role: &Arguments<'_>) -> Option<Vec<PolicyDescriptorType>> {
    let arns = role
        .texts("policy_arns")
        .into_iter()
        .map(|arn| PolicyDescriptorType::builder().arn(arn).build());
    Some(arns.collect::<Vec<_>>()).filter(|arns| !arns.is_empty())
}

fn convert(
    granted: Option<aws_sdk_sts::types::Credentials>,
) -> Result<Credentials, CredentialsError> {
    let granted = granted.ok_or_else(|| CredentialsError::unhandled("STS gave no credentials"))?;
    let expiry = SystemTime::try_from(granted.expiration).ok();
    Ok(Credentials::new(
        granted.access_key_id,
        granted.secret_access_key,
        Some(granted.session_token),
        expiry,
        "role",
    ))
}
