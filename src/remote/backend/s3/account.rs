//! The AWS configuration that the backend's arguments ask for: region, retries, credentials.

use aws_config::ecs::EcsCredentialsProvider;
use aws_config::environment::EnvironmentVariableCredentialsProvider;
use aws_config::imds::credentials::ImdsCredentialsProvider;
use aws_config::meta::credentials::CredentialsProviderChain;
use aws_config::meta::region::ProvideRegion;
use aws_config::profile::{ProfileFileCredentialsProvider, ProfileFileRegionProvider};
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::web_identity_token::WebIdentityTokenCredentialsProvider;
use aws_config::{BehaviorVersion, Region, SdkConfig, imds};
use aws_credential_types::Credentials;
use aws_credential_types::credential_fn::provide_credentials_fn;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};

use super::{failed, roles, transport};
use crate::backend::Result;
use crate::backend::settings::Arguments;
use planwalk_lang::diag::Diagnostic;

pub async fn configure(arguments: &Arguments<'_>) -> Result<SdkConfig> {
    if arguments
        .object("endpoints")
        .is_some_and(|endpoints| endpoints.text("sso", &[]).is_some())
    {
        return Err(arguments.invalid(
            "endpoints",
            "its `sso` is not supported; set AWS_ENDPOINT_URL_SSO instead",
        ));
    }
    let (http, files) = (transport::client(arguments)?, profile_files(arguments));
    let profile = arguments
        .text("profile", &["AWS_PROFILE"])
        .unwrap_or("default");
    let region = match arguments.text("region", &["AWS_REGION", "AWS_DEFAULT_REGION"]) {
        Some(region) => Some(Region::new(region.to_owned())),
        None => {
            ProvideRegion::region(
                &ProfileFileRegionProvider::builder()
                    .profile_name(profile)
                    .profile_files(files.clone())
                    .build(),
            )
            .await
        }
    };
    let region = region.ok_or_else(|| arguments.missing("region", &["AWS_REGION"]))?;
    let providers = ProviderConfig::without_region()
        .with_region(Some(region.clone()))
        .with_behavior_version(Some(BehaviorVersion::latest()))
        .with_http_client(http.clone());

    let mut loader = aws_config::defaults(BehaviorVersion::latest())
        .region(region)
        .http_client(http)
        .retry_config(retries(arguments)?)
        .credentials_provider(base_credentials(
            arguments,
            &providers,
            profile,
            files.clone(),
        )?)
        .profile_name(profile)
        .profile_files(files);
    if let Some(fips) = arguments.flag("use_fips_endpoint", &[]) {
        loader = loader.use_fips(fips);
    }
    if let Some(dual_stack) = arguments.flag("use_dualstack_endpoint", &[]) {
        loader = loader.use_dual_stack(dual_stack);
    }
    let mut config = loader.load().await;

    if let Some(role) = arguments.object("assume_role_with_web_identity") {
        let credentials = roles::with_web_identity(&role, &sts(arguments, &config))?;
        config = config
            .into_builder()
            .credentials_provider(credentials)
            .build();
    }
    if let Some(role) = arguments.object("assume_role") {
        let credentials = roles::assumed(&role, &sts(arguments, &config))?;
        config = config
            .into_builder()
            .credentials_provider(credentials)
            .build();
    }
    check_account(arguments, &config).await?;
    Ok(config)
}

/// A service's custom endpoint. The SDK itself honours `AWS_ENDPOINT_URL` and its variants.
pub fn endpoint(
    arguments: &Arguments<'_>,
    service: &str,
    old_argument: &str,
    old_variable: &str,
) -> Option<String> {
    let current = arguments
        .object("endpoints")
        .and_then(|endpoints| endpoints.text(service, &[]));
    let url = current.or_else(|| arguments.text(old_argument, &[old_variable]))?;
    Some(if url.contains("://") {
        url.to_owned()
    } else {
        format!("https://{url}")
    })
}

fn sts(arguments: &Arguments<'_>, config: &SdkConfig) -> aws_sdk_sts::Client {
    let mut builder = aws_sdk_sts::config::Builder::from(config);
    if let Some(url) = endpoint(arguments, "sts", "sts_endpoint", "AWS_STS_ENDPOINT") {
        builder = builder.endpoint_url(url);
    }
    if let Some(region) = arguments.text("sts_region", &[]) {
        builder = builder.region(Region::new(region.to_owned()));
    }
    aws_sdk_sts::Client::from_conf(builder.build())
}

fn retries(arguments: &Arguments<'_>) -> Result<RetryConfig> {
    let config = match arguments.text("retry_mode", &["AWS_RETRY_MODE"]) {
        None | Some("standard" | "legacy") => RetryConfig::standard(),
        Some("adaptive") => RetryConfig::adaptive(),
        Some(_) => return Err(arguments.invalid("retry_mode", "it must be standard or adaptive")),
    };
    let from_variable = || arguments.variable(&["AWS_MAX_ATTEMPTS"])?.parse().ok();
    let attempts = arguments
        .count("max_retries", &[])?
        .map(|retries| retries.saturating_add(1))
        .or_else(from_variable);
    Ok(config.with_max_attempts(attempts.unwrap_or(6).clamp(1, 100) as u32))
}

