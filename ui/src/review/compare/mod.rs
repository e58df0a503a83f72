//! Another tool's plan beside our own, for `compare`.
//!
//! `file` is always the other tool's document, and `own` is ours. Both must have their
//! `planned_values`.

mod differences;
mod hints;
mod reads;
mod records;
mod secrets;
#[cfg(test)]
mod tests;
mod values;

use rustc_hash::FxHashSet;
use serde::Serialize;

pub use differences::differences;
pub use hints::hints;
pub use reads::other_answers;

/// What `compare` found. It holds no secret and no control character.
#[derive(Debug, Default, Serialize)]
pub struct Comparison {
    pub differences: Vec<Difference>,
    /// What differs only because the plans were not made at the same moment.
    pub not_counted: Vec<Explained>,
    /// Likely reasons for the differences.
    pub hints: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// An object, `output.NAME`, `var.NAME`, or `plan` for the plan as a whole.
    pub address: String,
    /// The part that differs, such as `actions` or `after.tags.Name`.
    pub path: String,
    pub file: String,
    pub planwalk: String,
}

#[derive(Debug, Serialize)]
pub struct Explained {
    #[serde(flatten)]
    pub difference: Difference,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// It is gone once our plan is given the answers that the file's reads got.
    Read,
    /// It is gone once our plan is given the file's time.
    PlanTime,
}

impl Comparison {
    /// Lists those of another plan's differences that this comparison does not have already.
    pub fn explain(&mut self, others: Vec<Difference>, reason: Reason) {
        let explained = self.not_counted.iter().map(|item| &item.difference);
        let mut listed = FxHashSet::default();
        for difference in self.differences.iter().chain(explained) {
            listed.insert((difference.address.clone(), difference.path.clone()));
        }
        for difference in others {
            if listed.insert((difference.address.clone(), difference.path.clone())) {
                self.not_counted.push(Explained { difference, reason });
            }
        }
    }
}
