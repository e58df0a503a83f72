//! The screen for a state that another run has locked: who has it, and what can be done.

use std::time::{Instant, SystemTime};

use chrono::DateTime;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::legend::Mark;
use super::{
    Action, Decision, Header, Hint, Input, Request, Screen, ScreenContext, layout, text_field,
    themed,
};
use crate::progress::{between, duration};
use crate::review::Styled;
use crate::role::Role;

/// What must be typed to remove another run's lock.
const CONFIRMATION: &str = "unlock";

/// What the command knows of a lock that it could not take.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HeldLock {
    /// Where the state is.
    pub location: String,
    /// Absent if the store keeps no record of the holder.
    pub holder: Option<LockRecord>,
    /// False for a lock that ends only with its holder's process or session.
    pub can_unlock: bool,
    /// The command is trying again and again.
    pub is_waiting: bool,
    /// The lock is wanted for an approved plan, whose review can be gone back to.
    pub is_for_approval: bool,
    /// Why the last attempt to unlock did nothing.
    pub failure: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LockRecord {
    pub id: String,
    pub who: String,
    /// Such as `apply`.
    pub purpose: String,
    /// In RFC 3339.
    pub created: String,
    pub info: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Choice {
    Wait,
    Unlock,
    GoBack,
    Quit,
}

pub(super) struct LockScreen {
    lock: HeldLock,
    cursor: Choice,
    /// What has been typed to confirm unlocking, while that is being asked.
    typed: Option<String>,
    /// One moment on both clocks, so that the lock's age can follow the frame's time.
    opened: (Instant, SystemTime),
    /// When the command last told of the lock. Unless it is waiting, it does not look again.
    checked: Instant,
}

impl LockScreen {
    pub(super) fn new(lock: HeldLock) -> Self {
        Self {
            lock,
            cursor: Choice::Wait,
            typed: None,
            opened: (Instant::now(), SystemTime::now()),
            checked: Instant::now(),
        }
    }

    /// A confirmation that was begun for one holder does not pass to the next.
    pub(super) fn update(&mut self, mut lock: HeldLock) {
        if lock.holder != self.lock.holder {
            self.cursor = Choice::Wait;
            if self.typed.take().is_some() {
                lock.failure = Some("The lock has passed to another run.".to_owned());
            }
        }
        self.lock = lock;
        self.checked = Instant::now();
    }

    fn choices(&self) -> Vec<Choice> {
        let mut choices = vec![Choice::Wait];
        choices.extend(self.lock.can_unlock.then_some(Choice::Unlock));
        choices.extend(self.lock.is_for_approval.then_some(Choice::GoBack));
        choices.push(Choice::Quit);
        choices
    }

    fn facts(&self, now: Instant) -> Vec<(&'static str, String)> {
        let mut facts = vec![("State", self.lock.location.clone())];
        if !self.lock.is_waiting {
            let age = duration(now.saturating_duration_since(self.checked));
            facts.push((
                "Checked",
                format!("{age} ago, and not again until you wait"),
            ));
        }
        let Some(holder) = &self.lock.holder else {
            facts.push(("Who", "not recorded".to_owned()));
            return facts;
        };
        let since = match DateTime::parse_from_rfc3339(&holder.created) {
            Ok(created) => {
                let now = self.opened.1 + now.saturating_duration_since(self.opened.0);
                let age = duration(between(created.into(), now));
                format!("{} UTC, {age} ago", created.to_utc().format("%F %T"))
            }
            Err(_) => holder.created.clone(),
        };
        facts.extend([
            ("Who", holder.who.clone()),
            ("Since", since),
            ("For", holder.purpose.clone()),
            ("Note", holder.info.clone()),
            ("Lock ID", holder.id.clone()),
        ]);
        facts.retain(|(_, value)| !value.is_empty());
        facts
    }

    fn choice_text(&self, choice: Choice) -> Styled {
        let (name, meaning) = match choice {
            Choice::Wait if self.lock.is_waiting => ("Waiting…", "goes on once the lock is free"),
            Choice::Wait => ("Wait", "and go on once the lock is free"),
            Choice::Unlock => ("Unlock…", "only if that run has died"),
            Choice::GoBack => ("Go back", "to the review, and change nothing"),
            Choice::Quit => ("Quit", ""),
        };
        let (mark, role) = if choice == self.cursor {
            ("▸", Role::Accent)
        } else {
            (" ", Role::Text)
        };
        Styled::new(role, format!("{mark} {name:<10}")).and(Role::Dim, meaning)
    }

    fn confirmation_input(&mut self, mut typed: String, input: Input) -> Option<Request> {
        match text_field::action(input) {
            Some(Action::Back) => return None,
            Some(Action::Enter) if typed.trim() == CONFIRMATION => {
                let id = self.lock.holder.as_ref()?.id.clone();
                return Some(Decision::ForceUnlock { id }.into());
            }
            Some(Action::Enter) => typed.clear(),
            _ => text_field::edit(&mut typed, input),
        }
        self.typed = Some(typed);
        None
    }
}

impl Screen for LockScreen {
    fn header(&self, _: &ScreenContext) -> Header {
        let badge = if self.lock.is_waiting {
            "WAITING"
        } else {
            "LOCKED"
        };
        Header {
            badge: badge.to_owned(),
            role: Role::Warning,
            ..Header::default()
        }
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        let theme = context.theme;
        let width = usize::from(layout::dialog_width(area));
        let prose = |role, text: &str| themed::prose(&Styled::new(role, text), width, theme);
        let mut facts = Vec::new();
        for (label, value) in self.facts(context.now) {
            let label = Styled::new(Role::Dim, format!("{label:<9}"));
            let (value, none) = (Styled::plain(value), Styled::default());
            facts.extend(themed::paragraph(&label, &value, &none, width, theme));
        }
        let mut closing = vec![Line::default()];
        if let Some(typed) = &self.typed {
            let warning = "If that run is still at work, the state can lose changes.";
            closing.extend(prose(Role::Destroy, warning));
            let prompt = Styled::plain("Type  ")
                .and(Role::Strong, CONFIRMATION)
                .and(Role::Text, "  to remove this lock:  ");
            closing.push(text_field::line(&prompt, typed, width, theme));
        } else {
            if let Some(failure) = &self.lock.failure {
                closing.extend(prose(Role::Error, failure));
            } else if !self.lock.can_unlock {
                let note = "This lock cannot be removed from here. It ends when that run does.";
                closing.extend(prose(Role::Dim, note));
            }
            for choice in self.choices() {
                closing.push(themed::line(&self.choice_text(choice), theme));
            }
        }
        // On a short screen, what can be done stays in view.
        facts.truncate(usize::from(area.height).saturating_sub(closing.len() + 2));
        let lines = [facts, closing].concat();
        let title = "Another run holds the state's lock";
        let inner = layout::dialog(frame, area, title, lines.len() as u16, Role::Warning, theme);
        for (line, row) in lines.into_iter().zip(inner.rows()) {
            frame.render_widget(line, row);
        }
    }

    fn input(&mut self, input: Input, _: &ScreenContext) -> Option<Request> {
        if let Some(typed) = self.typed.take() {
            return self.confirmation_input(typed, input);
        }
        let choices = self.choices();
        let at = choices.iter().position(|it| *it == self.cursor)?;
        let chosen = match input.action()? {
            Action::Enter => self.cursor,
            Action::Back if self.lock.is_for_approval => Choice::GoBack,
            Action::Quit => Choice::Quit,
            Action::Up => {
                self.cursor = choices[at.saturating_sub(1)];
                return None;
            }
            Action::Down => {
                self.cursor = choices[(at + 1).min(choices.len() - 1)];
                return None;
            }
            _ => return None,
        };
        match chosen {
            Choice::Wait => Some(Decision::WaitForLock.into()),
            Choice::GoBack => Some(Decision::WithdrawApproval.into()),
            Choice::Quit => Some(Decision::Quit.into()),
            Choice::Unlock => {
                self.typed = Some(String::new());
                None
            }
        }
    }

    fn legend(&self) -> Vec<Mark> {
        Vec::new()
    }

    fn hints(&self) -> Vec<Hint> {
        if self.typed.is_some() {
            return vec![
                Hint::footer(Action::Enter, "unlock"),
                Hint::footer(Action::Back, "back"),
            ];
        }
        let mut hints = vec![
            Hint::footer(Action::Down, "down"),
            Hint::footer(Action::Up, "up"),
            Hint::footer(Action::Enter, "choose"),
        ];
        if self.lock.is_for_approval {
            hints.push(Hint::footer(Action::Back, "back to the review"));
        }
        hints.push(Hint::footer(Action::Quit, "quit"));
        hints
    }

    fn is_typing(&self) -> bool {
        self.typed.is_some()
    }
}
