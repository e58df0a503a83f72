//! Values in a saved plan. Each is stored with its type, so that reading needs no provider, and
//! each distinct type is stored once.

use bytes::Bytes;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use planwalk_lang::value::{Marks, Path, Step, Type, Value, json, msgpack};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredValue {
    /// An index into the plan's types.
    ty: usize,
    msgpack: Bytes,
    sensitive: Vec<StoredPath>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredPath(Vec<StoredStep>);

#[derive(Serialize, Deserialize)]
enum StoredStep {
    Attribute(String),
    /// The key as msgpack, with its type.
    Index(Bytes),
}

impl StoredPath {
    pub fn new(path: &Path) -> Result<Self, String> {
        let step = |step: &Step| match step {
            Step::Attr(name) => Ok(StoredStep::Attribute(name.to_string())),
            Step::Index(key) => pack(key, &Type::Dynamic).map(StoredStep::Index),
        };
        path.steps()
            .iter()
            .map(step)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub fn read(&self) -> Result<Path, String> {
        let step = |step: &StoredStep| match step {
            StoredStep::Attribute(name) => Ok(Step::attr(name.as_str())),
            StoredStep::Index(key) => unpack(key, &Type::Dynamic).map(Step::Index),
        };
        self.0.iter().map(step).collect()
    }
}

fn pack(value: &Value, ty: &Type) -> Result<Bytes, String> {
    msgpack::encode(value, ty)
        .map(Bytes::from)
        .map_err(|error| error.to_string())
}

fn unpack(bytes: &[u8], ty: &Type) -> Result<Value, String> {
    msgpack::decode(bytes, ty).map_err(|error| error.to_string())
}

#[derive(Default)]
pub(super) struct ValueWriter {
    types: IndexSet<Type, FxBuildHasher>,
}

impl ValueWriter {
    pub fn store(&mut self, value: &Value) -> Result<StoredValue, String> {
        if value.marks_deep().is_ephemeral() {
            return Err("it holds an ephemeral value".to_owned());
        }
        Ok(StoredValue {
            ty: self.types.insert_full(value.ty().clone()).0,
            msgpack: pack(value, value.ty())?,
            sensitive: value
                .paths_with(Marks::SENSITIVE)
                .iter()
                .map(StoredPath::new)
                .collect::<Result<_, _>>()?,
        })
    }

    pub fn store_some(&mut self, value: Option<&Value>) -> Result<Option<StoredValue>, String> {
        value.map(|value| self.store(value)).transpose()
    }

    pub fn into_types(self) -> Vec<String> {
        self.types.iter().map(json::encode_type).collect()
    }
}

pub(super) struct ValueReader {
    types: Vec<Type>,
}

impl ValueReader {
    pub fn new(types: &[String]) -> Result<Self, String> {
        let types = types
            .iter()
            .map(|text| json::decode_type(text))
            .collect::<Result<_, _>>();
        Ok(Self {
            types: types.map_err(|error| error.to_string())?,
        })
    }

    pub fn read(&self, stored: &StoredValue) -> Result<Value, String> {
        let ty = self.types.get(stored.ty).ok_or("a value has no type")?;
        let sensitive: Vec<_> = stored
            .sensitive
            .iter()
            .map(StoredPath::read)
            .collect::<Result<_, _>>()?;
        Ok(unpack(&stored.msgpack, ty)?.mark_each(&sensitive, Marks::SENSITIVE))
    }

    pub fn read_some(&self, stored: Option<&StoredValue>) -> Result<Option<Value>, String> {
        stored.map(|stored| self.read(stored)).transpose()
    }
}
