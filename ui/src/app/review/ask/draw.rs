//! The prompt's pane: earlier answers, the candidates, and the line being typed.

use std::ops::Range;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Clear;

use super::{AskPrompt, Completion, Exchange, State};
use crate::app::question::{Candidates, Outcome};
use crate::app::{Theme, layout, themed};
use crate::review::Styled;
use crate::role::Role;
use crate::{address, text};

/// With fewer rows than this for the review's own panes, the prompt takes the whole screen.
const FEWEST_ROWS_ABOVE: u16 = 9;
const MOST_CANDIDATE_ROWS: usize = 6;
const INDENT: &str = "  ";
const KEYS: &str = "↑ ↓ earlier questions  ctrl-y copy";

/// The words that the engine prints in the place of a value.
const STAND_INS: [(&str, Role); 3] = [
    ("(known after apply)", Role::Unknown),
    ("(sensitive value)", Role::Sensitive),
    ("(ephemeral value)", Role::Sensitive),
];

impl AskPrompt {
    /// The part of `area` that the prompt leaves to the panes. They share its last row.
    pub(crate) fn area_above(&mut self, area: Rect) -> Option<Rect> {
        let width = usize::from(area.width).saturating_sub(4);
        let fixed = 3 + self.candidate_rows(width).len();
        let heights: Vec<_> = (self.exchanges.iter_mut())
            .map(|exchange| exchange.rows(width).len())
            .collect();
        let all = fixed + heights.iter().sum::<usize>();
        let last = fixed + heights.last().unwrap_or(&0);
        let height = all.min(usize::from(area.height) / 2).max(last);
        let above = (usize::from(area.height) + 1).saturating_sub(height) as u16;
        (above >= FEWEST_ROWS_ABOVE).then_some(Rect {
            height: above,
            ..area
        })
    }

    pub(crate) fn draw(&mut self, frame: &mut Frame, area: Rect, theme: &Theme) {
        let below_top = Rect {
            y: area.y + 1,
            height: area.height.saturating_sub(1),
            ..area
        };
        frame.render_widget(Clear, below_top);
        (frame.buffer_mut()).set_style(below_top, theme.style(Role::Text));
        let title = self.title(usize::from(area.width).saturating_sub(6));
        let inner = layout::pane(frame, area, themed::line(&title, theme), true, theme);
        let (width, height) = (usize::from(inner.width), usize::from(inner.height));

        let mut last_rows = self.candidate_rows(width);
        last_rows.truncate(height.saturating_sub(1));
        last_rows.push(self.typed_row(width));
        let room = height.saturating_sub(last_rows.len());
        let (mut rows, hint) = self.answer_rows(width, room);
        rows.resize(room, Styled::default());
        for (row, area) in rows.iter().chain(&last_rows).zip(inner.rows()) {
            frame.render_widget(themed::line(row, theme), area);
        }

        let hint = if hint.is_empty() { KEYS } else { &hint };
        let hint = Line::from(theme.span(Role::Dim, format!(" {hint} ")));
        let cells = (hint.width() as u16).min(inner.width);
        let at = Rect::new(inner.right() - cells, inner.bottom(), cells, 1);
        frame.render_widget(hint, at.intersection(area));
    }

    fn title(&self, width: usize) -> Styled {
        let place = &self.places[self.place];
        let (_, object) = address::split_modules(place);
        let module = place[..place.len() - object.len()].trim_end_matches('.');
        let mut text = match module {
            "" => "the root module".to_owned(),
            module => module.to_owned(),
        };
        if !object.is_empty() {
            text += &format!(", as {object}");
        }
        let lead = "Ask in ";
        let room = width.saturating_sub(lead.len());
        Styled::new(Role::BorderFocused, lead).and(
            Role::BorderFocused,
            layout::shorten_left(&text::escape(&text), room),
        )
    }

    fn typed_row(&self, width: usize) -> Styled {
        let (before, after) = self.line.halves();
        let (before, after) = (text::escape(before), text::escape(after));
        let room = width.saturating_sub(3);
        let before = layout::shorten_left(&before, room - text::width(&after).min(room / 3));
        let after = text::shorten(&after, room.saturating_sub(text::width(&before)));
        (Styled::new(Role::Accent, ": ").and(Role::Strong, before))
            .and(Role::Accent, "▏")
            .and(Role::Strong, after)
    }

