//! What keys do on the live screens, and which of them work right now.

use super::row_key::RowKey;
use super::{LiveScreen, Phase, result};
use crate::app::tree_with_detail::Handled;
use crate::app::{Action, Decision, Hint, Input, Interrupt, Request, ScreenContext, ShellEffect};
use crate::document::Diagnostic;
use crate::progress::{RunProgress, StepResult, StepStatus, Stop};

pub(super) fn input(
    screen: &mut LiveScreen,
    input: Input,
    context: &ScreenContext,
) -> Option<Request> {
    let run = screen.run;
    let key = screen.key();
    let live = &mut *screen.live;
    let has_diff = key.is_some_and(|key| key.diffed_change(run).is_some());
    if has_diff && input.action() == Some(Action::Enter) && !live.view.filter.is_typing() {
        live.shows_diff = !live.shows_diff;
        live.view.was_moved = true;
        live.view.panels.scroll_to_start();
        return None;
    }
    let action = match live.view.input(input, &|key| key.search_text(run)) {
        Handled::Yes => return None,
        Handled::Refused(reason) => return notice(reason),
        Handled::No(action) => action,
    };
    match action {
        Action::Back => live.shows_diff = false,
        Action::Tree => {
            live.shows_alternative = !live.shows_alternative;
            live.forget_tree();
        }
        Action::Follow => live.view.was_moved = false,
        Action::Why => {
            let need = needed(run, key?)?;
            if !live.view.select_next(|key| key == need) {
                return notice(format!("It waits for {}.", need.address(run)?));
            }
        }
        Action::Notices => {
            if !live.view.select_next(|key| is_problem(run, key)) {
                return notice("No errors or warnings are listed here.");
            }
        }
        action => return request(screen, action, context),
    }
    None
}

fn notice(text: impl Into<String>) -> Option<Request> {
    Some(ShellEffect::Notice(text.into()).into())
}

fn request(screen: &LiveScreen, action: Action, context: &ScreenContext) -> Option<Request> {
    let run = screen.run;
    let capabilities = screen.live.capabilities;
    Some(match (action, Phase::of(run)) {
        (Action::Edit, _) => {
            let range = error(run, screen.key()?)?.range.as_ref()?;
            ShellEffect::Edit {
                file: range.filename.clone().into(),
                line: range.start.line,
            }
            .into()
        }
        (Action::Copy, _) => ShellEffect::Copy(match (screen.key()?, &run.finished) {
            (RowKey::Output(index), Some((result, _))) => result::output(result, index)?,
            (key, _) => match error(run, key) {
                Some(error) => crate::diagnostic::render(error, false),
                None => crate::text::escape(key.search_text(run)?).into_owned(),
            },
        })
        .into(),
        (Action::Drain, Phase::Applying(_)) if capabilities.stop => Interrupt::Drain.into(),
        (Action::Quit, Phase::Applying(_)) if capabilities.stop => {
            let drain = context.keymap.label(Action::Drain);
            let interrupt = context.keymap.label(Action::Interrupt);
            ShellEffect::Notice(format!(
                "Still applying. {drain} starts nothing more; {interrupt} interrupts."
            ))
            .into()
        }
        (Action::Quit, _) => Decision::Quit.into(),
        (Action::Fix, Phase::Result) if run.is_estate() => {
            return notice("A fix needs the root opened alone, without -all.");
        }
        (Action::Fix, Phase::Result) if capabilities.replan => {
            match screen.key().and_then(|key| key.failed_create(run)) {
                Some(address) => Request::ReplanToAdopt(address.to_string()),
                None => return notice("There is no fix for this row here."),
            }
        }
        (Action::Replan, Phase::Result) if capabilities.replan => {
            Decision::Replan { refresh: false }.into()
        }
        (Action::Refresh, Phase::Result) if capabilities.replan => {
            Decision::Replan { refresh: true }.into()
        }
        _ => return None,
    })
}

