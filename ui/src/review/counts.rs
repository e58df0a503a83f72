//! How many changes of each kind.

use std::ops::AddAssign;

use super::{Role, Styled};
use crate::document::{Action, ResourceChange};

/// What a change amounts to, most dangerous first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    Replace,
    Destroy,
    Update,
    Create,
    Forget,
    Import,
    Move,
    Read,
    /// Changed outside, and the plan only records it.
    Drift,
    Unchanged,
}

impl Effect {
    /// Those that an apply carries out.
    pub const PLANNED: [Self; 8] = [
        Self::Replace,
        Self::Destroy,
        Self::Update,
        Self::Create,
        Self::Forget,
        Self::Import,
        Self::Move,
        Self::Read,
    ];

    pub fn of(change: &ResourceChange) -> Self {
        match change.change.action {
            Action::DeleteThenCreate | Action::CreateThenDelete => Self::Replace,
            Action::Delete => Self::Destroy,
            Action::Update => Self::Update,
            Action::Create | Action::CreateThenForget => Self::Create,
            Action::Forget => Self::Forget,
            Action::Read => Self::Read,
            Action::NoOp if change.change.importing.is_some() => Self::Import,
            Action::NoOp if change.previous_address.is_some() => Self::Move,
            Action::NoOp => Self::Unchanged,
        }
    }

    pub fn is_planned(self) -> bool {
        self < Self::Drift
    }

    pub fn destroys(self) -> bool {
        self <= Self::Destroy
    }

    fn look(self) -> (&'static str, &'static str, Role) {
        match self {
            Self::Replace => ("-/+", "replace", Role::Replace),
            Self::Destroy => ("-", "destroy", Role::Destroy),
            Self::Update => ("~", "update", Role::Update),
            Self::Create => ("+", "create", Role::Create),
            Self::Forget => (".", "forget", Role::Move),
            Self::Import => ("<-", "import", Role::Move),
            Self::Move => ("->", "move", Role::Move),
            Self::Read => ("<=", "read", Role::Read),
            Self::Drift => ("!", "drift", Role::Drift),
            Self::Unchanged => ("", "unchanged", Role::Dim),
        }
    }

    pub fn symbol(self) -> &'static str {
        self.look().0
    }

    pub fn verb(self) -> &'static str {
        self.look().1
    }

    pub fn role(self) -> Role {
        self.look().2
    }
}

/// Each object counts once, under its [`Effect`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts([u32; Effect::Unchanged as usize + 1]);

impl Counts {
    pub fn add(&mut self, effect: Effect) {
        self.0[effect as usize] += 1;
    }

    /// With up to `count` fewer of one kind.
    pub fn without(mut self, effect: Effect, count: usize) -> Self {
        self.0[effect as usize] = self.of(effect).saturating_sub(count) as u32;
        self
    }

    pub fn of(&self, effect: Effect) -> usize {
        self.0[effect as usize] as usize
    }

    pub fn planned(&self) -> usize {
        Effect::PLANNED.iter().map(|effect| self.of(*effect)).sum()
    }

    pub fn total(&self) -> usize {
        self.planned() + self.of(Effect::Drift) + self.of(Effect::Unchanged)
    }

    /// For good, or to be recreated.
    pub fn destroyed(&self) -> usize {
        self.of(Effect::Replace) + self.of(Effect::Destroy)
    }

    pub fn present(&self) -> impl Iterator<Item = (Effect, usize)> + '_ {
        let all = Effect::PLANNED
            .into_iter()
            .map(|effect| (effect, self.of(effect)));
        all.filter(|(_, count)| *count > 0)
    }

    /// `-/+7 -10 ~5`
    pub fn compact(&self) -> Styled {
        self.joined(" ", |effect, count| format!("{}{count}", effect.symbol()))
    }

    /// `-/+ 7  - 10  ~ 5`
    pub fn spaced(&self) -> Styled {
        self.joined("  ", |effect, count| format!("{} {count}", effect.symbol()))
    }

    /// `-/+ 7 replace  - 10 destroy`
    pub fn worded(&self) -> Styled {
        self.joined("  ", |effect, n| {
            format!("{} {n} {}", effect.symbol(), effect.verb())
        })
    }

    fn joined(&self, gap: &str, word: impl Fn(Effect, usize) -> String) -> Styled {
        self.present()
            .fold(Styled::default(), |line, (effect, count)| {
                let gap = if line.is_empty() { "" } else { gap };
                line.and(Role::Text, gap)
                    .and(effect.role(), word(effect, count))
            })
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.0
            .iter_mut()
            .zip(other.0)
            .for_each(|(own, more)| *own += more);
    }
}

impl FromIterator<Effect> for Counts {
    fn from_iter<I: IntoIterator<Item = Effect>>(effects: I) -> Self {
        let mut counts = Self::default();
        effects.into_iter().for_each(|effect| counts.add(effect));
        counts
    }
}
