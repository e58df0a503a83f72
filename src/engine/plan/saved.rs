//! The saved plan: the line `planwalk plan VERSION`, a CRC-32 of the rest (little-endian), and
//! [`Body`] in postcard's encoding.
//!
//! Postcard names no fields, so any change to a type that `Body` holds needs a new version, with
//! a reader kept for this one. The sample in the tests notices such a change.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::sync::Arc;

use bytes::Bytes;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::stored_value::{StoredPath, StoredValue, ValueReader, ValueWriter};
use super::{
    Action, Change, Import, LeftOut, LeftOutReason, LeftOutSubject, Mode, Origin, OutputChange,
    Plan, Reason,
};
use planwalk_lang::addr::{
    self, ConfigResource, ModuleInstance, Name, ProviderConfig, ResourceInstance, Target,
};
use planwalk_lang::config::Snapshot;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state;

const MAGIC: &[u8] = b"planwalk plan ";
const VERSION: &[u8] = b"1\n";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

/// Whether these bytes start like a saved plan of any version.
pub fn is_saved_plan(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

#[derive(Serialize, Deserialize)]
struct Body {
    id: String,
    timestamp: String,
    mode: Mode,
    targets: Vec<Target>,
    excludes: Vec<Target>,
    replace: Vec<ResourceInstance>,
    errored: bool,
    changes: Vec<StoredChange>,
    drift: Vec<StoredChange>,
    outputs: Vec<StoredOutput>,
    /// JSON, as in a state.
    checks: String,
    held_back: Vec<(addr::Object, addr::Object)>,
    /// State format 4.
    prior_state: Bytes,
    lineage: String,
    serial: u64,
    modules: Vec<ModuleInstance>,
    variables: Vec<(Name, StoredValue)>,
    ephemeral_variables: BTreeSet<Name>,
    function_results: BTreeMap<String, String>,
    sources: Arc<Snapshot>,
    origin: Origin,
    causes: Option<String>,
    types: Vec<String>,
    providers: Vec<ProviderConfig>,
    dependency_lists: Vec<Arc<[ConfigResource]>>,
}

#[derive(Serialize, Deserialize)]
struct StoredChange {
    address: addr::Object,
    previous_address: Option<ResourceInstance>,
    /// An index into the body's table, as is `dependencies`.
    provider: usize,
    action: Action,
    reason: Option<Reason>,
    before: StoredValue,
    /// Absent where it equals `before`.
    after: Option<StoredValue>,
    before_identity: Option<StoredValue>,
    after_identity: Option<StoredValue>,
    replace_paths: Vec<StoredPath>,
    trigger: Option<String>,
    last_read: Option<StoredValue>,
    private: Bytes,
    import: Option<StoredImport>,
    generated_config: Option<String>,
    dependencies: usize,
    create_before_destroy: bool,
}

#[derive(Serialize, Deserialize)]
enum StoredImport {
    Id(String),
    Identity(StoredValue),
}

#[derive(Serialize, Deserialize)]
struct StoredOutput {
    name: Name,
    action: Action,
    before: StoredValue,
    after: StoredValue,
    before_sensitive: bool,
    after_sensitive: bool,
}

#[derive(Default)]
struct Writer {
    values: ValueWriter,
    providers: IndexSet<ProviderConfig>,
    dependency_lists: IndexSet<Arc<[ConfigResource]>>,
}

impl Writer {
    fn change(&mut self, change: &Change) -> Result<StoredChange, String> {
        let values = &mut self.values;
        Ok(StoredChange {
            address: change.address.clone(),
            previous_address: change.previous_address.clone(),
            provider: self.providers.insert_full(change.provider.clone()).0,
            action: change.action,
            reason: change.reason,
            before: values.store(&change.before)?,
            after: values
                .store_some(Some(&change.after).filter(|after| **after != change.before))?,
            before_identity: values.store_some(change.before_identity.as_ref())?,
            after_identity: values.store_some(change.after_identity.as_ref())?,
            replace_paths: change
                .replace_paths
                .iter()
                .map(StoredPath::new)
                .collect::<Result<_, _>>()?,
            trigger: change.trigger.clone(),
            last_read: values.store_some(change.last_read.as_ref())?,
            private: change.private.clone(),
            import: match &change.import {
                None => None,
                Some(Import::Id(id)) => Some(StoredImport::Id(id.clone())),
                Some(Import::Identity(identity)) => {
                    Some(StoredImport::Identity(values.store(identity)?))
                }
            },
            generated_config: change.generated_config.clone(),
            dependencies: self
                .dependency_lists
                .insert_full(change.dependencies.clone())
                .0,
            create_before_destroy: change.create_before_destroy,
        })
    }

    fn output(&mut self, name: &Name, output: &OutputChange) -> Result<StoredOutput, String> {
        Ok(StoredOutput {
            name: name.clone(),
            action: output.action,
            before: self.values.store(&output.before)?,
            after: self.values.store(&output.after)?,
            before_sensitive: output.before_sensitive,
            after_sensitive: output.after_sensitive,
        })
    }

    fn body(mut self, plan: &Plan) -> Result<Body, String> {
        Ok(Body {
            id: plan.id.clone(),
            timestamp: plan.timestamp.clone(),
            mode: plan.mode,
            targets: plan.targets.clone(),
            excludes: plan.excludes.clone(),
            replace: plan.replace.clone(),
            errored: plan.errored,
            changes: all(&plan.changes, |change| self.change(change))?,
            drift: all(&plan.drift, |change| self.change(change))?,
            outputs: all(&plan.outputs, |(name, output)| self.output(name, output))?,
            checks: serde_json::to_string(&plan.checks).map_err(|error| error.to_string())?,
            held_back: plan
                .left_out
                .iter()
                .filter_map(|entry| match (&entry.what, &entry.reason) {
                    (LeftOutSubject::Object(object), LeftOutReason::NeededBy(by)) => {
                        Some((object.clone(), by.clone()))
                    }
                    _ => None,
                })
                .collect(),
            prior_state: state::encode_compact(&plan.prior_state).into(),
            lineage: plan.prior_state.lineage.clone(),
            serial: plan.prior_state.serial,
            modules: plan.modules.clone(),
            variables: all(&plan.variables, |(name, value)| {
                Ok((name.clone(), self.values.store(value)?))
            })?,
            ephemeral_variables: plan.ephemeral_variables.clone(),
            function_results: plan.function_results.clone(),
            sources: plan.sources.clone(),
            origin: plan.origin.clone(),
            causes: plan.causes.clone(),
            types: self.values.into_types(),
            providers: self.providers.into_iter().collect(),
            dependency_lists: self.dependency_lists.into_iter().collect(),
        })
    }
}

fn all<T, U, C: FromIterator<U>>(
    items: impl IntoIterator<Item = T>,
    convert: impl FnMut(T) -> Result<U, String>,
) -> Result<C, String> {
    items.into_iter().map(convert).collect()
}

impl Body {
    fn into_plan(self) -> Result<Plan, String> {
        let values = ValueReader::new(&self.types)?;
        let change = |stored: StoredChange| {
            let before = values.read(&stored.before)?;
            Ok(Arc::new(Change {
                address: stored.address,
                previous_address: stored.previous_address,
                provider: self
                    .providers
                    .get(stored.provider)
                    .ok_or("a change has no provider")?
                    .clone(),
                action: stored.action,
                reason: stored.reason,
                after: values
                    .read_some(stored.after.as_ref())?
                    .unwrap_or_else(|| before.clone()),
                before,
                before_identity: values.read_some(stored.before_identity.as_ref())?,
                after_identity: values.read_some(stored.after_identity.as_ref())?,
                replace_paths: all(&stored.replace_paths, StoredPath::read)?,
                trigger: stored.trigger,
                last_read: values.read_some(stored.last_read.as_ref())?,
                private: stored.private,
                import: match stored.import {
                    None => None,
                    Some(StoredImport::Id(id)) => Some(Import::Id(id)),
                    Some(StoredImport::Identity(identity)) => {
                        Some(Import::Identity(values.read(&identity)?))
                    }
                },
                generated_config: stored.generated_config,
                dependencies: self
                    .dependency_lists
                    .get(stored.dependencies)
                    .ok_or("a change has no dependency list")?
                    .clone(),
                create_before_destroy: stored.create_before_destroy,
            }))
        };
        let output = |stored: StoredOutput| {
            let output = OutputChange {
                action: stored.action,
                before: values.read(&stored.before)?,
                after: values.read(&stored.after)?,
                before_sensitive: stored.before_sensitive,
                after_sensitive: stored.after_sensitive,
            };
            Ok((stored.name, output))
        };
        let mut prior_state =
            state::decode(&self.prior_state).map_err(|error| error.to_string())?;
        (prior_state.lineage, prior_state.serial) = (self.lineage, self.serial);
        Ok(Plan {
            id: self.id,
            timestamp: self.timestamp,
            mode: self.mode,
            targets: self.targets,
            excludes: self.excludes,
            replace: self.replace,
            errored: self.errored,
            changes: all(self.changes, change)?,
            drift: all(self.drift, change)?,
            outputs: all(self.outputs, output)?,
            checks: serde_json::from_str(&self.checks).map_err(|error| error.to_string())?,
            left_out: self
                .held_back
                .into_iter()
                .map(|(object, by)| LeftOut {
                    what: LeftOutSubject::Object(object),
                    reason: LeftOutReason::NeededBy(by),
                })
                .collect(),
            prior_state: Arc::new(prior_state),
            modules: self.modules,
            variables: all(self.variables, |(name, value)| {
                Ok((name, values.read(&value)?))
            })?,
            ephemeral_variables: self.ephemeral_variables,
            function_results: self.function_results,
            sources: self.sources,
            origin: self.origin,
            causes: self.causes,
        })
    }
}

impl Plan {
    pub fn encode(&self) -> Result<Vec<u8>, Diagnostic> {
        let body = Writer::default()
            .body(self)
            .and_then(|body| postcard::to_stdvec(&body).map_err(|error| error.to_string()))
            .map_err(|cause| Diagnostic::error("The plan cannot be saved").detail(cause))?;
        Ok([MAGIC, VERSION, &crc32fast::hash(&body).to_le_bytes(), &body].concat())
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Diagnostic> {
        let refuse =
            |detail: &str| Diagnostic::error("The saved plan cannot be read").detail(detail);
        let Some(versioned) = bytes.strip_prefix(MAGIC) else {
            return Err(if bytes.starts_with(ZIP_MAGIC) {
                refuse("This is a zip archive, as Terraform and OpenTofu save plans. planwalk applies only its own.")
                    .help("To read such a plan, pipe `terraform show -json FILE` into `planwalk review -`.")
            } else {
                refuse("This is not a file that `planwalk plan -out` wrote.")
            });
        };
        let checked = versioned.strip_prefix(VERSION).ok_or_else(|| {
            refuse("Its format version is not 1: a later planwalk saved it, or it is damaged.")
        })?;
        let body = checked
            .split_first_chunk()
            .filter(|(sum, body)| u32::from_le_bytes(**sum) == crc32fast::hash(body))
            .ok_or_else(|| refuse("It is damaged or cut short: its checksum does not match."))?
            .1;
        postcard::from_bytes(body)
            .map_err(|error| error.to_string())
            .and_then(Body::into_plan)
            .map_err(|cause| refuse(&format!("It is damaged: {cause}.")))
    }

    /// Writes the plan whole or not at all, readable by its owner only.
    pub fn save(&self, path: &std::path::Path) -> Result<(), Diagnostic> {
        let bytes = self.encode()?;
        let write = || -> std::io::Result<()> {
            // A device or pipe, such as /dev/null, must not be replaced by a file.
            if path.metadata().is_ok_and(|found| !found.is_file()) {
                return std::fs::write(path, &bytes);
            }
            let dir = path.parent().filter(|dir| !dir.as_os_str().is_empty());
            let mut file = tempfile::NamedTempFile::new_in(dir.unwrap_or(".".as_ref()))?;
            file.write_all(&bytes)?;
            file.persist(path)?;
            Ok(())
        };
        write().map_err(|error| {
            Diagnostic::error("The plan cannot be saved")
                .detail(format!("{}: {error}", path.display()))
        })
    }

    pub fn load(path: &std::path::Path) -> Result<Self, Diagnostic> {
        let unreadable = |error| {
            Diagnostic::error("The saved plan cannot be read")
                .detail(format!("{}: {error}", path.display()))
        };
        Self::decode(&std::fs::read(path).map_err(unreadable)?)
    }
}