pub(super) fn hints(screen: &LiveScreen) -> Vec<Hint> {
    let run = screen.run;
    let live = &*screen.live;
    let key = screen.key();
    let phase = Phase::of(run);
    let is_result = matches!(phase, Phase::Result);
    let is_planning = matches!(phase, Phase::Planning);
    let error = key.and_then(|key| error(run, key));
    let has_graph = match &run.apply {
        Some(apply) => apply.parallelism.is_some(),
        None => is_planning && !run.walk.nodes.is_empty(),
    };

    let mut hints = Vec::new();
    let mut add = |action, label| hints.push(Hint::footer(action, label));
    match (phase, run.stop) {
        (Phase::Result, _) if live.capabilities.replan => add(Action::Replan, "re-plan"),
        (Phase::Result, _) => {}
        _ if !live.capabilities.stop => {}
        (Phase::Planning, _) => add(Action::Interrupt, "cancel"),
        (Phase::Applying(_), None) => {
            add(Action::Drain, "start nothing more");
            add(Action::Interrupt, "interrupt");
        }
        (Phase::Applying(_), Some(Stop::Drain)) => add(Action::Interrupt, "interrupt"),
        (Phase::Applying(_), Some(Stop::Interrupt)) => add(Action::Interrupt, "save and leave"),
    }
    let can_adopt = live.capabilities.replan && !run.is_estate();
    if can_adopt && key.and_then(|key| key.failed_create(run)).is_some() {
        add(Action::Fix, "adopt");
    }
    if error.is_some_and(|error| error.range.is_some()) {
        add(Action::Edit, "edit");
    }
    if key.is_some_and(|key| key.diffed_change(run).is_some()) {
        add(
            Action::Enter,
            if live.shows_diff {
                "close the diff"
            } else {
                "diff"
            },
        );
    }
    if has_graph {
        let label = match (is_planning, live.shows_alternative) {
            (true, false) => "changes",
            (false, true) => "back to the list",
            _ => "tree",
        };
        add(Action::Tree, label);
    }
    if key.and_then(|key| needed(run, key)).is_some() {
        add(Action::Why, "waits for what");
    }
    if live.view.was_moved && !is_result {
        add(Action::Follow, "follow");
    }
    hints.push(match error {
        Some(_) => Hint::footer(Action::Copy, "copy error"),
        None => Hint::help(Action::Copy, "copy"),
    });
    hints.push(Hint::footer(Action::Log, "log"));
    if is_result {
        hints.push(Hint::footer(Action::Quit, "quit and print this"));
    } else if !live.capabilities.stop {
        hints.push(Hint::footer(Action::Quit, "plain lines"));
    }
    if is_result && live.capabilities.replan {
        hints.push(Hint::help(Action::Refresh, "re-plan, refreshing"));
    }
    hints.push(Hint::help(Action::Notices, "next error"));
    live.view.hints(hints)
}

fn error(run: &RunProgress, key: RowKey) -> Option<&Diagnostic> {
    match key {
        RowKey::Diagnostic(index) => run.diagnostics.get(index),
        key => run.errors_of(key.address(run)?).next(),
    }
}

fn is_problem(run: &RunProgress, key: RowKey) -> bool {
    match (key, &run.apply) {
        (RowKey::Diagnostic(_), _) => true,
        (RowKey::Root(root), _) => run.roots()[root].standing.is_own_trouble(),
        (RowKey::Step(step), Some(apply)) => {
            matches!(apply.steps[step].status, StepStatus::Ended(end) if end != StepResult::Done)
        }
        (RowKey::Change(change), _) => (run.finished.as_ref())
            .is_some_and(|(_, summary)| summary.outcomes[change].is_failure()),
        _ => false,
    }
}

/// What a row is waiting for, or was blocked by.
fn needed(run: &RunProgress, key: RowKey) -> Option<RowKey> {
    match (key, &run.apply) {
        (RowKey::Declaration(node), _) => run.walk.waits_for(node).map(RowKey::Declaration),
        (RowKey::Step(step), Some(apply)) => match apply.steps[step].status {
            StepStatus::Waiting => apply.waits_for(step, 1).pop().map(RowKey::Step),
            StepStatus::Blocked(by) if by != step => Some(RowKey::Step(by)),
            _ => None,
        },
        (RowKey::Change(change), Some(apply)) => apply.blocker(change).map(RowKey::Change),
        _ => None,
    }
}
