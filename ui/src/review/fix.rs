//! What a fix would do, as the dialog and `planwalk fix` show it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::data::Data;
use super::diff::{self, Row};
use super::{EntryId, Review, Revision, Styled};
use crate::document::FixOffer;
use crate::role::Role;
use crate::text::plural;

/// The most objects that are named under what the plan becomes.
const MAX_NAMED: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct FixPreview {
    pub files: Vec<SourceDiff>,
    /// Each edit of the state, as in `move a.b[1] to a.b[0]`.
    pub state_edits: Vec<String>,
    /// The workspace and the state that they are made in.
    pub state_name: String,
    /// The addresses that join `-replace`.
    pub replace: Vec<String>,
    /// Absent if there is nothing to do.
    pub outcome: Option<Outcome>,
    /// An adopted object against its configuration.
    pub adopted: Vec<Row>,
    pub notes: Vec<String>,
    pub twins: Vec<Twins>,
}

#[derive(Clone, Debug)]
pub struct SourceDiff {
    pub path: String,
    pub is_new: bool,
    pub is_removed: bool,
    pub lines: Vec<SourceLine>,
}

/// A line of a file has its line break, unless the file ends without one.
#[derive(Clone, Debug)]
pub enum SourceLine {
    Header(String),
    Removed(String),
    Added(String),
}

/// What a plan becomes with a fix.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// `6 destroys and 6 creates become 6 moves.`
    pub(crate) sentence: Styled,
    /// Present if the fix destroys what the plan did not.
    pub(crate) warning: Option<Styled>,
    /// What the new plan does in all.
    pub(crate) total: Styled,
    /// A line for each change that comes, goes or differs.
    pub(crate) objects: Vec<Styled>,
}

/// Old objects that each fit each of the new addresses.
#[derive(Clone, Debug, PartialEq)]
pub struct Twins {
    pub from: Vec<Twin>,
    pub to: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Twin {
    pub address: String,
    /// Its name and id, as far as they are no secret.
    pub known_as: String,
}

impl FixPreview {
    pub(crate) fn twins_warning(&self) -> Option<String> {
        let old = self.twins.iter().flat_map(|twins| &twins.from);
        let count = old.map(|it| &it.address).collect::<FxHashSet<_>>().len();
        let objects = plural(count, "object");
        (count > 0).then(|| {
            format!("Not fixed: the plan still destroys {objects} that may only have moved.")
        })
    }
}

impl Outcome {
    pub fn between(current: &Review, fixed: &Review) -> Self {
        let revision = Revision::between(current, fixed);
        let total = if fixed.counts.planned() > 0 {
            Styled::plain("The plan is then: ").then(&fixed.counts.worded())
        } else if let Some(line) = fixed.deferred_line() {
            Styled::plain(format!("The plan then changes no object yet. {line}"))
        } else if fixed.has_changes() {
            Styled::plain("The plan then changes no object.")
        } else {
            Styled::plain("The plan then has no changes.")
        };
        Self {
            sentence: revision.sentence(),
            warning: revision.warning(),
            total: if fixed.is_denied() {
                total.and(Role::Error, "  DENIED")
            } else {
                total
            },
            objects: revision.lines(MAX_NAMED),
        }
    }
}

impl Review {
    pub(crate) fn offers(&self) -> &[FixOffer] {
        &self.extension.fixes
    }

    /// What every preview of a fix for this plan starts from. With other variables files than the
    /// last apply had, a fix may mend what is not broken.
    pub fn empty_fix_preview(&self) -> FixPreview {
        let Some(destination) = self.destination() else {
            return FixPreview::default();
        };
        let difference = destination.files_difference();
        FixPreview {
            state_name: format!(
                "workspace {}, {}",
                destination.workspace,
                destination.state()
            ),
            notes: Vec::from_iter(difference.map(|it| format!("Check the variables files: {it}"))),
            ..FixPreview::default()
        }
    }

    /// Gives the old objects of each group of addresses their names.
    pub fn twins(&self, groups: Vec<(Vec<String>, Vec<String>)>) -> Vec<Twins> {
        if groups.is_empty() {
            return Vec::new();
        }
        let current = self.planned().filter(|id| self.deposed(*id).is_none());
        let ids: FxHashMap<_, _> = current.map(|id| (self.address(id), id)).collect();
        let twin = |address: String| Twin {
            known_as: (ids.get(address.as_str()))
                .map(|id| self.name_and_id(*id))
                .unwrap_or_default(),
            address,
        };
        let groups = groups.into_iter().map(|(from, to)| Twins {
            from: from.into_iter().map(twin).collect(),
            to,
        });
        groups.collect()
    }

    fn name_and_id(&self, id: EntryId) -> String {
        let [before, _] = Data::sides(&self.resource(id).change);
        let mut words: Vec<_> = self.known_as(id).into_iter().collect();
        if !before.secret {
            words.extend(before.field("id").public_scalar().map(str::to_owned));
        }
        words.dedup();
        words.join(" · ")
    }

    /// How the object that is imported at `address` differs from its configuration.
    pub fn adopted(&self, address: &str) -> Vec<Row> {
        let mut ids = self.planned();
        let Some(id) = ids.find(|id| self.address(*id) == address && self.is_imported(*id)) else {
            return Vec::new();
        };
        let options = diff::Options {
            detail: diff::Detail::Full,
            reveal: None,
        };
        self.diff(id, options)
    }
}
