//! A plain variable or literal can feed an attribute that is sensitive. Explaining that attribute
//! must not give the secret away, so nothing that feeds one is quoted.

use rustc_hash::FxHashSet;

use crate::address;
use crate::document::mask_names_any;
use crate::review::Review;
use crate::review::data::{self, SENSITIVE};

pub(super) fn hide(review: &mut Review) {
    let mut sensitive = FxHashSet::default();
    for resource in &review.plan.resource_changes {
        let change = &resource.change;
        for mask in [
            change.before_sensitive.text(),
            change.after_sensitive.text(),
        ] {
            if !mask_names_any(mask) {
                continue;
            }
            let address = address::split_key(&resource.address).0;
            let marked = data::members(mask)
                .into_iter()
                .filter(|(_, mask)| mask_names_any(mask));
            sensitive.extend(marked.map(|(name, _)| (address, Some(name))));
            if mask == "true" {
                sensitive.insert((address, None));
            }
        }
    }
    let hops = &mut review.extension.hops;
    let feeds_secret = review.extension.traces.iter().filter(|trace| {
        let names = [None, Some(trace.attribute.as_str().into())];
        names
            .into_iter()
            .any(|name| sensitive.contains(&(trace.address.as_str(), name)))
    });
    let mut pending: Vec<_> = feeds_secret.map(|trace| trace.hop).collect();
    let mut seen = FxHashSet::default();
    while let Some(at) = pending.pop() {
        if seen.insert(at)
            && let Some(hop) = hops.get_mut(at)
        {
            hop.value = hop.value.as_ref().map(|_| SENSITIVE.to_owned());
            hop.expression = hop.expression.take().filter(|text| is_bare_reference(text));
            pending.extend(&hop.from);
        }
    }
}

fn is_bare_reference(text: &str) -> bool {
    text.contains('.') && text.split('.').all(address::is_identifier)
}
