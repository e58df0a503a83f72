//! Where AWS credentials come from.

use std::path::PathBuf;
use std::time::SystemTime;

use aws_config::ecs::EcsCredentialsProvider;
use aws_config::imds::credentials::ImdsCredentialsProvider;
use aws_config::meta::credentials::CredentialsProviderChain;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::{BehaviorVersion, SdkConfig, imds};
use aws_credential_types::Credentials;
use aws_credential_types::credential_fn::provide_credentials_fn;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_sdk_sts::operation::assume_role_with_web_identity::builders::AssumeRoleWithWebIdentityFluentBuilder;
use planwalk_lang::system::Environment;

use super::shared_config::SharedConfig;
use super::{AwsSettings, SetupError};

/// Where an EC2 instance's metadata service is, if not where variables or the profile say.
#[derive(Clone, Copy, Default)]
pub(crate) struct InstanceMetadata<'a> {
    pub endpoint: Option<&'a str>,
    /// `IPv4` or `IPv6`.
    pub endpoint_mode: Option<&'a str>,
}

/// The given keys, else the given profile, else the SDK's usual sources in their usual order.
pub(super) fn provider(
    settings: &AwsSettings<'_>,
    shared: &SharedConfig,
    config: &SdkConfig,
    sts: &aws_sdk_sts::Client,
) -> Result<SharedCredentialsProvider, SetupError> {
    if let Some(keys) = &settings.keys {
        return Ok(SharedCredentialsProvider::new(keys.clone()));
    }
    let environment = settings.environment;
    let mut providers = ProviderConfig::without_region()
        .with_region(config.region().cloned())
        .with_behavior_version(Some(BehaviorVersion::latest()));
    if let Some(http) = config.http_client() {
        providers = providers.with_http_client(http);
    }
    // A profile's `credential_source` can name any of these three.
    let variables = from_variables(environment);
    let container = from_container(environment, &providers);
    let instance = from_instance(settings, shared, &providers)?;
    let profile = ProfileFileCredentialsProvider::builder()
        .configure(&providers)
        .profile_files(shared.files.clone())
        .profile_name(&shared.profile_name)
        .with_custom_provider("Environment", variables.clone())
        .with_custom_provider("EcsContainer", container.clone())
        .with_custom_provider("Ec2InstanceMetadata", instance.clone())
        .build();
    if let Some(name) = settings.profile {
        let absent = format!("the shared files have no credentials for the profile {name:?}");
        return Ok(explained(profile, absent));
    }
    let chain = CredentialsProviderChain::first_try("Environment", variables)
        .or_else("Profile", profile)
        .or_else("WebIdentityToken", from_token_file(environment, sts))
        .or_else("EcsContainer", container)
        .or_else("Ec2InstanceMetadata", instance);
    Ok(explained(
        chain,
        "no AWS credentials were found; set a profile or AWS_ACCESS_KEY_ID".into(),
    ))
}

/// A source that has nothing, so that a chain moves on to the next.
fn unavailable(reason: &'static str) -> SharedCredentialsProvider {
    SharedCredentialsProvider::new(provide_credentials_fn(move || async move {
        Err(CredentialsError::not_loaded(reason))
    }))
}

fn from_variables(environment: &Environment) -> SharedCredentialsProvider {
    let variable = |name| {
        environment
            .get(name)
            .filter(|value| !value.trim().is_empty())
    };
    let secret = variable("AWS_SECRET_ACCESS_KEY").or(variable("SECRET_ACCESS_KEY"));
    let (Some(id), Some(secret)) = (variable("AWS_ACCESS_KEY_ID"), secret) else {
        return unavailable("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY are not both set");
    };
    let token = variable("AWS_SESSION_TOKEN").map(|token| token.trim().to_owned());
    SharedCredentialsProvider::new(Credentials::new(id, secret, token, None, "environment"))
}

fn from_token_file(
    environment: &Environment,
    sts: &aws_sdk_sts::Client,
) -> SharedCredentialsProvider {
    let (Some(file), Some(role)) = (
        environment.get("AWS_WEB_IDENTITY_TOKEN_FILE"),
        environment.get("AWS_ROLE_ARN"),
    ) else {
        return unavailable("AWS_WEB_IDENTITY_TOKEN_FILE and AWS_ROLE_ARN are not both set");
    };
    let request = sts
        .assume_role_with_web_identity()
        .role_arn(role)
        .role_session_name(session_name(environment.get("AWS_ROLE_SESSION_NAME")));
    web_identity(request, WebIdentityToken::File(environment.path(file)))
}

