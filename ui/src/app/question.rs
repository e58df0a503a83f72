//! What the review's prompt sends to the command, and what it gets back.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    /// The reply must carry it.
    pub ticket: u64,
    /// The address of a resource instance or a module instance. It is empty for the root module.
    pub place: String,
    pub text: String,
    /// The text is unfinished, and the reply is to say how it may go on.
    pub wants_completion: bool,
}

pub enum Reply {
    Answer(Answer),
    Candidates(Candidates),
}

pub struct Answer {
    pub outcome: Outcome,
    pub notes: Vec<String>,
    /// The question asked to see a secret, so the answer is neither kept nor copied.
    pub is_secret: bool,
}

pub enum Outcome {
    Value {
        text: String,
        is_cut: bool,
    },
    Error {
        text: String,
        /// The bytes of the question that are at fault.
        at: Option<Range<usize>>,
    },
}

pub struct Candidates {
    /// The byte of the question from which a candidate replaces it.
    pub start: usize,
    /// What all of them begin with.
    pub shared: String,
    /// As many as are worth listing.
    pub first: Vec<String>,
    pub count: usize,
}