fn profile_files(arguments: &Arguments<'_>) -> EnvConfigFiles {
    let configs = arguments.texts("shared_config_files");
    let mut credentials = arguments.texts("shared_credentials_files");
    credentials.extend(arguments.text("shared_credentials_file", &[]));
    let builder = EnvConfigFiles::builder()
        .include_default_config_file(configs.is_empty())
        .include_default_credentials_file(credentials.is_empty());
    let configs = configs
        .into_iter()
        .map(|path| (EnvConfigFileKind::Config, path));
    let files = configs.chain(
        credentials
            .into_iter()
            .map(|path| (EnvConfigFileKind::Credentials, path)),
    );
    files
        .fold(builder, |builder, (kind, path)| {
            builder.with_file(kind, arguments.expand_home(path).to_path_buf())
        })
        .build()
}

/// Keys in the block, else its profile, else the SDK's usual sources in their usual order.
fn base_credentials(
    arguments: &Arguments<'_>,
    providers: &ProviderConfig,
    profile: &str,
    files: EnvConfigFiles,
) -> Result<SharedCredentialsProvider> {
    if let Some(key) = arguments.text("access_key", &[]) {
        let (secret, token) = (
            arguments.required("secret_key", &[])?,
            arguments.text("token", &[]),
        );
        return Ok(SharedCredentialsProvider::new(Credentials::new(
            key,
            secret,
            token.map(str::to_owned),
            None,
            "backend",
        )));
    }
    let from_profile = ProfileFileCredentialsProvider::builder()
        .configure(providers)
        .profile_files(files);
    if arguments.text("profile", &[]).is_some() {
        let absent = format!("the shared files have no credentials for the profile {profile:?}");
        return Ok(explained(
            from_profile.profile_name(profile).build(),
            absent,
        ));
    }
    let mut chain = CredentialsProviderChain::first_try(
        "Environment",
        EnvironmentVariableCredentialsProvider::new(),
    )
    .or_else("Profile", from_profile.build())
    .or_else(
        "WebIdentityToken",
        WebIdentityTokenCredentialsProvider::builder()
            .configure(providers)
            .build(),
    )
    .or_else(
        "EcsContainer",
        EcsCredentialsProvider::builder()
            .configure(providers)
            .build(),
    );
    if !arguments.enabled("skip_metadata_api_check", &[]) {
        let mut client = imds::Client::builder().configure(providers);
        if let Some(url) = arguments.text("ec2_metadata_service_endpoint", &["AWS_METADATA_URL"]) {
            client = client
                .endpoint(url)
                .map_err(|error| arguments.invalid("ec2_metadata_service_endpoint", error))?;
        }
        if let Some(mode) = arguments.text("ec2_metadata_service_endpoint_mode", &[]) {
            client =
                client.endpoint_mode(mode.parse().map_err(|error| {
                    arguments.invalid("ec2_metadata_service_endpoint_mode", error)
                })?);
        }
        let instance = ImdsCredentialsProvider::builder()
            .configure(providers)
            .imds_client(client.build());
        chain = chain.or_else("Ec2InstanceMetadata", instance.build());
    }
    Ok(explained(
        chain,
        "no AWS credentials were found; set a profile or AWS_ACCESS_KEY_ID".into(),
    ))
}

/// Says `absent` where the SDK would say only that a provider "was not enabled".
fn explained(
    provider: impl ProvideCredentials + 'static,
    absent: String,
) -> SharedCredentialsProvider {
    let provider = SharedCredentialsProvider::new(provider);
    SharedCredentialsProvider::new(provide_credentials_fn(move || {
        let (provider, absent) = (provider.clone(), absent.clone());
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

/// The only use of the caller's identity: bad credentials show at the first request anyway.
async fn check_account(arguments: &Arguments<'_>, config: &SdkConfig) -> Result<()> {
    let (allowed, forbidden) = (
        arguments.texts("allowed_account_ids"),
        arguments.texts("forbidden_account_ids"),
    );
    if allowed.is_empty() && forbidden.is_empty() {
        return Ok(());
    }
    let identity = sts(arguments, config).get_caller_identity().send().await;
    let identity =
        identity.map_err(|error| failed("Cannot find out the AWS account", "STS", &error))?;
    let account = identity.account().unwrap_or_default();
    if forbidden.contains(&account) || !(allowed.is_empty() || allowed.contains(&account)) {
        return Err(
            Diagnostic::error(format!("The AWS account {account} is not allowed"))
                .detail("The backend's allowed_account_ids or forbidden_account_ids rule it out."),
        );
    }
    Ok(())
}
