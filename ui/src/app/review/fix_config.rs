//! The dialog of the one fix that starts from a failed plan: blocks for imports that have none.

use ratatui::Frame;
use ratatui::layout::Rect;

use super::choice::error_lines;
use super::fix_dialog::{Errors, rows_to_move};
use super::fix_lines::{self, Body};
use super::themed;
use crate::app::legend::Mark;
use crate::app::{
    Action, FixDecision, Header, Hint, Input, Request, Screen, ScreenContext, layout,
};
use crate::review::{FixPreview, Styled};
use crate::role::Role;

const TITLE: &str = "Generate configuration";

#[derive(Default)]
pub(in crate::app) struct ConfigFix {
    /// Whether the plan on the screen has failed for want of such blocks.
    is_offered: bool,
    /// That of the dialog which was opened last.
    ticket: u64,
    dialog: Option<Dialog>,
}

#[derive(Default)]
struct Dialog {
    /// Absent until the engine has answered.
    answer: Option<Result<FixPreview, Errors>>,
    body: Body,
}

impl ConfigFix {
    pub(in crate::app) fn offer(&mut self) {
        self.is_offered = true;
    }

    pub(in crate::app) fn withdraw(&mut self) {
        self.is_offered = false;
        self.dialog = None;
    }

    pub(in crate::app) fn is_offered(&self) -> bool {
        self.is_offered
    }

    /// Takes the answer to a [`FixDecision::PreviewConfig`], unless that dialog has been closed.
    pub(in crate::app) fn show(&mut self, ticket: u64, answer: Result<FixPreview, Errors>) {
        if let Some(dialog) = self.dialog.as_mut().filter(|_| ticket == self.ticket) {
            dialog.answer = Some(answer);
            dialog.body = Body::default();
        }
    }
}

impl Dialog {
    fn has_edits(&self) -> bool {
        matches!(&self.answer, Some(Ok(preview)) if preview.outcome.is_some())
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        let theme = context.theme;
        let width = usize::from(layout::dialog_width(area));
        let prose = |text: &str| themed::prose(&Styled::plain(text), width, theme);
        let body = &mut self.body;
        let (role, closing) = match &self.answer {
            None => (
                Role::BorderFocused,
                prose("Reading the objects, and asking their providers…"),
            ),
            Some(Err(errors)) => {
                body.lay_out(width, || error_lines(errors, width, theme));
                let closing = prose("That fix cannot be made. Nothing was written.");
                (Role::Warning, closing)
            }
            Some(Ok(preview)) => {
                body.lay_out(width, || fix_lines::preview(preview, width, theme));
                let closing = fix_lines::outcome(preview, width, theme);
                let destroys = preview.outcome.iter().any(|it| it.warning.is_some());
                let role = if destroys {
                    Role::Destroy
                } else {
                    Role::BorderFocused
                };
                (role, closing)
            }
        };
        body.draw(frame, area, (TITLE, role), closing, theme);
    }
}

/// The screen of a failed plan, with the offer above it and the dialog over it.
pub(in crate::app) struct WithConfigFix<'a> {
    pub screen: &'a mut dyn Screen,
    pub fix: &'a mut ConfigFix,
}

impl Screen for WithConfigFix<'_> {
    fn header(&self, context: &ScreenContext) -> Header {
        self.screen.header(context)
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        let offer = Styled::new(Role::Success, " Fix: ")
            .and(Role::Text, "generate the missing resource blocks")
            .and(Role::Dim, " · ")
            .and(Role::Key, context.keymap.label(Action::Fix));
        let first_row = Rect { height: 1, ..area }.intersection(area);
        frame.render_widget(themed::line(&offer, context.theme), first_row);
        let rest = Rect {
            y: area.y + first_row.height,
            height: area.height - first_row.height,
            ..area
        };
        self.screen.draw(frame, rest, context);
        if let Some(dialog) = &mut self.fix.dialog {
            dialog.draw(frame, area, context);
        }
    }

    fn input(&mut self, input: Input, context: &ScreenContext) -> Option<Request> {
        let fix = &mut *self.fix;
        let Some(dialog) = &mut fix.dialog else {
            if input.action() != Some(Action::Fix) || self.screen.is_typing() {
                return self.screen.input(input, context);
            }
            fix.ticket += 1;
            fix.dialog = Some(Dialog::default());
            return Some(FixDecision::PreviewConfig { ticket: fix.ticket }.into());
        };
        match input.action() {
            Some(Action::Back | Action::Quit) => {
                fix.dialog = None;
                Some(FixDecision::Cancel.into())
            }
            // Only what has been on the screen can be confirmed.
            Some(Action::Enter) if dialog.has_edits() && dialog.body.was_drawn() => {
                fix.dialog = None;
                Some(FixDecision::Confirm { ticket: fix.ticket }.into())
            }
            action => {
                let rows = rows_to_move(action, dialog.body.page().max(1));
                dialog.body.scroll_by(rows);
                None
            }
        }
    }

    fn hints(&self) -> Vec<Hint> {
        let Some(dialog) = &self.fix.dialog else {
            let mut hints = self.screen.hints();
            if !self.screen.is_typing() {
                hints.insert(0, Hint::footer(Action::Fix, "generate"));
            }
            return hints;
        };
        let mut hints = Vec::new();
        if dialog.has_edits() {
            hints.push(Hint::footer(Action::Enter, "write and re-plan"));
        }
        hints.push(Hint::footer(Action::Back, "cancel"));
        hints.push(Hint::help(Action::Down, "scroll down"));
        hints.push(Hint::help(Action::Up, "scroll up"));
        hints
    }

    fn legend(&self) -> Vec<Mark> {
        self.screen.legend()
    }

    fn is_typing(&self) -> bool {
        self.screen.is_typing()
    }
}
