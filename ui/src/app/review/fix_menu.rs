//! The menu of fixes, and the line that says which are on offer. The engine says what is in both.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use rustc_hash::FxHashSet;

use super::dialog::Dialog;
use super::list::{List, Target};
use super::{ReviewScreen, themed};
use crate::address;
use crate::app::{Action, FixDecision, Hint, Request, ScreenContext, Theme, layout};
use crate::document::FixOffer;
use crate::review::{EntryId, FixMenu, FixRequest, Review, Styled};
use crate::role::Role;
use crate::text::plural;

/// The cells of the longest name, and a gap.
const NAME_WIDTH: usize = 19;

pub(super) struct MenuDialog {
    ticket: u64,
    /// What is selected, in words.
    subject: String,
    /// Absent until the engine has answered.
    menu: Option<FixMenu>,
    cursor: usize,
    list: List,
}

impl MenuDialog {
    fn requests(&self) -> impl Iterator<Item = &FixRequest> {
        (self.menu.iter()).flat_map(|menu| menu.for_selection.iter().chain(&menu.for_plan))
    }

    pub(super) fn hints(&self) -> Vec<Hint> {
        let mut hints = Vec::new();
        if self.requests().next().is_some() {
            hints.push(Hint::footer(Action::Enter, "preview"));
        }
        hints.push(Hint::footer(Action::Back, "back"));
        hints.push(Hint::help(Action::Down, "next fix"));
        hints.push(Hint::help(Action::Up, "previous fix"));
        hints
    }
}

impl ReviewScreen {
    pub(super) fn open_fix_menu(&mut self) -> Option<Request> {
        let selected = self.tree().selected_changes();
        let subject = match selected[..] {
            [id] => address::short(&self.review.name(id)),
            _ => plural(selected.len(), "object"),
        };
        let ticket = self.next_ticket();
        self.dialog = Some(Dialog::FixMenu(MenuDialog {
            ticket,
            subject,
            menu: None,
            cursor: 0,
            list: List::default(),
        }));
        Some(FixDecision::List { ticket, selected }.into())
    }

    /// Takes the answer to a [`FixDecision::List`]. It is dropped if that menu has been closed.
    pub fn show_fix_menu(&mut self, ticket: u64, menu: FixMenu) {
        if let Some(Dialog::FixMenu(dialog)) = &mut self.dialog
            && dialog.ticket == ticket
        {
            dialog.menu = Some(menu);
        }
    }

    /// Takes an offer that was checked after the plan was shown.
    pub fn add_offer(&mut self, plan: &str, offer: FixOffer) {
        if plan == self.review.id() {
            self.offers.add(&self.review, offer);
            self.detail.invalidate();
        }
    }

    /// Handles a key, and puts the menu back unless the key ends it.
    pub(super) fn fix_menu_input(
        &mut self,
        mut dialog: MenuDialog,
        action: Option<Action>,
    ) -> Option<Request> {
        let last = dialog.requests().count().saturating_sub(1);
        match action {
            Some(Action::Back | Action::Quit | Action::Fix) => return None,
            Some(Action::Enter) if dialog.menu.is_some() => {
                let request = dialog.requests().nth(dialog.cursor)?.clone();
                return self.begin_fix(request);
            }
            Some(Action::Up) => dialog.cursor = dialog.cursor.saturating_sub(1),
            Some(Action::Down) => dialog.cursor = last.min(dialog.cursor + 1),
            Some(Action::Top) => dialog.cursor = 0,
            Some(Action::Bottom) => dialog.cursor = last,
            _ => {}
        }
        self.dialog = Some(Dialog::FixMenu(dialog));
        None
    }

