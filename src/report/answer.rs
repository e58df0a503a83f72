//! The engine's answers to questions about a plan, as the review shows them.

use planwalk_engine::ask::{self, Completion};
use planwalk_lang::diag::Diagnostic;
use planwalk_ui::app::question::{Answer, Candidates, Outcome, Reply};
use planwalk_ui::text::plural;

use super::value_text;

const LONGEST_VALUE: usize = 256 << 10;
const LONGEST_ERROR: usize = 1000;
const MOST_NOTES: usize = 3;
const MOST_CANDIDATES: usize = 500;

pub(crate) fn reply(answer: &ask::Answer) -> Reply {
    let outcome = match &answer.result {
        Ok(value) => {
            let mut text = if answer.asks_for_type {
                value_text::render_type(value.ty())
            } else {
                value_text::render_start(value, LONGEST_VALUE)
            };
            let is_cut = text.len() > LONGEST_VALUE;
            text.truncate(text.floor_char_boundary(LONGEST_VALUE));
            text.shrink_to_fit();
            Outcome::Value { text, is_cut }
        }
        Err(error) => error_outcome(error),
    };
    let mut notes: Vec<_> = answer.notes.iter().take(MOST_NOTES).cloned().collect();
    if answer.notes.len() > MOST_NOTES {
        let more = plural(answer.notes.len() - MOST_NOTES, "more note");
        notes.push(format!("And {more}."));
    }
    Reply::Answer(Answer {
        outcome,
        notes,
        is_secret: answer.reveals,
    })
}

pub(crate) fn failure(error: &Diagnostic) -> Reply {
    reply(&ask::Answer::failed(error.clone()))
}

fn error_outcome(error: &Diagnostic) -> Outcome {
    let mut text = format!("{}. {}", error.summary, error.detail);
    for note in error.values.iter().take(MOST_NOTES) {
        text += &format!(" Here {} {}.", note.traversal, note.statement);
    }
    if let Some(help) = &error.help {
        text += &format!(" {help}");
    }
    if text.len() > LONGEST_ERROR {
        text.truncate(text.floor_char_boundary(LONGEST_ERROR));
        text.push('…');
    }
    let span = (error.span).filter(|span| &*span.file_name() == ask::SOURCE_NAME);
    Outcome::Error {
        text,
        at: span.map(|span| span.range()),
    }
}

pub(crate) fn candidates(completion: Completion) -> Reply {
    let mut all = completion.candidates;
    let mut shared = all.first().map_or("", String::as_str);
    for candidate in &all {
        let pairs = shared.bytes().zip(candidate.bytes());
        let length = pairs.take_while(|(a, b)| a == b).count();
        shared = &shared[..shared.floor_char_boundary(length)];
    }
    let (shared, count) = (shared.to_owned(), all.len());
    all.truncate(MOST_CANDIDATES);
    Reply::Candidates(Candidates {
        start: completion.start,
        shared,
        first: all,
        count,
    })
}
