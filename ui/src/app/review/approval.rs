//! The approval dialog. It covers the whole plan, whatever is filtered or folded.

use std::time::Instant;

use ratatui::Frame;
use ratatui::layout::{Rect, Size};
use ratatui::text::Line;

use super::{ReviewScreen, themed};
use crate::app::{Action, ScreenContext, Theme, layout, text_field};
use crate::effect::Effect;
use crate::review::{EntryId, Styled};
use crate::role::Role;
use crate::text::{self, plural};

/// More objects than this are summed up by type.
const MAX_NAMED: usize = 14;
/// The same, for the objects that hold data.
const MAX_NAMED_WITH_DATA: usize = 100;
/// A shortened list should still have this many rows.
const FEW: usize = 3;
/// How far a page key scrolls. The smallest dialog shows more rows than this.
const PAGE: usize = 5;

#[derive(Default)]
pub(super) struct ApprovalDialog {
    pub typed: String,
    /// The last answer was wrong.
    pub refused: bool,
    /// Where the dialog has had to shorten its lists, scrolling goes through them in full.
    scroll: Option<usize>,
}

impl ApprovalDialog {
    /// Says whether the action was one of scrolling.
    pub(super) fn scroll(&mut self, action: Action) -> bool {
        self.scroll = match (action, self.scroll) {
            (Action::Down | Action::PageDown, None) => Some(0),
            (Action::Down, Some(top)) => Some(top + 1),
            (Action::PageDown, Some(top)) => Some(top + PAGE),
            (Action::Up | Action::PageUp, None | Some(0)) => None,
            (Action::Up, Some(top)) => Some(top - 1),
            (Action::PageUp, Some(top)) => Some(top.saturating_sub(PAGE)),
            _ => return false,
        };
        true
    }
}

/// What the dialog says above its question, from top to bottom.
struct Sections {
    destination: Vec<Line<'static>>,
    consequences: Vec<Line<'static>>,
    data_losses: Vec<Line<'static>>,
    others_destroyed: Vec<Line<'static>>,
    notices: Vec<Line<'static>>,
    circumstances: Vec<Line<'static>>,
}

impl Sections {
    /// Blank lines part the sections as far as `room` allows.
    fn lines(&self, room: usize) -> Vec<Line<'static>> {
        let destroyed = [
            &self.consequences[..],
            &self.data_losses,
            &self.others_destroyed,
        ];
        let paragraphs = [
            &self.destination,
            &destroyed.concat(),
            &self.notices,
            &self.circumstances,
        ];
        let mut spare = room.saturating_sub(paragraphs.iter().map(|it| it.len()).sum());
        let mut lines = Vec::new();
        for paragraph in paragraphs {
            if spare > 0 && !lines.is_empty() && !paragraph.is_empty() {
                lines.push(Line::default());
                spare -= 1;
            }
            lines.extend_from_slice(paragraph);
        }
        lines
    }
}

impl ReviewScreen {
    /// What must be typed. Asking for the number of destroyed objects, or for the name of a
    /// protected workspace, makes the user read it.
    pub(super) fn required_answer(&self) -> String {
        match (self.review.counts.destroyed(), &self.session.protected_name) {
            (0, None) => "yes".to_owned(),
            (0, Some(name)) => name.clone(),
            (count, None) => format!("destroy {count}"),
            (count, Some(name)) => format!("destroy {count} in {name}"),
        }
    }

