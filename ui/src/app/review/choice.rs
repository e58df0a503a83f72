//! Skipping changes, keeping only some, and undoing either. The engine plans the choice, and the
//! dialog shows how that plan differs from the current one.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::dialog::Dialog;
use super::{ReviewScreen, themed};
use crate::address;
use crate::app::dialog::{draw_dialog, rows_to_move};
use crate::app::{Action, Decision, Hint, Request, ScreenContext, ShellEffect, Theme, layout};
use crate::review::outline::Kind;
use crate::review::{Choice, Counts, EntryId, PlanDifference, Preview, PreviewRow, Styled};
use crate::role::Role;
use crate::text::plural;

/// The rows of the screen that a dialog's frame and closing lines take.
const MARGIN: usize = 6;

pub(super) struct ChoiceDialog {
    title: String,
    /// Tells the answer to this dialog from that to one which was closed.
    ticket: u64,
    /// Absent until the engine has answered.
    preview: Option<Preview>,
    /// The first line on show, in a list that is too long for the screen.
    scroll: usize,
    /// How many lines of the list were on show in the last frame.
    page: usize,
}

impl ReviewScreen {
    /// Skips the selected changes or, on an earlier choice, undoes that.
    pub(super) fn skip_or_undo(&mut self) -> Option<Request> {
        let tree = self.tree();
        let mut undone = Vec::new();
        for node in tree.outline.subtree(tree.node()?) {
            if let Kind::Choice(address) = &tree.outline.nodes[node].kind {
                undone.push(address.clone());
            }
        }
        let title = match &undone[..] {
            [] => return self.choose("Skip", Choice::Skip),
            [only] => format!("Undo the choice of {}?", address::short(only)),
            several => format!("Undo {}?", plural(several.len(), "choice")),
        };
        Some(self.request_preview(title, Choice::Undo(undone)))
    }

    pub(super) fn keep_only(&mut self) -> Option<Request> {
        self.choose("Keep only", Choice::Keep)
    }

    fn choose(&mut self, verb: &str, choice: fn(Vec<EntryId>) -> Choice) -> Option<Request> {
        let review = &self.review;
        let mut chosen = self.tree().selected_changes();
        chosen.retain(|id| review.entries[*id].effect.is_planned());
        chosen.sort_unstable();
        let subject = match chosen[..] {
            [] => {
                let notice = "There is no change here to choose.";
                return Some(ShellEffect::Notice(notice.to_owned()).into());
            }
            [id] => format!("{} ({})", address::short(&review.name(id)), review.verb(id)),
            _ => plural(chosen.len(), "change"),
        };
        Some(self.request_preview(format!("{verb} {subject}?"), choice(chosen)))
    }

    fn request_preview(&mut self, title: String, choice: Choice) -> Request {
        let ticket = self.next_ticket();
        self.dialog = Some(Dialog::Choice(ChoiceDialog {
            title,
            ticket,
            preview: None,
            scroll: 0,
            page: 1,
        }));
        Decision::Preview { ticket, choice }.into()
    }

    /// Takes the answer to a [`Decision::Preview`]. It is dropped if that dialog has been closed.
    pub fn show_preview(&mut self, ticket: u64, preview: Preview) {
        if let Some(Dialog::Choice(dialog)) = &mut self.dialog
            && dialog.ticket == ticket
        {
            dialog.preview = Some(preview);
        }
    }

    /// Handles a key, and puts the dialog back unless the key ends it.
    pub(super) fn choice_input(
        &mut self,
        mut dialog: ChoiceDialog,
        action: Option<Action>,
    ) -> Option<Request> {
        let page = dialog.page as isize;
        let lines = match action {
            Some(Action::Back | Action::Quit) => return Some(Decision::CancelPreview.into()),
            Some(Action::Interrupt) => return Some(Decision::Quit.into()),
            Some(Action::Enter) if dialog.can_confirm() => {
                self.tree_mut().view.clear_range();
                let ticket = dialog.ticket;
                return Some(Decision::ConfirmPreview { ticket }.into());
            }
            action => rows_to_move(action, page),
        };
        dialog.scroll = dialog.scroll.saturating_add_signed(lines);
        self.dialog = Some(Dialog::Choice(dialog));
        None
    }
}

impl ChoiceDialog {
    /// Only a plan that has been shown can be confirmed.
    fn can_confirm(&self) -> bool {
        matches!(self.preview, Some(Preview::Planned(_)))
    }

    pub(crate) fn hints(&self) -> Vec<Hint> {
        let mut hints = Vec::new();
        if self.can_confirm() {
            hints.push(Hint::footer(Action::Enter, "use this plan"));
        }
        hints.push(Hint::footer(Action::Back, "cancel"));
        hints.push(Hint::help(Action::Down, "scroll down"));
        hints.push(Hint::help(Action::Up, "scroll up"));
        hints
    }

