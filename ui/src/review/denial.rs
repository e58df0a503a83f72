//! A gate's refusal of a plan. The command decides it, and the review only shows it.

use rustc_hash::FxHashMap;

use super::{Notice, NoticeKind, Review};
use crate::address;

#[derive(Clone)]
pub struct Denial {
    /// The file and line of the gate, or its flag.
    pub gate: String,
    pub message: Option<String>,
    pub violations: Vec<Violation>,
}

/// One thing that a gate forbids.
#[derive(Clone)]
pub struct Violation {
    pub text: String,
    /// The instance that it is about.
    pub address: Option<String>,
    pub deposed: Option<String>,
}

impl Violation {
    /// One for each change that the notice stands for.
    pub fn of_notice(review: &Review, notice: &Notice) -> Vec<Self> {
        if notice.cases.is_empty() {
            return vec![Self::of_case(review, notice)];
        }
        let cases = notice.cases.iter();
        cases.map(|case| Self::of_case(review, case)).collect()
    }

    fn of_case(review: &Review, notice: &Notice) -> Self {
        let entry = notice.entry;
        Self {
            text: notice.text.clone(),
            address: entry.map(|id| review.address(id).to_owned()),
            deposed: entry.and_then(|id| review.deposed(id)).map(str::to_owned),
        }
    }
}

impl Review {
    /// Marks the changes that are denied, and puts a notice for each gate before the others.
    pub fn deny(&mut self, denials: &[Denial]) {
        if denials.is_empty() {
            return;
        }
        let ids: FxHashMap<_, _> = self
            .ids()
            .map(|id| ((self.address(id), self.deposed(id)), id))
            .collect();
        let entry_of = |violation: &Violation| {
            let object = (violation.address.as_deref()?, violation.deposed.as_deref());
            ids.get(&object).copied()
        };
        let mut denied = Vec::new();
        let mut notices = Vec::new();
        for denial in denials {
            denied.extend(denial.violations.iter().filter_map(entry_of));
            let entry = denial.violations.first().and_then(entry_of);
            notices.push(Notice::new(NoticeKind::Denied, &denial.sentence(), entry));
        }
        for id in denied {
            self.entries[id].is_denied = true;
        }
        self.notices.splice(..0, notices);
    }

    pub(crate) fn is_denied(&self) -> bool {
        let first = self.notices.first();
        first.is_some_and(|notice| notice.kind == NoticeKind::Denied)
    }
}

impl Denial {
    /// The same denial in the review of a whole estate.
    pub fn in_root(mut self, root: &str) -> Self {
        for violation in &mut self.violations {
            violation.text = address::in_root(root, &violation.text);
            if let Some(local) = &mut violation.address {
                *local = address::in_root(root, local);
            }
        }
        self
    }

    fn sentence(&self) -> String {
        let first = self.violations.first().map_or("", |first| &first.text);
        let mut text = format!("Denied: {}", first.trim_end_matches('.'));
        if self.violations.len() > 1 {
            text += &format!(", and {} more", self.violations.len() - 1);
        }
        text += &format!(" ({}).", self.gate);
        for word in self.message.iter().flat_map(|text| text.split_whitespace()) {
            text.push(' ');
            text.push_str(word);
        }
        text
    }
}
