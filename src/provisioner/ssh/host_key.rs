//! Checks a server's identity against the connection's `host_key`.

use russh::Preferred;
use russh::keys::{Algorithm, HashAlg, PublicKey, PublicKeyOrCertificate, ssh_key};

/// Public keys, one a line: each is the host's own, or that of an authority that certifies it.
#[derive(Clone)]
pub(super) struct HostKeys(Vec<PublicKey>);

impl HostKeys {
    pub(super) fn parse(text: &str) -> ssh_key::Result<HostKeys> {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        lines.map(PublicKey::from_openssh).collect::<Result<_, _>>().map(HostKeys)
    }

    /// A server holds several keys and shows one, so ask first for the kinds that we can recognise.
    pub(super) fn preferred(&self) -> Preferred {
        let known = |algorithm: &Algorithm| {
            self.0.iter().any(|key| match (key.algorithm(), algorithm) {
                (Algorithm::Rsa { .. }, Algorithm::Rsa { .. }) => true,
                (ours, theirs) => ours == *theirs,
            })
        };
        let mut algorithms = Preferred::DEFAULT.key.to_vec();
        algorithms.sort_by_key(|algorithm| !known(algorithm));
        Preferred {
            key: algorithms.clone().into(),
            host_key_certificates: algorithms.into(),
            ..Preferred::DEFAULT
        }
    }

    pub(super) fn accept(&self, host: &str, shown: &PublicKeyOrCertificate) -> bool {
        let pinned = |shown| self.0.iter().any(|key| key.key_data() == shown);
        match shown {
            PublicKeyOrCertificate::PublicKey { key, .. } => pinned(key.key_data()),
            PublicKeyOrCertificate::Certificate(certificate) => {
                let authorities: Vec<_> =
                    self.0.iter().map(|key| key.fingerprint(HashAlg::Sha256)).collect();
                let names = certificate.valid_principals();
                pinned(certificate.public_key())
                    || certificate.cert_type().is_host()
                        && certificate.critical_options().is_empty()
                        && certificate.validate(&authorities).is_ok()
                        && (names.is_empty() || names.iter().any(|name| name == host))
            }
        }
    }
}
