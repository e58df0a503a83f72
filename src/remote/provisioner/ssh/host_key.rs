//! Checks a server's identity against the connection's `host_key`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use russh::Preferred;
use russh::keys::{Algorithm, HashAlg, PublicKey, PublicKeyOrCertificate, ssh_key};

/// Public keys, one a line: each is the host's own, or that of an authority that certifies it.
///
/// Nothing says which, and a server shows only one proof per connection. So connections ask for a
/// plain key and for a certificate by turns, until one is accepted.
#[derive(Clone)]
pub(super) struct HostKeys {
    keys: Vec<PublicKey>,
    certificates_turn: Arc<AtomicBool>,
}

impl HostKeys {
    pub(super) fn parse(text: &str) -> ssh_key::Result<HostKeys> {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let keys = lines
            .map(PublicKey::from_openssh)
            .collect::<Result<_, _>>()?;
        Ok(HostKeys {
            keys,
            certificates_turn: Arc::default(),
        })
    }

    pub(super) fn wants_certificate(&self) -> bool {
        self.certificates_turn.load(Ordering::Relaxed)
    }

    /// A server holds several keys and shows one, so ask first for the kinds that we can recognise.
    pub(super) fn preferred(&self) -> Preferred {
        let known = |algorithm: &Algorithm| {
            self.keys
                .iter()
                .any(|key| match (key.algorithm(), algorithm) {
                    (Algorithm::Rsa { .. }, Algorithm::Rsa { .. }) => true,
                    (ours, theirs) => ours == *theirs,
                })
        };
        let mut algorithms = Preferred::DEFAULT.key.to_vec();
        algorithms.sort_by_key(|algorithm| !known(algorithm));
        let certified = if self.wants_certificate() {
            algorithms.clone()
        } else {
            Vec::new()
        };
        Preferred {
            key: algorithms.into(),
            host_key_certificates: certified.into(),
            ..Preferred::DEFAULT
        }
    }

    pub(super) fn accept(&self, host: &str, shown: &PublicKeyOrCertificate) -> bool {
        let accepted = self.is_trusted(host, shown);
        self.certificates_turn
            .fetch_xor(!accepted, Ordering::Relaxed);
        accepted
    }

    fn is_trusted(&self, host: &str, shown: &PublicKeyOrCertificate) -> bool {
        let pinned = |shown| self.keys.iter().any(|key| key.key_data() == shown);
        match shown {
            PublicKeyOrCertificate::PublicKey { key, .. } => pinned(key.key_data()),
            PublicKeyOrCertificate::Certificate(certificate) => {
                let authorities: Vec<_> = self
                    .keys
                    .iter()
                    .map(|key| key.fingerprint(HashAlg::Sha256))
                    .collect();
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
