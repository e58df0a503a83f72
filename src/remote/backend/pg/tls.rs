//! libpq's `sslmode`, which ranges from mere encryption to a full check of the server.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
pub(crate) use tokio_postgres_rustls::MakeRustlsConnect as Connector;

use super::connection::Parameters;
use crate::http::system_roots;
use planwalk_lang::system::Environment;

/// Takes the `ssl*` parameters out of `parameters`.
pub(crate) fn configure(
    parameters: &mut Parameters,
    environment: &Environment,
) -> Result<(SslMode, Connector), String> {
    let [mode, root, certificate, key] =
        ["sslmode", "sslrootcert", "sslcert", "sslkey"].map(|name| parameters.remove(name));
    // Terraform's driver requires TLS unless told otherwise, where libpq only prefers it.
    let (mode, check) = match mode.as_deref().unwrap_or("require") {
        "disable" => (SslMode::Disable, Check::Nothing),
        "allow" | "prefer" => (SslMode::Prefer, Check::Nothing),
        "require" if root.is_none() => (SslMode::Require, Check::Nothing),
        "require" | "verify-ca" => (
            SslMode::Require,
            Check::Chain(roots(root.as_deref(), environment)?),
        ),
        "verify-full" => (
            SslMode::Require,
            Check::ChainAndName(roots(root.as_deref(), environment)?),
        ),
        other => return Err(format!("the sslmode {other:?} is unknown")),
    };
    let provider = Arc::new(crypto::aws_lc_rs::default_provider());
    let verifier = Verifier {
        check,
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?;
    let builder = builder
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let config = match (certificate, key) {
        (Some(certificate), Some(key)) => {
            let key = PrivateKeyDer::from_pem_file(environment.path(&key))
                .map_err(|error| format!("{key}: {error}"))?;
            builder
                .with_client_auth_cert(certificates(&certificate, environment)?, key)
                .map_err(|error| error.to_string())?
        }
        (None, None) => builder.with_no_client_auth(),
        _ => return Err("sslcert and sslkey go together".into()),
    };
    Ok((mode, Connector::new(config)))
}

fn certificates(
    path: &str,
    environment: &Environment,
) -> Result<Vec<CertificateDer<'static>>, String> {
    CertificateDer::pem_file_iter(environment.path(path))
        .and_then(Iterator::collect)
        .map_err(|error| format!("{path}: {error}"))
}

fn roots(file: Option<&str>, environment: &Environment) -> Result<RootCertStore, String> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match file {
        None | Some("system") => system_roots(environment),
        Some(path) => certificates(path, environment)?,
    });
    Ok(roots)
}

/// What is checked about the server's certificate.
#[derive(Debug)]
enum Check {
    Nothing,
    Chain(RootCertStore),
    ChainAndName(RootCertStore),
}

#[derive(Debug)]
struct Verifier {
    check: Check,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Check::Chain(roots) | Check::ChainAndName(roots) = &self.check {
            let certificate = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(
                &certificate,
                roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
            if matches!(self.check, Check::ChainAndName(_)) {
                verify_server_name(&certificate, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
