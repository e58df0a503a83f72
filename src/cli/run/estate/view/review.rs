//! The review of one round, with what the gates have against it.

use planwalk_ui::document;
use planwalk_ui::estate::{RootName, StillUsed};
use planwalk_ui::review::Review;

use crate::cli::run::estate::EstatePlan;
use crate::report;
use crate::report::estate::{ShownEstate, ShownRoot};

/// `errors` are those of each root of the estate.
pub(crate) fn of(
    plan: &EstatePlan,
    mut errors: Vec<Vec<document::Diagnostic>>,
    is_for_screen: bool,
) -> Review {
    let roots = plan.roots.iter().map(|root| ShownRoot {
        name: &root.name,
        needs: &root.needs,
        standing: root.standing.clone(),
        plan: (root.planned.as_ref()).map(|planned| (&*planned.shown, &planned.config)),
        errors: std::mem::take(&mut errors[root.id]),
    });
    let still_used = plan.still_used.iter().cloned().map(|used| StillUsed {
        root: used.root,
        address: used.address,
        user_root: used.user_root,
        users: used.users,
        is_left_broken: used.is_left_broken,
    });
    let estate = ShownEstate {
        id: &plan.id,
        roots: roots.collect(),
        still_used: still_used.collect(),
    };
    let mut review = if is_for_screen {
        report::estate::review_for_screen(estate)
    } else {
        report::estate::review(estate)
    };
    let mut denials = Vec::new();
    for root in &plan.roots {
        let own = root.planned.iter().flat_map(|planned| &planned.denials);
        denials.extend(own.map(|denial| denial.clone().in_root(&root.name)));
    }
    review.add_estate_warnings(&plan.warnings);
    review.deny(&denials);
    review
}

/// They read as they do when they are reported for their roots.
pub(super) fn denial_errors(plan: &EstatePlan, names: &[RootName]) -> Vec<document::Diagnostic> {
    let mut errors = Vec::new();
    for root in &plan.roots {
        for error in root.planned.iter().flat_map(|it| it.denial_errors.iter()) {
            errors.push(names[root.id].diagnostic(report::diagnostic::document(error)));
        }
    }
    errors
}
