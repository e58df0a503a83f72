//! What the Diff, Why and Affects panes hold for the row under the cursor.

use std::collections::BTreeMap;

use ratatui::text::Line;
use rustc_hash::FxHashSet;

use super::heights::UnderTree;
use super::list::{List, Target};
use super::{Pane, ReviewScreen, estate, themed};
use crate::app::{Theme, abbreviate, layout};
use crate::effect::Effect;
use crate::review::diff::{self, Fold, Row};
use crate::review::outline::Kind;
use crate::review::{EntryId, Review, Styled, WhyLine};
use crate::role::Role;
use crate::text::plural;

/// The most objects that a pane lists. The tree has them all.
const MAX_LISTED: usize = 100;

/// The most lines for one step of Why, so that a long expression leaves room for the others.
const LINES_PER_STEP: usize = 4;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct PaneLayout {
    pub width: usize,
    /// The three panes are all on show, and not tabs.
    pub is_wide: bool,
    /// The cells for a title in the Diff pane's border.
    pub title_width: usize,
}

#[derive(Default)]
pub(super) struct DetailPanes {
    pub title: Styled,
    pub diff: List,
    pub why: List,
    pub affects: List,
    /// The attribute that Why is about, if it is not about the whole change.
    pub attribute: Option<String>,
    /// Diff rows opened or closed against their default.
    pub toggled: FxHashSet<Vec<usize>>,
    pub reveal: Option<usize>,
    /// The attributes that the diff folds away because they do not change.
    pub unchanged: Vec<Row>,
    pub under_tree: UnderTree,
    /// The key of the node that it shows.
    node: Option<u64>,
    /// Whether nothing has changed since the panes were filled.
    is_current: bool,
    last_layout: PaneLayout,
}

impl DetailPanes {
    pub(crate) fn invalidate(&mut self) {
        self.is_current = false;
    }

    pub(crate) fn list(&mut self, pane: Pane) -> &mut List {
        match pane {
            Pane::Why => &mut self.why,
            Pane::Affects => &mut self.affects,
            Pane::Tree | Pane::Diff => &mut self.diff,
        }
    }
}

impl ReviewScreen {
    /// The change whose diff is on show: the row's own, or the first in a fold of identical ones.
    pub(super) fn subject(&self) -> Option<EntryId> {
        let tree = self.tree();
        let node = self.tree().node()?;
        match tree.outline.nodes[node].kind {
            Kind::Fold { identical: true } => tree.outline.entry(node + 1),
            _ => tree.outline.entry(node),
        }
    }

    pub(super) fn refresh_detail(&mut self, theme: &Theme) {
        let mut pane_layout = self.detail.last_layout;
        pane_layout.width = pane_layout.width.max(20);
        self.update_detail(pane_layout, theme);
    }

    pub(super) fn update_detail(&mut self, pane_layout: PaneLayout, theme: &Theme) {
        let node = self.tree().node();
        let key = node.map(|node| self.tree().outline.nodes[node].key);
        let mut detail = std::mem::take(&mut self.detail);
        if detail.node != key {
            detail = DetailPanes {
                node: key,
                ..DetailPanes::default()
            };
        }
        let is_stale = !detail.is_current || detail.last_layout != pane_layout;
        detail.is_current = true;
        detail.last_layout = pane_layout;
        let writer = PaneWriter {
            review: &self.review,
            width: pane_layout.width,
            theme,
        };
        if is_stale && let Some(node) = node {
            detail.diff.clear();
            self.fill_diff(&mut detail, &writer, node);
            detail.affects.clear();
            if let Some(id) = self.tree().outline.entry(node) {
                writer.affected(&mut detail.affects, &self.review.affects(id, MAX_LISTED));
            }
        }
        let attribute = match self.focus {
            Pane::Tree => None,
            Pane::Diff => detail
                .diff
                .target()
                .and_then(|target| target.attribute.clone()),
            Pane::Why | Pane::Affects => detail.attribute.clone(),
        };
        let attribute = attribute.filter(|name| {
            self.subject()
                .is_some_and(|id| self.review.entries[id].attribute(name).is_some())
        });
        if is_stale || attribute != detail.attribute {
            if attribute == detail.attribute {
                detail.why.clear()
            } else {
                detail.why = List::default()
            }
            detail.attribute = attribute;
            let first_member = node
                .filter(|node| matches!(self.tree().outline.nodes[*node].kind, Kind::Fold { .. }));
            let about = self
                .subject()
                .or(first_member.and_then(|fold| self.tree().outline.entry(fold + 1)));
            if let Some(id) =
                about.filter(|id| self.review.entries[*id].effect != Effect::Unchanged)
            {
                let mut lines = self.review.why(id, detail.attribute.as_deref());
                lines.extend(block_line(&self.review, id, &lines));
                writer.chain(&mut detail.why, &lines);
            }
        }
        self.detail = detail;
    }