/// The SDK takes the container service's address from the process's variables only. Those describe
/// the container, and so are the same for every project in it.
fn from_container(
    environment: &Environment,
    providers: &ProviderConfig,
) -> SharedCredentialsProvider {
    let addresses = [
        "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
        "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    ];
    if addresses.iter().all(|name| environment.get(name).is_none()) {
        return unavailable("no container credential service is set");
    }
    SharedCredentialsProvider::new(
        EcsCredentialsProvider::builder()
            .configure(providers)
            .build(),
    )
}

fn from_instance(
    settings: &AwsSettings<'_>,
    shared: &SharedConfig,
    providers: &ProviderConfig,
) -> Result<SharedCredentialsProvider, SetupError> {
    const ENDPOINT: &str = "ec2_metadata_service_endpoint";
    const MODE: &str = "ec2_metadata_service_endpoint_mode";
    let disabled = settings.environment.get("AWS_EC2_METADATA_DISABLED");
    let service = match settings.instance_metadata {
        Some(service) if !disabled.is_some_and(|text| text.eq_ignore_ascii_case("true")) => service,
        _ => return Ok(unavailable("the instance metadata service is turned off")),
    };
    let mut client = imds::Client::builder().configure(providers);
    let endpoint = service.endpoint.map(str::to_owned);
    if let Some(url) =
        endpoint.or_else(|| shared.text("AWS_EC2_METADATA_SERVICE_ENDPOINT", ENDPOINT))
    {
        client = client
            .endpoint(url)
            .map_err(|error| SetupError::invalid(ENDPOINT, error))?;
    }
    let mode = service.endpoint_mode.map(str::to_owned);
    if let Some(mode) = mode.or_else(|| shared.text("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", MODE))
    {
        client = client.endpoint_mode(
            mode.parse()
                .map_err(|error| SetupError::invalid(MODE, error))?,
        );
    }
    let provider = ImdsCredentialsProvider::builder()
        .configure(providers)
        .imds_client(client.build());
    Ok(SharedCredentialsProvider::new(provider.build()))
}

#[derive(Clone)]
pub(crate) enum WebIdentityToken {
    Text(String),
    /// Read for each renewal, because its token is rotated.
    File(PathBuf),
}

/// Exchanges the token for a role's credentials, whenever the SDK needs new ones.
pub(crate) fn web_identity(
    request: AssumeRoleWithWebIdentityFluentBuilder,
    token: WebIdentityToken,
) -> SharedCredentialsProvider {
    SharedCredentialsProvider::new(provide_credentials_fn(move || {
        let request = request.clone();
        let token = token.clone();
        async move {
            let text = match token {
                WebIdentityToken::Text(text) => text,
                WebIdentityToken::File(path) => {
                    std::fs::read_to_string(path).map_err(CredentialsError::provider_error)?
                }
            };
            let response = request.web_identity_token(text.trim()).send().await;
            from_sts(
                response
                    .map_err(CredentialsError::provider_error)?
                    .credentials,
            )
        }
    }))
}

/// The name under which a role is assumed.
pub(crate) fn session_name(given: Option<&str>) -> String {
    match given {
        Some(name) => name.to_owned(),
        None => format!("planwalk-{}", chrono::Utc::now().timestamp_millis()),
    }
}

pub(crate) fn from_sts(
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

/// Says `absent` where the SDK would say only that a provider "was not enabled".
fn explained(
    provider: impl ProvideCredentials + 'static,
    absent: String,
) -> SharedCredentialsProvider {
    let provider = SharedCredentialsProvider::new(provider);
    SharedCredentialsProvider::new(provide_credentials_fn(move || {
        let provider = provider.clone();
        let absent = absent.clone();
        async move {
            provider
                .provide_credentials()
                .await
                .map_err(|error| match error {
                    CredentialsError::CredentialsNotLoaded(_) => {
                        CredentialsError::invalid_configuration(absent)
                    }
                    other => other,
                })
        }
    }))
}
