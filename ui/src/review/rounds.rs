//! What the review of a later round says of the rounds before it.

use super::{Notice, NoticeKind, Review};
use crate::estate::EarlierFailure;

impl Review {
    /// Makes this the plan that follows `rounds` applied ones.
    pub fn follow_rounds(&mut self, rounds: usize) {
        self.rounds_before = rounds;
    }

    pub(crate) fn rounds_before(&self) -> usize {
        self.rounds_before
    }

    /// Tells of the roots that an earlier round has given up on.
    pub fn recall_failures(&mut self, failures: Vec<EarlierFailure>) {
        let Some(estate) = &mut self.estate else {
            return;
        };
        let mut notices = Vec::new();
        for failure in failures {
            let mut roots = estate.roots.iter_mut();
            let Some(root) = roots.find(|it| it.name.full == failure.root) else {
                continue;
            };
            if let Some(error) = failure.errors.first() {
                let name = &failure.root;
                let text = format!("Not tried again: {name}. {}.", error.summary);
                notices.push(Notice::new(NoticeKind::Unplanned, &text, None));
            }
            root.failed_in_round = Some(failure.round);
            root.errors.extend(failure.errors);
        }
        self.notices.splice(0..0, notices);
    }
}
