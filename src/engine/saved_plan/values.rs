//! What every version does with values. Each is stored as MessagePack with its type, so that
//! reading needs no provider, and each distinct type is stored once.

use bytes::Bytes;

use planwalk_lang::value::{Marks, Path, Type, Value, json, msgpack};

pub(super) fn pack(value: &Value, ty: &Type) -> Result<Bytes, String> {
    msgpack::encode(value, ty)
        .map(Bytes::from)
        .map_err(|error| error.to_string())
}

pub(super) fn unpack(bytes: &[u8], ty: &Type) -> Result<Value, String> {
    msgpack::decode(bytes, ty).map_err(|error| error.to_string())
}

pub(super) struct Types(Vec<Type>);

impl Types {
    pub(crate) fn read(texts: &[String]) -> Result<Self, String> {
        all(texts, |text| {
            json::decode_type(text).map_err(|error| error.to_string())
        })
        .map(Self)
    }

    pub(crate) fn value(
        &self,
        ty: usize,
        bytes: &[u8],
        sensitive: &[Path],
    ) -> Result<Value, String> {
        let ty = self.0.get(ty).ok_or("a value has no type")?;
        Ok(unpack(bytes, ty)?.mark_each(sensitive, Marks::SENSITIVE))
    }
}

/// Converts every item, and stops at the first that fails.
pub(super) fn all<T, U, C: FromIterator<U>>(
    items: impl IntoIterator<Item = T>,
    convert: impl FnMut(T) -> Result<U, String>,
) -> Result<C, String> {
    items.into_iter().map(convert).collect()
}
