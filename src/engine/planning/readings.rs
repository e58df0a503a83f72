//! What providers answered, kept so that a re-plan under the same lock need not ask again.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::provider;
use planwalk_lang::addr;
use planwalk_lang::state;
use planwalk_lang::value::Value;

/// An answer is reused only for the same question, put to a provider configured the same way.
#[derive(Default)]
pub struct RefreshCache {
    answers: Mutex<FxHashMap<addr::Object, (Question, provider::Object)>>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Question {
    pub provider_config: Option<Value>,
    pub about: About,
}

#[derive(Clone, PartialEq)]
pub(super) enum About {
    Stored(Arc<state::Object>),
    Arguments(Value),
}

impl RefreshCache {
    /// The answer in `earlier`, or else that of `ask`. Either is remembered here.
    pub(super) fn recall_or(
        &self,
        earlier: Option<&Self>,
        address: &addr::Object,
        question: Question,
        ask: impl FnOnce() -> Option<provider::Object>,
    ) -> Option<provider::Object> {
        let known = earlier.and_then(|earlier| {
            earlier
                .answers
                .lock()
                .get(address)
                .filter(|(asked, _)| *asked == question)
                .map(|(_, answer)| answer.clone())
        });
        let answer = known.or_else(ask)?;
        self.answers
            .lock()
            .insert(address.clone(), (question, answer.clone()));
        Some(answer)
    }

    /// Adds what `earlier` knows of objects that this plan left out.
    pub(super) fn inherit(&mut self, earlier: &Self) {
        for (address, answer) in earlier.answers.lock().iter() {
            self.answers
                .get_mut()
                .entry(address.clone())
                .or_insert_with(|| answer.clone());
        }
    }
}