    fn fill_diff(&self, detail: &mut DetailPanes, writer: &PaneWriter, node: usize) {
        let is_wide = detail.last_layout.is_wide;
        let review = &*self.review;
        let outline = &self.tree().outline;
        let options = diff::Options {
            detail: self.diff_detail,
            reveal: detail.reveal,
        };
        let members = outline.members(node);
        detail.title = match &outline.nodes[node].kind {
            Kind::Entry(id) => Styled::plain(review.name(*id)),
            Kind::Fold { .. } => Styled::plain(review.counted_kinds(&members)),
            Kind::Group(label, _) => Styled::plain(label.to_string()),
            Kind::Outputs => Styled::plain("Outputs"),
            Kind::Choice(address) => Styled::plain(address),
            Kind::LeftOut(at) => Styled::plain(&review.left_out()[*at].name),
            Kind::Deferred(at) => Styled::plain(&review.deferred()[*at].name),
        };
        let list = &mut detail.diff;
        if !matches!(outline.nodes[node].kind, Kind::Group(..)) {
            writer.paragraph(list, &shared_cause(review, &members));
        }
        if let Some(offer) = self.offer_for(&members) {
            let lead = Styled::new(Role::Success, "A fix is on offer. ");
            writer.paragraph(list, &lead.and(Role::Text, format!("{}.", offer.summary)));
        }
        // An address that the title cuts comes after the diff, because a small pane needs every line.
        let is_title_cut = detail.title.width() > detail.last_layout.title_width;
        let whole_title = Styled::new(Role::Strong, detail.title.to_string());
        // A fold lists its members instead.
        let is_change = matches!(outline.nodes[node].kind, Kind::Entry(_) | Kind::Fold { .. });
        if is_title_cut && !is_change {
            writer.paragraph(list, &whole_title);
        }
        detail.unchanged.clear();
        match &outline.nodes[node].kind {
            Kind::Entry(id) => {
                writer.paragraph(list, &review.headline(*id));
                if let Some(warning) = &review.entries[*id].still_used {
                    writer.paragraph(list, &Styled::new(Role::Warning, warning));
                }
                if let Some(words) = review.shift_sentence(*id) {
                    writer.paragraph(list, &Styled::new(Role::Warning, words));
                }
                if is_wide {
                    list.push_text([Line::default()]);
                }
                let rows = review.diff(*id, options);
                writer.rows(list, &rows, &detail.toggled);
                for (at, row) in rows.into_iter().enumerate() {
                    if row.fold == Some(Fold::Context) && !detail.toggled.contains(&vec![at]) {
                        detail.unchanged.extend(row.children);
                    }
                }
                if is_title_cut {
                    writer.paragraph(list, &whole_title);
                }
            }
            Kind::Fold { identical: true } => {
                writer.paragraph(
                    list,
                    &review
                        .headline(members[0])
                        .and(Role::Dim, format!(", the same for all {}", members.len())),
                );
                list.push_text([Line::default()]);
                let mut rows = review.diff(
                    members[0],
                    diff::Options {
                        detail: diff::Detail::Printed,
                        ..options
                    },
                );
                keep_shared(&mut rows);
                writer.rows(list, &rows, &detail.toggled);
                list.push_text([Line::default()]);
                writer.objects(list, &members);
            }
            Kind::Fold { .. } => {
                let effect = review.entries[members[0]].effect;
                let headline = Styled::new(effect.role(), effect.verb().to_uppercase());
                writer.paragraph(
                    list,
                    &headline.and(
                        Role::Text,
                        format!(": {}", review.common_description(&members)),
                    ),
                );
                if is_wide {
                    list.push_text([Line::default()]);
                }
                writer.named(list, &members);
            }
            Kind::Group(..) if let Some(root) = outline.headed_root(node) => {
                list.push_text(estate::root_lines(review, root, writer.width, writer.theme));
                let is_change = |id: &EntryId| review.entries[*id].is_own_change();
                let changes: Vec<_> = members.into_iter().filter(is_change).collect();
                if !changes.is_empty() {
                    list.push_text([Line::default()]);
                    writer.objects(list, &changes);
                }
            }
            Kind::Group(..) if outline.heads_deferred(node) => {
                let text = "These cannot be planned in full yet, and approving this plan does not \
                            apply them. The next round plans them, and has its own review.";
                writer.paragraph(list, &Styled::plain(text));
            }
            Kind::Deferred(at) => {
                let group = &review.deferred()[*at];
                writer.paragraph(list, &group.headline());
                if let Some(caption) = group.caption() {
                    writer.paragraph(list, &Styled::new(Role::Dim, caption));
                }
                writer.rows(list, &review.deferred_diff(group, options), &detail.toggled);
            }
            Kind::Group(..) if outline.heads_left_out(node) => {
                let summary = review.left_out_summary();
                let text = format!("The plan leaves out {summary}. They may still need changes.");
                writer.paragraph(list, &Styled::plain(text));
            }
            Kind::Group(_, root) => {
                let details = root.map_or(Vec::new(), |root| review.root_details(root, true));
                if !details.is_empty() {
                    writer.chain(list, &details);
                    list.push_text([Line::default()]);
                }
                writer.paragraph(list, &outline.nodes[node].counts.worded());
                writer.objects(list, &members);
            }
            Kind::Outputs => {
                let rows = review.output_diff(outline.nodes[node].estate_root, options);
                writer.rows(list, &rows, &detail.toggled);
            }
            Kind::LeftOut(at) => {
                let explanation = review.left_out()[*at].explanation();
                let text = Styled::new(Role::Warning, "LEFT OUT")
                    .and(Role::Text, format!(": {explanation}"));
                writer.paragraph(list, &text);
            }
            Kind::Choice(address) => {
                let words = if self.session.skipped.contains(address) {
                    "Skipped, with whatever cannot go ahead without it."
                } else {
                    "Kept, with whatever it needs. The rest is left out."
                };
                writer.paragraph(list, &Styled::plain(words));
            }
        }
    }
}

