//! A fix on its way from the engine to whoever reads it.

use planwalk_engine::fix::{Fix, Request};
use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::patch::{DiffLine, FileDiff};
use planwalk_lang::state::{StateEdit, Status};
use planwalk_ui::review::{FixPreview, Outcome, Review, SourceDiff, SourceLine};

/// `fixed` is the review of the fix's plan, if it has one.
pub(crate) fn fix_preview(
    request: Option<&Request>,
    fix: &Fix,
    current: &Review,
    fixed: Option<&Review>,
) -> FixPreview {
    let texts = |all: &[ResourceInstance]| all.iter().map(ToString::to_string).collect();
    let twins = fix.twins.iter().map(|it| (texts(&it.from), texts(&it.to)));
    FixPreview {
        files: fix.edits.patch.diff().into_iter().map(source).collect(),
        state_edits: fix.edits.state.iter().flat_map(state_lines).collect(),
        replace: texts(&fix.edits.replace),
        outcome: fixed.map(|fixed| Outcome::between(current, fixed)),
        adopted: match (request, fixed) {
            (Some(Request::Adopt { instance, .. }), Some(fixed)) => {
                fixed.adopted(&instance.to_string())
            }
            _ => Vec::new(),
        },
        notes: fix.notes.clone(),
        twins: current.twins(twins.collect()),
    }
}

fn source(file: FileDiff) -> SourceDiff {
    let mut lines = Vec::new();
    for hunk in file.hunks {
        lines.push(SourceLine::Header(hunk.header));
        lines.extend(hunk.lines.into_iter().map(|line| match line {
            DiffLine::Removed(text) => SourceLine::Removed(text),
            DiffLine::Added(text) => SourceLine::Added(text),
        }));
    }
    SourceDiff {
        path: file.path.display().to_string(),
        is_new: file.is_new,
        is_removed: file.is_removed,
        lines,
    }
}

fn state_lines(edit: &StateEdit) -> Vec<String> {
    match edit {
        StateEdit::Move(moves) => (moves.iter())
            .map(|(from, to)| format!("move {from} to {to}"))
            .collect(),
        StateEdit::Rename { from, to } => vec![format!("move {from} to {to}")],
        StateEdit::Remove(all) => all.iter().map(|it| format!("remove {it}")).collect(),
        StateEdit::SetStatus(address, Status::Ready) => vec![format!("untaint {address}")],
        StateEdit::SetStatus(address, Status::Tainted) => vec![format!("taint {address}")],
    }
}
