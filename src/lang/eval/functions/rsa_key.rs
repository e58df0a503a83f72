//! The RSA private keys that `rsadecrypt` takes: PKCS #1, PKCS #8 and OpenSSH's own format.

use base64::prelude::{BASE64_STANDARD, Engine};
use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::pkcs8::DecodePrivateKey;
use rsa::{BoxedUint, PrivateKey};

pub(super) fn from_pem(text: &str) -> Option<PrivateKey> {
    let pem = text[text.find("-----BEGIN")?..].trim_end();
    if let Some(rest) = pem.strip_prefix("-----BEGIN OPENSSH PRIVATE KEY-----") {
        let (body, _) = rest.split_once("-----END OPENSSH PRIVATE KEY-----")?;
        let body: String = body.split_whitespace().collect();
        return from_openssh(&BASE64_STANDARD.decode(body).ok()?);
    }
    PrivateKey::from_pkcs1_pem(pem)
        .or_else(|_| PrivateKey::from_pkcs8_pem(pem))
        .ok()
}

/// Reading these few fields here keeps an SSH library out of this crate's build.
fn from_openssh(bytes: &[u8]) -> Option<PrivateKey> {
    let mut file = Fields(bytes.strip_prefix(b"openssh-key-v1\0")?);
    let cipher = file.string()?;
    let _key_derivation = (file.string()?, file.string()?);
    let key_count = file.number()?;
    let _public_key = file.string()?;
    if cipher != b"none" || key_count != 1 {
        return None;
    }

    let mut key = Fields(file.string()?);
    let check_numbers = (key.number()?, key.number()?);
    if check_numbers.0 != check_numbers.1 || key.string()? != b"ssh-rsa" {
        return None;
    }
    let modulus = key.integer()?;
    let public_exponent = key.integer()?;
    let private_exponent = key.integer()?;
    let _coefficient = key.integer()?;
    let primes = vec![key.integer()?, key.integer()?];
    PrivateKey::from_components(modulus, public_exponent, private_exponent, primes).ok()
}

/// The data types of RFC 4251, section 5.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn number(&mut self) -> Option<u32> {
        let (number, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(u32::from_be_bytes(*number))
    }

    fn string(&mut self) -> Option<&'a [u8]> {
        let length = self.number()? as usize;
        self.0.split_off(..length)
    }

    fn integer(&mut self) -> Option<BoxedUint> {
        let bytes = self.string()?;
        // A leading zero only keeps the number positive.
        let bytes = bytes.strip_prefix(&[0]).unwrap_or(bytes);
        Some(BoxedUint::from_be_slice_vartime(bytes))
    }
}