    /// The rows in view, and what is to be said of the others.
    fn answer_rows(&mut self, width: usize, height: usize) -> (Vec<Styled>, String) {
        let (mut total, mut last_start) = (0, 0);
        for exchange in &mut self.exchanges {
            last_start = total;
            total += exchange.rows(width).len();
        }
        let top = (self.scroll.unwrap_or(last_start)).min(total.saturating_sub(height));
        self.view = (top, height);
        let place = &self.places[self.place];
        let (mut shown, mut start) = (Vec::new(), 0);
        for exchange in &mut self.exchanges {
            let is_old = exchange.is_of_earlier_plan || self.is_outdated;
            let elsewhere = match exchange.question.place.as_str() {
                asked if asked == place => String::new(),
                "" => "in the root module".to_owned(),
                asked => format!("in {}", address::short(asked)),
            };
            let rows = exchange.rows(width);
            let in_view = rows.iter().enumerate().skip(top.saturating_sub(start));
            for (count, (at, row)) in in_view.take(height - shown.len()).enumerate() {
                // The first row in view has the label, so that no scrolling can hide it.
                shown.push(match (is_old, count) {
                    (true, 0) => labelled(&faded(row), Role::Warning, "earlier plan", width),
                    (true, _) => faded(row),
                    (false, _) if at == 0 => labelled(row, Role::Dim, &elsewhere, width),
                    (false, _) => row.clone(),
                });
            }
            start += rows.len();
        }
        let below = total.saturating_sub(top + height);
        (shown, layout::scroll_hint(top, below))
    }

    fn candidate_rows(&self, width: usize) -> Vec<Styled> {
        match &self.completion {
            Completion::Listed(candidates, _) if candidates.first.is_empty() => {
                vec![Styled::new(Role::Dim, "Nothing to complete here.")]
            }
            Completion::Listed(candidates, chosen) => columns(candidates, *chosen, width),
            Completion::None | Completion::Waiting(_) => Vec::new(),
        }
    }
}

fn faded(row: &Styled) -> Styled {
    Styled::new(Role::Dim, row.to_string())
}

fn labelled(row: &Styled, role: Role, label: &str, width: usize) -> Styled {
    if label.is_empty() {
        return row.clone();
    }
    let room = width.saturating_sub(row.width() + 2).max(width / 3);
    let label = layout::shorten_left(&text::escape(label), room);
    let room = width.saturating_sub(text::width(&label));
    let row = row.shortened(room.saturating_sub(2));
    let gap = " ".repeat(room.saturating_sub(row.width()));
    row.and(Role::Text, gap).and(role, label)
}

/// The page of the candidates that has the chosen one.
fn columns(candidates: &Candidates, chosen: Option<usize>, width: usize) -> Vec<Styled> {
    let names: Vec<_> = (candidates.first.iter())
        .map(|name| text::escape(name.strip_prefix('.').unwrap_or(name)))
        .collect();
    let widest = names.iter().map(|name| text::width(name)).max();
    let cell = (widest.unwrap_or(0) + 2).min(width).max(2);
    let across = (width / cell).max(1);
    let page = across * MOST_CANDIDATE_ROWS;
    let first = chosen.unwrap_or(0) / page * page;
    let end = names.len().min(first + page);
    let mut rows = vec![Styled::default(); (end - first).div_ceil(across)];
    for (at, name) in names.iter().enumerate().take(end).skip(first) {
        let name = text::shorten(name, cell - 2);
        let role = if chosen == Some(at) {
            Role::Cursor
        } else {
            Role::Accent
        };
        let row = &mut rows[(at - first) / across];
        row.push(role, &name);
        row.push(
            Role::Text,
            " ".repeat(cell.saturating_sub(text::width(&name))),
        );
    }
    if candidates.count > end {
        let more = format!("and {} more", candidates.count - end);
        rows.push(Styled::new(Role::Dim, more));
    }
    rows
}

