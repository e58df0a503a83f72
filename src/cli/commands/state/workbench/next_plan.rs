//! What the configuration makes of an edited state: first by its blocks, and then by planning it.

use std::collections::{BTreeMap, BTreeSet};

use planwalk_engine::plan::{Action, Change, Plan};
use planwalk_engine::{self as engine, PlanOptions};
use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::State;
use planwalk_ui::app::workbench::Section;
use planwalk_ui::text::plural;

use super::jobs::Job;
use super::workspace::Workspace;

/// Says which addresses have a block. Only a plan can tell which keys a block has.
pub(super) fn blocks(workspace: &Workspace, addresses: &[ResourceInstance]) -> Option<Section> {
    // The plan says why the configuration cannot be loaded.
    let config = workspace.config().ok()?;
    let blocks: BTreeSet<_> = addresses.iter().map(|it| it.resource.config()).collect();
    let undeclared = blocks
        .iter()
        .filter(|block| config.resource(block).is_none());
    let undeclared: Vec<_> = undeclared.map(ToString::to_string).collect();
    let text = match (blocks.first()?, &undeclared[..]) {
        (only, []) if blocks.len() == 1 => {
            let span = config.resource(only)?.span;
            format!(
                "The configuration declares {only}, at {}:{}.",
                span.file_name(),
                span.line()
            )
        }
        (_, []) => format!("The configuration declares all {} resources.", blocks.len()),
        (_, [only]) => format!("The configuration does not declare {only}."),
        _ => {
            let text = format!(
                "The configuration does not declare {} resources.",
                undeclared.len()
            );
            return Some(Section::new(text).listing("Not declared", undeclared));
        }
    };
    Some(Section::new(text))
}

/// What a plan of `edited` does at these addresses.
pub(super) fn planned<T>(
    workspace: &Workspace,
    edited: &State,
    addresses: &[ResourceInstance],
    job: &Job<T>,
) -> Section {
    let plan = match plan(workspace, edited, job) {
        Ok(plan) => plan,
        Err(diagnostics) => {
            let errors = diagnostics.iter().filter(|it| it.is_error());
            let errors = errors.take(3).map(in_one_line).collect();
            let text = "What the next plan does is not known, because planning fails.";
            return Section::warning(text).listing("Errors", errors);
        }
    };
    let addresses: BTreeSet<_> = addresses.iter().collect();
    let is_concerned = |change: &Change| {
        let mut own = change
            .previous_address
            .iter()
            .chain([&change.address.instance]);
        own.any(|address| addresses.contains(address))
    };
    let changes = plan.changes.iter().filter(|change| change.is_visible());
    let (concerned, elsewhere): (Vec<_>, Vec<_>) = changes.partition(|it| is_concerned(it));
    let mut counts = BTreeMap::new();
    for change in &concerned {
        *counts.entry(verb(change)).or_insert(0) += 1;
    }
    let counts = counts
        .iter()
        .map(|(verb, count)| format!("{count} to {verb}"));
    let mut text = "A plan after this edit, without refreshing, has ".to_owned();
    if concerned.is_empty() {
        text += "no change to these";
    }
    text += &counts.collect::<Vec<_>>().join(", ");
    if !elsewhere.is_empty() {
        text += &format!(", and {} elsewhere", plural(elsewhere.len(), "change"));
    }
    text.push('.');
    let is_costly = |action: Action| action.destroys() || action == Action::Create;
    Section {
        text,
        is_warning: concerned.iter().any(|change| is_costly(change.action)),
        list_name: "In the next plan",
        list: concerned.iter().map(|change| describe(change)).collect(),
    }
}

fn plan<T>(workspace: &Workspace, state: &State, job: &Job<T>) -> Result<Plan, Diagnostics> {
    let (loaded, context) = workspace.load(job)?;
    let options = PlanOptions {
        variables: loaded.inputs.clone(),
        skip_refresh: true,
        ..PlanOptions::default()
    };
    let outcome = engine::plan(&context, state, &options);
    match outcome.plan {
        Some(plan) if !plan.errored && !outcome.diagnostics.has_errors() => Ok(plan),
        _ => Err(outcome.diagnostics),
    }
}

fn verb(change: &Change) -> &'static str {
    match change.action {
        Action::NoOp if change.import.is_some() => "import",
        Action::NoOp => "move",
        Action::Create => "create",
        Action::Read => "read",
        Action::Update => "update",
        Action::DeleteThenCreate | Action::CreateThenDelete => "replace",
        Action::Delete => "destroy",
        Action::Forget => "forget",
    }
}

fn describe(change: &Change) -> String {
    let verb = verb(change);
    match &change.previous_address {
        Some(previous) => format!("{verb:8}{} (from {previous})", change.address),
        None => format!("{verb:8}{}", change.address),
    }
}

fn in_one_line(error: &Diagnostic) -> String {
    let detail = error.detail.lines().next().unwrap_or_default();
    let place = error
        .span
        .map(|span| format!(" ({}:{})", span.file_name(), span.line()));
    format!("{}{}. {detail}", error.summary, place.unwrap_or_default())
}
