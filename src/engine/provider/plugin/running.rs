//! The providers that `TF_REATTACH_PROVIDERS` names. Somebody else has started them, such as a
//! debugger or a provider's own tests, and will end them.

use std::collections::BTreeMap;

use planwalk_lang::addr::Provider;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::Environment;
use planwalk_proto::Protocol;
use serde_json::{Map, Value as Json};

use super::Source;
use super::endpoint::Endpoint;

const VARIABLE: &str = "TF_REATTACH_PROVIDERS";

#[derive(Default)]
pub struct RunningProviders(BTreeMap<Provider, Endpoint>);

impl RunningProviders {
    /// A provider of either public registry is taken for that of both, so that it is used whichever
    /// of them the directory means.
    pub fn from_environment(environment: &Environment) -> Result<Self, Diagnostic> {
        let Some(text) = environment.get(VARIABLE) else {
            return Ok(Self::default());
        };
        let invalid = |detail: String| {
            Diagnostic::error(format!("Invalid {VARIABLE}"))
                .detail(detail)
                .help("Set it to what the provider prints when it is started with -debug, or unset it.")
        };
        let entries: Option<Map<String, Json>> = serde_json::from_str(text)
            .map_err(|error| invalid(format!("It is not a JSON object: {error}.")))?;
        let mut endpoints = BTreeMap::new();
        for (key, entry) in entries.unwrap_or_default() {
            let provider =
                Provider::from_source(&key.to_lowercase(), |_, _| Provider::TERRAFORM_HOST)
                    .ok_or_else(|| invalid(format!("{key:?} is not a provider's source.")))?;
            let endpoint = endpoint(&entry, environment)
                .map_err(|problem| invalid(format!("The entry for {key:?} {problem}.")))?;
            if provider.has_default_host() {
                for host in [Provider::TERRAFORM_HOST, Provider::OPENTOFU_HOST] {
                    let alias = Provider {
                        host: host.into(),
                        ..provider.clone()
                    };
                    endpoints.entry(alias).or_insert_with(|| endpoint.clone());
                }
            }
            endpoints.insert(provider, endpoint);
        }
        Ok(Self(endpoints))
    }

    pub fn contains(&self, provider: &Provider) -> bool {
        self.0.contains_key(provider)
    }

    pub(in crate::provider) fn into_sources(self) -> impl Iterator<Item = (Provider, Source)> {
        let endpoints = self.0.into_iter();
        endpoints.map(|(provider, endpoint)| (provider, Source::Running(endpoint)))
    }
}

/// `Pid` and `Test` are not read: they tell whether to end the process, which planwalk never does.
fn endpoint(entry: &Json, environment: &Environment) -> Result<Endpoint, String> {
    if *field(entry, "Protocol") != "grpc" {
        return Err("does not have \"grpc\" for its Protocol".to_owned());
    }
    let version = field(entry, "ProtocolVersion");
    // Providers from before protocol 6 give no version.
    let number = if version.is_null() || *version == 0 {
        Some(5)
    } else {
        version.as_u64().and_then(|number| number.try_into().ok())
    };
    let protocol = number.and_then(Protocol::from_number).ok_or_else(|| {
        format!("asks for plugin protocol {version}, and planwalk speaks 5 and 6")
    })?;
    let address = field(entry, "Addr");
    let network = field(address, "Network").as_str();
    match (network, field(address, "String").as_str()) {
        (Some("unix"), Some(path)) => Ok(Endpoint::unix(protocol, environment.path(path))),
        (Some("tcp"), Some(address)) => Ok(Endpoint::tcp(protocol, address)),
        _ => Err(
            "needs an Addr with a String, and with \"unix\" or \"tcp\" for its Network".to_owned(),
        ),
    }
}

/// Null where there is none. As in Go, the case of the name does not matter.
fn field<'a>(object: &'a Json, name: &str) -> &'a Json {
    let mut fields = object.as_object().into_iter().flatten();
    let found = fields.find(|(key, _)| key.eq_ignore_ascii_case(name));
    found.map_or(&Json::Null, |(_, value)| value)
}
