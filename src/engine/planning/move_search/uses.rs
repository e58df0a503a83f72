//! Whether an object uses one particular other. Dependencies cannot say: they name whole blocks,
//! and include `depends_on` and all that lies further up.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::{KindId, kind_of};
use super::is_current_and_managed;
use crate::evaluation::MIN_PHRASE;
use crate::plan::{Change, Plan};
use planwalk_lang::addr::Name;
use planwalk_lang::value::Value;

/// A text, after the attribute that holds it.
type Text = (Name, String);

pub(super) struct Uses<'a> {
    plan: &'a Plan,
    /// For each kind that was asked about, the texts that several existing objects hold.
    common_texts: RefCell<FxHashMap<KindId, FxHashSet<Text>>>,
}

impl<'a> Uses<'a> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        let common_texts = RefCell::default();
        Self { plan, common_texts }
    }

    /// Whether `user` has a text of the existing object that no other of its kind has there,
    /// such as its id.
    pub(super) fn shows_use_of(&self, user: &Value, object: &Change) -> bool {
        let kind = kind_of(object);
        let mut by_kind = self.common_texts.borrow_mut();
        let common = by_kind.entry(kind).or_insert_with(|| self.common_in(kind));
        let mut own = texts(&object.before);
        own.retain(|text| !common.contains(text));
        let is_in = |text: &str, (_, own): &Text| {
            text == own || (own.len() >= MIN_PHRASE && text.contains(own.as_str()))
        };
        (user.unmark_deep().0).has_string(|text| own.iter().any(|own| is_in(text, own)))
    }

    fn common_in(&self, kind: KindId) -> FxHashSet<Text> {
        let (mut seen, mut common) = (FxHashSet::default(), FxHashSet::default());
        for change in &self.plan.changes {
            if is_current_and_managed(change) && kind_of(change) == kind {
                for text in texts(&change.before) {
                    common.extend(seen.replace(text));
                }
            }
        }
        common
    }
}

fn texts(value: &Value) -> FxHashSet<Text> {
    let mut texts = FxHashSet::default();
    for (name, attribute) in value.unmark_deep().0.entries().into_iter().flatten() {
        attribute.walk(&mut |_, part| {
            let text = part.as_str().filter(|it| !it.is_empty());
            texts.extend(text.map(|it| (name.clone(), it.to_owned())));
            true
        });
    }
    texts
}
