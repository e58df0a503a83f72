//! The prompt that evaluates expressions against the plan. The command gives every answer.

mod draw;
mod line;

use crossterm::event::{KeyCode, KeyModifiers};

use self::line::QuestionLine;
use crate::app::question::{Answer, Candidates, Outcome, Question, Reply};
use crate::app::{Action, Decision, Hint, Input, Request, ShellEffect, text_field};
use crate::review::Styled;

const MOST_EXCHANGES: usize = 100;
const LONGEST_QUESTION: usize = 16 << 10;

/// It outlives the plan, with what was typed and answered.
#[derive(Default)]
pub(super) struct AskPrompt {
    pub is_open: bool,
    /// Another plan is being made.
    pub is_outdated: bool,
    /// Where a question can be asked: at the selection, then in each module around it.
    places: Vec<String>,
    place: usize,
    line: QuestionLine,
    exchanges: Vec<Exchange>,
    completion: Completion,
    last_ticket: u64,
    /// The first row in view. Without one, the view follows the last answer.
    scroll: Option<usize>,
    /// The first row and the height of the view as it was last drawn.
    view: (usize, usize),
}

struct Exchange {
    question: Question,
    state: State,
    is_of_earlier_plan: bool,
    /// Its rows, and the width that they were made for.
    rows: Option<(usize, Vec<Styled>)>,
}

enum State {
    Waiting,
    Answered(Answer),
    /// Why there is no answer to show.
    Gone(&'static str),
}

#[derive(Default)]
enum Completion {
    #[default]
    None,
    Waiting(u64),
    /// With the one that is on the line, if any.
    Listed(Candidates, Option<usize>),
}

fn notice(text: &str) -> Option<Request> {
    Some(ShellEffect::Notice(text.to_owned()).into())
}

impl Exchange {
    fn set(&mut self, state: State) {
        self.state = state;
        self.rows = None;
    }
}

impl AskPrompt {
    pub(super) fn open(&mut self, places: Vec<String>) {
        self.places = places;
        self.place = 0;
        self.scroll = None;
        self.is_open = true;
    }

    /// Says whether it was open.
    pub(super) fn close(&mut self) -> bool {
        self.hide_secrets();
        std::mem::take(&mut self.is_open)
    }

    /// The same prompt, for the plan that has replaced the one that was asked.
    pub(super) fn for_next_plan(mut self) -> Self {
        self.stop_waiting("Not answered, because the plan was replaced.");
        self.hide_secrets();
        self.completion = Completion::None;
        self.is_outdated = false;
        for exchange in &mut self.exchanges {
            exchange.is_of_earlier_plan = true;
        }
        self
    }

    fn is_waiting(&self) -> bool {
        let mut states = self.exchanges.iter().map(|exchange| &exchange.state);
        states.any(|state| matches!(state, State::Waiting))
    }

    fn stop_waiting(&mut self, why: &'static str) {
        for exchange in &mut self.exchanges {
            if matches!(exchange.state, State::Waiting) {
                exchange.set(State::Gone(why));
            }
        }
    }

    fn hide_secrets(&mut self) {
        for exchange in &mut self.exchanges {
            if matches!(&exchange.state, State::Answered(answer) if answer.is_secret) {
                exchange.set(State::Gone("Hidden again."));
            }
        }
    }

    pub(super) fn show_reply(&mut self, ticket: u64, reply: Reply) {
        let is_completion = matches!(self.completion, Completion::Waiting(it) if it == ticket);
        match reply {
            Reply::Candidates(candidates) if is_completion => self.offer(candidates),
            _ if is_completion => self.completion = Completion::None,
            Reply::Candidates(_) => {}
            Reply::Answer(answer) => {
                let is_asked = |it: &&mut Exchange| {
                    it.question.ticket == ticket && matches!(it.state, State::Waiting)
                };
                if let Some(exchange) = self.exchanges.iter_mut().find(is_asked) {
                    exchange.set(State::Answered(answer));
                }
            }
        }
    }

    fn offer(&mut self, candidates: Candidates) {
        let typed = self.line.halves().0.len().saturating_sub(candidates.start);
        if candidates.count == 1 || candidates.shared.len() >= typed.max(1) {
            self.line.replace_from(candidates.start, &candidates.shared);
        }
        self.completion = match candidates.count {
            1 => Completion::None,
            _ => Completion::Listed(candidates, None),
        };
    }

