//! Causes while they are being found. Whether one may show its values is known only at the end,
//! since any change that it leads to may hold a secret.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::disclosure::{shown_by, texts_of_source};
use super::{Facts, Found, Place};
use crate::explain::hops::source_text;
use crate::explain::past::Past;
use crate::plan::{Cause, CauseKind, Location};
use crate::record::Declaration;
use planwalk_lang::addr::{ModulePath, Name};
use planwalk_lang::diag::Span;
use planwalk_lang::state::record::Key;
use planwalk_lang::syntax::Expr;

pub(crate) const LOST_A_KEY: &str = "lost a key";

pub(crate) type DraftId = usize;

#[derive(Clone, Debug, Default)]
pub(crate) struct Draft {
    pub kind: CauseKind,
    pub subject: String,
    /// The part of the subject that differs.
    pub path: String,
    /// What has happened to it, in words that give no value away.
    pub words: String,
    /// The same with the values.
    pub detail: Option<String>,
    /// The texts that `detail` would give away.
    pub shown: BTreeSet<String>,
    pub note: Option<String>,
    pub location: Option<Location>,
    pub lines_below: usize,
    pub new_text: Option<Expr>,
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
pub(crate) struct Drafts {
    pub all: Vec<Draft>,
    known: FxHashMap<Identity, DraftId>,
}

impl Draft {
    pub(crate) fn new(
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
    pub(crate) fn read(subject: impl Into<String>) -> Self {
        Self::new(CauseKind::Read, subject, "")
    }

    pub(crate) fn at(self, span: Span) -> Self {
        self.at_line(&span.file_name(), span.line())
    }

    pub(crate) fn maybe_at(self, span: Option<Span>) -> Self {
        match span {
            Some(span) => self.at(span),
            None => self,
        }
    }

    pub(crate) fn at_line(self, file: &str, line: usize) -> Self {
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

    /// The earlier source of an edit, with the texts in it that the new source does not have.
    fn old_text(&self, facts: &Facts, past: &Past) -> Option<(Span, BTreeSet<String>)> {
        let ((module, declaration), key) = self.declared.as_ref().zip(self.key)?;
        let old = past.source_of_part(&facts.keys, module, declaration, key)?;
        let new = self
            .new_text
            .as_ref()
            .map(texts_of_source)
            .unwrap_or_default();
        Some((old.span, &texts_of_source(&old) - &new))
    }

    fn finish(&self, facts: &Facts, old_text: Option<Span>, shows_values: bool) -> Cause {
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
            if let Some(detail) = self.detail.as_ref().filter(|_| shows_values) {
                cause.difference = detail.clone();
            }
            let new_text = self.new_text.as_ref().map(|expr| expr.span);
            if !new_text.is_some_and(|span| facts.unquoted.covers(span)) {
                cause.new_text = new_text.map(source_text);
                cause.old_text = old_text.map(source_text);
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
    /// The cause of each draft, with what it may show.
    pub(crate) fn finish(&self, facts: &Facts, past: &Past) -> Vec<Cause> {
        let old_text = |draft: &Draft| draft.old_text(facts, past).filter(|_| !draft.is_secret);
        let old_texts: Vec<_> = self.all.iter().map(old_text).collect();
        let in_values = self.all.iter().flat_map(|draft| &draft.shown);
        let in_source = old_texts.iter().flatten().flat_map(|(_, texts)| texts);
        let shown = shown_by(facts.plan, in_values.chain(in_source).cloned().collect());
        let mut causes = Vec::new();
        for (draft, old_text) in self.all.iter().zip(old_texts) {
            // What fed a secret then may be read by nothing now.
            let old_text = old_text.filter(|(_, texts)| texts.is_subset(&shown));
            let shows_values = draft.shown.is_subset(&shown);
            causes.push(draft.finish(facts, old_text.map(|(span, _)| span), shows_values));
        }
        causes
    }

    pub(crate) fn contains(&self, draft: &Draft) -> bool {
        self.known.contains_key(&draft.identity())
    }

    pub(crate) fn add(&mut self, draft: Draft) -> DraftId {
        let id = *self.known.entry(draft.identity()).or_insert(self.all.len());
        match self.all.get_mut(id) {
            Some(known) => known.is_secret |= draft.is_secret,
            None => self.all.push(draft),
        }
        id
    }

    pub(crate) fn of(&self, found: &Found) -> Option<&Draft> {
        match found {
            Found::Cause(id) => Some(&self.all[*id]),
            Found::Change(..) => None,
        }
    }

    pub(crate) fn is_read(&self, found: &Found) -> bool {
        self.of(found).is_some_and(|it| it.kind == CauseKind::Read)
    }

    pub(crate) fn is_edit_in(&self, found: &Found, place: &Place) -> bool {
        let declared = self.of(found).and_then(|draft| draft.declared.as_ref());
        declared
            .is_some_and(|(module, it)| *it == place.declaration && *module == place.module.path())
    }
}
