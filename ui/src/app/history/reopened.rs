//! The review and the result of one past apply, on the screens that first showed them.

use std::sync::Arc;

use ratatui::Frame;
use ratatui::layout::Rect;

use crate::app::legend::{self, Mark};
use crate::app::live::ReviewedChanges;
use crate::app::review::{ReviewScreen, ReviewSession};
use crate::app::{
    Action, Capabilities, Header, Hint, Input, Live, Request, Screen, ScreenContext, ShellEffect,
};
use crate::history::{Archive, PastApply};
use crate::progress::RunProgress;
use crate::role::Role;

/// The key that plans again has no other use here, and by default is the initial of both screens.
const SWITCH: Action = Action::Replan;

/// An error says why there is no such screen. The one on show always exists.
pub(super) struct Reopened {
    apply: PastApply,
    review: Result<ReviewScreen, String>,
    result: Result<(RunProgress, Live), String>,
    shows_result: bool,
    /// Those of the result screen, which can only be asked while it may be changed.
    result_state: ResultState,
}

#[derive(Default)]
struct ResultState {
    header: Header,
    hints: Vec<Hint>,
    is_typing: bool,
}

impl Reopened {
    pub(super) fn open(
        apply: &PastApply,
        place: usize,
        archive: &dyn Archive,
    ) -> Result<Self, String> {
        let review = archive.review(place).map(Arc::new);
        let mut run = archive.result(place);
        let mut live = Live::new(Capabilities {
            stop: false,
            replan: false,
        });
        match (&review, &mut run) {
            (Ok(review), Ok(run)) => {
                let reviewed = ReviewedChanges::new(review.clone());
                reviewed.add_documents(run);
                live.reviewed = Some(reviewed);
            }
            (Err(reason), Err(_)) => return Err(reason.clone()),
            _ => {}
        }
        Ok(Self {
            apply: apply.clone(),
            shows_result: review.is_err(),
            review: review.map(|review| ReviewScreen::new(review, ReviewSession::default())),
            result: run.map(|run| (run, live)),
            result_state: ResultState::default(),
        })
    }

    fn with_screen<T>(
        &mut self,
        context: &ScreenContext,
        call: impl FnOnce(&mut dyn Screen) -> T,
    ) -> Option<T> {
        if !self.shows_result {
            return Some(call(self.review.as_mut().ok()?));
        }
        let (run, live) = self.result.as_mut().ok()?;
        let mut screen = live.screen(run);
        let answer = call(&mut screen);
        self.result_state = ResultState {
            header: screen.header(context),
            hints: screen.hints(),
            is_typing: screen.is_typing(),
        };
        Some(answer)
    }

    fn review_on_show(&self) -> Option<&ReviewScreen> {
        self.review.as_ref().ok().filter(|_| !self.shows_result)
    }

    /// Why the screen that is not on show cannot be.
    fn lack_of_other(&self) -> Option<&String> {
        if self.shows_result {
            self.review.as_ref().err()
        } else {
            self.result.as_ref().err()
        }
    }
}

fn notice(text: &str) -> Option<Request> {
    Some(ShellEffect::Notice(text.to_owned()).into())
}

impl Screen for Reopened {
    fn header(&self, context: &ScreenContext) -> Header {
        let theme = context.theme;
        let (role, outcome) = self.apply.outcome.label();
        let (mut header, badge) = match self.review_on_show() {
            Some(review) => (review.header(context), "PAST PLAN"),
            None => (self.result_state.header.clone(), "PAST RESULT"),
        };
        // The result repeats its counts below, and the date needs the room.
        if self.shows_result && !context.is_wide() {
            header.right = Default::default();
        }
        header.badge = badge.to_owned();
        header.middle = theme.span(role, outcome).into();
        let time = format!("  {}", self.apply.local_time());
        header.middle.push_span(theme.span(Role::Dim, time));
        header
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        self.with_screen(context, |screen| screen.draw(frame, area, context));
    }

    fn input(&mut self, input: Input, context: &ScreenContext) -> Option<Request> {
        match input.action().filter(|_| !self.is_typing()) {
            Some(SWITCH) => match self.lack_of_other() {
                Some(reason) => return notice(reason),
                None => self.shows_result = !self.shows_result,
            },
            Some(Action::Reveal) => return notice("The history keeps no secrets."),
            Some(Action::Edit) => return notice("The files may have changed since this apply."),
            _ => return self.with_screen(context, |screen| screen.input(input, context))?,
        }
        None
    }

    fn hints(&self) -> Vec<Hint> {
        let mut hints = match self.review_on_show() {
            Some(review) => review.hints(),
            None => self.result_state.hints.clone(),
        };
        if self.is_typing() {
            return hints;
        }
        hints.retain(|hint| !matches!(hint.action, Action::Reveal | Action::Edit | Action::Log));
        for hint in hints.iter_mut().filter(|hint| hint.action == Action::Quit) {
            hint.label = "back to the list";
        }
        if self.lack_of_other().is_none() {
            let other = if self.shows_result {
                "review"
            } else {
                "result"
            };
            hints.insert(0, Hint::footer(SWITCH, other));
        }
        hints
    }

    fn legend(&self) -> Vec<Mark> {
        (self.review_on_show()).map_or_else(legend::applying, ReviewScreen::legend)
    }

    fn is_typing(&self) -> bool {
        match self.review_on_show() {
            Some(review) => review.is_typing(),
            None => self.result_state.is_typing,
        }
    }
}