impl Exchange {
    fn rows(&mut self, width: usize) -> &[Styled] {
        let kept = self.rows.take().filter(|(made_for, _)| *made_for == width);
        let rows = kept.unwrap_or_else(|| (width, self.lay_out(width.saturating_sub(2).max(4))));
        &self.rows.insert(rows).1
    }

    /// `width` is what is left beside the indent.
    fn lay_out(&self, width: usize) -> Vec<Styled> {
        let question = &self.question.text;
        let answer = match &self.state {
            State::Answered(answer) => answer,
            State::Waiting => return unanswered(question, "Working…", width),
            State::Gone(why) => return unanswered(question, why, width),
        };
        let fault = match &answer.outcome {
            Outcome::Error { at, .. } => at.clone(),
            Outcome::Value { .. } => None,
        };
        let mut rows = question_rows(question, fault, width);
        // These come first, because the end of a long value is out of sight.
        for note in &answer.notes {
            rows.extend(prose(note, Role::Warning, width));
        }
        if answer.is_secret {
            rows.extend(prose("Shown until the next key.", Role::Warning, width));
        }
        match &answer.outcome {
            Outcome::Error { text, .. } => rows.extend(prose(text, Role::Error, width)),
            Outcome::Value { text, is_cut } => {
                if *is_cut {
                    let note = "This is too long to show whole. Ask for a part of it.";
                    rows.extend(prose(note, Role::Warning, width));
                }
                for line in text.lines() {
                    rows.extend(
                        pieces(&text::escape(line), width)
                            .into_iter()
                            .map(value_row),
                    );
                }
                rows.extend(is_cut.then(|| Styled::plain(INDENT).and(Role::Warning, "…")));
            }
        }
        rows
    }
}

fn unanswered(question: &str, why: &str, width: usize) -> Vec<Styled> {
    [
        question_rows(question, None, width),
        prose(why, Role::Dim, width),
    ]
    .concat()
}

/// The question, with carets under the bytes that are at fault.
fn question_rows(question: &str, fault: Option<Range<usize>>, width: usize) -> Vec<Styled> {
    let cells = |end: usize| {
        text::width(&text::escape(
            &question[..question.floor_char_boundary(end)],
        ))
    };
    let fault = fault.map(|it| cells(it.start)..cells(it.end).max(cells(it.start) + 1));
    let escaped = text::escape(question);
    let pieces = pieces(&escaped, width - 1);
    let (mut rows, mut start) = (Vec::new(), 0);
    for (at, piece) in pieces.iter().enumerate() {
        let lead = if at == 0 { ": " } else { INDENT };
        rows.push(Styled::new(Role::Dim, lead).and(Role::Strong, piece));
        // What is missing is missing just past the end.
        let end = start + text::width(piece) + usize::from(at + 1 == pieces.len());
        if let Some(fault) = fault.as_ref().filter(|it| it.start < end && it.end > start) {
            let from = fault.start.max(start);
            let carets = "^".repeat(fault.end.min(end) - from);
            let blank = " ".repeat(INDENT.len() + from - start);
            rows.push(Styled::plain(blank).and(Role::Error, carets));
        }
        start = end;
    }
    rows
}

/// Text broken wherever a row is full, so that a value keeps its every space.
fn pieces(mut text: &str, width: usize) -> Vec<&str> {
    let mut pieces = Vec::new();
    loop {
        let piece = text::head(text, width);
        if piece.is_empty() || piece.len() == text.len() {
            pieces.push(text);
            return pieces;
        }
        pieces.push(piece);
        text = &text[piece.len()..];
    }
}

fn value_row(text: &str) -> Styled {
    let row = Styled::plain(INDENT);
    for (stand_in, role) in STAND_INS {
        if let Some(before) = text.trim_end_matches(',').strip_suffix(stand_in) {
            let after = &text[before.len() + stand_in.len()..];
            return (row.and(Role::Text, before).and(role, stand_in)).and(Role::Text, after);
        }
    }
    row.and(Role::Text, text)
}

fn prose(text: &str, role: Role, width: usize) -> Vec<Styled> {
    let wrap = |line| layout::wrap(Line::from(text::escape(line)), width);
    let rows = text.lines().flat_map(wrap);
    rows.map(|row| Styled::plain(INDENT).and(role, row.to_string()))
        .collect()
}
