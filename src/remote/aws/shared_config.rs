//! The settings that all AWS tools share: `AWS_*` variables, and the profiles in `~/.aws`.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use aws_config::profile::ProfileSet;
use aws_runtime::env_config::EnvConfigValue;
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use planwalk_lang::system::Environment;

use super::AwsSettings;

pub(super) struct SharedConfig {
    pub files: EnvConfigFiles,
    pub profile_name: String,
    variables: HashMap<String, String>,
    /// `None` if the files are invalid, which the SDK reports if it needs their credentials.
    profiles: Option<ProfileSet>,
}

impl SharedConfig {
    pub(crate) async fn load(settings: &AwsSettings<'_>) -> Self {
        let environment = settings.environment;
        let variables: HashMap<String, String> = environment
            .variables()
            .filter(|(name, value)| name.starts_with("AWS_") && !value.is_empty())
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect();
        let profile_name = settings
            .profile
            .or(environment.get("AWS_PROFILE"))
            .unwrap_or("default")
            .to_owned();
        let files = profile_files(settings);
        let profiles = aws_config::profile::load(
            &Default::default(),
            &variables.clone().into(),
            &files,
            Some(profile_name.clone().into()),
        )
        .await;
        SharedConfig {
            files,
            profile_name,
            variables,
            profiles: profiles.ok(),
        }
    }

    /// A variable's value, or else the profile's.
    pub(crate) fn text(&self, variable: &'static str, profile_key: &'static str) -> Option<String> {
        self.look_up(EnvConfigValue::new().env(variable).profile(profile_key))
    }

    /// `AWS_DEFAULT_REGION`, or else the first region along the profile's chain of `source_profile`.
    pub(crate) fn region(&self) -> Option<String> {
        if let Some(region) = self.variables.get("AWS_DEFAULT_REGION") {
            return Some(region.clone());
        }
        let profiles = self.profiles.as_ref()?;
        let mut name = self.profile_name.as_str();
        let mut visited = HashSet::new();
        while visited.insert(name) {
            let profile = profiles.get_profile(name)?;
            if let Some(region) = profile.get("region") {
                return Some(region.to_owned());
            }
            name = profile.get("source_profile")?;
        }
        None
    }

    pub(crate) fn flag(&self, variable: &'static str, profile_key: &'static str) -> Option<bool> {
        Some(
            self.text(variable, profile_key)?
                .eq_ignore_ascii_case("true"),
        )
    }

    /// The endpoint that is set for this service, or else for all services.
    pub(crate) fn endpoint(&self, service: &'static str) -> Option<String> {
        if self.flag(
            "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
            "ignore_configured_endpoint_urls",
        ) == Some(true)
        {
            return None;
        }
        self.look_up(
            EnvConfigValue::new()
                .env("AWS_ENDPOINT_URL")
                .profile("endpoint_url")
                .service_id(service),
        )
    }

    fn look_up(&self, setting: EnvConfigValue<'_>) -> Option<String> {
        let variables = self.variables.clone().into();
        let (value, _source) = setting.load(&variables, self.profiles.as_ref())?;
        Some(value.into_owned())
    }
}

fn profile_files(settings: &AwsSettings<'_>) -> EnvConfigFiles {
    let kinds = [
        (
            EnvConfigFileKind::Config,
            &settings.config_files,
            "AWS_CONFIG_FILE",
            "~/.aws/config",
        ),
        (
            EnvConfigFileKind::Credentials,
            &settings.credentials_files,
            "AWS_SHARED_CREDENTIALS_FILE",
            "~/.aws/credentials",
        ),
    ];
    let mut builder = EnvConfigFiles::builder();
    // Later files win, and a file that the block names wins over a default one.
    for (kind, named, variable, default) in kinds {
        if named.is_empty() {
            let path = settings.environment.get(variable).unwrap_or(default);
            // A default file need not exist.
            let text = std::fs::read_to_string(resolve(settings.environment, path));
            builder = builder.with_contents(kind, text.unwrap_or_default());
        }
    }
    for (kind, named, ..) in kinds {
        for path in named {
            builder = builder.with_file(kind, resolve(settings.environment, path));
        }
    }
    builder.build()
}

fn resolve(environment: &Environment, path: &str) -> PathBuf {
    crate::project_path::ProjectPath::expanding_home(environment, path).to_path_buf()
}
