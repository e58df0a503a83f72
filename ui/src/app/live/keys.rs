//! What keys do on the live screens, and which of them work right now.

use super::{Phase, Showing, address, document, result};
use crate::app::listing::list::List;
use crate::app::listing::rows::Key;
use crate::app::{Action, Decision, Effect, Hint, Input, Interrupt, Request, ScreenContext};
use crate::document::Diagnostic;
use crate::progress::{ChangeOutcome, RunProgress, StepResult, StepStatus, Stop};
use crate::render;

pub(super) fn input(
    showing: &mut Showing,
    input: Input,
    context: &ScreenContext,
) -> Option<Request> {
    let (run, key) = (showing.run, showing.key());
    let live = &mut *showing.live;
    let has_diff = key.is_some_and(|key| document(run, key).is_some());
    let action = match input.action() {
        Some(Action::Enter) if has_diff && !live.listing.typing => Action::Enter,
        _ => live.listing.input(input)?,
    };
    match action {
        Action::Enter if has_diff => {
            (live.shows_diff, live.listing.list.moved) = (!live.shows_diff, true);
            live.listing.detail.rewind();
        }
        Action::Back => live.shows_diff = false,
        Action::Tree => (live.other_view, live.listing.list) = (!live.other_view, List::default()),
        Action::Follow => live.listing.list.moved = false,
        Action::Why => {
            let need = needed(run, key?)?;
            if !live.listing.list.go_to(|key| key == need) {
                return Some(
                    Effect::Notice(format!("It waits for {}.", address(run, need)?)).into(),
                );
            }
        }
        Action::Notices => {
            if !live.listing.list.go_to(|key| is_trouble(run, key)) {
                return Some(
                    Effect::Notice("No errors or warnings are listed here.".into()).into(),
                );
            }
        }

        action => return request(showing, action, context),
    }
    None
}

fn request(showing: &Showing, action: Action, context: &ScreenContext) -> Option<Request> {
    let (run, capabilities) = (showing.run, showing.live.capabilities);
    Some(match (action, Phase::of(run)) {
        (Action::Edit, _) => {
            let range = error(run, showing.key()?)?.range.as_ref()?;
            Effect::Edit {
                file: range.filename.clone().into(),
                line: range.start.line,
            }
            .into()
        }
        (Action::Copy, _) => Effect::Copy(match (showing.key()?, &run.finished) {
            (Key::Output(index), Some((result, _))) => result::output(result, index)?,
            (key, _) => match error(run, key) {
                Some(error) => render::diagnostic::render(error, false),
                None => address(run, key)?.to_string(),
            },
        })
        .into(),
        (Action::Drain, Phase::Applying(_)) if capabilities.stop => Interrupt::Drain.into(),
        (Action::Quit, Phase::Applying(_)) if capabilities.stop => {
            let (drain, interrupt) = (
                context.keymap.label(Action::Drain),
                context.keymap.label(Action::Interrupt),
            );
            Effect::Notice(format!(
                "Still applying. {drain} starts nothing more; {interrupt} interrupts."
            ))
            .into()
        }
        (Action::Quit, _) => Decision::Quit.into(),
        (Action::Replan, Phase::Result) if capabilities.replan => {
            Decision::Replan { refresh: false }.into()
        }
        (Action::Refresh, Phase::Result) if capabilities.replan => {
            Decision::Replan { refresh: true }.into()
        }
        _ => return None,
    })
}

pub(super) fn hints(showing: &Showing) -> Vec<Hint> {
    let (run, key, live) = (showing.run, showing.key(), &*showing.live);
    let phase = Phase::of(run);
    let (is_result, is_planning) = (
        matches!(phase, Phase::Result),
        matches!(phase, Phase::Planning),
    );
    let is_applying = !is_result && !is_planning;
    let error = key.and_then(|key| error(run, key));
    let has_graph = run
        .apply
        .as_ref()
        .map_or(is_planning && !run.walk.nodes.is_empty(), |it| {
            it.parallelism.is_some()
        });
    let tree = match (is_planning, live.other_view) {
        (true, false) => "changes",
        (false, true) => "back to the list",
        _ => "tree",
    };
    let interrupt = if run.stop == Some(Stop::Interrupt) {
        "save and leave"
    } else {
        "interrupt"
    };
    let hints = [
        (
            is_result && live.capabilities.replan,
            Hint::footer(Action::Replan, "re-plan"),
        ),
        (
            is_applying && live.capabilities.stop && run.stop.is_none(),
            Hint::footer(Action::Drain, "start nothing more"),
        ),
        (
            is_applying && live.capabilities.stop,
            Hint::footer(Action::Interrupt, interrupt),
        ),
        (
            is_planning && live.capabilities.stop,
            Hint::footer(Action::Interrupt, "cancel"),
        ),
        (
            error.is_some_and(|error| error.range.is_some()),
            Hint::footer(Action::Edit, "edit"),
        ),
        (
            key.is_some_and(|key| document(run, key).is_some()),
            Hint::footer(
                Action::Enter,
                if live.shows_diff {
                    "close the diff"
                } else {
                    "diff"
                },
            ),
        ),
        (has_graph, Hint::footer(Action::Tree, tree)),
        (
            key.and_then(|key| needed(run, key)).is_some(),
            Hint::footer(Action::Why, "waits for what"),
        ),
        (
            live.listing.list.moved && !is_result,
            Hint::footer(Action::Follow, "follow"),
        ),
        (error.is_some(), Hint::footer(Action::Copy, "copy error")),
        (error.is_none(), Hint::help(Action::Copy, "copy")),
        (true, Hint::footer(Action::Log, "log")),
        (is_result, Hint::footer(Action::Quit, "quit and print this")),
        (
            !is_result && !live.capabilities.stop,
            Hint::footer(Action::Quit, "plain lines"),
        ),
        (
            is_result && live.capabilities.replan,
            Hint::help(Action::Refresh, "re-plan, refreshing"),
        ),
        (true, Hint::help(Action::Notices, "next error")),
    ];
    live.listing.hints(
        hints
            .into_iter()
            .filter_map(|(works, hint)| works.then_some(hint)),
    )
}

fn error(run: &RunProgress, key: Key) -> Option<&Diagnostic> {
    match key {
        Key::Diagnostic(index) => run.diagnostics.get(index),
        key => run.errors_of(address(run, key)?).next(),
    }
}

fn is_trouble(run: &RunProgress, key: Key) -> bool {
    match (key, &run.apply) {
        (Key::Diagnostic(_), _) => true,
        (Key::Step(step), Some(apply)) => {
            matches!(apply.steps[step].status, StepStatus::Ended(end) if end != StepResult::Done)
        }
        (Key::Change(change), Some(apply)) => apply.outcome(change) < ChangeOutcome::Blocked,
        _ => false,
    }
}

/// What a row is waiting for, or was blocked by.
fn needed(run: &RunProgress, key: Key) -> Option<Key> {
    match (key, &run.apply) {
        (Key::Node(node), _) => run.walk.waits_for(node).map(Key::Node),
        (Key::Step(step), Some(apply)) => match apply.steps[step].status {
            StepStatus::Waiting => apply.waits_for(step, 1).pop().map(Key::Step),
            StepStatus::Blocked(by) => Some(Key::Step(by)),
            _ => None,
        },
        (Key::Change(change), Some(apply)) => apply.blocker(change).map(Key::Change),
        _ => None,
    }
}
