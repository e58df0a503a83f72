//! Hashes, UUIDs and decryption.

use std::io::{BufRead, BufReader};

use md5::Md5;
use rsa::Pkcs1v15Encrypt;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use uuid::Uuid;

use super::encoding::{from_base64, to_base64, utf8};
use super::function::{Arguments, CallError, CallResult, Function, number, string};
use super::{files, rsa_key};
use crate::value::{Type, Value};

const DEFAULT_BCRYPT_COST: i64 = 10;

pub(super) fn functions() -> Vec<Function> {
    let of_text = |name, body| Function::new(name, [string("str")], Type::String, body);
    let of_file =
        |name, body| Function::new(name, [string("path")], Type::String, body).reading_files();
    vec![
        of_text("md5", |args| Ok(to_hex(Md5::digest(args.text(0)))))
            .about("The MD5 hash of a string, in hexadecimal."),
        of_text("sha1", |args| Ok(to_hex(Sha1::digest(args.text(0)))))
            .about("The SHA-1 hash of a string, in hexadecimal."),
        of_text("sha256", |args| Ok(to_hex(Sha256::digest(args.text(0)))))
            .about("The SHA-256 hash of a string, in hexadecimal."),
        of_text("sha512", |args| Ok(to_hex(Sha512::digest(args.text(0)))))
            .about("The SHA-512 hash of a string, in hexadecimal."),
        of_text("base64sha256", |args| {
            Ok(to_base64(Sha256::digest(args.text(0))))
        })
        .about("The SHA-256 hash of a string, in Base64."),
        of_text("base64sha512", |args| {
            Ok(to_base64(Sha512::digest(args.text(0))))
        })
        .about("The SHA-512 hash of a string, in Base64."),
        of_file("filemd5", |args| hash_file::<Md5>(args).map(to_hex))
            .about("The MD5 hash of a file, in hexadecimal."),
        of_file("filesha1", |args| hash_file::<Sha1>(args).map(to_hex))
            .about("The SHA-1 hash of a file, in hexadecimal."),
        of_file("filesha256", |args| hash_file::<Sha256>(args).map(to_hex))
            .about("The SHA-256 hash of a file, in hexadecimal."),
        of_file("filesha512", |args| hash_file::<Sha512>(args).map(to_hex))
            .about("The SHA-512 hash of a file, in hexadecimal."),
        of_file("filebase64sha256", |args| {
            hash_file::<Sha256>(args).map(to_base64)
        })
        .about("The SHA-256 hash of a file, in Base64."),
        of_file("filebase64sha512", |args| {
            hash_file::<Sha512>(args).map(to_base64)
        })
        .about("The SHA-512 hash of a file, in Base64."),
        of_text("bcrypt", bcrypt)
            .and_any_number_of(number("cost"))
            .impure()
            .about("A salted bcrypt hash, which differs at each apply."),
        Function::new("uuid", [], Type::String, |args| {
            args.function_context()
                .once_applying(|| Ok(Uuid::new_v4().to_string().into()))
        })
        .impure()
        .about("A random UUID, which differs at each apply."),
        Function::new(
            "uuidv5",
            [string("namespace"), string("name")],
            Type::String,
            uuid_v5,
        )
        .about("The UUID of a name in a namespace: dns, url, oid, x500 or another UUID."),
        Function::new(
            "rsadecrypt",
            [string("ciphertext"), string("privatekey")],
            Type::String,
            rsa_decrypt,
        )
        .about("Decrypts Base64 PKCS #1 v1.5 ciphertext with an RSA private key."),
    ]
}

fn to_hex(bytes: impl AsRef<[u8]>) -> Value {
    hex::encode(bytes).into()
}

fn hash_file<Hash: Digest>(args: &Arguments) -> CallResult<Vec<u8>> {
    let mut file = BufReader::with_capacity(1 << 16, files::open(args)?);
    let mut hash = Hash::new();
    loop {
        let chunk = file
            .fill_buf()
            .map_err(|error| files::unreadable(args, &error))?;
        if chunk.is_empty() {
            return Ok(hash.finalize().to_vec());
        }
        hash.update(chunk);
        let length = chunk.len();
        file.consume(length);
    }
}

fn bcrypt(args: &Arguments) -> CallResult {
    args.function_context().once_applying(|| {
        let cost = match args.len() {
            1 => DEFAULT_BCRYPT_COST,
            2 => args.integer(1)?,
            _ => return Err(CallError::at(2, "too many arguments: it takes 1 or 2")),
        };
        let cost = match cost {
            ..4 => DEFAULT_BCRYPT_COST,
            4..=31 => cost,
            _ => return Err(CallError::at(1, "the cost may be at most 31")),
        };
        if args.text(0).len() > 72 {
            return Err(CallError::at(0, "bcrypt takes at most 72 bytes"));
        }
        let hash = bcrypt::hash_with_result(args.text(0), cost as u32).map_err(CallError::new)?;
        Ok(hash.format_for_version(bcrypt::Version::TwoA).into())
    })
}

fn uuid_v5(args: &Arguments) -> CallResult {
    let namespace = match args.text(0) {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => Uuid::parse_str(other)
            .map_err(|_| CallError::at(0, "it must be dns, url, oid, x500 or a UUID"))?,
    };
    Ok(Uuid::new_v5(&namespace, args.text(1).as_bytes())
        .to_string()
        .into())
}

fn rsa_decrypt(args: &Arguments) -> CallResult {
    let ciphertext = from_base64(args, 0)?;
    let key = rsa_key::from_pem(args.text(1)).ok_or_else(|| {
        CallError::at(
            1,
            "it must be an RSA private key in PEM form, with no passphrase",
        )
    })?;
    let text = key.decrypt(Pkcs1v15Encrypt, &ciphertext);
    utf8(text.map_err(|_| CallError::at(0, "it was not encrypted for this key"))?)
}
