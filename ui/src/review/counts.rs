//! How many changes of each kind.

use std::ops::AddAssign;

use super::{Entry, Styled};
use crate::effect::Effect;
use crate::role::Role;

const KINDS: usize = Effect::Unchanged as usize + 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Each object counts once, under its [`Effect`].
    objects: [u32; KINDS],
    /// The imports and moves of objects that count under another effect.
    besides: [u32; KINDS],
}

impl Counts {
    pub(super) fn of_plan(entries: &[Entry]) -> Self {
        let mut counts: Self = entries.iter().map(|entry| entry.effect).collect();
        for effect in entries.iter().filter_map(|entry| entry.besides) {
            counts.besides[effect as usize] += 1;
        }
        counts
    }

    pub(crate) fn add(&mut self, effect: Effect) {
        self.objects[effect as usize] += 1;
    }

    /// With up to `count` fewer of one kind.
    pub(crate) fn without(mut self, effect: Effect, count: usize) -> Self {
        self.objects[effect as usize] = self.of(effect).saturating_sub(count) as u32;
        self
    }

    pub(crate) fn of(&self, effect: Effect) -> usize {
        self.objects[effect as usize] as usize
    }

    pub fn planned(&self) -> usize {
        Effect::PLANNED.iter().map(|effect| self.of(*effect)).sum()
    }

    pub(crate) fn total(&self) -> usize {
        self.planned() + self.of(Effect::Drift) + self.of(Effect::Unchanged)
    }

    /// The objects that are destroyed, whether for good or to be recreated.
    pub fn destroyed(&self) -> usize {
        self.of(Effect::Replace) + self.of(Effect::Destroy)
    }

    /// What follows "3 objects will be destroyed", to say how many of them come back.
    pub(crate) fn replaced_clause(&self) -> String {
        match (self.of(Effect::Destroy), self.of(Effect::Replace)) {
            (_, 0) => String::new(),
            (0, _) => " and replaced".to_owned(),
            (_, replaced) => format!(", and {replaced} of them replaced"),
        }
    }

    /// An object that is imported or moved, and changed too, is in both counts.
    pub(crate) fn present(&self) -> impl Iterator<Item = (Effect, usize)> + '_ {
        let all = Effect::PLANNED.into_iter().map(|effect| {
            (
                effect,
                self.of(effect) + self.besides[effect as usize] as usize,
            )
        });
        all.filter(|(_, count)| *count > 0)
    }

    /// `-/+7 -10 ~5`
    pub(crate) fn compact(&self) -> Styled {
        self.joined(" ", |effect, count| format!("{}{count}", effect.symbol()))
    }

    /// `-/+ 7  - 10  ~ 5`
    pub(crate) fn spaced(&self) -> Styled {
        self.joined("  ", |effect, count| format!("{} {count}", effect.symbol()))
    }

    /// `-/+ 7 replace  - 10 destroy`
    pub(crate) fn worded(&self) -> Styled {
        self.joined("  ", |effect, n| {
            format!("{} {n} {}", effect.symbol(), effect.verb())
        })
    }

    /// `7 to replace, 10 to destroy`
    pub(crate) fn in_words(&self) -> Styled {
        self.joined(", ", |effect, n| format!("{n} to {}", effect.verb()))
    }

    fn joined(&self, gap: &str, word: impl Fn(Effect, usize) -> String) -> Styled {
        let mut line = Styled::default();
        for (effect, count) in self.present() {
            if !line.is_empty() {
                line.push(Role::Text, gap);
            }
            line.push(effect.role(), word(effect, count));
        }
        line
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        for (own, more) in self.objects.iter_mut().zip(other.objects) {
            *own += more;
        }
        for (own, more) in self.besides.iter_mut().zip(other.besides) {
            *own += more;
        }
    }
}

impl FromIterator<Effect> for Counts {
    fn from_iter<I: IntoIterator<Item = Effect>>(effects: I) -> Self {
        let mut counts = Self::default();
        for effect in effects {
            counts.add(effect);
        }
        counts
    }
}
