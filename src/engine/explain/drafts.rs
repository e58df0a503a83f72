//! Causes while they are being found. Whether one may show its values is known only at the end,
//! since any change that it leads to may hold a secret.

use rustc_hash::FxHashMap;

use super::hops::source_text;
use super::past::Past;
use super::search::{Found, Place};
use crate::plan::{Cause, CauseKind, Location};
use crate::record::{Declaration, Keys};
use planwalk_lang::addr::{ModulePath, Name};
use planwalk_lang::diag::Span;
use planwalk_lang::state::record::Key;

pub(super) const LOST_A_KEY: &str = "lost a key";

pub(super) type DraftId = usize;

#[derive(Clone, Debug, Default)]
pub(super) struct Draft {
    pub kind: CauseKind,
    pub subject: String,
    /// The part of the subject that differs.
    pub path: String,
    /// What has happened to it, in words that give no value away.
    pub words: String,
    /// The same with the values.
    pub detail: Option<String>,
    pub note: Option<String>,
    pub location: Option<Location>,
    pub lines_below: usize,
    pub new_text: Option<Span>,
    /// For an edit, the declaration and the key of the part, by which its earlier text is found.
    pub declared: Option<(ModulePath, Declaration)>,
    pub key: Option<Key>,
    /// The root module's variable whose value differs.
    pub variable: Option<Name>,
    pub is_secret: bool,
    pub is_uncommitted: bool,
    /// It is true, but may have had no effect, so it is given only where nothing else is found.
    pub is_last_resort: bool,
}

type Identity = (String, String, String, Option<Location>, Option<Key>);

#[derive(Default)]
pub(super) struct Drafts {
    pub all: Vec<Draft>,
    known: FxHashMap<Identity, DraftId>,
}

impl Draft {
    pub(super) fn new(
        kind: CauseKind,
        subject: impl Into<String>,
        words: impl Into<String>,
    ) -> Self {
        Self {
            kind,
            subject: subject.into(),
            words: words.into(),
            ..Self::default()
        }
    }

    /// Something that is read, and of which nothing more is known.
    pub(super) fn read(subject: impl Into<String>) -> Self {
        Self::new(CauseKind::Read, subject, "")
    }

    pub(super) fn at(self, span: Span) -> Self {
        self.at_line(&span.file_name(), span.line())
    }

    pub(super) fn maybe_at(self, span: Option<Span>) -> Self {
        match span {
            Some(span) => self.at(span),
            None => self,
        }
    }

    pub(super) fn at_line(self, file: &str, line: usize) -> Self {
        let file = file.into();
        Self {
            location: Some(Location { file, line }),
            ..self
        }
    }

    fn identity(&self) -> Identity {
        (
            self.subject.clone(),
            self.path.clone(),
            self.words.clone(),
            self.location.clone(),
            self.key,
        )
    }

    pub(super) fn finish(&self, past: &Past, keys: &Keys) -> Cause {
        let mut cause = Cause {
            kind: self.kind,
            subject: self.subject.clone(),
            difference: self.words.clone(),
            location: self.location.clone(),
            is_uncommitted: self.is_uncommitted,
            ..Cause::default()
        };
        if self.is_secret {
            // Whether a part of a secret came or went is secret too.
            if self.kind == CauseKind::Edit && (!self.path.is_empty() || self.words == LOST_A_KEY) {
                cause.difference = "edited".to_owned();
            }
        } else {
            cause.subject += &self.path;
            cause.difference = self.detail.clone().unwrap_or(cause.difference);
            cause.new_text = self.new_text.map(source_text);
            if let (Some((module, declaration)), Some(key)) = (&self.declared, self.key) {
                cause.old_text = past.text(keys, module, declaration, key);
            }
            if let Some(location) = &mut cause.location {
                location.line += self.lines_below;
            }
        }
        if let Some(note) = &self.note {
            cause.difference += &format!(" ({note})");
        }
        cause
    }
}

impl Drafts {
    pub(super) fn contains(&self, draft: &Draft) -> bool {
        self.known.contains_key(&draft.identity())
    }

    pub(super) fn add(&mut self, draft: Draft) -> DraftId {
        let id = *self.known.entry(draft.identity()).or_insert(self.all.len());
        match self.all.get_mut(id) {
            Some(known) => known.is_secret |= draft.is_secret,
            None => self.all.push(draft),
        }
        id
    }

    pub(super) fn of(&self, found: &Found) -> Option<&Draft> {
        match found {
            Found::Cause(id) => Some(&self.all[*id]),
            Found::Change(..) => None,
        }
    }

    pub(super) fn is_read(&self, found: &Found) -> bool {
        self.of(found).is_some_and(|it| it.kind == CauseKind::Read)
    }

    pub(super) fn is_edit_in(&self, found: &Found, place: &Place) -> bool {
        let declared = self.of(found).and_then(|draft| draft.declared.as_ref());
        declared
            .is_some_and(|(module, it)| *it == place.declaration && *module == place.module.path())
    }
}
