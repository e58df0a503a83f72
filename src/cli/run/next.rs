//! What to do with a finished plan.

use super::Goal;
use crate::cli::term::Exit;

#[derive(Clone, Copy, Debug)]
pub(super) struct PlanFacts {
    /// Deferred changes count too.
    pub has_changes: bool,
    /// A gate forbids the plan.
    pub is_denied: bool,
    /// The plan is the command's first, and was not made on request from the screen.
    pub is_first: bool,
}

/// Who can be asked about a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Audience {
    Screen,
    Prompt,
    Nobody,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Next {
    /// Fail because a gate forbids the plan.
    Deny,
    /// Keep the plan on the review screen.
    Review,
    /// Ask for `yes` on standard input.
    Ask,
    Apply,
    Finish(Exit),
    /// Fail because the plan needs approval and nobody can be asked.
    CannotAsk,
    /// Fail because the plan was left without approval.
    NotApproved,
}

pub(super) fn next(goal: Goal, plan: PlanFacts, audience: Audience) -> Next {
    // `-auto-approve` covers only the first plan and its further rounds. A re-plan is always reviewed.
    let needs_nobody = plan.is_first
        && match goal {
            Goal::Plan { .. }
            | Goal::Apply {
                auto_approve: false,
            } => !plan.has_changes,
            Goal::Apply { auto_approve: true } | Goal::ApplySaved | Goal::Refresh => true,
        };
    match (goal, audience) {
        // The screen shows a denied plan too, so that it can be mended there.
        (_, Audience::Screen) if !needs_nobody => Next::Review,
        _ if plan.is_denied => Next::Deny,
        (Goal::Plan { .. }, _) => after_leaving_review(goal, plan),
        // A plan without changes is applied too, which stores what the refresh has read.
        _ if needs_nobody => Next::Apply,
        (_, Audience::Prompt) => Next::Ask,
        _ => Next::CannotAsk,
    }
}

/// How the command ends if the plan is read and not approved.
pub(super) fn after_leaving_review(goal: Goal, plan: PlanFacts) -> Next {
    match goal {
        _ if plan.is_denied => Next::Deny,
        Goal::Plan {
            detailed_exitcode: true,
        } if plan.has_changes => Next::Finish(Exit::Changes),
        Goal::Plan { .. } => Next::Finish(Exit::Success),
        _ if !plan.has_changes => Next::Finish(Exit::Success),
        _ => Next::NotApproved,
    }
}

#[cfg(test)]
mod tests {
    use super::Next::*;
    use super::*;

    const PLAN: Goal = Goal::Plan {
        detailed_exitcode: false,
    };
    const DETAILED: Goal = Goal::Plan {
        detailed_exitcode: true,
    };
    const APPLY: Goal = Goal::Apply {
        auto_approve: false,
    };
    const AUTO: Goal = Goal::Apply { auto_approve: true };
    const SAVED: Goal = Goal::ApplySaved;
    const REFRESH: Goal = Goal::Refresh;
    const EXIT_0: Next = Finish(Exit::Success);
    const EXIT_2: Next = Finish(Exit::Changes);

    #[test]
    fn every_combination_has_its_next_step() {
        #[rustfmt::skip]
        let table = [
            // goal,   first, changes, [screen, prompt, nobody]
            (PLAN,     true,  false, [EXIT_0, EXIT_0, EXIT_0]),
            (PLAN,     true,  true,  [Review, EXIT_0, EXIT_0]),
            (PLAN,     false, false, [Review, EXIT_0, EXIT_0]),
            (PLAN,     false, true,  [Review, EXIT_0, EXIT_0]),
            (DETAILED, true,  false, [EXIT_0, EXIT_0, EXIT_0]),
            (DETAILED, true,  true,  [Review, EXIT_2, EXIT_2]),
            (DETAILED, false, false, [Review, EXIT_0, EXIT_0]),
            (DETAILED, false, true,  [Review, EXIT_2, EXIT_2]),
            (APPLY,    true,  false, [Apply,  Apply,  Apply]),
            (APPLY,    true,  true,  [Review, Ask,    CannotAsk]),
            (APPLY,    false, false, [Review, Ask,    CannotAsk]),
            (APPLY,    false, true,  [Review, Ask,    CannotAsk]),
            (AUTO,     true,  false, [Apply,  Apply,  Apply]),
            (AUTO,     true,  true,  [Apply,  Apply,  Apply]),
            (AUTO,     false, false, [Review, Ask,    CannotAsk]),
            (AUTO,     false, true,  [Review, Ask,    CannotAsk]),
            (SAVED,    true,  false, [Apply,  Apply,  Apply]),
            (SAVED,    true,  true,  [Apply,  Apply,  Apply]),
            (SAVED,    false, false, [Review, Ask,    CannotAsk]),
            (SAVED,    false, true,  [Review, Ask,    CannotAsk]),
            (REFRESH,  true,  false, [Apply,  Apply,  Apply]),
            (REFRESH,  true,  true,  [Apply,  Apply,  Apply]),
            (REFRESH,  false, false, [Review, Ask,    CannotAsk]),
            (REFRESH,  false, true,  [Review, Ask,    CannotAsk]),
        ];
        let audiences = [Audience::Screen, Audience::Prompt, Audience::Nobody];
        for (goal, is_first, has_changes, row) in table {
            for (audience, expected) in audiences.into_iter().zip(row) {
                let mut plan = PlanFacts {
                    has_changes,
                    is_denied: false,
                    is_first,
                };
                assert_eq!(
                    next(goal, plan, audience),
                    expected,
                    "{goal:?} {plan:?} {audience:?}"
                );
                plan.is_denied = true;
                let denied = if expected == Review { Review } else { Deny };
                assert_eq!(next(goal, plan, audience), denied);
                assert_eq!(after_leaving_review(goal, plan), Deny);
            }
        }
    }

    #[test]
    fn leaving_the_review_of_an_apply_succeeds_only_if_nothing_was_left_to_do() {
        #[rustfmt::skip]
        let table = [
            // changes, [PLAN, DETAILED, APPLY, AUTO]
            (false, [EXIT_0, EXIT_0, EXIT_0,      EXIT_0]),
            (true,  [EXIT_0, EXIT_2, NotApproved, NotApproved]),
        ];
        for (has_changes, row) in table {
            for (goal, expected) in [PLAN, DETAILED, APPLY, AUTO].into_iter().zip(row) {
                for is_first in [true, false] {
                    let plan = PlanFacts {
                        has_changes,
                        is_denied: false,
                        is_first,
                    };
                    assert_eq!(
                        after_leaving_review(goal, plan),
                        expected,
                        "{goal:?} {plan:?}"
                    );
                }
            }
        }
    }
}