    pub(super) fn draw_approval(
        &self,
        frame: &mut Frame,
        mut area: Rect,
        dialog: &mut ApprovalDialog,
        context: &ScreenContext,
    ) {
        // The dialog repeats the header's second line, so it may cover that.
        let covered = area.y.saturating_sub(frame.area().y + 1);
        area.y -= covered;
        area.height += covered;
        let theme = context.theme;
        let width = usize::from(inner_width(area));
        let question = self.question(dialog, width, theme);
        let room = usize::from(area.height).saturating_sub(2 + question.len());

        let data_losses = self.review.data_losses();
        let (named, unnamed) = data_losses.split_at(data_losses.len().min(MAX_NAMED_WITH_DATA));
        let others = [unnamed, &self.destroyed_without_data()].concat();
        let by_name = |id: &EntryId| self.destroyed_object(*id, width, theme);
        let mut sections = Sections {
            destination: self.destination_lines(width, theme),
            consequences: themed::prose(&self.consequences(), width, theme),
            data_losses: named.iter().map(by_name).collect(),
            others_destroyed: if others.len() <= MAX_NAMED {
                others.iter().map(by_name).collect()
            } else {
                self.destroyed_by_type(&others, usize::MAX, width, theme)
            },
            notices: self.whole_notices(width, theme),
            circumstances: themed::prose(&self.circumstances(context.now), width, theme),
        };
        let mut lines = sections.lines(room);
        let mut hint = String::new();
        // Long notices would bury the rest even where they fit.
        if lines.len() <= room && sections.notices.len() <= room / 3 {
            dialog.scroll = None;
        } else if let Some(top) = &mut dialog.scroll {
            let hidden = lines.len().saturating_sub(room);
            *top = (*top).min(hidden);
            hint = layout::scroll_hint(*top, hidden - *top);
            lines = lines.into_iter().skip(*top).take(room).collect();
        } else {
            self.shorten(&mut sections, named, &others, room, width, theme);
            lines = sections.lines(room);
            lines.truncate(room);
            hint = "↓ shows it all".to_owned();
        }
        lines.extend(question);
        self.draw_approval_frame(frame, area, lines, &hint, theme);
    }

    fn draw_approval_frame(
        &self,
        frame: &mut Frame,
        area: Rect,
        lines: Vec<Line<'static>>,
        hint: &str,
        theme: &Theme,
    ) {
        let session = &self.session;
        let is_protected = session.protected_name.is_some();
        let kind = if is_protected { "PROTECTED " } else { "" };
        let workspace = match self.changing_roots() {
            Some(roots) => {
                plural(roots.len(), "root") + if is_protected { ", PROTECTED" } else { "" }
            }
            None => format!("{kind}workspace {}", session.workspace),
        };
        let mut title = format!("Apply to {} · {workspace}?", session.name);
        if text::width(&title) + 2 > inner_width(area).into() {
            title = format!("Apply to {workspace}?");
        }
        let role = if is_protected || self.review.counts.destroyed() > 0 {
            Role::Destroy
        } else {
            Role::BorderFocused
        };
        let title = themed::line(&Styled::plain(title), theme);
        let size = Size::new(inner_width(area), lines.len() as u16);
        let inner = layout::dialog_of_size(frame, area, title, size, role, theme);
        for (line, row) in lines.into_iter().zip(inner.rows()) {
            frame.render_widget(line, row);
        }
        if !hint.is_empty() {
            let border = Rect {
                y: inner.bottom(),
                height: 1,
                ..inner
            };
            let hint = Line::from(theme.span(Role::Warning, format!(" {hint} ")));
            frame.render_widget(hint.right_aligned(), border);
        }
    }