    pub(super) fn draw_fix_menu(
        &self,
        frame: &mut Frame,
        area: Rect,
        dialog: &mut MenuDialog,
        theme: &Theme,
    ) {
        let width = usize::from(layout::dialog_width(area));
        let prose = |role, text: &str| themed::prose(&Styled::new(role, text), width, theme);
        let is_empty = dialog.requests().next().is_none();
        let list = &mut dialog.list;
        list.clear();
        match &dialog.menu {
            None => list.push_text(prose(Role::Dim, "…")),
            Some(_) if self.review.is_destroy() || self.review.is_refresh_only() => {
                let text = "A plan that only destroys or only refreshes has no fixes.";
                list.push_text(prose(Role::Text, text));
            }
            Some(_) if is_empty => {
                let text = "There is no fix for this row, and none for the whole plan.";
                list.push_text(prose(Role::Text, text));
            }
            Some(menu) => {
                let mut at = 0;
                for (subject, requests) in [
                    (dialog.subject.as_str(), &menu.for_selection),
                    ("the whole plan", &menu.for_plan),
                ] {
                    if !requests.is_empty() {
                        list.push_text((at > 0).then(Line::default));
                        list.push_text(prose(Role::Dim, &format!("For {subject}")));
                    }
                    for request in requests {
                        let target = Target {
                            path: vec![at],
                            ..Target::default()
                        };
                        list.push(self.menu_lines(request, width, theme), target);
                        at += 1;
                    }
                }
            }
        }
        list.select(|target| target.path == [dialog.cursor]);
        let rows = list.len() as u16;
        let inner = layout::dialog(frame, area, "Fix", rows, Role::BorderFocused, theme);
        list.draw(frame, inner, true, theme);
    }

    fn menu_lines(&self, request: &FixRequest, width: usize, theme: &Theme) -> Vec<Line<'static>> {
        let (name, meaning) = request.words();
        let is_whole = !matches!(request, FixRequest::KeepDrift(some) if !some.is_empty());
        let mut offers = self.offers.all.iter().filter(|_| is_whole);
        let text = match offers.find(|offer| Some(offer.kind.as_str()) == request.offered_as()) {
            Some(offer) => Styled::new(Role::Success, &offer.summary),
            None => match request {
                FixRequest::ForgetAll(address) => Styled::plain(format!("of {address}: {meaning}")),
                _ => Styled::plain(meaning),
            },
        };
        let name = Styled::new(Role::Strong, format!("  {name:NAME_WIDTH$}"));
        themed::paragraph(&name, &text, &Styled::default(), width, theme)
    }

    /// The offer that mends one of these changes.
    pub(super) fn offer_for(&self, ids: &[EntryId]) -> Option<&FixOffer> {
        let at = ids.iter().find_map(|id| *self.offers.by_entry.get(*id)?)?;
        Some(&self.offers.all[at])
    }

    /// Names a fix that is on offer in the first row of `area`, and gives back the other rows.
    pub(super) fn draw_offers(
        &self,
        frame: &mut Frame,
        area: Rect,
        context: &ScreenContext,
    ) -> Rect {
        let here = self.offer_for(self.subject().as_slice());
        let Some(offer) = here.or(self.offers.all.first()) else {
            return area;
        };
        let mut how = Styled::default();
        if self.offers.all.len() > 1 {
            let others = self.offers.all.len() - 1;
            how.push(Role::Dim, format!(" (and {others} more)"));
        }
        how.push(Role::Dim, " · ");
        if self.session.can_replan {
            how.push(Role::Key, context.keymap.label(Action::Fix));
        } else {
            how.push(Role::Text, format!("planwalk fix {}", offer.kind));
        }
        draw_offer(frame, area, &offer.summary, &how, context.theme)
    }
}

/// Takes the first row of `area`, and gives back the others. `how` says how to get the fix.
pub(in crate::app) fn draw_offer(
    frame: &mut Frame,
    area: Rect,
    summary: &str,
    how: &Styled,
    theme: &Theme,
) -> Rect {
    let text = Styled::new(Role::Success, " Fix: ").and(Role::Text, summary);
    let room = usize::from(area.width).saturating_sub(how.width());
    let line = themed::line(&text.shortened(room).then(how), theme);
    frame.render_widget(line, Rect { height: 1, ..area }.intersection(area));
    Rect {
        y: area.y + 1,
        height: area.height.saturating_sub(1),
        ..area
    }
}

/// The fixes that are on offer, and the changes that they mend.
#[derive(Default)]
pub(super) struct Offers {
    pub all: Vec<FixOffer>,
    /// For each entry, an index into `all`. It is empty while that is.
    by_entry: Vec<Option<usize>>,
}

impl Offers {
    pub(super) fn of(review: &Review) -> Self {
        let mut offers = Self::default();
        for offer in review.offers() {
            offers.add(review, offer.clone());
        }
        offers
    }

    fn add(&mut self, review: &Review, offer: FixOffer) {
        let addresses: FxHashSet<_> = offer.addresses.iter().map(String::as_str).collect();
        self.by_entry.resize(review.entries.len(), None);
        for id in review.planned() {
            if addresses.contains(review.address(id)) {
                self.by_entry[id].get_or_insert(self.all.len());
            }
        }
        self.all.push(offer);
    }
}
