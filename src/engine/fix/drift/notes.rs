//! Saying what is kept and how, what is not and why, and what else changes. No value is named.

use std::collections::BTreeSet;
use std::fmt::Display;

use indexmap::IndexMap;

use super::search::{Trial, Wish};
use crate::fix::Planned;

/// A longer list ends in a count.
const MAX_NAMED: usize = 5;

/// Sentences that differ only in the objects that they are about are said once.
#[derive(Default)]
struct Sentences(IndexMap<(String, String), Vec<String>>);

impl Sentences {
    fn add(&mut self, start: String, object: impl Display, end: String) {
        let objects = self.0.entry((start, end)).or_default();
        objects.push(object.to_string());
    }

    fn finish(self) -> Vec<String> {
        let sentence = |((start, end), objects): ((_, _), Vec<_>)| {
            format!("{start} {}{end}.", listed(&objects))
        };
        self.0.into_iter().map(sentence).collect()
    }
}

pub(super) fn of_wishes(planned: Planned, wishes: &[Wish]) -> Vec<String> {
    let mut sentences = Sentences::default();
    for siblings in wishes.chunk_by(|a, b| a.change.address == b.change.address) {
        let is_edited = |wish: &&Wish| wish.remedies.first().is_some_and(|it| !it.is_ignore());
        let paths: Vec<_> = siblings
            .iter()
            .filter(is_edited)
            .map(|it| &it.part.path)
            .collect();
        if !paths.is_empty() {
            let start = format!("Keeps {} of", listed(&paths));
            sentences.add(start, &siblings[0].change.address, String::new());
        }
    }
    let mut ignoring = BTreeSet::new();
    for wish in wishes {
        let (path, object) = (&wish.part.path, &wish.change.address);
        let reasons = [&wish.why_no_value, &wish.why_no_ignore];
        let mut reasons: Vec<_> = reasons.into_iter().flatten().map(String::as_str).collect();
        reasons.dedup();
        let because = match reasons.join(", and ") {
            reasons if reasons.is_empty() => reasons,
            reasons => format!(", because {reasons}"),
        };
        match wish.remedies.first() {
            None => sentences.add(format!("Cannot keep {path} of"), object, because),
            Some(remedy) if remedy.is_ignore() => {
                ignoring.insert(object.instance.resource.config());
                sentences.add(format!("Ignores changes to {path} of"), object, because);
            }
            Some(_) => {}
        }
    }
    let mut notes = sentences.finish();
    for address in ignoring {
        let block = planned.context.config.resource(&address);
        let count = block.map_or(0, |block| planned.changes_of(block).count());
        if count > 1 {
            notes.push(format!(
                "ignore_changes covers all {count} instances of {address}."
            ));
        }
    }
    notes
}

pub(super) fn of_effects(planned: Planned, trial: &Trial) -> Vec<String> {
    let (effects, patch) = (&trial.effects, &trial.edits.patch);
    let mut sentences = Sentences::default();
    for (verb, object, paths) in &effects.added {
        let start = match &paths[..] {
            [] => format!("The plan then also {verb}"),
            paths => format!("The plan then also {verb} {} of", listed(paths)),
        };
        sentences.add(start, object, String::new());
    }
    for (object, paths) in &effects.dropped {
        let start = match &paths[..] {
            [] => "The plan then no longer creates".to_owned(),
            paths => format!("The plan then no longer changes {} of", listed(paths)),
        };
        sentences.add(start, object, String::new());
    }
    for name in &effects.outputs {
        let start = "The plan then also changes".to_owned();
        sentences.add(start, format!("output.{name}"), String::new());
    }
    let mut notes = sentences.finish();
    if !planned.plan.left_out.is_empty() {
        notes.push("What the plan leaves out was not checked, and may change too.".to_owned());
    }
    for path in patch.files.keys().filter(|path| path.starts_with("..")) {
        notes.push(format!(
            "{} is outside this directory, and other configurations that use it were not planned.",
            path.display()
        ));
    }
    notes
}

fn listed(items: &[impl Display]) -> String {
    let mut names: Vec<_> = items
        .iter()
        .take(MAX_NAMED)
        .map(ToString::to_string)
        .collect();
    if items.len() > MAX_NAMED {
        names.push(format!("{} more", items.len() - MAX_NAMED));
    }
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}
