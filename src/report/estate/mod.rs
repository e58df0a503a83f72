//! The plans of an estate's roots as one review.

use std::collections::BTreeMap;
use std::sync::Arc;

use planwalk_engine::plan::Plan;
use planwalk_lang::config::Config;
use planwalk_ui::document;
use planwalk_ui::estate::{self, RootDocument, Standing, StillUsed};
use planwalk_ui::review::Review;

/// An estate's plan, as far as it may be shown.
pub(crate) struct ShownEstate<'a> {
    /// What an approval must name.
    pub id: &'a str,
    /// In the order of the apply.
    pub roots: Vec<ShownRoot<'a>>,
    pub still_used: Vec<StillUsed>,
}

pub(crate) struct ShownRoot<'a> {
    pub name: &'a str,
    /// The roots whose applies come before this one's, as indices into [`ShownEstate::roots`].
    pub needs: &'a [usize],
    pub standing: Standing,
    /// It must have the other roots' sensitive outputs marked.
    pub plan: Option<(&'a Plan, &'a Arc<Config>)>,
    /// Why it has no plan.
    pub errors: Vec<document::Diagnostic>,
}

/// The review for text and Markdown. It needs no provider.
pub(crate) fn review(estate: ShownEstate) -> Review {
    review_with(estate, |plan, config| {
        super::plan::review_document(plan, config)
    })
}

/// The review for the screen, which also arranges changes by dependency and by apply order.
pub(crate) fn review_for_screen(estate: ShownEstate) -> Review {
    review_with(estate, super::plan::screen_document)
}

/// The review of what `show -json` prints for an estate, which does not say how its roots are linked.
pub(crate) fn review_of_documents(plans: BTreeMap<String, document::Plan>) -> Review {
    let mut is_foreign = false;
    let mut roots = Vec::new();
    for (name, mut plan) in plans {
        is_foreign |= Review::infer_extension(&mut plan);
        roots.push(RootDocument {
            name,
            standing: Standing::Planned,
            plan: Some(plan),
            ..RootDocument::default()
        });
    }
    let mut merged = estate::merge("", roots);
    merged.is_foreign = is_foreign;
    review_of_merged(merged)
}

fn review_with(estate: ShownEstate, describe: fn(&Plan, &Arc<Config>) -> document::Plan) -> Review {
    let roots = estate.roots.into_iter().map(|root| RootDocument {
        name: root.name.to_owned(),
        needs: root.needs.to_vec(),
        standing: root.standing,
        plan: root.plan.map(|(plan, config)| describe(plan, config)),
        errors: root.errors,
    });
    let mut merged = estate::merge(estate.id, roots.collect());
    merged.still_used = estate.still_used;
    review_of_merged(merged)
}

/// Every review of an estate passes through here, once each address in it starts with its root.
fn review_of_merged(mut merged: estate::MergedPlan) -> Review {
    if let Some(extension) = &mut merged.plan.extension {
        estate::join_causes(extension);
    }
    Review::of_estate(merged)
}
