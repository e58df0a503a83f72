//! Working out a move, a removal or a change of status, and saying what it touches.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use planwalk_lang::addr::{ConfigResource, Mode, ResourceInstance, Target};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::{State, StateEdit, Status};
use planwalk_lang::syntax::address::parse_target;
use planwalk_ui::app::workbench::{EditPreview, Section};
use planwalk_ui::text::plural;

/// An edit that has been worked out and is not yet stored.
pub(super) struct Draft {
    pub edited: Arc<State>,
    /// The operation that the lock record names.
    pub operation: &'static str,
    /// What to say once it is stored, without a full stop.
    pub done: String,
    /// Where its objects then are, if that is somewhere else.
    pub new_address: Option<String>,
    pub is_undo: bool,
}

pub(super) struct Drafted {
    pub draft: Draft,
    pub preview: EditPreview,
    /// The addresses whose future the edit decides.
    pub subjects: Vec<ResourceInstance>,
    /// Those that it vacates by a move, and the dependents.
    pub others: Vec<ResourceInstance>,
}

impl Draft {
    pub(super) fn new(edited: State, operation: &'static str, done: String) -> Self {
        Self {
            edited: Arc::new(edited),
            operation,
            done,
            new_address: None,
            is_undo: false,
        }
    }
}

pub(super) fn rename(state: &State, from: &str, to: &str) -> Result<Drafted, Diagnostic> {
    let (from, to) = (parse_target(from)?, parse_target(to)?);
    let moves = state.pair_up(&from, &to)?;
    let names = format!("{from} to {to}");
    let new_address = Some(to.to_string());
    let mut edited = state.clone();
    StateEdit::Rename { from, to }.apply(&mut edited)?;

    let mut lines = Vec::new();
    for (old, new) in &moves {
        lines.extend(objects_at(state, old).map(|object| format!("{object} → {new}")));
    }
    let text = format!("Moves {} in the state.", plural(lines.len(), "object"));
    let mut sections = vec![Section::new(text).listing("Moved", lines)];
    let unlinked = without_dependencies(state, &edited, &moves);
    if !unlinked.is_empty() {
        let text = format!(
            "As with `state mv`, the recorded dependencies of {} are dropped until the next apply.",
            plural(unlinked.len(), "dependent")
        );
        sections.push(Section::new(text).listing("Dependents", listed(&unlinked)));
    }
    let (mut others, subjects): (Vec<_>, Vec<_>) = moves.into_iter().unzip();
    others.extend(unlinked);
    Ok(Drafted {
        draft: Draft {
            new_address,
            ..Draft::new(edited, "state-mv", format!("Moved {names}"))
        },
        preview: preview(format!("Move {names}"), sections),
        subjects,
        others,
    })
}

pub(super) fn remove(state: &State, address: &str) -> Result<Drafted, Diagnostic> {
    let target = parse_target(address)?;
    let subjects = instances(state, &target)?;
    let mut edited = state.clone();
    StateEdit::Remove(subjects.clone()).apply(&mut edited)?;

    let lines: Vec<_> = subjects
        .iter()
        .flat_map(|it| objects_at(state, it))
        .collect();
    let count = plural(lines.len(), "object");
    let text = format!("Forgets {count}, and destroys nothing.");
    let mut sections = vec![Section::new(text).listing("Forgotten", lines)];
    let others = dependents(state, &subjects, &mut sections);
    Ok(Drafted {
        draft: Draft::new(edited, "state-rm", format!("Removed {target} ({count})")),
        preview: preview(format!("Remove {target} from the state"), sections),
        subjects,
        others,
    })
}

