//! A plan made ready to read: diffed, redacted, folded and explained.
//!
//! Renderers get values only through this module, as [`diff::Row`]s and [`Styled`] text, which
//! hold no secret and no control character.

pub mod address;
mod causes;
mod counts;
mod data;
mod declarations;
pub mod diff;
mod entry;
mod notices;
pub mod outline;
mod shifts;
mod styled;
pub mod trees;
mod wording;

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

pub use causes::{Cause, Link, Root, WhyLine};
pub use counts::{Counts, Effect};
pub use entry::{Attribute, Entry, EntryId};
pub use notices::Notice;
pub use styled::{Styled, Tone};

use self::causes::Provenance;
use self::data::{Data, Kind};
use self::declarations::Declarations;
use self::diff::{Background, Row};
use crate::document::{self, Action, Change, Location, PlanExtension, ResourceChange};

pub struct Review {
    /// One for each object, unchanged ones included.
    pub entries: Vec<Entry>,
    pub counts: Counts,
    pub notices: Vec<Notice>,
    plan: document::Plan,
    insight: PlanExtension,
    /// Written by another tool, so that causes and order are pieced together.
    foreign: bool,
    declarations: Declarations,
    provenance: Provenance,
}

impl Review {
    pub fn new(mut plan: document::Plan) -> Self {
        let own = plan
            .insight
            .take()
            .filter(|own| own.version == document::INSIGHT_VERSION);
        let configuration = own.is_none().then(|| causes::Configuration::of(&plan));
        let mut insight = own.unwrap_or_default();
        if let Some(configuration) = &configuration {
            insight.declarations = configuration.declarations(&plan);
            insight.unset = configuration.unset(&plan);
            insight.refresh_only =
                plan.resource_changes.is_empty() && !plan.resource_drift.is_empty();
            insight.id = invent_id(&plan);
        }
        let drift = pair_drift(&mut plan);
        let (declarations, declared_by) = Declarations::new(&plan.resource_changes, &insight);
        let entries = in_parallel(plan.resource_changes.len(), |id| {
            let background = Background {
                drift: drift[id].map(|at| &plan.resource_drift[at].change),
                arguments: declarations.get(declared_by[id]).arguments.as_deref(),
                unset: unset(&insight, &plan.resource_changes[id]),
            };
            let mut entry = Entry::new(&plan.resource_changes[id], declared_by[id], background);
            entry.drift = drift[id];
            entry
        });
        let mut review = Self {
            counts: entries.iter().map(|entry| entry.effect).collect(),
            entries,
            notices: Vec::new(),
            plan,
            insight,
            foreign: configuration.is_some(),
            declarations,
            provenance: Provenance::default(),
        };
        if let Some(configuration) = configuration {
            (review.insight.hops, review.insight.traces) = configuration.trace(&review);
        }
        shifts::mark(&mut review);
        causes::assign(&mut review);
        review.notices = notices::gather(&review);
        review
    }

    /// What an approval names.
    pub fn id(&self) -> &str {
        &self.insight.id
    }

    pub fn has_changes(&self) -> bool {
        self.counts.planned() > 0
            || self.changed_outputs().next().is_some()
            || (self.is_refresh_only() && !self.plan.resource_drift.is_empty())
    }

    pub fn is_refresh_only(&self) -> bool {
        self.insight.refresh_only
    }

    pub fn is_destroy(&self) -> bool {
        self.insight.destroy
    }

    pub fn is_errored(&self) -> bool {
        self.plan.errored
    }

    /// Whether targets or exclusions left part of the configuration out.
    pub fn is_partial(&self) -> bool {
        self.plan.complete == Some(false) && !self.plan.errored
    }

    pub fn is_foreign(&self) -> bool {
        self.foreign
    }

    pub fn address(&self, id: EntryId) -> &str {
        &self.resource(id).address
    }

    pub fn action(&self, id: EntryId) -> Action {
        self.resource(id).change.action
    }

    pub fn type_name(&self, id: EntryId) -> &str {
        &self.resource(id).type_name
    }

    pub fn deposed(&self, id: EntryId) -> Option<&str> {
        self.resource(id).deposed.as_deref()
    }

    /// Whether the object is imported, whatever else happens to it.
    pub fn is_imported(&self, id: EntryId) -> bool {
        self.resource(id).change.importing.is_some()
    }

