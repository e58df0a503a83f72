//! The checks that fail in a plan, or after its apply.

use std::collections::BTreeSet;

use super::Review;
use crate::document::{Check, Json};

pub(crate) struct FailingCheck {
    pub address: String,
    /// What a `check` block's assertions say, each once. Other conditions fail with errors, which
    /// have their messages already.
    pub messages: BTreeSet<String>,
}

impl Review {
    pub(crate) fn failing_checks(&self) -> Vec<FailingCheck> {
        failing_checks(&self.plan.checks)
    }
}

pub(crate) fn failing_checks(checks: &Json) -> Vec<FailingCheck> {
    let checks: Vec<Check> = checks.parse().unwrap_or_default();
    let mut failing = Vec::new();
    for check in checks {
        if !matches!(check.status.as_str(), "fail" | "error") {
            continue;
        }
        let mut messages = BTreeSet::new();
        if check.address.kind == "check" {
            for instance in check.instances {
                messages.extend(instance.problems.into_iter().map(|it| it.message));
            }
        }
        failing.push(FailingCheck {
            address: check.address.to_display,
            messages,
        });
    }
    failing
}
