//! The apply record: what the stored objects were made from, so that a later plan can say what
//! differs. It is never needed to plan or apply, so whoever cannot read it does without.

mod digests;

use std::collections::BTreeMap;

pub use digests::{Digest, Digests, Key, Salt, Shape};

use super::{Attributes, Json, Object};
use crate::addr::{Resource, ResourceInstance};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ApplyRecord {
    pub salt: Salt,
    /// Newest first. There are several only while some objects have missed an apply.
    pub baselines: Vec<Baseline>,
    /// The `-var-file`s of the last apply, in order, relative to the root module. They are not
    /// known if only a refresh or a destroy has been recorded.
    pub variable_files: Option<Vec<String>>,
    /// The last few, oldest first.
    pub applies: Vec<PastApply>,
}

/// The inputs of one apply, and the objects that are still as it left them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Baseline {
    /// Of expressions, values and files.
    pub inputs: Digests,
    /// Of objects and blocks. An object's digest covers its attributes, so an object that anything
    /// else has changed since belongs to no baseline.
    pub members: Digests,
    /// Whether the apply did everything. Its baseline then holds for each block that no other lists.
    pub is_complete: bool,
    /// The root module's variables that were given a value, or whose value is kept.
    pub variables: BTreeMap<String, RecordedVariable>,
    /// The version of each provider, by its source address.
    pub providers: BTreeMap<String, String>,
    /// The version or revision of each installed module, by the address of its call.
    pub modules: BTreeMap<String, String>,
    pub commit: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RecordedVariable {
    /// `-var`, `TF_VAR_name`, `prompt` or `FILE:LINE`. It is empty for a default.
    pub source: String,
    /// Only the parts that the state's objects hold anyway. The others are null or left out.
    pub value: Option<Json>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PastApply {
    /// The plan's id.
    pub plan: String,
    /// When it began, in RFC 3339 form.
    pub time: String,
    pub who: String,
    pub commit: Option<String>,
    /// What was done or, for an unfinished apply, what was planned.
    pub counts: ApplyCounts,
    pub outcome: ApplyEnd,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ApplyCounts {
    pub added: usize,
    pub changed: usize,
    pub destroyed: usize,
    pub imported: usize,
    pub moved: usize,
    pub forgotten: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ApplyEnd {
    Complete,
    /// It succeeded, but its plan left something out.
    Partial,
    /// It failed or was stopped.
    Failed,
    /// It is still running, or was killed.
    Unfinished,
}

impl ApplyRecord {
    /// The key and digest by which a baseline lists an object.
    pub fn member(&self, address: &ResourceInstance, object: &Object) -> (Key, Digest) {
        let checksum = match &object.attributes {
            Attributes::Json(json) => crc32fast::hash(json.as_str().as_bytes()),
            Attributes::Flat(_) => 0,
        };
        let key = self.salt.key("object").child(&address.to_string());
        (key, key.digest(&checksum.to_be_bytes()))
    }

    /// The position of the baseline that an object was made from.
    pub fn baseline_of_object(&self, address: &ResourceInstance, object: &Object) -> Option<usize> {
        let (key, digest) = self.member(address, object);
        let lists = |baseline: &Baseline| baseline.members.holds(key, Shape::Whole, digest);
        self.baselines.iter().position(lists)
    }

    /// The key by which a baseline that is not complete lists a block whose changes were all made.
    pub fn block_key(&self, resource: &Resource) -> Key {
        self.salt.key("block").child(&resource.to_string())
    }

    /// The position of the baseline that last decided which instances a block has.
    pub fn baseline_of_block(&self, resource: &Resource) -> Option<usize> {
        let key = self.block_key(resource);
        let covers = |baseline: &Baseline| baseline.is_complete || baseline.members.has(key);
        self.baselines.iter().position(covers)
    }
}