    pub(crate) fn draw(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        let theme = context.theme;
        let width = usize::from(layout::dialog_width(area));
        let mut role = Role::BorderFocused;
        let (items, closing) = match &self.preview {
            None => {
                let waiting = Styled::plain("Planning this choice…");
                let closing = Styled::new(Role::Dim, "The current plan stays until you confirm.");
                (vec![Item::Text(themed::line(&waiting, theme))], closing)
            }
            Some(Preview::Refused(errors)) => {
                role = Role::Warning;
                let closing = Styled::plain("That cannot be planned. The current plan stays.");
                (error_items(errors, width, theme), closing)
            }
            Some(Preview::Planned(difference)) => {
                (difference_items(difference, theme), outcome(difference))
            }
        };
        let room = usize::from(area.height).saturating_sub(MARGIN).max(1);
        self.scroll = self.scroll.min(items.len().saturating_sub(1));
        let mut lines = Vec::new();
        let mut shown = 0;
        for item in &items[self.scroll..] {
            let item = item.lines(width, theme);
            if shown > 0 && lines.len() + item.len() > room {
                break;
            }
            lines.extend(item);
            shown += 1;
        }
        // Scrolling stops once the end is in view.
        while self.scroll + shown == items.len() && self.scroll > 0 {
            let earlier = items[self.scroll - 1].lines(width, theme);
            if lines.len() + earlier.len() > room {
                break;
            }
            lines.splice(0..0, earlier);
            self.scroll -= 1;
            shown += 1;
        }
        self.page = shown;
        let below = items.len() - self.scroll - shown;
        let mut position = Styled::default();
        if self.scroll + below > 0 {
            lines.resize(room.max(lines.len()), Line::default());
            position.push(Role::Dim, layout::scroll_hint(self.scroll, below));
        }
        lines.push(themed::line(&position, theme));
        lines.push(themed::line(&closing, theme));
        draw_dialog(frame, area, &self.title, lines, role, theme);
    }
}

/// One element of the dialog's list. A row is laid out only while it is on screen.
enum Item<'a> {
    Text(Line<'static>),
    Row(&'a PreviewRow),
}

impl Item<'_> {
    /// A row has its reason beside it if there is room, and otherwise below.
    fn lines(&self, width: usize, theme: &Theme) -> Vec<Line<'static>> {
        const INDENT: usize = 6;
        let row = match self {
            Self::Text(line) => return vec![line.clone()],
            Self::Row(row) => row,
        };
        let mut name = address::short(&row.address);
        if let Some(key) = &row.deposed {
            name += &format!(" (deposed {key})");
        }
        let sign = Styled::new(row.effect.role(), format!("  {:>3} ", row.symbol()));
        let name = Styled::plain(name);
        let mut lines = themed::paragraph(&sign, &name, &Styled::default(), width, theme);
        if row.reason.is_empty() {
            return lines;
        }
        if sign.width() + name.width() + 2 + row.reason.width() <= width {
            let reason = themed::line(&row.reason, theme);
            return vec![layout::row(lines.remove(0), reason, width)];
        }
        let indent = Styled::plain(" ".repeat(INDENT + 2));
        lines.extend(themed::paragraph(
            &indent,
            &row.reason,
            &Styled::default(),
            width,
            theme,
        ));
        lines
    }
}

/// The lists that nobody would expect come first.
fn difference_items<'a>(difference: &'a PlanDifference, theme: &Theme) -> Vec<Item<'a>> {
    let sections = [
        ("Joins the plan", &difference.appearing),
        ("Is planned differently", &difference.differing),
        ("Stays too", &difference.staying),
        ("Leaves the plan", &difference.leaving),
    ];
    let mut items = Vec::new();
    for (heading, rows) in sections {
        if rows.is_empty() {
            continue;
        }
        if !items.is_empty() {
            items.push(Item::Text(Line::default()));
        }
        let heading = Styled::new(Role::Strong, format!("{heading}  ")).then(&totals(rows));
        items.push(Item::Text(themed::line(&heading, theme)));
        items.extend(rows.iter().map(Item::Row));
    }
    if items.is_empty() {
        let same = Styled::plain("The plan has the same changes either way.");
        items.push(Item::Text(themed::line(&same, theme)));
    }
    items
}

/// Outputs are counted apart, so that the other figures add up to those in the header.
fn totals(rows: &[PreviewRow]) -> Styled {
    let objects = rows.iter().filter(|row| !row.is_output);
    let counts: Counts = objects.map(|row| row.effect).collect();
    let mut totals = counts.spaced();
    let outputs = rows.iter().filter(|row| row.is_output).count();
    if outputs > 0 {
        if !totals.is_empty() {
            totals.push(Role::Dim, "  ");
        }
        totals.push(Role::Dim, plural(outputs, "output"));
    }
    totals
}

pub(super) fn error_lines(
    errors: &[(String, String)],
    width: usize,
    theme: &Theme,
) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for (summary, detail) in errors {
        if !lines.is_empty() {
            lines.push(Line::default());
        }
        let summary = Styled::new(Role::Warning, summary);
        lines.extend(themed::prose(&summary, width, theme));
        for line in detail.lines() {
            lines.extend(themed::prose(&Styled::plain(line), width, theme));
        }
    }
    lines
}

fn error_items(errors: &[(String, String)], width: usize, theme: &Theme) -> Vec<Item<'static>> {
    let mut lines = error_lines(errors, width, theme);
    if lines.is_empty() {
        lines.push(Line::default());
    }
    lines.into_iter().map(Item::Text).collect()
}

fn outcome(difference: &PlanDifference) -> Styled {
    if difference.is_partial {
        Styled::plain("The new plan is ")
            .and(Role::Warning, "PARTIAL")
            .and(Role::Text, ".")
    } else {
        Styled::plain("The new plan covers the whole configuration.")
    }
}
