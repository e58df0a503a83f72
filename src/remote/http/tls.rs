//! Which servers' certificates are trusted.

use planwalk_lang::system::Environment;
use reqwest::{Certificate, ClientBuilder};
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls_native_certs::{load_certs_from_paths, load_native_certs};

use super::Failure;
use crate::causes::causes;

#[derive(Clone, Default)]
pub(crate) enum Trust {
    /// The system's authorities, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
    #[default]
    System,
    SystemAnd(Vec<Certificate>),
    Only(Vec<Certificate>),
    /// Encrypts without checking who the server is.
    Anyone,
}

impl Trust {
    pub(super) fn configure(
        &self,
        builder: ClientBuilder,
        environment: &Environment,
    ) -> Result<ClientBuilder, Failure> {
        let mut authorities = match self {
            Trust::Anyone => return Ok(builder.tls_danger_accept_invalid_certs(true)),
            Trust::Only(authorities) => return Ok(builder.tls_certs_only(authorities.clone())),
            Trust::System => Vec::new(),
            Trust::SystemAnd(authorities) => authorities.clone(),
        };
        let Some(named) = named_roots(environment) else {
            return Ok(builder.tls_certs_merge(authorities));
        };
        if named.is_empty() && authorities.is_empty() {
            return Err(Failure::Setup(
                "no certificate could be read from SSL_CERT_FILE or SSL_CERT_DIR".to_owned(),
            ));
        }
        for root in named {
            authorities.push(
                Certificate::from_der(&root).map_err(|error| Failure::Setup(causes(&error)))?,
            );
        }
        // The variables replace the system's files, as in OpenSSL, but not macOS's keychain.
        Ok(if cfg!(target_os = "macos") {
            builder.tls_certs_merge(authorities)
        } else {
            builder.tls_certs_only(authorities)
        })
    }
}

/// The authorities of [`Trust::System`], for TLS connections that do not carry HTTP.
pub(crate) fn system_roots(environment: &Environment) -> Vec<CertificateDer<'static>> {
    named_roots(environment).unwrap_or_else(|| load_native_certs().certs)
}

/// The usable certificates in `SSL_CERT_FILE` and `SSL_CERT_DIR`. `None` if neither is set.
fn named_roots(environment: &Environment) -> Option<Vec<CertificateDer<'static>>> {
    let mut loaded = Vec::new();
    if let Some(file) = environment.get("SSL_CERT_FILE") {
        loaded.push(load_certs_from_paths(Some(&environment.path(file)), None));
    }
    for directory in environment
        .get("SSL_CERT_DIR")
        .unwrap_or_default()
        .split(':')
    {
        if !directory.is_empty() {
            loaded.push(load_certs_from_paths(
                None,
                Some(&environment.path(directory)),
            ));
        }
    }
    if loaded.is_empty() {
        return None;
    }
    let mut roots = Vec::new();
    for result in loaded {
        for error in result.errors {
            tracing::warn!("a trusted certificate cannot be read: {error}");
        }
        roots.extend(result.certs);
    }
    // Bundles often hold a few certificates that rustls rejects, which must not spoil the rest.
    roots.retain(|root| RootCertStore::empty().add(root.clone()).is_ok());
    Some(roots)
}
