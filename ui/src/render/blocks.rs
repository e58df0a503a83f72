//! The tree of causes flattened for print: a section for each cause, and a block for each distinct diff.

use rustc_hash::FxHashMap;

use crate::address;
use crate::effect::Effect;
use crate::review::outline::Kind;
use crate::review::trees::{self, Order};
use crate::review::{Counts, EntryId, Review, Root, Styled};
use crate::role::Role;

pub(super) struct Section {
    pub label: Styled,
    pub root: Option<Root>,
    pub counts: Counts,
    pub blocks: Vec<Block>,
    pub estate_root: Option<usize>,
}

/// Changes with one diff, or objects that go for one reason.
pub(super) struct Block {
    pub members: Vec<EntryId>,
    /// An earlier new instance of the same block, which this one need not repeat.
    pub like: Option<EntryId>,
}

pub(super) fn sections(review: &Review, verbose: bool) -> Vec<Section> {
    let outline = trees::build(review, Order::Cause, trees::Scope::Changes);
    let mut sections = Vec::new();
    let mut tops: Vec<_> = outline.children(None).collect();
    if review.is_estate() {
        let roots = tops.into_iter();
        tops = roots
            .flat_map(|root| outline.children(Some(root)))
            .collect();
    }
    for top in tops {
        let node = &outline.nodes[top];
        let Kind::Group(label, root) = &node.kind else {
            continue;
        };
        if (node.is_secondary && !verbose) || outline.heads_deferred(top) {
            continue;
        }
        let mut blocks: Vec<Block> = Vec::new();
        let mut known = FxHashMap::default();
        let mut model: Option<EntryId> = None;
        for at in outline.subtree(top) {
            let Some(id) = outline.entry(at) else {
                continue;
            };
            let entry = &review.entries[id];
            let fold = outline.nodes[at]
                .parent
                .filter(|parent| matches!(outline.nodes[*parent].kind, Kind::Fold { .. }));
            let key = match (entry.effect, fold) {
                _ if verbose => (Some(at), 0),
                (Effect::Destroy, Some(fold)) => (Some(fold), 0),
                (Effect::Destroy, None) => (Some(at), 0),
                _ => (None, entry.fingerprint),
            };
            let place = *known
                .entry((key, entry.loses_data, &entry.cause.others))
                .or_insert(blocks.len());
            if let Some(block) = blocks.get_mut(place) {
                block.members.push(id);
                continue;
            }
            let is_new = entry.effect == Effect::Create && !verbose;
            let like = model.filter(|model| is_new && review.same_resource(*model, id));
            model = if is_new { like.or(Some(id)) } else { None };
            blocks.push(Block {
                members: vec![id],
                like,
            });
        }
        for block in &mut blocks {
            block.members.sort_unstable();
        }
        sections.push(Section {
            label: label.clone(),
            root: *root,
            counts: node.counts,
            blocks,
            estate_root: node.estate_root,
        });
    }
    sections
}

impl Block {
    pub(crate) fn first(&self) -> EntryId {
        self.members[0]
    }

    pub(crate) fn has_one_diff(&self, review: &Review) -> bool {
        let fingerprint = |id: &EntryId| review.entries[*id].fingerprint;
        (self.members.iter()).all(|id| fingerprint(id) == fingerprint(&self.first()))
    }

    /// The cause, if the members share one.
    pub(crate) fn because(&self, review: &Review) -> Option<Styled> {
        let cause = |id: &EntryId| &review.entries[*id].cause;
        let mut causes = self.members.iter().map(cause);
        if causes.all(|it| it.reads_like(cause(&self.first()))) {
            return review.because(self.first());
        }
        review.because_of_roots(self.first())
    }

    /// What happens, and why.
    pub(crate) fn description(&self, review: &Review) -> Styled {
        let effect = review.entries[self.first()].effect;
        if effect == Effect::Destroy && self.members.len() > 1 {
            return Styled::new(effect.role(), "DESTROY").and(
                Role::Text,
                format!(": {}", review.common_description(&self.members)),
            );
        }
        review.headline(self.first())
    }
}

/// The members' addresses on few lines. Whatever is destroyed is named in full.
pub(super) fn names(review: &Review, members: &[EntryId]) -> Vec<String> {
    const MAX_LINES: usize = 20;
    let (deposed, current): (Vec<EntryId>, Vec<_>) = members
        .iter()
        .partition(|id| review.deposed(**id).is_some());
    let mut lines = address::compress(current.into_iter().map(|id| review.address(id)));
    lines.extend(deposed.into_iter().map(|id| review.name(id)));
    if lines.len() > MAX_LINES && !review.entries[members[0]].effect.destroys() {
        lines.truncate(MAX_LINES - 1);
        lines.push(format!("and others, {} in all", members.len()));
    }
    lines
}

/// What tells the members apart, as in `ports 443, 22`. In a fold of several blocks their names do,
/// so there only ports are given.
pub(super) fn distinctions(review: &Review, members: &[EntryId]) -> Vec<String> {
    let mut lines = Vec::new();
    for run in members.chunk_by(|a, b| review.same_resource(*a, *b)) {
        if run.len() == members.len() {
            lines.extend(
                review
                    .distinction(run)
                    .map(|it| format!("With {}", it.summary)),
            );
        } else if let Some(ports) = review.distinct_ports(run) {
            let block = address::declaration(review.address(run[0]));
            lines.push(format!("With {ports} in {block}"));
        }
    }
    lines
}
