//! Checks the OpenPGP signature on a release's list of checksums.

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey};
use pgp::types::KeyDetails;

use crate::install::error::{Context, Error, Result, fail};

/// Returns the id of the key, among the ASCII-armoured `keys`, that signed `document`.
pub(super) fn verify(document: &[u8], signature: &[u8], keys: &[&str]) -> Result<String> {
    let (signature, _) = DetachedSignature::from_reader_single(signature).context(
        Error::Verification,
        "cannot read the signature on the checksums",
    )?;
    let mut unreadable = String::new();
    for armour in keys {
        match read_keys(armour) {
            Ok(keys) => {
                if let Some(key) = keys.iter().find(|key| signed(key, &signature, document)) {
                    return Ok(hex::encode_upper(key.legacy_key_id()));
                }
            }
            Err(error) => unreadable = format!(" (one of its keys cannot be read: {error})"),
        }
    }
    fail!(
        Verification,
        "the checksums are not signed by any key that the registry lists{unreadable}"
    )
}

fn read_keys(armour: &str) -> pgp::errors::Result<Vec<SignedPublicKey>> {
    SignedPublicKey::from_string_many(armour)?.0.collect()
}

fn signed(key: &SignedPublicKey, signature: &DetachedSignature, document: &[u8]) -> bool {
    signature.verify(key, document).is_ok()
        || key.public_subkeys.iter().any(|subkey| {
            signature.verify(subkey, document).is_ok()
                && subkey.verify_bindings(&key.primary_key).is_ok()
        })
}
