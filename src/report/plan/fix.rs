//! A fix on its way from the screen to the engine, and its preview on the way back.

use planwalk_engine::fix::{Fix, Menu, Request};
use planwalk_engine::plan::{Offer, StateMove};
use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::patch::{DiffLine, FileDiff};
use planwalk_lang::state::{StateEdit, Status};
use planwalk_lang::syntax::address::{parse_resource_instance, parse_target};
use planwalk_ui::document::FixOffer;
use planwalk_ui::review::{
    FixMenu, FixPreview, FixRequest, Outcome, Review, SourceDiff, SourceLine, TwinAnswers,
};

pub(crate) fn offer(offer: &Offer) -> FixOffer {
    FixOffer {
        kind: offer.kind.clone(),
        summary: offer.summary.clone(),
        command: offer.command.clone(),
        addresses: offer.addresses.clone(),
    }
}

pub(crate) fn fix_menu(menu: &Menu) -> FixMenu {
    FixMenu {
        for_selection: menu.for_selection.iter().map(listed).collect(),
        for_plan: menu.for_plan.iter().map(listed).collect(),
    }
}

fn listed(request: &Request) -> FixRequest {
    match request {
        Request::Moves { .. } => FixRequest::Moves(TwinAnswers::default()),
        Request::StateMoves => FixRequest::StateMoves,
        Request::KeepDrift(instances) => FixRequest::KeepDrift(texts(instances)),
        Request::IgnoreDrift(instances) => FixRequest::IgnoreDrift(texts(instances)),
        Request::Adopt { instance, id } => FixRequest::Adopt {
            address: instance.to_string(),
            id: id.clone(),
        },
        Request::Replace(instance) => FixRequest::Replace(instance.to_string()),
        Request::Untaint(instance) => FixRequest::Untaint(instance.to_string()),
        Request::Forget(instance) => FixRequest::Forget(instance.to_string()),
        Request::ForgetAll(target) => FixRequest::ForgetAll(target.to_string()),
        Request::Protect(instance) => FixRequest::Protect(instance.to_string()),
    }
}

pub(crate) fn engine_request(request: FixRequest) -> Result<Request, Diagnostic> {
    let one = |address: &String| parse_resource_instance(address);
    let all = |addresses: &[String]| addresses.iter().map(one).collect::<Result<Vec<_>, _>>();
    Ok(match request {
        FixRequest::Moves(answers) => {
            let mut chosen = Vec::new();
            for (from, to) in &answers.moved {
                let (from, to) = (one(from)?, one(to)?);
                chosen.push(StateMove { from, to });
            }
            let new = all(&answers.new)?;
            Request::Moves { chosen, new }
        }
        FixRequest::StateMoves => Request::StateMoves,
        FixRequest::KeepDrift(addresses) => Request::KeepDrift(all(&addresses)?),
        FixRequest::IgnoreDrift(addresses) => Request::IgnoreDrift(all(&addresses)?),
        FixRequest::Adopt { address, id } => Request::Adopt {
            instance: one(&address)?,
            id,
        },
        FixRequest::Config => {
            return Err(Diagnostic::error("This plan lacks no resource block"));
        }
        FixRequest::Replace(address) => Request::Replace(one(&address)?),
        FixRequest::Untaint(address) => Request::Untaint(one(&address)?),
        FixRequest::Forget(address) => Request::Forget(one(&address)?),
        FixRequest::ForgetAll(address) => Request::ForgetAll(parse_target(&address)?),
        FixRequest::Protect(address) => Request::Protect(one(&address)?),
    })
}

fn texts(instances: &[ResourceInstance]) -> Vec<String> {
    instances.iter().map(ToString::to_string).collect()
}

/// `fixed` is the review of the fix's plan, if it has one.
pub(crate) fn fix_preview(
    request: Option<&Request>,
    fix: &Fix,
    current: &Review,
    fixed: Option<&Review>,
) -> FixPreview {
    let twins = fix.twins.iter().map(|it| (texts(&it.from), texts(&it.to)));
    let empty = current.empty_fix_preview();
    FixPreview {
        state_name: empty.state_name,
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
        notes: [&empty.notes[..], &fix.notes].concat(),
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
