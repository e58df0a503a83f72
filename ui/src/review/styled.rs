//! Text with a meaning attached to each part, for any renderer to colour in its own way.

use std::fmt;

use crate::role::Role;
use crate::text;

/// One line. Control characters are escaped on the way in, so no renderer can forget to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Styled(Vec<(Role, String)>);

impl Styled {
    pub fn new(role: Role, text: impl AsRef<str>) -> Self {
        Self::default().and(role, text)
    }

    pub(crate) fn plain(text: impl AsRef<str>) -> Self {
        Self::new(Role::Text, text)
    }

    pub(crate) fn and(mut self, role: Role, text: impl AsRef<str>) -> Self {
        self.push(role, text);
        self
    }

    pub(crate) fn then(mut self, other: &Self) -> Self {
        self.0.extend_from_slice(&other.0);
        self
    }

    pub(crate) fn push(&mut self, role: Role, text: impl AsRef<str>) {
        let text = text::escape(text.as_ref());
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some((last, held)) if *last == role => held.push_str(&text),
            _ => self.0.push((role, text.into_owned())),
        }
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = (Role, &str)> {
        self.0.iter().map(|(role, text)| (*role, text.as_str()))
    }

    /// Cut to `cells`, with an ellipsis if anything is lost.
    pub(crate) fn shortened(&self, cells: usize) -> Self {
        if self.width() <= cells {
            return self.clone();
        }
        let mut kept = Self::default();
        for (role, part) in self.parts() {
            let head = text::head(part, cells.saturating_sub(kept.width() + 1));
            kept.push(role, head);
            if head.len() < part.len() {
                return kept.and(role, "…");
            }
        }
        kept
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn width(&self) -> usize {
        self.parts().map(|(_, part)| text::width(part)).sum()
    }
}

impl fmt::Display for Styled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts().try_for_each(|(_, part)| f.write_str(part))
    }
}
