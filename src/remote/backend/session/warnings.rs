//! What an operator is told about doubts, and about journals that were found.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use planwalk_lang::addr;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::{Doubt, Operation};

/// More doubts than this share one warning.
const MOST_SINGLE_DOUBTS: usize = 10;
const MOST_LISTED: usize = 50;

pub(super) fn doubts<'a>(doubts: impl IntoIterator<Item = &'a Doubt>) -> Diagnostics {
    let mut doubts: Vec<_> = doubts.into_iter().collect();
    if doubts.len() <= MOST_SINGLE_DOUBTS {
        return doubts.into_iter().map(single_doubt).collect();
    }
    doubts.sort_by_key(|doubt| std::cmp::Reverse(doubt.evidence));
    let summaries = list(doubts.iter().map(|doubt| doubt.summary()));
    Diagnostic::warning(format!("{} provider calls are in doubt", doubts.len()))
        .detail(format!(
            "No outcome is recorded for these, so objects may exist that the state does not have:\n{summaries}"
        ))
        .help("`planwalk state doubts` lists them all. Import the objects that exist, and `planwalk state dismiss` the rest.")
        .into()
}

fn single_doubt(doubt: &Doubt) -> Diagnostic {
    let address = doubt.address.instance.to_string();
    let address = shlex::try_quote(&address).unwrap_or_default();
    let dismiss = format!("`planwalk state dismiss {address}`");
    let help = match doubt.operation {
        Operation::Create if doubt.beside.is_some() => format!(
            "Look for a second object where the provider keeps such objects, and remove it there. \
             Then run {dismiss}."
        ),
        Operation::Create => format!(
            "Look for it where the provider keeps such objects. If it exists, adopt it with \
             `planwalk import {address} ID`. If not, apply again or run {dismiss}."
        ),
        Operation::Update => {
            "`planwalk apply -refresh-only` shows how it is now, and records that.".to_owned()
        }
        Operation::Delete => {
            "`planwalk apply -refresh-only` shows whether it exists, and records that.".to_owned()
        }
    };
    Diagnostic::warning(doubt.summary())
        .detail(format!("{} {}", doubt.cause(), doubt.risk()))
        .help(help)
}

pub(super) fn made_again(creates: &[Doubt]) -> Option<Diagnostic> {
    if creates.is_empty() {
        return None;
    }
    let addresses = list(creates.iter().map(|doubt| &doubt.address));
    Some(
        Diagnostic::warning("Objects may exist twice")
            .detail(format!(
                "An earlier apply asked for these, and no answer is recorded. Something else has \
                 since created or imported them:\n{addresses}"
            ))
            .help("Unless they were imported, look for a second one of each where the provider keeps them."),
    )
}

pub(super) fn not_lasting(location: &str) -> Diagnostic {
    Diagnostic::warning("The state will not be kept")
        .detail(format!(
            "{location} is forgotten when this command ends. Objects that an apply creates go on \
             existing, and nothing will record them."
        ))
        .help("Use this backend only for tests.")
}

pub(super) fn recovered(location: &str) -> Diagnostic {
    Diagnostic::warning("Recovered the work of an interrupted apply").detail(format!(
        "An apply ended before it could save {location}. What it had completed was read from its journal."
    ))
}

pub(super) fn recovered_in_memory(location: &str) -> Diagnostic {
    recovered(location).help(
        "Run `planwalk plan` here to store it, before anyone uses another tool on this state.",
    )
}

pub(super) fn recovery_not_stored(error: &Diagnostic) -> Diagnostic {
    Diagnostic::warning("What the journal holds could not be stored")
        .detail(error.to_string())
        .help("The journal is kept, and the next command tries again.")
}

pub(super) fn unfinished(location: &str) -> Diagnostic {
    Diagnostic::warning("An apply has not finished")
        .detail(format!(
            "{location} was stored by an apply that is still running, or was cut off. What it has \
             recorded so far is included."
        ))
        .help("`planwalk state doubts` lists its calls that have no answer.")
}

pub(super) fn unreadable_journal(error: &Diagnostic) -> Diagnostic {
    Diagnostic::warning("The journal of an unfinished apply cannot be read")
        .detail(format!(
            "It may record objects that the state does not have. {error}"
        ))
        .help("Run `planwalk plan` with the credentials of that apply before you apply.")
}

pub(super) fn foreign(missing: &BTreeSet<addr::Object>, kept: &Path) -> Diagnostic {
    let mut detail = "An apply was interrupted, and the state has since been changed or replaced \
                      by something else, so the journal of that apply was not replayed."
        .to_owned();
    if !missing.is_empty() {
        detail += " It records these objects, which the state does not have:\n";
        detail += &list(missing.iter());
    }
    Diagnostic::warning("A journal does not belong to this state").detail(detail).help(format!(
        "{} has each object's attributes, one to a line. Import or remove those that still exist.",
        kept.display()
    ))
}

pub(super) fn damaged(kept: &Path) -> Diagnostic {
    Diagnostic::warning("The state journal is damaged in the middle")
        .detail("Only the entries before the damage were replayed.")
        .help(format!(
            "Look through the rest of {} for objects to import.",
            kept.display()
        ))
}

fn list(items: impl ExactSizeIterator<Item = impl Display>) -> String {
    let more = items.len().saturating_sub(MOST_LISTED);
    let mut text = String::new();
    for item in items.take(MOST_LISTED) {
        text += &format!("\n  {item}");
    }
    if more > 0 {
        text += &format!("\n  and {more} more");
    }
    text
}