/// Editing from the tree goes to a change's cause, so Why must lead to its block.
fn block_line(review: &Review, id: EntryId, why: &[WhyLine]) -> Option<WhyLine> {
    review.cause_location(id)?;
    let block = review.location(id)?;
    let is_listed = why.iter().any(|line| line.location.as_ref() == Some(block));
    (!is_listed).then(|| WhyLine {
        text: Styled::new(Role::Dim, "Its block"),
        location: Some(block.clone()),
        ..WhyLine::default()
    })
}

/// The cause in one sentence. For several changes, it says only what is true of them all.
fn shared_cause(review: &Review, members: &[EntryId]) -> Styled {
    let Some(&first) = members.first() else {
        return Styled::default();
    };
    let entry = &review.entries[first];
    let causes = || members.iter().map(|id| &review.entries[*id].cause);
    if !entry.effect.is_planned() {
        return Styled::default();
    }
    if causes().any(|cause| cause.root != entry.cause.root) {
        return Styled::plain("These changes have different causes.");
    }
    let sentence = review.because(first);
    sentence
        .filter(|_| causes().all(|cause| cause.reads_like(&entry.cause)))
        .unwrap_or_else(|| review.root_label(entry.cause.root))
}

/// A fold shows its first member's diff. This drops the rows in which the other members may differ.
pub(super) fn keep_shared(rows: &mut Vec<Row>) {
    rows.retain(|row| row.fold != Some(Fold::Context));
    for row in rows {
        match row.fold {
            Some(Fold::Computed) => row.children.clear(),
            _ => keep_shared(&mut row.children),
        }
    }
}

/// Lays text out in the lines of a pane.
struct PaneWriter<'a> {
    review: &'a Review,
    width: usize,
    theme: &'a Theme,
}

