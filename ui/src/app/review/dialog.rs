//! The review's dialogs. While one is open, it gets every key.

use std::path::PathBuf;

use ratatui::Frame;
use ratatui::layout::Rect;

use super::approval::ApprovalDialog;
use super::choice::ChoiceDialog;
use super::fix_dialog::FixDialog;
use super::fix_menu::MenuDialog;
use super::list::{List, Target};
use super::name_field::NameField;
use super::{ReviewScreen, panes, themed};
use crate::app::dialog::draw_dialog;
use crate::app::tree::Direction;
use crate::app::{
    Action, Decision, FixDecision, Hint, Input, Request, ScreenContext, layout, text_field,
};
use crate::review::Styled;
use crate::role::Role;

pub(super) enum Dialog {
    Approval(ApprovalDialog),
    Choice(ChoiceDialog),
    Write {
        path: String,
        overwrites: bool,
    },
    Notices(List),
    FixMenu(MenuDialog),
    Fix(Box<FixDialog>),
    /// Undoing an edit of a protected state.
    UndoFix(NameField),
}

pub(super) const PLAN_FILE: &str = "tfplan";
const MARKDOWN_FILE: &str = "plan.md";

impl Dialog {
    pub(crate) fn is_typing(&self) -> bool {
        match self {
            Self::Approval(_) | Self::Write { .. } | Self::UndoFix(_) => true,
            Self::Choice(_) | Self::Notices(_) | Self::FixMenu(_) => false,
            Self::Fix(fix) => fix.is_typing(),
        }
    }

    pub(crate) fn hints(&self) -> Vec<Hint> {
        let enter = match self {
            Self::Approval(_) => "apply",
            Self::Choice(choice) => return choice.hints(),
            Self::Write { .. } => "write",
            Self::Notices(_) => "go there",
            Self::FixMenu(menu) => return menu.hints(),
            Self::Fix(fix) => return fix.hints(),
            Self::UndoFix(_) => "undo",
        };
        let mut hints = vec![Hint::footer(Action::Enter, enter)];
        match self {
            Self::Approval(_) => {
                hints.push(Hint::footer(Action::NextPane, "go through the unopened"))
            }
            Self::Write { .. } => hints.push(Hint::footer(Action::NextPane, "plan or Markdown")),
            _ => {}
        }
        hints.push(Hint::footer(Action::Back, "back"));
        hints
    }
}

impl ReviewScreen {
    /// Handles a key for the dialog, and puts the dialog back unless the key ends it.
    pub(super) fn dialog_input(
        &mut self,
        mut dialog: Dialog,
        input: Input,
        context: &ScreenContext,
    ) -> Option<Request> {
        let mut action = text_field::action(input);
        if !dialog.is_typing() {
            action = action.or(input.action());
        }
        match dialog {
            Dialog::Choice(choice) => return self.choice_input(choice, action),
            Dialog::FixMenu(menu) => return self.fix_menu_input(menu, action),
            Dialog::Fix(fix) => return self.fix_input(fix, input),
            _ => {}
        }
        match (&mut dialog, action) {
            (_, Some(Action::Back)) => return None,
            (Dialog::Approval(approval), Some(Action::Enter)) => {
                if std::mem::take(&mut approval.typed).trim() == self.required_answer() {
                    return Some(
                        Decision::Approve {
                            plan: self.review.id().to_owned(),
                        }
                        .into(),
                    );
                }
                approval.refused = true;
            }
            (Dialog::Approval(_), Some(Action::NextPane)) => {
                return self.step_unopened(Direction::Forward);
            }
            (Dialog::Approval(approval), action) => {
                if !action.is_some_and(|action| approval.scroll(action)) {
                    text_field::edit(&mut approval.typed, input);
                }
            }
            (Dialog::Write { path, overwrites }, Some(Action::Enter))
                if !path.trim().is_empty() =>
            {
                let file = PathBuf::from(path.trim());
                if *overwrites || !context.dir.join(&file).exists() {
                    let is_markdown = file
                        .extension()
                        .is_some_and(|extension| extension.eq_ignore_ascii_case("md"));
                    return Some(if is_markdown {
                        Decision::WriteMarkdown(file).into()
                    } else {
                        Decision::WritePlan(file).into()
                    });
                }
                *overwrites = true;
            }
            (Dialog::Write { path, overwrites }, action) => {
                match action {
                    Some(Action::NextPane) => {
                        *path = if path == PLAN_FILE {
                            MARKDOWN_FILE
                        } else {
                            PLAN_FILE
                        }
                        .to_owned()
                    }
                    _ => text_field::edit(path, input),
                }
                *overwrites = false;
            }
            (Dialog::Notices(list), Some(Action::Enter)) => {
                self.jump(list.target()?.entry?);
                return None;
            }
            (Dialog::Notices(list), Some(Action::Up)) => list.move_by(-1),
            (Dialog::Notices(list), Some(Action::Down)) => list.move_by(1),
            (Dialog::Notices(_), Some(Action::Notices | Action::Quit)) => return None,
            (Dialog::UndoFix(field), _) => {
                if field.input(input) {
                    return Some(FixDecision::Undo.into());
                }
            }
            (Dialog::Notices(_) | Dialog::Choice(_) | Dialog::FixMenu(_) | Dialog::Fix(_), _) => {}
        }
        self.dialog = Some(dialog);
        None
    }

    pub(super) fn draw_dialog(
        &self,
        frame: &mut Frame,
        area: Rect,
        dialog: &mut Dialog,
        context: &ScreenContext,
    ) {
        let theme = context.theme;
        let width = usize::from(layout::dialog_width(area));
        // Takes the colour out of the panes, so that the dialog stands in front of them.
        let faded = ratatui::style::Style::reset()
            .patch(theme.style(Role::Text))
            .patch(theme.style(Role::Border));
        frame.buffer_mut().set_style(area, faded);
        match dialog {
            Dialog::Approval(approval) => self.draw_approval(frame, area, approval, context),
            Dialog::Choice(choice) => choice.draw(frame, area, context),
            Dialog::FixMenu(menu) => self.draw_fix_menu(frame, area, menu, theme),
            Dialog::Fix(fix) => fix.draw(frame, area, theme),
            Dialog::UndoFix(field) => field.draw_for_undo(frame, area, theme),
            Dialog::Write { path, overwrites } => {
                let note = if *overwrites {
                    Styled::new(Role::Warning, "That file exists. Enter again replaces it.")
                } else {
                    Styled::new(
                        Role::Dim,
                        "A name ending in .md gets the Markdown summary. Any other gets the plan, secrets included.",
                    )
                };
                let mut lines = themed::prose(&note, width, theme);
                lines.push(text_field::line(
                    &Styled::plain("File:  "),
                    path,
                    width,
                    theme,
                ));
                draw_dialog(frame, area, "Write", lines, Role::BorderFocused, theme);
            }
            Dialog::Notices(list) => {
                list.clear();
                for notice in &self.review.notices {
                    list.push(
                        panes::notice_lines(&notice.text, width, theme),
                        Target {
                            entry: notice.entry,
                            ..Target::default()
                        },
                    );
                }
                let inner = layout::dialog(
                    frame,
                    area,
                    "Notices",
                    list.len() as u16,
                    Role::Warning,
                    theme,
                );
                list.draw(frame, inner, true, theme);
            }
        }
    }
}
