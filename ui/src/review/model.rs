//! A reviewed plan, and the plain questions that can be asked of it.

use super::cause::Provenance;
use super::data::{self, Data, Kind};
use super::declarations::Declarations;
use super::deferred::DeferredGroup;
use super::diff::{self, ChangeContext, Row};
use super::estate::Estate;
use super::{Attribute, Counts, Entry, EntryId, LeftOutGroup, Notice, Styled, copies};
use crate::address;
use crate::document::{self, Action, Change, Location, PlanExtension, ResourceChange};
use crate::effect::Effect;
use crate::role::Role;

pub struct Review {
    /// One for each object, unchanged ones included.
    pub entries: Vec<Entry>,
    pub counts: Counts,
    /// The same, without the reads of other roots.
    pub(super) own_counts: Counts,
    pub notices: Vec<Notice>,
    pub(super) plan: document::Plan,
    pub(super) extension: PlanExtension,
    /// Whether another tool wrote the plan, in which case causes and order are inferred.
    pub(super) foreign: bool,
    pub(super) declarations: Declarations,
    pub(super) provenance: Provenance,
    pub(super) left_out: Vec<LeftOutGroup>,
    pub(super) deferred: Vec<DeferredGroup>,
    /// Present if the sensitive marks were taken off, which must not change the digest.
    pub(super) digest_when_marked: Option<String>,
    /// Present if the plan is that of many roots.
    pub(super) estate: Option<Estate>,
    pub(super) rounds_before: usize,
}

impl Review {
    /// The plan's id, which an approval must name.
    pub fn id(&self) -> &str {
        &self.extension.id
    }

    pub(crate) fn has_changes(&self) -> bool {
        self.counts.planned() > 0
            || self.changed_outputs().next().is_some()
            || (self.is_refresh_only() && !self.plan.resource_drift.is_empty())
    }

    pub(crate) fn is_refresh_only(&self) -> bool {
        self.extension.refresh_only
    }

    pub(crate) fn is_destroy(&self) -> bool {
        self.extension.destroy
    }

    pub(crate) fn is_errored(&self) -> bool {
        self.plan.errored
    }

    /// Whether targets or exclusions left part of the configuration out.
    pub fn is_partial(&self) -> bool {
        self.plan.is_partial(&self.extension)
    }

    /// One short sentence for all the calls that are in doubt.
    pub(crate) fn doubts_in_brief(&self) -> Option<String> {
        Some(match self.extension.doubts.as_slice() {
            [] => return None,
            [only] => format!(
                "In doubt: an earlier {} of {}.",
                only.operation, only.address
            ),
            all => format!("In doubt: {} calls of an earlier apply.", all.len()),
        })
    }

    /// The objects that the refresh found to differ from the state, whatever is planned for them.
    pub(crate) fn refreshed_addresses(&self) -> impl Iterator<Item = &str> {
        let changed = self
            .plan
            .resource_drift
            .iter()
            .filter(|it| it.change.action != Action::NoOp);
        changed.map(|it| it.address.as_str())
    }

    /// How many objects only differ from the state, and have no notice.
    pub(crate) fn quietly_refreshed(&self) -> usize {
        let is_quiet = |it: &&Entry| it.effect == Effect::Drift && it.outside_wildcards.is_empty();
        self.entries.iter().filter(is_quiet).count()
    }

    pub(crate) fn is_foreign(&self) -> bool {
        self.foreign
    }

    pub fn address(&self, id: EntryId) -> &str {
        &self.resource(id).address
    }

    pub(crate) fn action(&self, id: EntryId) -> Action {
        self.resource(id).change.action
    }

    pub(crate) fn type_name(&self, id: EntryId) -> &str {
        &self.resource(id).type_name
    }

    pub fn deposed(&self, id: EntryId) -> Option<&str> {
        self.resource(id).deposed.as_deref()
    }

    /// Whether the object is imported, whatever else happens to it.
    pub(crate) fn is_imported(&self, id: EntryId) -> bool {
        self.resource(id).change.importing.is_some()
    }

    /// The id that the object is imported by. An id can be built from a secret, so it is withheld
    /// if it is marked so or, in another tool's plan, if the object holds any secret.
    pub(crate) fn public_import_id(&self, id: EntryId) -> Option<&str> {
        let change = &self.resource(id).change;
        let may_be_secret = self.foreign && change.has_sensitive();
        if change.importing_sensitive || may_be_secret {
            return None;
        }
        let import_id = change.importing.as_ref()?.id.as_deref()?;
        let is_copy = |side: &Data| side.any(&|part| part.secret && part.is_within(import_id));
        if Data::sides(change).iter().any(is_copy) {
            return None;
        }
        Some(import_id)
    }

    pub(crate) fn location(&self, id: EntryId) -> Option<&Location> {
        self.declarations
            .get(self.entries[id].declaration)
            .location
            .as_ref()
    }

    pub fn ids(&self) -> std::ops::Range<EntryId> {
        0..self.entries.len()
    }