impl PaneWriter<'_> {
    fn paragraph(&self, list: &mut List, text: &Styled) {
        if !text.is_empty() {
            list.push_text(themed::prose(text, self.width, self.theme));
        }
    }

    fn rows(&self, list: &mut List, rows: &[Row], toggled: &FxHashSet<Vec<usize>>) {
        for themed::DiffRow { row, path, lines } in
            themed::diff(rows, toggled, self.width, self.theme)
        {
            let top = &rows[path[0]];
            let owner = match path.get(1) {
                Some(at) if top.attribute.is_empty() => &top.children[*at],
                _ => top,
            };
            let target = Target {
                can_fold: !row.children.is_empty() && !row.any(&|row| row.forces_replacement),
                starts_open: row.fold.is_none(),
                secret: row.secret,
                attribute: Some(owner.attribute.clone()).filter(|name| !name.is_empty()),
                path,
                ..Target::default()
            };
            list.push(lines, target);
        }
    }

    /// A source line stands beside a step that takes one line, and otherwise under it.
    fn chain(&self, list: &mut List, lines: &[WhyLine]) {
        for line in lines {
            let lead = Styled::new(Role::Dim, line.lead(self.width / 9));
            let none = Styled::default();
            let mut laid_out = themed::paragraph(&lead, &line.text, &none, self.width, self.theme);
            layout::keep_rows(&mut laid_out, LINES_PER_STEP, self.width);
            if let Some(location) = &line.location {
                let place = layout::shorten_left(&location.to_string(), self.width);
                let place = themed::line(&Styled::new(Role::Source, place), self.theme);
                let beside = match &laid_out[..] {
                    [only] if only.width() + 2 + place.width() <= self.width => laid_out.remove(0),
                    _ => Line::default(),
                };
                laid_out.push(layout::row(beside, place, self.width));
            }
            list.push(
                laid_out,
                Target {
                    entry: line.entry,
                    location: line.location.clone(),
                    ..Target::default()
                },
            );
        }
    }

    /// One line each, naming the attribute where there is room.
    fn affected(&self, list: &mut List, lines: &[WhyLine]) {
        for (at, line) in lines.iter().enumerate() {
            let mut left = Styled::new(Role::Dim, line.lead(self.width / 12));
            let Some(id) = line.entry else {
                self.paragraph(list, &line.text);
                continue;
            };
            left.push(
                self.review.entries[id].effect.role(),
                format!("{} ", self.review.symbol(id)),
            );
            let others = abbreviate::near(lines, at).iter();
            let others = others.filter_map(|other| Some(self.review.address(other.entry?)));
            let room = self.width.saturating_sub(left.width());
            let name = abbreviate::address(self.review.address(id), others, room, Role::Text);
            let left = left.then(&name);
            let through = line
                .through
                .as_ref()
                .filter(|name| left.width() + name.len() < self.width);
            let right = Styled::new(Role::Dim, through.map_or("", String::as_str));
            let row = layout::row(
                themed::line(&left, self.theme),
                themed::line(&right, self.theme),
                self.width,
            );
            list.push(
                [row],
                Target {
                    entry: Some(id),
                    ..Target::default()
                },
            );
        }
    }

    /// Objects by name while they are few, and otherwise by type.
    fn objects(&self, list: &mut List, members: &[EntryId]) {
        const FEW: usize = 16;
        if members.len() <= FEW || self.review.distinction(members).is_some() {
            return self.named(list, members);
        }
        let mut types: BTreeMap<&str, (usize, EntryId)> = BTreeMap::new();
        for run in members.chunk_by(|a, b| self.review.same_resource(*a, *b)) {
            types
                .entry(self.review.type_name(run[0]))
                .or_insert((0, run[0]))
                .0 += run.len();
        }
        let mut types: Vec<_> = types.into_iter().collect();
        types.sort_by_key(|(_, (count, _))| std::cmp::Reverse(*count));
        let digits = members.len().to_string().len();
        for (name, (count, first)) in types {
            let text = Styled::plain(format!("{count:>digits$} ")).and(Role::Dim, name);
            let line = layout::truncate(themed::line(&text, self.theme), self.width);
            list.push(
                [line],
                Target {
                    entry: Some(first),
                    ..Target::default()
                },
            );
        }
    }

    fn named(&self, list: &mut List, members: &[EntryId]) {
        let labels = (self.review.distinction(members)).map_or(Vec::new(), |it| it.labels);
        for (at, &id) in members.iter().enumerate().take(MAX_LISTED) {
            let review = self.review;
            let sign = format!("{} ", review.symbol(id));
            let left = Styled::new(review.entries[id].effect.role(), sign);
            let others = abbreviate::near(members, at).iter();
            let others = others.map(|other| review.address(*other));
            // What tells the members apart is worth more than the start of their address.
            let label = labels.get(at).map(|label| Styled::new(Role::Strong, label));
            let reserved = label
                .as_ref()
                .map_or(0, |it| (it.width() + 2).min(self.width / 2));
            let room = self.width.saturating_sub(left.width() + reserved);
            let name = abbreviate::address(&review.name(id), others, room, Role::Text);
            let left = left.then(&name);
            let room = self.width.saturating_sub(left.width() + 2);
            let name = match review.known_as(id) {
                // Names in one list start alike, so it is their start that is cut.
                Some(name) if room >= 8 => layout::shorten_left(&name, room),
                _ => String::new(),
            };
            let right = label
                .unwrap_or_else(|| Styled::new(Role::Dim, name))
                .shortened(room);
            let line = layout::row(
                themed::line(&left, self.theme),
                themed::line(&right, self.theme),
                self.width,
            );
            list.push(
                [line],
                Target {
                    entry: Some(id),
                    ..Target::default()
                },
            );
        }
        if members.len() > MAX_LISTED {
            self.paragraph(
                list,
                &Styled::new(
                    Role::Dim,
                    format!("and {}", plural(members.len() - MAX_LISTED, "other")),
                ),
            );
        }
    }
}
