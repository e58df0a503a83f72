//! What is shown around the review while a new plan is made, and what that plan then changed.

use std::collections::VecDeque;

use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::legend::Mark;
use super::{
    Action, Decision, Header, Hint, Input, Request, Screen, ScreenContext, ShellEffect, labels,
    layout, text_field, themed,
};
use crate::progress::{RunProgress, duration};
use crate::review::{Revision, Styled};
use crate::role::Role;

/// How many of the objects that differ are named in the dialog.
const DIFFERENCES_LISTED: usize = 12;
/// The most rows that one message above the panes may take.
const BANNER_ROWS: usize = 2;

/// What could not be done, because the plan was out of date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refused {
    Approval,
    Writing,
    Question,
}

impl Refused {
    fn sentence(self) -> &'static str {
        match self {
            Self::Approval => "Nothing was applied",
            Self::Question => "Nothing was asked",
            Self::Writing => "Nothing was written",
        }
    }
}

/// What stands behind the messages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Behind {
    CurrentPlan,
    /// The review of a plan whose successor is being made.
    OutdatedPlan,
    FailedPlan,
    Other,
}

#[derive(Default)]
pub(super) struct Replanning {
    /// Why the plan is being made again, such as `main.tf changed`, unless a key asked for it.
    pub reason: Option<String>,
    /// How the current plan differs from the one before, and the reason that it was made for.
    pub outcome: Option<(Option<String>, Revision)>,
    /// What a fix has written, for the plan that is being made.
    pub fixing: Option<String>,
    /// The same for the current plan.
    pub fixed: Option<String>,
    /// A dialog that says so. It takes what was being typed, which would otherwise act as keys.
    pub refused: Option<Refused>,
    /// Keys that need the new plan, and all that were typed after them.
    pub waiting_keys: VecDeque<(KeyEvent, Option<Action>)>,
    /// Why edits go unnoticed, if they do.
    pub watch_failure: Option<String>,
}

impl Replanning {
    pub(super) fn refuse(&mut self, refused: Refused) {
        self.refused = Some(refused);
        self.waiting_keys.clear();
    }
}

/// A screen, with the messages about its plan above it and their dialog over it.
pub(super) struct WithMessages<'a> {
    pub screen: &'a mut dyn Screen,
    pub behind: Behind,
    pub replanning: &'a mut Replanning,
    pub run: &'a RunProgress,
}

impl WithMessages<'_> {
    fn is_holding_keys(&self) -> bool {
        self.behind == Behind::OutdatedPlan && !self.replanning.waiting_keys.is_empty()
    }

    fn progress(&self) -> Styled {
        let walk = &self.run.walk;
        let mut text = Styled::plain("Planning again");
        match walk.total() {
            (0, _) => text.push(Role::Text, "…"),
            (total, more) => {
                let more = if more { "+" } else { "" };
                let elapsed = duration(self.run.elapsed());
                let figures = format!("  {}/{total}{more}  {elapsed}", walk.done());
                text.push(Role::Dim, figures);
            }
        }
        // The oldest call is the one that a slow plan is waiting for.
        if let Some(call) = self.run.active.first() {
            let work = &call.work;
            text.push(
                Role::Dim,
                format!("  {} {}", work.verb.name(), work.address),
            );
        }
        text
    }

    fn messages(&self, context: &ScreenContext) -> Vec<Styled> {
        let replanning = &*self.replanning;
        let reason = replanning.reason.as_ref();
        let because = reason.map(|reason| Styled::new(Role::Warning, format!("{reason}. ")));
        let sentence = |text: &String| Styled::new(Role::Strong, format!("{text} "));
        let because = because.or(replanning.fixing.as_ref().map(sentence));
        let mut messages = Vec::new();
        match (self.behind, &replanning.outcome) {
            (Behind::OutdatedPlan, _) => {
                messages.push(because.unwrap_or_default().then(&self.progress()));
            }
            (Behind::CurrentPlan, Some((reason, revision))) => {
                let mut message = replanning.fixed.as_ref().map(sentence).unwrap_or_default();
                if reason.is_none() && !message.is_empty() {
                    message = message.then(&revision.sentence());
                } else {
                    let reason = reason.as_deref().unwrap_or("Planned again");
                    message.push(Role::Strong, format!("{reason}: "));
                    message = message.then(&revision.summary()).and(Role::Text, ".");
                }
                messages.push(message);
            }
            (Behind::CurrentPlan, None) => messages.extend(replanning.fixed.as_ref().map(sentence)),
            (Behind::FailedPlan, _) => {
                messages.extend(because.map(|it| it.and(Role::Text, "The new plan failed.")));
            }
            _ => {}
        }
        if let Some(failure) = &replanning.watch_failure
            && self.behind != Behind::Other
        {
            let key = context.keymap.label(Action::Replan);
            let text = format!("Files are not watched, so press {key} after an edit: {failure}.");
            messages.push(Styled::new(Role::Warning, text));
        }
        messages
    }

    fn draw_refusal(
        &self,
        frame: &mut Frame,
        area: Rect,
        refused: Refused,
        context: &ScreenContext,
    ) {
        let theme = context.theme;
        let width = usize::from(layout::dialog_width(area));
        let outcome =
            (self.replanning.outcome.as_ref()).filter(|_| self.behind == Behind::CurrentPlan);
        let reason = match outcome {
            Some((reason, _)) => reason,
            None => &self.replanning.reason,
        };
        let opening = match reason {
            Some(reason) => format!("{reason} since that plan was made."),
            None => "That plan is out of date.".to_owned(),
        };
        let mut lines = themed::prose(&Styled::new(Role::Warning, opening), width, theme);
        let next = match (self.behind, outcome) {
            (_, Some((_, revision))) => (Styled::plain("Planned again: "))
                .then(&revision.summary())
                .and(Role::Text, "."),
            (Behind::CurrentPlan, None) => Styled::plain("The new plan is ready."),
            (Behind::FailedPlan, _) => Styled::plain("The new plan failed."),
            _ => self.progress(),
        };
        lines.extend(themed::prose(&next, width, theme));
        if let Some((_, revision)) = outcome {
            let room = usize::from(area.height).saturating_sub(lines.len() + 2);
            for line in revision.lines(room.min(DIFFERENCES_LISTED)) {
                lines.push(layout::truncate(themed::line(&line, theme), width));
            }
        }
        let rows = lines.len() as u16;
        let inner = layout::dialog(frame, area, refused.sentence(), rows, Role::Warning, theme);
        for (line, row) in lines.into_iter().zip(inner.rows()) {
            frame.render_widget(line, row);
        }
    }

    fn hold(&mut self, input: Input) -> Option<Request> {
        let keys = &mut self.replanning.waiting_keys;
        let is_text = keys.iter().any(|(_, action)| {
            matches!(action, Some(Action::Write | Action::Filter | Action::Ask))
        });
        match input {
            _ if text_field::action(input) == Some(Action::Back) => keys.clear(),
            Input::Key(_, Some(Action::Quit)) if !is_text => return Some(Decision::Quit.into()),
            Input::Key(key, action) => keys.push_back((key, action)),
            Input::Mouse(_) => {}
        }
        None
    }
}

