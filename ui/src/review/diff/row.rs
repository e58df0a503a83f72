//! The redacted diff tree: all that a renderer ever sees of a value.

use std::hash::{Hash, Hasher};

use crate::review::Styled;
use crate::role::Role;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mark {
    #[default]
    Same,
    Add,
    Remove,
    Change,
}

impl Mark {
    pub(crate) fn symbol(self) -> &'static str {
        match self {
            Self::Same => " ",
            Self::Add => "+",
            Self::Remove => "-",
            Self::Change => "~",
        }
    }

    pub(crate) fn role(self) -> Role {
        match self {
            Self::Same => Role::Dim,
            Self::Add => Role::Create,
            Self::Remove => Role::Destroy,
            Self::Change => Role::Update,
        }
    }
}

/// Why a row starts closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    /// The row is unchanged context.
    Context,
    /// A value in full, where the row above it has said what matters.
    Raw,
    /// Attributes that the provider decides during apply.
    Computed,
    /// Unimportant changes, which the label sums up.
    Minor,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    pub mark: Mark,
    pub label: String,
    /// Set only where one value gives way to another.
    pub old: Styled,
    pub value: Styled,
    pub forces_replacement: bool,
    /// A remark at the end of the line.
    pub tag: Styled,
    pub fold: Option<Fold>,
    pub children: Vec<Row>,
    /// On a top-level row, the attribute that it belongs to.
    pub attribute: String,
    /// The number of this row's secret within the diff, by which it can be revealed.
    pub secret: Option<usize>,
    /// A hash of what the row hides, so that changes with different secrets never fold together.
    pub(super) hidden: u64,
}

/// Old and new values this short share a line even if that pushes the remarks onto the next.
const BRIEF: usize = 16;

impl Row {
    pub(in crate::review) fn new(mark: Mark, label: impl Into<String>, value: Styled) -> Self {
        Self {
            mark,
            label: label.into(),
            value,
            ..Self::default()
        }
    }

    pub(super) fn parent(mark: Mark, label: impl Into<String>, children: Vec<Self>) -> Self {
        Self {
            children,
            ..Self::new(mark, label, Styled::default())
        }
    }

    pub(in crate::review) fn folded(
        fold: Fold,
        label: impl Into<String>,
        children: Vec<Self>,
    ) -> Self {
        Self {
            fold: Some(fold),
            ..Self::parent(Mark::Same, label, children)
        }
    }

    pub(crate) fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children.iter().any(|child| child.any(test))
    }

    /// Hashes the parts of the row that change, leaving out context.
    pub(in crate::review) fn fingerprint(&self, hasher: &mut impl Hasher) {
        if !matches!(self.fold, Some(Fold::Context | Fold::Raw)) {
            self.label.hash(hasher);
            self.fingerprint_content(hasher);
        }
    }

    pub(super) fn fingerprint_content(&self, hasher: &mut impl Hasher) {
        (
            self.mark,
            &self.old,
            &self.value,
            self.forces_replacement,
            &self.tag,
        )
            .hash(hasher);
        self.hidden.hash(hasher);
        if self.fold != Some(Fold::Computed) {
            for child in &self.children {
                child.fingerprint(hasher);
            }
        }
        hasher.write_u8(0xff);
    }

    /// The remarks for the end of the line.
    pub(crate) fn remarks(&self) -> Styled {
        let gap = if self.tag.is_empty() { "" } else { ", " };
        if self.forces_replacement {
            self.tag
                .clone()
                .and(Role::Dim, gap)
                .and(Role::Replace, "forces replacement")
        } else {
            self.tag.clone()
        }
    }

    /// The row without its mark and remarks: one line, or two if old and new exceed `width`.
    /// The first of two leaves `reserved` cells free.
    pub(crate) fn lines(&self, width: usize, reserved: usize) -> Vec<Styled> {
        let role = match self.mark {
            Mark::Same => Role::Dim,
            _ => Role::Text,
        };
        let has_value = !(self.old.is_empty() && self.value.is_empty());
        let gap = if has_value && !self.label.is_empty() {
            "  "
        } else {
            ""
        };
        let head = Styled::new(role, &self.label).and(role, gap);
        if self.old.is_empty() {
            return vec![head.then(&self.value)];
        }
        let lead = head.width();
        let longest = (self.old.width() + reserved).max(self.value.width());
        let both = lead + self.old.width() + 3 + self.value.width();
        let splits_well = lead + longest <= width;
        if both + reserved <= width || (both <= width && (both - lead <= BRIEF || !splits_well)) {
            return vec![head.then(&self.old).and(Role::Dim, " → ").then(&self.value)];
        }
        let new = |indent| {
            Styled::plain(" ".repeat(indent))
                .and(Role::Dim, "→ ")
                .then(&self.value)
        };
        if splits_well || lead <= 4 {
            return vec![head.then(&self.old), new(lead.saturating_sub(2))];
        }
        vec![
            Styled::new(role, &self.label),
            Styled::plain("  ").then(&self.old),
            new(0),
        ]
    }
}
