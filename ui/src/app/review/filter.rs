//! What the review adds to the shared filter: attribute names are searched too, and the tree can
//! be narrowed to one kind of change.

use crate::app::tree::Filter;
use crate::effect::Effect;
use crate::review::Review;

#[derive(Clone, Copy, Default, PartialEq)]
enum Effects {
    #[default]
    All,
    Destructive,
    Only(Effect),
}

impl Effects {
    fn includes(self, effect: Effect) -> bool {
        match self {
            Self::All => true,
            Self::Destructive => effect.destroys(),
            Self::Only(only) => effect == only,
        }
    }
}

#[derive(Default)]
pub(super) struct ChangeFilter {
    pub text: Filter,
    effects: Effects,
    /// For each entry, its address and changed attributes in lower case. Values are never searched.
    search_text: Vec<String>,
}

impl ChangeFilter {
    pub(crate) fn index(&mut self, review: &Review) {
        self.search_text.clear();
        for id in review.ids() {
            let mut text = review.address(id).to_owned();
            for attribute in review.entries[id].notable() {
                text.push(' ');
                text.push_str(&attribute.path);
            }
            self.search_text.push(text.to_lowercase());
        }
    }

    pub(crate) fn is_active(&self) -> bool {
        self.effects != Effects::All || self.text.is_active()
    }

    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.effects = Effects::All;
    }

    /// Steps through the kinds of change that the plan has, and then back to all.
    pub(crate) fn next_effect(&mut self, review: &Review) {
        let counts = &review.counts;
        let mut choices = vec![Effects::All];
        if counts.of(Effect::Replace) > 0 && counts.of(Effect::Destroy) > 0 {
            choices.push(Effects::Destructive);
        }
        choices.extend(counts.present().map(|(effect, _)| Effects::Only(effect)));
        self.effects = match choices.iter().position(|choice| *choice == self.effects) {
            Some(current) => choices[(current + 1) % choices.len()],
            None => Effects::All,
        };
    }

    /// `only update /subnet`, for a title.
    pub(crate) fn describe(&self) -> String {
        let mut parts = match self.effects {
            Effects::All => Vec::new(),
            Effects::Destructive => vec!["replace or destroy".to_owned()],
            Effects::Only(effect) => vec![format!("only {}", effect.verb())],
        };
        if self.text.is_active() {
            parts.push(self.text.describe());
        }
        parts.join(" ")
    }

    /// For each entry whether it matches, unless there is no filter.
    pub(crate) fn matches(&self, review: &Review) -> Option<Vec<bool>> {
        if !self.is_active() {
            return None;
        }
        let words = self.text.words();
        let matches = review
            .entries
            .iter()
            .zip(&self.search_text)
            .map(|(entry, text)| {
                let mut effects = entry.besides.into_iter().chain([entry.effect]);
                effects.any(|it| self.effects.includes(it)) && words.matches_lowercase(text)
            });
        Some(matches.collect())
    }
}
