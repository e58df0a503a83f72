//! Schemas on disk, by package hash. Asking the aws provider for its schema takes seconds.
//!
//! A file is a CRC-32 of the rest, the protocol number, then the provider's two answers, each
//! with its length. It appears by a rename, so concurrent runs see all of it or nothing, and one
//! that fails its check is fetched and written again.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use bytes::{Buf, Bytes};
use planwalk_proto::Protocol;
use prost::Message;
use sha2::{Digest, Sha256};

use super::schemas::RawSchemas;
use planwalk_lang::system::files::{FileKind, write_atomically};

/// Holds the format's version. Raise it also when the messages gain a field, which older files
/// lack.
const FOLDER: &str = "schemas-v1";

pub(super) fn file(cache_dir: &Path, package_hash: &str) -> PathBuf {
    cache_dir
        .join(FOLDER)
        .join(hex::encode(Sha256::digest(package_hash)))
}

pub(super) fn read(file: &Path) -> Option<RawSchemas> {
    let mut bytes = Bytes::from(fs::read(file).ok()?);
    if bytes.try_get_u32().ok()? != crc32fast::hash(&bytes) {
        return None;
    }
    Some(RawSchemas {
        protocol: Protocol::from_number(bytes.try_get_u8().ok()?)?,
        schemas: Message::decode_length_delimited(&mut bytes).ok()?,
        identities: Message::decode_length_delimited(&mut bytes).ok()?,
    })
}

pub(super) fn write(file: &Path, raw: &RawSchemas) -> io::Result<()> {
    let mut body = vec![raw.protocol as u8];
    raw.schemas.encode_length_delimited(&mut body)?;
    raw.identities.encode_length_delimited(&mut body)?;
    let bytes = [&crc32fast::hash(&body).to_be_bytes(), &body[..]].concat();
    write_atomically(file, &bytes, FileKind::Cache)
}