pub(super) fn set_status(
    state: &State,
    address: &str,
    status: Status,
) -> Result<Drafted, Diagnostic> {
    let (operation, verb, effect) = match status {
        Status::Tainted => ("taint", "Taint", "Marks {} as tainted."),
        Status::Ready => ("untaint", "Untaint", "Takes the mark off {}."),
    };
    let target = parse_target(address)?;
    let mut subjects = instances(state, &target)?;
    subjects.retain(|address| {
        let object = state.current(address);
        address.mode() == Mode::Managed && object.is_some_and(|object| object.status != status)
    });
    if subjects.is_empty() {
        return Err(Diagnostic::error(format!(
            "{target} has nothing to {operation}"
        )));
    }
    let mut edited = state.clone();
    for address in &subjects {
        StateEdit::set_status(address.clone(), status)?.apply(&mut edited)?;
    }

    let count = plural(subjects.len(), "object");
    let mut sections =
        vec![Section::new(effect.replace("{}", &count)).listing("Objects", listed(&subjects))];
    let others = dependents(state, &subjects, &mut sections);
    Ok(Drafted {
        draft: Draft::new(edited, operation, format!("{verb}ed {target} ({count})")),
        preview: preview(format!("{verb} {target}"), sections),
        subjects,
        others,
    })
}

pub(super) fn preview(title: String, sections: Vec<Section>) -> EditPreview {
    EditPreview {
        title,
        sections,
        ..EditPreview::default()
    }
}

fn instances(state: &State, target: &Target) -> Result<Vec<ResourceInstance>, Diagnostic> {
    let instances = state.instances_in(target);
    if instances.is_empty() {
        return Err(state.not_found(target));
    }
    Ok(instances)
}

fn listed(addresses: &[ResourceInstance]) -> Vec<String> {
    addresses.iter().map(ToString::to_string).collect()
}

fn objects_at<'a>(
    state: &'a State,
    address: &'a ResourceInstance,
) -> impl Iterator<Item = String> + 'a {
    let objects = state
        .instance(address)
        .into_iter()
        .flat_map(|it| it.objects());
    objects.map(move |(deposed, _)| match deposed {
        Some(key) => address.deposed(key.clone()).to_string(),
        None => address.to_string(),
    })
}

/// The other instances that depend on any of `subjects`. A section names them, if there are any.
pub(super) fn dependents(
    state: &State,
    subjects: &[ResourceInstance],
    sections: &mut Vec<Section>,
) -> Vec<ResourceInstance> {
    let mut modules = BTreeMap::<ConfigResource, BTreeSet<_>>::new();
    for subject in subjects {
        let block = subject.resource.config();
        modules.entry(block).or_default().insert(subject.module());
    }
    let subjects: BTreeSet<_> = subjects.iter().collect();
    let mut dependents = Vec::new();
    for (address, instance) in state.instances() {
        let is_subject = |block: &ConfigResource| {
            let mut modules = modules.get(block).into_iter().flatten();
            modules.any(|module| !module.is_in_sibling_of(address.module()))
        };
        let mut objects = instance.objects();
        if !subjects.contains(&address)
            && objects.any(|(_, object)| object.dependencies.iter().any(is_subject))
        {
            dependents.push(address);
        }
    }
    if !dependents.is_empty() {
        let count = plural(dependents.len(), "dependent");
        let text = format!("The state records {count}, which this edit leaves alone.");
        sections.push(Section::new(text).listing("Dependents", listed(&dependents)));
    }
    dependents
}

/// The instances that the move has cost their dependencies, by their new addresses.
fn without_dependencies(
    before: &State,
    after: &State,
    moves: &[(ResourceInstance, ResourceInstance)],
) -> Vec<ResourceInstance> {
    let new_addresses: BTreeMap<_, _> = moves.iter().map(|(old, new)| (old, new)).collect();
    let has_any = |state: &State, address: &ResourceInstance| {
        (state.current(address)).is_some_and(|object| !object.dependencies.is_empty())
    };
    let mut unlinked = Vec::new();
    for (old, _) in before.instances() {
        let new = new_addresses.get(&old).map_or(&old, |new| new);
        if has_any(before, &old) && !has_any(after, new) {
            unlinked.push(new.clone());
        }
    }
    unlinked
}
