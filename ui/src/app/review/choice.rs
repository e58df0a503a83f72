//! Skipping changes, or keeping only some. The price is shown first; the engine then plans again.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::dialog::{Dialog, draw_dialog};
use super::{ReviewScreen, themed};
use crate::app::{Decision, Effect, Request, Role, ScreenContext, layout};
use crate::review::outline::Kind;
use crate::review::{Counts, EntryId, Styled, address};
use crate::text::plural;

pub(super) struct Choice {
    title: String,
    explanation: String,
    /// The other changes that share the fate of those chosen.
    others: Vec<EntryId>,
    pub request: Request,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keep {
    AllBut,
    Only,
}

impl ReviewScreen {
    pub(super) fn choose(&mut self, keep: Keep) -> Option<Request> {
        let (review, tree) = (&self.review, self.tree());
        let (mut excludes, mut targets) =
            (self.session.excludes.clone(), self.session.targets.clone());
        let node = tree.node()?;
        let undone: Vec<_> = (tree.outline.subtree(node))
            .filter_map(|at| match &tree.outline.nodes[at].kind {
                Kind::Choice(address) => Some(address),
                _ => None,
            })
            .collect();
        if !undone.is_empty() && keep == Keep::AllBut {
            [&mut excludes, &mut targets]
                .into_iter()
                .for_each(|list| list.retain(|a| !undone.contains(&a)));
            return Some(Decision::Select { excludes, targets }.into());
        }

        let opposite = if keep == Keep::Only {
            &excludes
        } else {
            &targets
        };
        if !opposite.is_empty() {
            let words = "A plan can skip changes or keep only some, not both. Undo the earlier choice first.";
            return Some(Effect::Notice(words.to_owned()).into());
        }
        let mut chosen = tree.selected_changes();
        chosen.retain(|id| review.entries[*id].effect.is_planned());
        chosen.sort_unstable();
        let subject = match chosen[..] {
            [] => {
                return Some(
                    Effect::Notice("There is no change here to choose.".to_owned()).into(),
                );
            }
            [id] => format!(
                "{} ({})",
                address::short(review.address(id)),
                review.entries[id].effect.verb()
            ),
            _ => plural(chosen.len(), "change"),
        };
        let (title, others, explanation);
        if keep == Keep::AllBut {
            excludes.extend(self.addresses(&chosen));
            title = format!("Skip {subject}?");
            others = review.held_back_by(&chosen);
            explanation = match others.len() {
                0 => "Nothing else is held back.".to_owned(),
                count => format!(
                    "That holds back {} too: what depends on a skipped change, and the destruction of what a remaining object stands on.",
                    plural(count, "other change")
                ),
            };
        } else {
            targets = self.addresses(&chosen);
            title = format!("Keep only {subject}?");
            others = review.needed_by(&chosen);
            let left_out = plural(
                review.counts.planned() - chosen.len() - others.len(),
                "other change",
            );
            explanation = match others.is_empty() {
                true => format!("That leaves out {left_out}."),
                false => {
                    format!("That leaves out {left_out}. These stay, because they must come first:")
                }
            };
        }
        let request = Decision::Select { excludes, targets }.into();
        self.dialog = Some(Dialog::Choice(Choice {
            title,
            explanation,
            others,
            request,
        }));
        None
    }

    /// A resource whose instances are all chosen is named once.
    fn addresses(&self, chosen: &[EntryId]) -> Vec<String> {
        let review = &self.review;
        let resource = |id: &EntryId| address::split_key(review.address(*id)).0;
        let mut addresses = Vec::new();
        for run in chosen.chunk_by(|a, b| resource(a) == resource(b)) {
            // The engine lists a resource's instances next to each other.
            let (first, last) = (run[0], run[run.len() - 1]);
            let mut neighbours = [first.wrapping_sub(1), last + 1]
                .into_iter()
                .filter(|id| review.ids().contains(id));
            let is_whole = last - first + 1 == run.len()
                && neighbours.all(|id| resource(&id) != resource(&first));
            match run.len() > 1 && is_whole {
                true => addresses.push(resource(&first).to_owned()),
                false => addresses.extend(run.iter().map(|id| review.address(*id).to_owned())),
            }
        }
        addresses.dedup();
        addresses
    }

    pub(super) fn draw_choice(
        &self,
        frame: &mut Frame,
        area: Rect,
        choice: &Choice,
        context: &ScreenContext,
    ) {
        let (review, theme) = (&self.review, context.theme);
        let width = usize::from(layout::dialog_width(area));
        let mut lines = themed::prose(&Styled::plain(&choice.explanation), width, theme);
        let room = usize::from(area.height)
            .saturating_sub(lines.len() + 6)
            .min(14);
        let (listed, rest) = choice.others.split_at(if choice.others.len() <= room + 1 {
            choice.others.len()
        } else {
            room
        });
        let mut rows: Vec<_> = (listed.iter())
            .map(|id| {
                let name = layout::shorten_left(
                    &address::short(review.address(*id)),
                    width.saturating_sub(6),
                );
                Styled::new(
                    review.entries[*id].effect.role(),
                    format!("  {:>3} ", review.symbol(*id)),
                )
                .and(Role::Text, name)
            })
            .collect();
        if !rest.is_empty() {
            let counts: Counts = rest.iter().map(|id| review.entries[*id].effect).collect();
            rows.push(
                Styled::new(Role::Dim, format!("      and {} more: ", rest.len()))
                    .then(&counts.spaced()),
            );
        }
        lines.extend(rows.iter().map(|row| themed::line(row, theme)));
        lines.push(Line::default());
        let closing = Styled::plain("The plan becomes ")
            .and(Role::Warning, "PARTIAL")
            .and(Role::Text, " and is made again.");
        lines.push(themed::line(&closing, theme));
        draw_dialog(
            frame,
            area,
            &choice.title,
            lines,
            Role::BorderFocused,
            theme,
        );
    }
}