    pub fn location(&self, id: EntryId) -> Option<&Location> {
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

    /// The same for one object in every plan of this process.
    pub fn identity(&self, id: EntryId) -> u64 {
        data::hash_of((self.address(id), self.deposed(id)))
    }

    pub fn same_resource(&self, a: EntryId, b: EntryId) -> bool {
        self.entries[a].declaration == self.entries[b].declaration
    }

    pub fn diff(&self, id: EntryId, options: diff::Options) -> Vec<Row> {
        let entry = &self.entries[id];
        let drift = self.drift(id);
        let mut background = Background {
            drift,
            arguments: self
                .declarations
                .get(entry.declaration)
                .arguments
                .as_deref(),
            unset: unset(&self.insight, self.resource(id)),
        };
        let mut change = &self.resource(id).change;
        if let (Effect::Drift, Some(drift)) = (entry.effect, drift) {
            (change, background) = (drift, Background::default());
        }
        let mut sides = Data::sides(change);
        if let Some(last) = self.last_read(id) {
            let [before, _] = Data::sides(last);
            sides[0] = only_inputs(&before, &sides[1]);
            data::hide_copies(&mut sides);
        }
        let mut rows = diff::of_object(change, &sides, background, options);
        for row in &mut rows {
            if let Some(source) = self.unknown_source(id, &row.attribute) {
                diff::name_unknowns(row, &source);
            }
            if self
                .unreviewable(id)
                .any(|attribute| attribute.name == row.attribute)
            {
                row.tag = Styled::new(Tone::Warning, "CANNOT BE REVIEWED");
            }
        }
        rows
    }

    /// The names of the root module's outputs that change.
    pub fn changed_outputs(&self) -> impl Iterator<Item = &str> {
        let outputs = self.plan.output_changes.iter();
        outputs
            .filter(|(_, change)| change.action != Action::NoOp)
            .map(|(name, _)| name.as_str())
    }

    pub fn output_diff(&self, options: diff::Options) -> Vec<Row> {
        let changes = self
            .changed_outputs()
            .map(|name| (name, &self.plan.output_changes[name]));
        diff::of_values(changes, options)
    }

    /// Arguments whose new content nobody can see before the apply.
    pub fn unreviewable(&self, id: EntryId) -> impl Iterator<Item = &Attribute> {
        let entry = &self.entries[id];
        let awaits_read = |attribute: &Attribute| {
            let mut links = entry
                .links
                .iter()
                .filter(|link| link.attribute == attribute.name);
            links.any(|link| self.entries[link.source].effect == Effect::Read)
        };
        (entry.notable())
            .filter(move |attribute| attribute.unknown && entry.effect != Effect::Read)
            .filter(move |attribute| attribute.was_document || awaits_read(attribute))
    }

    /// What people call the object: its name tag or name.
    pub fn known_as(&self, id: EntryId) -> Option<String> {
        let [before, _] = Data::sides(&self.resource(id).change);
        let tags = before.get("tags").filter(|tags| !tags.secret);
        let named = ["name", "bucket", "identifier", "filename"].map(|key| before.field(key));
        let mut names = tags.map(|tags| tags.field("Name")).into_iter().chain(named);
        let name = names.find_map(|name| name.public_scalar().filter(|name| !name.is_empty()));
        name.filter(|_| !before.secret).map(str::to_owned)
    }

    fn resource(&self, id: EntryId) -> &ResourceChange {
        &self.plan.resource_changes[id]
    }

    fn drift(&self, id: EntryId) -> Option<&Change> {
        self.entries[id]
            .drift
            .map(|at| &self.plan.resource_drift[at].change)
    }

    fn last_read(&self, id: EntryId) -> Option<&Change> {
        self.insight.last_reads.get(self.address(id))
    }
}

fn unset<'a>(insight: &'a PlanExtension, change: &ResourceChange) -> &'a [String] {
    match insight.unset.is_empty() {
        true => &[],
        false => insight
            .unset
            .get(address::split_key(&change.address).0)
            .map_or(&[], Vec::as_slice),
    }
}

/// For each change, its drift. An object that drifted and has no change is given an empty one.
fn pair_drift(plan: &mut document::Plan) -> Vec<Option<usize>> {
    let mut paired = vec![None; plan.resource_changes.len()];
    let mut unpaired: HashMap<_, _> = (plan.resource_drift.iter().enumerate())
        .map(|(at, drift)| ((&drift.address, &drift.deposed), at))
        .collect();
    if !unpaired.is_empty() {
        for (change, slot) in plan.resource_changes.iter().zip(&mut paired) {
            *slot = unpaired.remove(&(&change.address, &change.deposed));
        }
    }
    let mut rest: Vec<_> = unpaired.into_values().collect();
    rest.sort_unstable();
    for at in rest {
        let drift = plan.resource_drift[at].clone();
        plan.resource_changes.push(ResourceChange {
            change: Change::default(),
            ..drift
        });
        paired.push(Some(at));
    }
    paired
}

/// A stored read without the defaults that the provider filled in, which the next read lacks.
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

fn invent_id(plan: &document::Plan) -> String {
    let mut hasher = DefaultHasher::new();
    plan.timestamp.hash(&mut hasher);
    for resource in &plan.resource_changes {
        (&resource.address, resource.change.action).hash(&mut hasher);
    }
    format!("{:08x}", hasher.finish() >> 32)
}

/// `work` for each index, in order, spread over the cores if there is enough of it.
pub fn in_parallel<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    const WORTH_A_THREAD: usize = 512;
    if count <= WORTH_A_THREAD {
        return (0..count).map(work).collect();
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let share = count.div_ceil(cores).max(WORTH_A_THREAD);
    std::thread::scope(|scope| {
        let shares = (0..count)
            .step_by(share)
            .map(|start| start..count.min(start + share));
        let workers: Vec<_> = shares
            .map(|share| scope.spawn(|| share.map(&work).collect::<Vec<_>>()))
            .collect();
        let mut results = Vec::with_capacity(count);
        for worker in workers {
            results.extend(
                worker
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        results
    })
}