impl Screen for WithMessages<'_> {
    fn header(&self, context: &ScreenContext) -> Header {
        let mut header = self.screen.header(context);
        if self.behind == Behind::OutdatedPlan {
            let (badge, role) = match (self.run.stop, &self.replanning.reason) {
                (Some(_), _) => ("STOPPING", Role::Warning),
                (None, Some(_)) => ("STALE", Role::Warning),
                (None, None) => ("PLANNING", Role::Accent),
            };
            header.badge = badge.to_owned();
            header.role = role;
        }
        header
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        let theme = context.theme;
        let width = usize::from(area.width).saturating_sub(3);
        let mut lines: Vec<Line> = Vec::new();
        for message in self.messages(context) {
            let is_first = lines.is_empty();
            let mut rows = themed::prose(&message, width, theme);
            // The progress changes with each frame, and must not make the panes jump.
            let is_progress = is_first && self.behind == Behind::OutdatedPlan;
            let most = if is_progress { 1 } else { BANNER_ROWS };
            layout::keep_rows(&mut rows, most, width);
            for row in &mut rows {
                row.spans.insert(0, " ".into());
            }
            if is_progress {
                rows[0]
                    .spans
                    .insert(1, labels::spinner(self.run.now, theme));
            }
            lines.extend(rows);
        }
        let taken = lines.len() as u16;
        for (line, row) in lines.into_iter().zip(area.rows()) {
            frame.render_widget(line, row);
        }
        let rest = Rect {
            y: area.y + taken,
            height: area.height.saturating_sub(taken),
            ..area
        };
        self.screen.draw(frame, rest, context);
        if let Some(refused) = self.replanning.refused {
            self.draw_refusal(frame, rest, refused, context);
        }
    }

    fn input(&mut self, input: Input, context: &ScreenContext) -> Option<Request> {
        if let Some(refused) = self.replanning.refused {
            if !matches!(
                text_field::action(input),
                Some(Action::Enter | Action::Back)
            ) {
                return None;
            }
            // The Enter that ends an answer may close the dialog before it is read.
            self.replanning.refused = None;
            return Some(ShellEffect::Notice(format!("{}.", refused.sentence())).into());
        }
        if self.is_holding_keys() {
            return self.hold(input);
        }
        if self.behind != Behind::OutdatedPlan || self.screen.is_typing() {
            return self.screen.input(input, context);
        }
        match input.action() {
            Some(Action::Approve) => {
                self.replanning.refuse(Refused::Approval);
                None
            }
            Some(Action::Replan) => {
                Some(ShellEffect::Notice("A new plan is already being made.".to_owned()).into())
            }
            Some(Action::Skip | Action::Only | Action::Write | Action::Refresh) => self.hold(input),
            Some(Action::Fix | Action::Undo) => self.hold(input),
            _ => self.screen.input(input, context),
        }
    }

    fn takes_paste(&self) -> bool {
        self.screen.takes_paste()
    }

    fn paste(&mut self, text: &str) -> Result<(), &'static str> {
        self.screen.paste(text)
    }

    fn legend(&self) -> Vec<Mark> {
        self.screen.legend()
    }

    fn hints(&self) -> Vec<Hint> {
        if self.replanning.refused.is_some() {
            return vec![Hint::footer(Action::Enter, "close")];
        }
        if self.is_holding_keys() {
            let label = "forget the keys that wait for the new plan";
            return vec![Hint::footer(Action::Back, label)];
        }
        let mut hints = self.screen.hints();
        if self.behind == Behind::OutdatedPlan {
            hints.retain(|hint| !matches!(hint.action, Action::Approve | Action::Replan));
        }
        hints
    }

    fn is_typing(&self) -> bool {
        self.replanning.refused.is_some() || self.is_holding_keys() || self.screen.is_typing()
    }
}
