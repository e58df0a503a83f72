//! Which requests go through a proxy.

use planwalk_lang::system::Environment;
use reqwest::{ClientBuilder, NoProxy, Proxy};

use super::Failure;

/// This machine and the clouds' credential services, which a proxy could not reach for us.
const NEVER_PROXIED: &str =
    "localhost,127.0.0.0/8,::1,169.254.0.0/16,fd00:ec2::/32,metadata.google.internal";

/// Values that take the place of the variables with the same names.
#[derive(Clone, Default)]
pub(crate) struct ProxySettings {
    pub http_proxy: Option<String>,
    pub https_proxy: Option<String>,
    pub no_proxy: Option<String>,
}

impl ProxySettings {
    pub(super) fn configure(
        &self,
        builder: ClientBuilder,
        environment: &Environment,
    ) -> Result<ClientBuilder, Failure> {
        let variable = |name: &str| {
            environment
                .get(&name.to_uppercase())
                .or(environment.get(name))
        };
        // ALL_PROXY often names a SOCKS proxy for other programs, and this client speaks no SOCKS.
        let fallback = variable("all_proxy").filter(|url| !url.starts_with("socks"));
        let exceptions = self.no_proxy.as_deref().or(variable("no_proxy"));
        let direct = NoProxy::from_string(&format!(
            "{NEVER_PROXIED},{}",
            exceptions.unwrap_or_default()
        ));
        // The URL is left out of the message because it may hold a password.
        let invalid = |name: &str| Failure::Setup(format!("{name} is not a URL"));

        // `no_proxy` stops reqwest from reading the process's variables.
        let mut builder = builder.no_proxy();
        if let Some(url) = self
            .http_proxy
            .as_deref()
            .or(variable("http_proxy"))
            .or(fallback)
        {
            let proxy = Proxy::http(url).map_err(|_| invalid("http_proxy"))?;
            builder = builder.proxy(proxy.no_proxy(direct.clone()));
        }
        if let Some(url) = self
            .https_proxy
            .as_deref()
            .or(variable("https_proxy"))
            .or(fallback)
        {
            let proxy = Proxy::https(url).map_err(|_| invalid("https_proxy"))?;
            builder = builder.proxy(proxy.no_proxy(direct));
        }
        Ok(builder)
    }
}