    /// Cuts the sections down to `room` rows. Each that has something to say keeps a row. The rest
    /// go to the destination, in short if need be, and then to what holds data.
    fn shorten(
        &self,
        sections: &mut Sections,
        data_losses: &[EntryId],
        others: &[EntryId],
        room: usize,
        width: usize,
        theme: &Theme,
    ) {
        sections.notices = self.brief_notices(width, theme);
        let least = sections.data_losses.len().min(FEW) + sections.notices.len().min(FEW) + 1;
        let mut spare = room.saturating_sub(sections.consequences.len());
        if sections.destination.len() + least > spare {
            sections.destination = self.brief_destination(width, theme);
        }
        let wanted = [
            &sections.destination,
            &sections.data_losses,
            &sections.notices,
            &sections.circumstances,
        ]
        .map(Vec::len);
        let mut rows = wanted.map(|rows| rows.min(1));
        spare = spare.saturating_sub(rows.iter().sum());
        // The first round keeps a long list from starving those after it.
        for limits in [[usize::MAX, FEW, FEW, 1], wanted] {
            for (at, rows) in rows.iter_mut().enumerate() {
                let extra = (wanted[at].min(limits[at]) - *rows).min(spare);
                *rows += extra;
                spare -= extra;
            }
        }
        let more = |count: usize| Line::from(theme.span(Role::Warning, format!("+{count} more")));
        if rows[1] < wanted[1] {
            let more = more(self.review.data_losses().len() - rows[1]);
            let narrower = width - more.width() - 1;
            let last = self.destroyed_object(data_losses[rows[1] - 1], narrower, theme);
            sections.data_losses.truncate(rows[1] - 1);
            sections.data_losses.push(layout::row(last, more, width));
        }
        for (lines, rows) in [
            (&mut sections.destination, rows[0]),
            (&mut sections.notices, rows[2]),
        ] {
            let rest = lines.split_off(rows);
            if let Some(last) = lines.pop_if(|_| !rest.is_empty()) {
                lines.push(layout::row(last, more(rest.len()), width));
            }
        }
        // What is left of a paragraph runs on into the edge, which ends it with an ellipsis.
        let rest = sections.circumstances.split_off(rows[3]);
        if let Some(mut last) = sections.circumstances.pop() {
            last.extend(rest.into_iter().flatten());
            sections.circumstances.push(layout::truncate(last, width));
        }
        // The sentence above the list counts these, so they may go without a row.
        if sections.others_destroyed.len() > spare {
            sections.others_destroyed = self.destroyed_by_type(others, spare, width, theme);
        }
    }

    fn destroyed_without_data(&self) -> Vec<EntryId> {
        let entries = &self.review.entries;
        let mut ids: Vec<_> = (self.review.ids())
            .filter(|id| entries[*id].effect.destroys() && !entries[*id].loses_data)
            .collect();
        ids.sort_by_key(|id| entries[*id].effect != Effect::Destroy);
        ids
    }

    /// A long answer gets a line of its own, so that what is typed stays in sight.
    fn question(&self, dialog: &ApprovalDialog, width: usize, theme: &Theme) -> Vec<Line<'static>> {
        let answer = self.required_answer();
        let prompt = if dialog.refused {
            Styled::new(Role::Warning, "Nothing was applied. Type  ")
        } else {
            Styled::plain("Type  ")
        };
        let mut prompt = prompt
            .and(Role::Strong, &answer)
            .and(Role::Text, "  to apply:  ");
        let mut lines = Vec::new();
        if prompt.width() + text::width(&answer) >= width {
            lines = themed::prose(&std::mem::take(&mut prompt), width, theme);
        }
        lines.push(text_field::line(&prompt, &dialog.typed, width, theme));
        lines
    }

    fn consequences(&self) -> Styled {
        let review = &self.review;
        let counts = self.review.own_counts();
        let mut text = match (counts.of(Effect::Destroy), counts.of(Effect::Replace)) {
            (0, 0) => Styled::new(Role::Create, "Nothing will be destroyed."),
            (gone, replaced) => Styled::new(
                Role::Destroy,
                format!("{} will be destroyed", plural(gone + replaced, "object")),
            )
            .and(Role::Text, format!("{}.", counts.replaced_clause())),
        };
        let data_losses = review.data_losses().len();
        if data_losses > 0 {
            let verb = if data_losses == 1 { "holds" } else { "hold" };
            text.push(Role::Destroy, format!(" {data_losses} {verb} data."));
        }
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
        let mut sentences = vec![match self.review.left_out_count() {
            Some(count) => format!("Left out: {count}."),
            None if self.review.is_partial() => "Only part of the configuration is planned.".into(),
            None if self.review.has_unplanned_roots() => "Not every root is applied.".to_owned(),
            None => "Nothing is skipped.".to_owned(),
        }];
        let unopened = self.review.own_counts().planned() - self.opened_count;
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
}

/// Unlike other dialogs, this one takes the whole width of a small terminal.
fn inner_width(area: Rect) -> u16 {
    layout::dialog_width(area).max(area.width.min(80).saturating_sub(4))
}
