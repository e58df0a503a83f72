//! Narrowing the tree by text and by action.

use crate::review::{Effect, Review};

#[derive(Clone, Copy, Default, PartialEq)]
enum Actions {
    #[default]
    All,
    Destructive,
    Only(Effect),
}

#[derive(Default)]
pub(super) struct Filter {
    /// Words that must all occur, or with a leading `!` must not.
    pub text: String,
    actions: Actions,
    /// For each entry, its address and changed attributes in lower case. Values are never searched.
    index: Vec<String>,
}

impl Filter {
    pub fn index(&mut self, review: &Review) {
        let words = |id: crate::review::EntryId| {
            let paths = review.entries[id]
                .notable()
                .flat_map(|attribute| [" ", &attribute.path]);
            [review.address(id)]
                .into_iter()
                .chain(paths)
                .collect::<String>()
                .to_lowercase()
        };
        self.index = review.ids().map(words).collect();
    }

    pub fn is_active(&self) -> bool {
        self.actions != Actions::All || !self.text.trim().is_empty()
    }

    pub fn clear(&mut self) {
        (self.text, self.actions) = Default::default();
    }

    /// Steps through the kinds of change that the plan has, and then back to all.
    pub fn next_action(&mut self, review: &Review) {
        let has = |effect| review.counts.of(effect) > 0;
        let both = (has(Effect::Replace) && has(Effect::Destroy)).then_some(Actions::Destructive);
        let each = review
            .counts
            .present()
            .map(|(effect, _)| Actions::Only(effect));
        let mut cycle = [Actions::All].into_iter().chain(both).chain(each);
        self.actions = cycle
            .find(|actions| *actions == self.actions)
            .and(cycle.next())
            .unwrap_or_default();
    }

    pub fn describe(&self) -> Option<String> {
        let action = match self.actions {
            Actions::All => None,
            Actions::Destructive => Some("replace or destroy".to_owned()),
            Actions::Only(effect) => Some(format!("only {}", effect.verb())),
        };
        let text = (!self.text.trim().is_empty()).then(|| format!("/{}", self.text));
        self.is_active()
            .then(|| action.into_iter().chain(text).collect::<Vec<_>>().join(" "))
    }

    /// For each entry whether it passes, unless there is no filter.
    pub fn matches(&self, review: &Review) -> Option<Vec<bool>> {
        let text = self.text.to_lowercase();
        let terms = text.split_whitespace().map(|term| {
            term.strip_prefix('!')
                .map_or((term, true), |term| (term, false))
        });
        let terms: Vec<_> = terms.filter(|(term, _)| !term.is_empty()).collect();
        let passes = |(entry, words): (&crate::review::Entry, &String)| {
            let has_action = match self.actions {
                Actions::All => true,
                Actions::Destructive => entry.effect.destroys(),
                Actions::Only(effect) => entry.effect == effect,
            };
            has_action
                && terms
                    .iter()
                    .all(|(term, wanted)| words.contains(term) == *wanted)
        };
        self.is_active()
            .then(|| review.entries.iter().zip(&self.index).map(passes).collect())
    }
}
