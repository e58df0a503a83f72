//! Causes in words: a heading, the lines under it, and the one sentence for a change.

use super::WhyLine;
use crate::document::{self, CauseKind};
use crate::effect::Effect;
use crate::review::{EntryId, Review, Root, Styled};
use crate::role::Role;
use crate::text::{plural, shorten_between_words, width};

/// Old and new source that is no wider than this together stands in the heading.
const SHORT_EDIT: usize = 44;

const MAX_TEXT: usize = 200;

/// No more inputs than this are named in a heading, nor further causes in a sentence.
const MAX_NAMED: usize = 3;

/// Whether a cause's heading begins with its place.
pub(super) fn is_placed(cause: &document::Cause) -> bool {
    matches!(cause.kind, CauseKind::Edit | CauseKind::Variable) && cause.location.is_some()
}

fn short_edit(cause: &document::Cause) -> Option<(&str, &str)> {
    let (old, new) = cause.old_text.as_deref().zip(cause.new_text.as_deref())?;
    (width(old) + width(new) <= SHORT_EDIT && old != new).then_some((old, new))
}

/// `azs: removed "b"`, without the place.
pub(super) fn difference(cause: &document::Cause) -> Styled {
    let subject = Styled::new(Role::Strong, &cause.subject);
    let text = match (cause.kind, short_edit(cause)) {
        _ if cause.subject.is_empty() => Styled::new(Role::Strong, &cause.difference),
        (CauseKind::Read, _) => Styled::plain("reads ").then(&subject),
        (_, Some((old, new))) => {
            let colon = if cause.subject.contains(": ") {
                ""
            } else {
                ":"
            };
            subject.and(Role::Text, format!("{colon} {old} → {new}"))
        }
        (CauseKind::Variable | CauseKind::Output, _) => {
            subject.and(Role::Text, format!(": {}", cause.difference))
        }
        _ => subject.and(Role::Text, format!(" {}", cause.difference)),
    };
    text.and(
        Role::Dim,
        if cause.uncommitted {
            " (since the last commit)"
        } else {
            ""
        },
    )
}

/// The old and new source of an edit, where its heading has no room for them.
pub(super) fn source_lines(cause: &document::Cause, depth: usize) -> Vec<WhyLine> {
    let mut lines = Vec::new();
    let lead_of_new = if cause.old_text.is_some() {
        "now "
    } else {
        "is now "
    };
    for (lead, role, text) in [
        ("was ", Role::Destroy, &cause.old_text),
        (lead_of_new, Role::Create, &cause.new_text),
    ] {
        if let (Some(text), None) = (text, short_edit(cause)) {
            lines.push(WhyLine {
                depth,
                text: Styled::new(Role::Dim, lead).and(role, shorten_between_words(text, MAX_TEXT)),
                is_remark: true,
                ..WhyLine::default()
            });
        }
    }
    lines
}

pub(super) fn what_happens(effect: Effect) -> &'static str {
    match effect {
        Effect::Replace => "is replaced",
        Effect::Create => "is created",
        Effect::Read => "is read during apply",
        _ => "is updated",
    }
}

impl Review {
    pub(crate) fn root_label(&self, root: Root) -> Styled {
        let words = match root {
            Root::Difference(at) => {
                let cause = &self.extension.causes[at];
                let place = cause.location.as_ref().filter(|_| is_placed(cause));
                let place = place.map_or(String::new(), |place| format!("{place}  "));
                return Styled::new(Role::Source, place).then(&difference(cause));
            }
            Root::Reads(at) => {
                let names = &self.provenance.reads[at];
                let mut list = names[..names.len().min(MAX_NAMED)].join(", ");
                if names.len() > MAX_NAMED {
                    list += &format!(" and {}", plural(names.len() - MAX_NAMED, "other"));
                }
                return Styled::plain("Cause not recorded; reads ").and(Role::Strong, list);
            }
            Root::Drift => return Styled::new(Role::Drift, "Changed outside"),
            Root::Deleted => return Styled::new(Role::Drift, "Deleted outside"),
            Root::Refreshed => "Differs from the state, left as it is",
            Root::Added => "New in the configuration",
            Root::Removed => "No longer in the configuration",
            Root::Imported => "Imported, and not as the configuration has it",
            Root::Destroying => "Asked to destroy",
            Root::Requested => "Asked to replace",
            Root::Unfinished => "Tainted, or left by a failed replacement",
            Root::StateOnly => "Only the state changes",
            Root::Untraced => "Cause not recorded",
        };
        Styled::new(Role::Strong, words)
    }

    /// What there is to add to a heading. With `restated`, the first line is the cause with its place.
    pub(crate) fn root_details(&self, root: Root, restated: bool) -> Vec<WhyLine> {
        let remark = |words: &str| WhyLine {
            text: Styled::new(Role::Dim, words),
            ..WhyLine::default()
        };
        let mut lines = Vec::new();
        match root {
            Root::Difference(at) => {
                let cause = &self.extension.causes[at];
                if restated {
                    lines.push(WhyLine {
                        text: difference(cause),
                        location: cause.location.clone(),
                        ..WhyLine::default()
                    });
                }
                lines.extend(source_lines(cause, 0));
                if restated && cause.uncommitted {
                    lines.push(remark(
                        "No apply record covers this, so there may be other causes.",
                    ));
                }
            }
            Root::Reads(_) | Root::Untraced if restated && self.foreign => {
                lines.push(remark(
                    "Another tool's plan does not say what has changed since its last apply.",
                ));
            }
            Root::Reads(_) | Root::Untraced if restated => {
                lines.push(remark("The state has no record of what these were made from. An apply by planwalk makes one."));
            }
            _ => {}
        }
        lines
    }

    /// The causes in one sentence, if there is more to say than the reason for the action.
    pub(crate) fn because(&self, id: EntryId) -> Option<Styled> {
        self.sentence(id, self.entries[id].cause.follows)
    }

    /// Like [`Self::because`], for changes that share their causes but follow different changes.
    pub(crate) fn because_of_roots(&self, id: EntryId) -> Option<Styled> {
        self.sentence(id, None)
    }

    fn sentence(&self, id: EntryId, follows: Option<EntryId>) -> Option<Styled> {
        let cause = &self.entries[id].cause;
        let is_difference = match cause.root {
            Root::Difference(at) => !self.extension.causes[at].subject.is_empty(),
            _ => false,
        };
        let mut sentence = Styled::default();
        if let Some(source) = follows {
            let happens = what_happens(self.entries[source].effect);
            sentence = Styled::new(Role::Dim, "Because ")
                .and(Role::Text, self.named_from(id, source))
                .and(Role::Dim, format!(" {happens}. "));
        } else if !is_difference && cause.others.is_empty() {
            return None;
        }
        if cause.root.is_known() {
            sentence.push(Role::Dim, "Cause: ");
        }
        sentence = sentence.then(&self.root_label(cause.root));
        for other in cause.others.iter().take(MAX_NAMED) {
            let label = match other {
                Root::Drift => Styled::new(Role::Drift, "a change made outside"),
                Root::Deleted => Styled::new(Role::Drift, "an object deleted outside"),
                Root::Added => Styled::plain("a new object"),
                _ => self.root_label(*other),
            };
            sentence = sentence.and(Role::Dim, "; also ").then(&label);
        }
        if cause.others.len() > MAX_NAMED {
            let more = plural(cause.others.len() - MAX_NAMED, "other cause");
            sentence.push(Role::Dim, format!("; and {more}"));
        }
        Some(sentence)
    }
}
