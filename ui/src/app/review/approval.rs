//! The approval dialog. It covers the whole plan, whatever is filtered or folded.

use std::collections::BTreeMap;
use std::time::Instant;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::dialog::draw_dialog;
use super::{ReviewScreen, panes, themed};
use crate::address;
use crate::app::{ScreenContext, Theme, layout, text_field};
use crate::effect::Effect;
use crate::review::{Counts, EntryId, Styled};
use crate::role::Role;
use crate::text::{self, plural};

/// More objects than this are summed up by type.
const MAX_NAMED: usize = 14;

impl ReviewScreen {
    /// What must be typed. Asking for the number of destroyed objects makes the user read it.
    pub(super) fn required_answer(&self) -> String {
        match self.review.counts.destroyed() {
            0 => "yes".to_owned(),
            count => format!("destroy {count}"),
        }
    }

    pub(super) fn draw_approval(
        &self,
        frame: &mut Frame,
        area: Rect,
        typed: &str,
        refused: bool,
        context: &ScreenContext,
    ) {
        let review = &self.review;
        let session = &self.session;
        let theme = context.theme;
        let width = usize::from(layout::dialog_width(area));
        let opening = themed::prose(&self.consequences(), width, theme);
        let mut closing = vec![Line::default()];
        closing.extend(themed::prose(
            &self.circumstances(context.now),
            width,
            theme,
        ));
        let prompt = if refused {
            Styled::new(Role::Warning, "Nothing was applied. Type  ")
        } else {
            Styled::plain("Type  ")
        };
        let prompt = prompt
            .and(Role::Strong, self.required_answer())
            .and(Role::Text, "  to apply:  ");
        closing.push(text_field::line(&prompt, typed, width, theme));

        let room = usize::from(area.height).saturating_sub(2 + opening.len() + closing.len());
        let mut notices = self.notice_lines(width, theme);
        if notices.len() > room / 2 {
            let first_lines = review.notices.iter().map(|notice| {
                let whole = panes::notice_lines(&notice.text, usize::MAX, theme).swap_remove(0);
                layout::truncate(whole, width)
            });
            notices = first_lines.take(room / 2).collect();
        }
        let rows = room - notices.len();
        let mut destroyed: Vec<_> = review
            .ids()
            .filter(|id| review.entries[*id].effect.destroys())
            .collect();
        let table = if destroyed.len() <= rows.min(MAX_NAMED) {
            destroyed.sort_by_key(|id| review.entries[*id].effect != Effect::Destroy);
            destroyed
                .iter()
                .map(|id| self.destroyed_object(*id, width, theme))
                .collect()
        } else {
            self.destroyed_by_type(&destroyed, rows, width, theme)
        };
        let place = format!("workspace {}", session.workspace);
        let serial = session
            .serial
            .map_or(String::new(), |serial| format!(" · state serial {serial}"));
        let mut title = format!(
            "Apply plan {} to {} · {place}{serial}?",
            review.id(),
            session.name
        );
        if text::width(&title) + 2 > width {
            title = format!("Apply plan {} to {place}?", review.id());
        }
        let role = if review.counts.destroyed() > 0 {
            Role::Destroy
        } else {
            Role::BorderFocused
        };
        draw_dialog(
            frame,
            area,
            &title,
            [opening, table, notices, closing].concat(),
            role,
            theme,
        );
    }

    fn consequences(&self) -> Styled {
        let review = &self.review;
        let counts = self.review.counts;
        let mut text = match (counts.of(Effect::Destroy), counts.of(Effect::Replace)) {
            (0, 0) => Styled::new(Role::Create, "Nothing will be destroyed."),
            (gone, replaced) => Styled::new(
                Role::Destroy,
                format!("{} will be destroyed", plural(gone + replaced, "object")),
            )
            .and(
                Role::Text,
                format!(": {gone} for good, {replaced} to be recreated."),
            ),
        };
        let others = counts.present().filter(|(effect, _)| !effect.destroys());
        let mut others: Vec<_> = others
            .map(|(effect, count)| format!("{count} to {}", effect.verb()))
            .collect();
        let reverting = review
            .entries
            .iter()
            .filter(|entry| entry.reverts_drift())
            .count();
        if reverting > 0 {
            others.push(format!("{reverting} reverting drift"));
        }
        let outputs = review.changed_outputs().count();
        if outputs > 0 {
            others.push(format!("{} changed", plural(outputs, "output")));
        }
        if !others.is_empty() {
            text.push(Role::Text, format!(" {}.", others.join(", ")));
        }
        text
    }

