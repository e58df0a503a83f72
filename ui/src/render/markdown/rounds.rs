//! A run of several rounds for a pull request: a section for each.

use std::sync::Arc;

use super::errors::equal_share;
use super::quoting::whole_lines;
use super::{Account, plan};
use crate::document::Diagnostic;
use crate::render::plan::status;
use crate::review::Review;

/// A round that another has followed.
pub struct AppliedRound {
    pub(super) review: Option<Arc<Review>>,
    pub(super) account: Account,
    pub(super) errors: Vec<Diagnostic>,
}

impl AppliedRound {
    pub fn new(review: Option<Arc<Review>>, account: Account, errors: &[Diagnostic]) -> Self {
        let errors = errors.iter().map(|it| it.recalled_from(account.round));
        Self {
            errors: errors.collect(),
            review,
            account,
        }
    }
}

struct Section<'a> {
    heading: String,
    review: &'a Review,
    /// That of an earlier round, for the changes which it did not make.
    account: Option<&'a Account>,
}

impl Section<'_> {
    fn destroys(&self) -> bool {
        self.review.counts.destroyed() > 0
    }

    fn render(&self, room: usize, stated: usize) -> String {
        let mut text = format!("\n### {}\n\n{}\n", self.heading, status(self.review));
        text += &plan::destruction(self.review, false);
        text.extend(self.account.map(|account| account.list(room / 4)));
        text += &plan::body(self.review, room.saturating_sub(text.len()), stated);
        whole_lines(&text, room).to_owned()
    }
}

/// Every round's plan in `room` bytes of the `stated` ones. Those that destroy are served first.
pub(super) fn sections(
    earlier: &[AppliedRound],
    last: Option<&Review>,
    is_last_applied: bool,
    (mut room, stated): (usize, usize),
) -> String {
    let mut sections = Vec::new();
    for round in earlier {
        sections.extend(round.review.as_deref().map(|review| Section {
            heading: format!("Round {}", round.account.round),
            review,
            account: Some(&round.account),
        }));
    }
    let remark = if is_last_applied { "" } else { ", as planned" };
    sections.extend(last.map(|review| Section {
        heading: format!("Round {}{remark}", earlier.len() + 1),
        review,
        account: None,
    }));
    let mut texts: Vec<_> = sections.iter().map(|it| it.render(room, stated)).collect();
    let (destroying, others): (Vec<_>, Vec<_>) =
        (0..sections.len()).partition(|at| sections[*at].destroys());
    let needed_by_others: usize = others.iter().map(|at| texts[*at].len()).sum();
    for (group, kept) in [(destroying, needed_by_others.min(room / 8)), (others, 0)] {
        let mut lengths: Vec<_> = group.iter().map(|at| texts[*at].len()).collect();
        let share = equal_share(&mut lengths, room - kept);
        for at in group {
            if texts[at].len() > share {
                texts[at] = sections[at].render(share, stated);
            }
            room -= texts[at].len();
        }
    }
    texts.concat()
}
