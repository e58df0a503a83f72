//! The lists of the approval dialog: where the plan applies, what it destroys, and its notices.

use std::collections::BTreeMap;

use ratatui::text::Line;

use super::{ReviewScreen, panes, themed};
use crate::address;
use crate::app::{Theme, abbreviate, destination_line, layout};
use crate::document::Destination;
use crate::estate::list_roots;
use crate::review::{Counts, EntryId, NoticeKind, Styled, data_mark};
use crate::role::Role;
use crate::text::{self, plural};

impl ReviewScreen {
    /// A labelled paragraph each for the state, the variables files and every provider.
    pub(super) fn destination_lines(&self, width: usize, theme: &Theme) -> Vec<Line<'static>> {
        let Some(destination) = self.review.destination() else {
            return self.roots_lines(|all| all.join(", "), width, theme);
        };
        let mut rows = state_and_files(destination, destination.state());
        for provider in &destination.providers {
            let mut arguments = Styled::default();
            for (name, value) in &provider.arguments {
                let gap = if arguments.is_empty() { "" } else { ", " };
                arguments.push(Role::Dim, format!("{gap}{name} "));
                arguments.push(Role::Text, value);
            }
            rows.push((&provider.name, arguments));
        }
        labelled(rows, width, theme)
    }

    /// The same with one line for the state, and one for all the providers.
    pub(super) fn brief_destination(&self, width: usize, theme: &Theme) -> Vec<Line<'static>> {
        let Some(destination) = self.review.destination() else {
            return self.roots_lines(list_roots, width, theme);
        };
        let room = width.saturating_sub("Variables  ".len());
        let state = text::shorten(&text::escape(&destination.state()), room).into_owned();
        let mut rows = state_and_files(destination, state);
        if !destination.providers.is_empty() {
            let providers = destination_line::providers(destination, room);
            rows.push(("Providers", Styled::plain(providers)));
        }
        labelled(rows, width, theme)
    }

    /// An estate has many destinations, so it names the roots that change.
    fn roots_lines(
        &self,
        list: fn(&[&str]) -> String,
        width: usize,
        theme: &Theme,
    ) -> Vec<Line<'static>> {
        let Some(roots) = self.changing_roots() else {
            return Vec::new();
        };
        let names = Styled::plain(list(&roots));
        labelled(vec![("Roots", names)], width, theme)
    }

    /// The notices that no other part of the dialog stands for.
    fn own_notices(&self) -> impl Iterator<Item = (NoticeKind, &str)> {
        let notices = self.review.notices.iter();
        notices
            .map(|notice| (notice.kind, notice.text.as_str()))
            .filter(|(kind, _)| !matches!(kind, NoticeKind::VariableFiles | NoticeKind::DataLoss))
    }

    pub(super) fn whole_notices(&self, width: usize, theme: &Theme) -> Vec<Line<'static>> {
        self.own_notices()
            .flat_map(|(_, text)| panes::notice_lines(text, width, theme))
            .collect()
    }

    /// A line for each notice, and one for all the doubts together.
    pub(super) fn brief_notices(&self, width: usize, theme: &Theme) -> Vec<Line<'static>> {
        let doubts = self.review.doubts_in_brief();
        let others = self.own_notices();
        let others = others.filter(|(kind, _)| *kind != NoticeKind::Doubt);
        let mut lines = Vec::new();
        for text in doubts.as_deref().into_iter().chain(others.map(|it| it.1)) {
            let whole = panes::notice_lines(text, usize::MAX, theme).swap_remove(0);
            lines.push(layout::truncate(whole, width));
        }
        lines
    }

    pub(super) fn destroyed_object(
        &self,
        id: EntryId,
        width: usize,
        theme: &Theme,
    ) -> Line<'static> {
        let review = &self.review;
        let entry = &review.entries[id];
        let symbol = Styled::new(entry.effect.role(), format!("{:>3} ", review.symbol(id)));
        let address = address::short(&review.name(id));
        let name = review.known_as(id);
        let name = name.map_or(String::new(), |name| format!("  {name}"));
        let mut right = Styled::default();
        if self.is_unopened(id) {
            right.push(Role::Warning, " not opened");
        }
        if entry.loses_data {
            let marked = right.and(Role::Text, " ").then(&data_mark());
            let left = symbol.width() + text::width(&address) + text::width(&name);
            right = if left + marked.width() < width {
                marked
            } else {
                data_mark()
            };
        }
        let room = width.saturating_sub(symbol.width() + right.width() + 1);
        let destroys = |other: &EntryId| review.entries[*other].effect.destroys();
        let before = (0..id).rev().filter(destroys).take(abbreviate::NEAR);
        let after = (id..review.entries.len())
            .filter(destroys)
            .take(abbreviate::NEAR);
        let others = before.chain(after).map(|other| review.address(other));
        let left = symbol
            .then(&abbreviate::address(
                &review.name(id),
                others,
                room,
                Role::Text,
            ))
            .and(Role::Dim, name);
        layout::row(
            themed::line(&left, theme),
            themed::line(&right, theme),
            width,
        )
    }

    /// At most `rows` lines. The last sums up the types that have none of their own.
    pub(super) fn destroyed_by_type(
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

pub(super) fn state_and_files(destination: &Destination, state: String) -> Vec<(&str, Styled)> {
    let mut rows = vec![("State", Styled::plain(state))];
    let mut files = Styled::plain(destination.files().join(", "));
    if let Some(clause) = destination.last_files_clause() {
        if files.is_empty() {
            files = Styled::plain("no files");
        }
        files.push(Role::Warning, format!(", but {clause}"));
    }
    if !files.is_empty() {
        rows.push(("Variables", files));
    }
    rows
}

/// The values line up, but for those whose label would leave the others too little room.
pub(super) fn labelled(
    rows: Vec<(&str, Styled)>,
    width: usize,
    theme: &Theme,
) -> Vec<Line<'static>> {
    let widths = rows.iter().map(|(label, _)| text::width(label));
    let column = widths.filter(|it| *it <= width / 4).max().unwrap_or(0);
    let mut lines = Vec::new();
    for (label, mut value) in rows {
        let mut lead = Styled::new(Role::Strong, format!("{label:column$}  "));
        if lead.width() > column + 2 {
            value = std::mem::take(&mut lead).then(&value);
        }
        let none = Styled::default();
        lines.extend(themed::paragraph(&lead, &value, &none, width, theme));
    }
    lines
}