    /// The entries that an apply acts on.
    pub fn planned(&self) -> impl Iterator<Item = EntryId> + '_ {
        self.ids()
            .filter(|id| self.entries[*id].effect.is_planned())
    }

    /// A key for the object, which is the same in every plan that this process makes.
    pub(crate) fn identity(&self, id: EntryId) -> u64 {
        data::hash_of((self.address(id), self.deposed(id)))
    }

    pub(crate) fn same_resource(&self, a: EntryId, b: EntryId) -> bool {
        self.entries[a].declaration == self.entries[b].declaration
    }

    pub(crate) fn diff(&self, id: EntryId, options: diff::Options) -> Vec<Row> {
        let entry = &self.entries[id];
        let drift = self.drift(id);
        let mut context = ChangeContext {
            drift,
            arguments: self
                .declarations
                .get(entry.declaration)
                .arguments
                .as_deref(),
            unset: unset(&self.extension, self.resource(id)),
            public_keys: self.extension.public_keys.get(self.address(id)),
        };
        let mut change = &self.resource(id).change;
        let mut sides;
        if let (Effect::Drift, Some(drift)) = (entry.effect, drift) {
            sides = diff::drift::sides(drift, change);
            change = drift;
            context = ChangeContext::default();
        } else {
            sides = Data::sides(change);
        }
        if let Some(last) = self.last_read(id) {
            let [before, _] = Data::sides(last);
            sides[0] = only_inputs(&before, &sides[1]);
            copies::hide(&mut sides);
        }
        let mut rows = diff::of_object(change, &sides, context, options);
        for row in &mut rows {
            if let Some(source) = self.unknown_source(id, &row.attribute) {
                diff::name_unknowns(row, &source);
            }
            if self
                .unreviewable(id)
                .any(|attribute| attribute.name == row.attribute)
            {
                row.tag = Styled::new(Role::Warning, "cannot be shown yet");
            }
        }
        rows
    }

    /// The names of the root module's outputs that change.
    pub(crate) fn changed_outputs(&self) -> impl Iterator<Item = &str> {
        let outputs = self.plan.output_changes.iter();
        outputs
            .filter(|(_, change)| change.action != Action::NoOp)
            .map(|(name, _)| name.as_str())
    }

    /// Of one root of an estate, or with `None` of the whole plan.
    pub(crate) fn output_diff(&self, root: Option<usize>, options: diff::Options) -> Vec<Row> {
        diff::of_values(self.changed_outputs_in(root), options)
    }

    /// Arguments whose new content nobody can see before the apply.
    pub(crate) fn unreviewable(&self, id: EntryId) -> impl Iterator<Item = &Attribute> {
        let entry = &self.entries[id];
        let awaits_read = |attribute: &Attribute| {
            let mut links = entry
                .links
                .iter()
                .filter(|link| link.attribute == attribute.name);
            // Another root's planned outputs are shown as far as any object's would be.
            links.any(|link| {
                let source = &self.entries[link.source];
                source.effect == Effect::Read && !source.reads_root
            })
        };
        (entry.notable())
            .filter(move |attribute| attribute.unknown && entry.effect != Effect::Read)
            .filter(move |attribute| {
                attribute.was_document || attribute.is_policy() || awaits_read(attribute)
            })
    }

    /// What people call the object: its name tag or name.
    pub(crate) fn known_as(&self, id: EntryId) -> Option<String> {
        let [before, _] = Data::sides(&self.resource(id).change);
        let tags = before.get("tags").filter(|tags| !tags.secret);
        let named = ["name", "bucket", "identifier", "filename"].map(|key| before.field(key));
        let mut names = tags.map(|tags| tags.field("Name")).into_iter().chain(named);
        let name = names.find_map(|name| name.public_scalar().filter(|name| !name.is_empty()));
        if before.secret {
            return None;
        }
        name.map(str::to_owned)
    }

    pub(crate) fn resource(&self, id: EntryId) -> &ResourceChange {
        &self.plan.resource_changes[id]
    }

    pub(super) fn drift(&self, id: EntryId) -> Option<&Change> {
        self.entries[id]
            .drift
            .map(|at| &self.plan.resource_drift[at].change)
    }

    pub(super) fn last_read(&self, id: EntryId) -> Option<&Change> {
        self.extension.last_reads.get(self.address(id))
    }
}

pub(super) fn unset<'a>(extension: &'a PlanExtension, change: &ResourceChange) -> &'a [String] {
    if extension.unset.is_empty() {
        &[]
    } else {
        extension
            .unset
            .get(address::split_key(&change.address).0)
            .map_or(&[], Vec::as_slice)
    }
}

/// Cuts a data source's last result down to the inputs that its next read sets. Otherwise every
/// default that the provider filled in would look removed.
fn only_inputs(stored: &Data, inputs: &Data) -> Data {
    let kind = match (&stored.kind, &inputs.kind) {
        (_, Kind::Null) => Kind::Null,
        (Kind::Object(fields), Kind::Object(_)) => {
            let set = fields.iter().filter_map(|(key, value)| {
                Some((key.clone(), only_inputs(value, inputs.get(key)?)))
            });
            Kind::Object(set.collect())
        }
        (Kind::List(items), Kind::List(others)) if !others.is_empty() => {
            let others = others.iter().cycle();
            Kind::List(
                items
                    .iter()
                    .zip(others)
                    .map(|(a, b)| only_inputs(a, b))
                    .collect(),
            )
        }
        _ => return stored.clone(),
    };
    Data {
        secret: stored.secret,
        marked: stored.marked,
        ..Data::new(kind)
    }
}
