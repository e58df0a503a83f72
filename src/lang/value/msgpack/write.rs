//! Values to msgpack.

use rmp::encode::{self as write, ByteBuf};

use super::{
    KEY_IS_NULL, KEY_LOWER, KEY_MAX_LENGTH, KEY_MIN_LENGTH, KEY_PREFIX, KEY_UPPER, REFINED_UNKNOWN,
};
use crate::system::with_stack;
use crate::value::codec::{conform, part_types};
use crate::value::{Kind, Number, Refinements, Type, Value, ValueError, json};

/// Providers refuse refinements of more than 1 KiB.
const MAX_PREFIX: usize = 256;
const MAX_REFINEMENTS: usize = 1024;

/// Encodes a value, converting it to `ty` if need be. Unknowns are kept and marks are ignored.
pub fn encode(value: &Value, ty: &Type) -> Result<Vec<u8>, ValueError> {
    let mut writer = Writer(ByteBuf::with_capacity(256));
    writer.value(&conform(value, ty)?, ty);
    Ok(writer.0.into_vec())
}

/// Writes to memory, which cannot fail.
struct Writer(ByteBuf);

impl Writer {
    fn value(&mut self, value: &Value, ty: &Type) {
        if ty.is_dynamic() && !value.is_untyped() {
            _ = write::write_array_len(&mut self.0, 2);
            _ = write::write_bin(&mut self.0, json::encode_type(value.ty()).as_bytes());
            return self.value(value, value.ty());
        }
        match value.kind() {
            Kind::Null => _ = write::write_nil(&mut self.0),
            Kind::Unknown(refinements) => self.unknown(refinements),
            Kind::Bool(flag) => _ = write::write_bool(&mut self.0, flag),
            Kind::Number(number) => self.number(number),
            Kind::String(text) => self.string(text),
            Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
                _ = write::write_array_len(&mut self.0, items.len() as u32);
                for (item, ty) in items.iter().zip(part_types(ty)) {
                    with_stack(|| self.value(item, ty));
                }
            }
            Kind::Map(entries) | Kind::Object(entries) => {
                _ = write::write_map_len(&mut self.0, entries.len() as u32);
                for ((name, item), ty) in entries.iter().zip(part_types(ty)) {
                    self.string(name);
                    with_stack(|| self.value(item, ty));
                }
            }
        }
    }

    fn string(&mut self, text: &str) {
        _ = write::write_str(&mut self.0, text);
    }

    fn integer(&mut self, value: i64) {
        _ = write::write_sint(&mut self.0, value);
    }

    fn number(&mut self, number: &Number) {
        if let Some(value) = number.to_i64() {
            return self.integer(value);
        }
        let float = number.to_f64();
        let is_exact = Number::from_f64(float).is_some_and(|back| back.compare(number).is_eq());
        if is_exact && !number.is_integer() {
            _ = write::write_f64(&mut self.0, float);
        } else {
            self.string(&number.to_string());
        }
    }

    fn unknown(&mut self, refinements: &Refinements) {
        let (code, payload) = match refinements_payload(refinements) {
            Some(payload) => (REFINED_UNKNOWN, payload),
            None => (0, vec![0]),
        };
        _ = write::write_ext_meta(&mut self.0, payload.len() as u32, code);
        self.0.as_mut_vec().extend(payload);
    }
}

fn refinements_payload(refinements: &Refinements) -> Option<Vec<u8>> {
    let mut entries = Writer(ByteBuf::new());
    let mut count = 0;
    let mut key = |entries: &mut Writer, key| {
        count += 1;
        entries.integer(key);
    };
    if refinements.not_null {
        key(&mut entries, KEY_IS_NULL);
        _ = write::write_bool(&mut entries.0, false);
    }
    if !refinements.prefix.is_empty() {
        key(&mut entries, KEY_PREFIX);
        let prefix = &refinements.prefix;
        if prefix.len() > MAX_PREFIX {
            let start = &prefix[..prefix.floor_char_boundary(MAX_PREFIX - 1)];
            entries.string(&Refinements::default().with_prefix(start).prefix);
        } else {
            entries.string(prefix)
        }
    }
    for (bound_key, bound) in [
        (KEY_LOWER, &refinements.lower),
        (KEY_UPPER, &refinements.upper),
    ] {
        if let Some(bound) = bound {
            key(&mut entries, bound_key);
            _ = write::write_array_len(&mut entries.0, 2);
            entries.number(&bound.number);
            _ = write::write_bool(&mut entries.0, bound.inclusive);
        }
    }
    let least = Some(refinements.min_length).filter(|least| *least > 0);
    for (length_key, length) in [
        (KEY_MIN_LENGTH, least),
        (KEY_MAX_LENGTH, refinements.max_length),
    ] {
        if let Some(length) = length {
            key(&mut entries, length_key);
            entries.number(&length.into());
        }
    }
    if count == 0 || entries.0.as_slice().len() >= MAX_REFINEMENTS {
        return None;
    }
    let mut payload = ByteBuf::new();
    _ = write::write_map_len(&mut payload, count);
    payload.as_mut_vec().extend(entries.0.as_slice());
    Some(payload.into_vec())
}