    pub(super) fn input(&mut self, input: Input) -> Option<Request> {
        let Input::Key(key, _) = input else {
            return None;
        };
        let action = text_field::action(input);
        let (top, height) = self.view;
        let page = height.saturating_sub(1).max(1);
        if let Some(action @ (Action::PageUp | Action::PageDown)) = action {
            self.view.0 = match action {
                Action::PageUp => top.saturating_sub(page),
                _ => top + page,
            };
            self.scroll = Some(self.view.0);
            return None;
        }
        self.hide_secrets();
        let completion = std::mem::take(&mut self.completion);
        if (key.code, key.modifiers) == (KeyCode::Char('y'), KeyModifiers::CONTROL) {
            return self.copy();
        }
        if self.line.edit(key) {
            return None;
        }
        match action? {
            Action::Enter | Action::NextPane if self.is_outdated => {
                notice("A new plan is being made. Ask when it is ready.")
            }
            Action::Enter => self.submit(),
            Action::NextPane => self.complete(completion),
            Action::PreviousPane => {
                self.place = (self.place + 1) % self.places.len();
                None
            }
            Action::Back => self.back(&completion),
            _ => None,
        }
    }

    pub(super) fn paste(&mut self, text: &str) -> Result<(), &'static str> {
        self.hide_secrets();
        self.completion = Completion::None;
        if self.line.text().len() + text.len() > LONGEST_QUESTION {
            return Err("That is too long for a question.");
        }
        // Terminals send a carriage return for each line break.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let cursor = self.line.halves().0.len();
        self.line.replace_from(cursor, text.trim_end_matches('\n'));
        Ok(())
    }

    fn question(&mut self, text: String, wants_completion: bool) -> Question {
        self.last_ticket += 1;
        Question {
            ticket: self.last_ticket,
            place: self.places[self.place].clone(),
            text,
            wants_completion,
        }
    }

    fn submit(&mut self) -> Option<Request> {
        let text = Some(self.line.take()).filter(|text| !text.is_empty())?;
        let question = self.question(text, false);
        if self.exchanges.len() == MOST_EXCHANGES {
            self.exchanges.remove(0);
        }
        self.exchanges.push(Exchange {
            question: question.clone(),
            state: State::Waiting,
            is_of_earlier_plan: false,
            rows: None,
        });
        self.scroll = None;
        Some(Decision::Ask(question).into())
    }

    /// Asks for candidates, or puts the next of those that are listed on the line.
    fn complete(&mut self, completion: Completion) -> Option<Request> {
        match completion {
            Completion::Listed(candidates, chosen) if !candidates.first.is_empty() => {
                let next = chosen.map_or(0, |at| (at + 1) % candidates.first.len());
                (self.line).replace_from(candidates.start, &candidates.first[next]);
                self.completion = Completion::Listed(candidates, Some(next));
                None
            }
            _ => {
                let question = self.question(self.line.halves().0.to_owned(), true);
                self.completion = Completion::Waiting(question.ticket);
                Some(Decision::Ask(question).into())
            }
        }
    }

    fn back(&mut self, completion: &Completion) -> Option<Request> {
        if self.is_waiting() {
            self.stop_waiting("Stopped.");
        } else if matches!(completion, Completion::Listed(..)) {
            return None;
        } else {
            self.is_open = false;
        }
        // Even with no answer awaited, a completion that was typed over may still be at work.
        Some(Decision::StopAsking.into())
    }

    /// Copies the answer to the question on the line if it has been asked, and otherwise the last.
    fn copy(&self) -> Option<Request> {
        let recalled = |it: &&Exchange| it.question.text == self.line.text();
        let Some(exchange) = self
            .exchanges
            .iter()
            .rfind(recalled)
            .or(self.exchanges.last())
        else {
            return notice("There is no answer to copy.");
        };
        match &exchange.state {
            _ if exchange.is_of_earlier_plan || self.is_outdated => {
                notice("That answer is of an earlier plan. Ask again to copy it.")
            }
            State::Answered(Answer {
                outcome: Outcome::Value { text, is_cut },
                is_secret: false,
                ..
            }) => {
                if *is_cut {
                    return notice("That answer is not whole. Ask for a part of it.");
                }
                Some(ShellEffect::Copy(text.clone()).into())
            }
            _ => notice("That question has no value to copy."),
        }
    }

    pub(super) fn hints(&self) -> Vec<Hint> {
        let back = if self.is_waiting() { "stop" } else { "back" };
        let mut hints = vec![
            Hint::footer(Action::Enter, "ask"),
            Hint::footer(Action::NextPane, "complete"),
            Hint::footer(Action::Back, back),
        ];
        if self.places.len() > 1 {
            hints.push(Hint::footer(Action::PreviousPane, "change module"));
        }
        if !self.exchanges.is_empty() {
            hints.push(Hint::footer(Action::PageUp, "scroll"));
        }
        hints
    }
}
