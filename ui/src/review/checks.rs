//! The checks that fail in a plan.

use super::Review;
use super::data::Data;

pub(crate) struct FailingCheck {
    pub address: String,
    /// What a `check` block's assertions say, each once. Other conditions fail with errors, which
    /// have their messages already.
    pub messages: Vec<String>,
}

impl Review {
    pub(crate) fn failing_checks(&self) -> Vec<FailingCheck> {
        let mut failing = Vec::new();
        for check in Data::from_json(self.plan.checks.text()).items() {
            let status = check.field("status").public_scalar();
            let address = check.field("address");
            if matches!(status, Some("fail" | "error"))
                && let Some(name) = address.field("to_display").public_scalar()
            {
                let is_block = address.field("kind").public_scalar() == Some("check");
                failing.push(FailingCheck {
                    address: name.to_owned(),
                    messages: if is_block {
                        messages(check)
                    } else {
                        Vec::new()
                    },
                });
            }
        }
        failing
    }
}

fn messages(check: &Data) -> Vec<String> {
    let mut messages = Vec::new();
    for instance in check.field("instances").items() {
        for problem in instance.field("problems").items() {
            messages.extend(problem.field("message").public_scalar().map(str::to_owned));
        }
    }
    messages.sort();
    messages.dedup();
    messages
}
