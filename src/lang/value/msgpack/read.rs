//! Msgpack to values.

use rmp::{Marker, decode as read};

use super::{
    KEY_IS_NULL, KEY_LOWER, KEY_MAX_LENGTH, KEY_MIN_LENGTH, KEY_PREFIX, KEY_UPPER, REFINED_UNKNOWN,
};
use crate::system::with_stack;
use crate::value::codec::{build_mapping, build_sequence, part_types, wrong_shape};
use crate::value::{
    Bound, Entries, Name, Number, Refinements, Step, Type, Value, ValueError, json, limits,
};

/// Decodes one value of type `ty`. An absent attribute is null, and an unexpected one is an error.
pub fn decode(bytes: &[u8], ty: &Type) -> Result<Value, ValueError> {
    Reader(bytes).value(&ty.without_optional(), 0)
}

struct Reader<'a>(&'a [u8]);

fn malformed<E>(_: E) -> ValueError {
    ValueError::new("the msgpack data is malformed or cut short")
}

impl<'a> Reader<'a> {
    fn value(&mut self, ty: &Type, depth: usize) -> Result<Value, ValueError> {
        use Marker::{Array16, Array32, FixArray, FixMap, Map16, Map32};
        match (self.peek()?, ty) {
            (Marker::Null, _) => self.take(1).map(|_| Value::null(ty.clone())),
            (marker, _) if is_extension(marker) => self.unknown(ty),
            (Marker::True | Marker::False, Type::Bool) => self.bool().map(Value::bool),
            (_, Type::Number) => self.number().map(Value::number),
            (_, Type::String) => self.text().map(Value::string),
            (FixArray(_) | Array16 | Array32, Type::Dynamic) => with_stack(|| self.wrapped(depth)),
            (FixArray(_) | Array16 | Array32, _) if ty.is_sequence() => {
                with_stack(|| self.sequence(ty, depth + 1))
            }
            (FixMap(_) | Map16 | Map32, _) if ty.is_mapping() => {
                with_stack(|| self.mapping(ty, depth + 1))
            }
            _ => Err(wrong_shape(ty)),
        }
    }

    /// A value preceded by its type.
    fn wrapped(&mut self, depth: usize) -> Result<Value, ValueError> {
        if read::read_array_len(&mut self.0).map_err(malformed)? != 2 {
            return Err(wrong_shape(&Type::Dynamic));
        }
        let ty = json::decode_type(self.text()?)?.without_optional();
        let depth = depth + usize::from(ty.is_dynamic());
        limits::check_nesting(depth)?;
        self.value(&ty, depth)
    }

    fn sequence(&mut self, ty: &Type, depth: usize) -> Result<Value, ValueError> {
        let count = read::read_array_len(&mut self.0).map_err(malformed)? as usize;
        limits::check_nesting(depth)?;
        limits::check_collection(count)?;
        let items = part_types(ty)
            .take(count)
            .enumerate()
            .map(|(position, ty)| {
                self.value(ty, depth)
                    .map_err(|error| error.within(Step::index(position)))
            });
        build_sequence(ty, count, items.collect::<Result<_, _>>()?)
    }

    fn mapping(&mut self, ty: &Type, depth: usize) -> Result<Value, ValueError> {
        let count = read::read_map_len(&mut self.0).map_err(malformed)? as usize;
        limits::check_nesting(depth)?;
        limits::check_collection(count)?;
        let mut entries = Entries::new();
        for _ in 0..count {
            let key = self.text()?;
            let (name, item_type): (Name, _) = match ty.element() {
                Some(element) => (key.into(), element),
                None => match ty
                    .attributes()
                    .and_then(|attributes| attributes.get_key_value(key))
                {
                    Some((name, ty)) => (name.clone(), ty),
                    None => {
                        return Err(ValueError::new(format!(
                            "attribute {key:?} is not expected"
                        )));
                    }
                },
            };
            let item = self
                .value(item_type, depth)
                .map_err(|error| error.within(Step::Attr(name.clone())))?;
            entries.insert(name, item);
        }
        build_mapping(ty, entries)
    }

    fn unknown(&mut self, ty: &Type) -> Result<Value, ValueError> {
        let extension = read::read_ext_meta(&mut self.0).map_err(malformed)?;
        let mut payload = Reader(self.take(extension.size as usize)?);
        let mut known = Refinements::default();
        if extension.typeid != REFINED_UNKNOWN || payload.0.len() < 2 {
            return Ok(Value::unknown(ty.clone()));
        }
        for _ in 0..read::read_map_len(&mut payload.0).map_err(malformed)? {
            match read::read_int(&mut payload.0).map_err(malformed)? {
                KEY_IS_NULL if payload.bool()? => return Ok(Value::null(ty.clone())),
                KEY_IS_NULL => known.not_null = true,
                KEY_PREFIX => known.prefix = payload.text()?.into(),
                KEY_LOWER => known.lower = Some(payload.bound()?),
                KEY_UPPER => known.upper = Some(payload.bound()?),
                KEY_MIN_LENGTH => {
                    known.min_length = read::read_int(&mut payload.0).map_err(malformed)?
                }
                KEY_MAX_LENGTH => {
                    known.max_length = Some(read::read_int(&mut payload.0).map_err(malformed)?)
                }
                // Keys are in order, so the rest are newer than this reader. Knowing less is safe.
                _ => break,
            }
        }
        Ok(Value::refined(ty.clone(), known))
    }

    fn bound(&mut self) -> Result<Bound, ValueError> {
        read::read_array_len(&mut self.0).map_err(malformed)?;
        Ok(Bound {
            number: self.number()?,
            inclusive: self.bool()?,
        })
    }

    fn bool(&mut self) -> Result<bool, ValueError> {
        read::read_bool(&mut self.0).map_err(malformed)
    }

    fn number(&mut self) -> Result<Number, ValueError> {
        let number = match self.peek()? {
            Marker::F32 => Number::from_f64(read::read_f32(&mut self.0).map_err(malformed)?.into()),
            Marker::F64 => Number::from_f64(read::read_f64(&mut self.0).map_err(malformed)?),
            Marker::U64 => Some(read::read_u64(&mut self.0).map_err(malformed)?.into()),
            Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
                return Number::parse(self.text()?)
                    .map_err(|error| ValueError::new(error.to_string()));
            }
            _ => read::read_int::<i64, _>(&mut self.0).ok().map(Number::from),
        };
        number.ok_or_else(|| wrong_shape(&Type::Number))
    }

    fn text(&mut self) -> Result<&'a str, ValueError> {
        let length = match self.peek()? {
            Marker::Bin8 | Marker::Bin16 | Marker::Bin32 => read::read_bin_len(&mut self.0),
            _ => read::read_str_len(&mut self.0),
        };
        let bytes = self.take(length.map_err(|_| wrong_shape(&Type::String))? as usize)?;
        std::str::from_utf8(bytes).map_err(|_| ValueError::new("a string is not valid UTF-8"))
    }

    fn peek(&self) -> Result<Marker, ValueError> {
        self.0
            .first()
            .map(|byte| Marker::from_u8(*byte))
            .ok_or_else(|| malformed(()))
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8], ValueError> {
        self.0.split_off(..count).ok_or_else(|| malformed(()))
    }
}

fn is_extension(marker: Marker) -> bool {
    use Marker::{Ext8, Ext16, Ext32, FixExt1, FixExt2, FixExt4, FixExt8, FixExt16};
    matches!(
        marker,
        FixExt1 | FixExt2 | FixExt4 | FixExt8 | FixExt16 | Ext8 | Ext16 | Ext32
    )
}