    fn circumstances(&self, now: Instant) -> Styled {
        let session = &self.session;
        let mut sentences = vec![match (session.skipped.len(), self.review.is_partial()) {
            (0, false) => "Nothing is skipped.".to_owned(),
            (0, true) => "Only part of the configuration is planned.".to_owned(),
            (skipped, _) => format!("{skipped} skipped."),
        }];
        let unopened = self.review.counts.planned() - self.opened_count;
        if unopened > 0 {
            sentences.push(format!("{} not opened.", plural(unopened, "change")));
        }
        let minutes = |since: Instant| now.saturating_duration_since(since).as_secs() / 60;
        sentences.push(match minutes(self.planned_at) {
            0 => "Planned just now.".to_owned(),
            age => format!("Planned {age}m ago."),
        });
        let refreshed = session
            .refreshed_at
            .map(minutes)
            .filter(|age| *age > minutes(self.planned_at));
        sentences.extend(refreshed.map(|age| format!("Refreshed {age}m ago.")));
        sentences.extend(
            session
                .estimate
                .iter()
                .map(|estimate| format!("Expected to take {}.", estimate.trim_end_matches('.'))),
        );
        Styled::new(Role::Dim, sentences.join(" "))
    }

    fn destroyed_object(&self, id: EntryId, width: usize, theme: &Theme) -> Line<'static> {
        let review = &self.review;
        let right = Styled::new(
            Role::Warning,
            if self.is_unopened(id) {
                " not opened"
            } else {
                ""
            },
        );
        let room = width.saturating_sub(right.width() + 7);
        let left = Styled::new(
            review.entries[id].effect.role(),
            format!("  {:>3} ", review.symbol(id)),
        )
        .and(
            Role::Text,
            layout::shorten_left(&address::short(&review.name(id)), room),
        )
        .and(
            Role::Dim,
            review
                .known_as(id)
                .map_or(String::new(), |name| format!("  {name}")),
        );
        layout::row(
            themed::line(&left, theme),
            themed::line(&right, theme),
            width,
        )
    }

    /// At most `rows` lines. The last sums up the types that have none of their own.
    fn destroyed_by_type(
        &self,
        destroyed: &[EntryId],
        rows: usize,
        width: usize,
        theme: &Theme,
    ) -> Vec<Line<'static>> {
        let review = &self.review;
        let mut types: BTreeMap<String, Vec<EntryId>> = BTreeMap::new();
        for run in destroyed.chunk_by(|a, b| review.same_resource(*a, *b)) {
            types
                .entry(review.type_name(run[0]).to_owned())
                .or_default()
                .extend(run);
        }
        let mut types: Vec<_> = types.into_iter().collect();
        types.sort_by_key(|(_, ids)| std::cmp::Reverse(ids.len()));
        if types.len() > rows {
            let rest = types.split_off(rows.saturating_sub(1));
            types.push((
                plural(rest.len(), "other type"),
                rest.into_iter().flat_map(|(_, ids)| ids).collect(),
            ));
        }
        let counts = |ids: &[EntryId]| {
            ids.iter()
                .map(|id| review.entries[*id].effect)
                .collect::<Counts>()
                .spaced()
        };
        let name_width = types
            .iter()
            .map(|(name, _)| text::width(name))
            .max()
            .unwrap_or(0)
            .min(width / 2);
        let counts_width = types
            .iter()
            .map(|(_, ids)| counts(ids).width())
            .max()
            .unwrap_or(0);
        let line = |(name, ids): &(String, Vec<EntryId>)| {
            let name = Styled::plain(name).shortened(name_width);
            let pad = |used: usize, cells: usize| " ".repeat(cells.saturating_sub(used) + 2);
            let known_as = |id: &EntryId| {
                review.known_as(*id).unwrap_or_else(|| {
                    let local = address::split_modules(review.address(*id)).1;
                    local
                        .split_once('.')
                        .map_or(local, |(_, name)| name)
                        .to_owned()
                })
            };
            let names: Vec<_> = ids.iter().take(8).map(known_as).collect();
            let left = (Styled::plain("  ")
                .then(&name)
                .and(Role::Text, pad(name.width(), name_width)))
            .then(&counts(ids))
            .and(
                Role::Dim,
                pad(counts(ids).width(), counts_width) + &names.join(", "),
            );
            let right = match ids.iter().filter(|id| self.is_unopened(**id)).count() {
                0 => Styled::default(),
                unopened => Styled::new(Role::Warning, format!(" {unopened} not opened")),
            };
            layout::row(
                themed::line(&left, theme),
                themed::line(&right, theme),
                width,
            )
        };
        types.iter().take(rows).map(line).collect()
    }
}
