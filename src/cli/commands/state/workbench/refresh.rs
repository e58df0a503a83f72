//! Reading one object with its provider, as an edit that changes nothing else.

use planwalk_engine as engine;
use planwalk_engine::plan::Action;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::State;
use planwalk_lang::syntax::address::parse_resource_instance;
use planwalk_ui::app::workbench::{EditPreview, Section};

use super::edits::{self, Draft, Drafted};
use super::jobs::Job;
use super::reading::Shown;
use crate::report;

/// `None` if the object is just as the state has it.
pub(super) fn refresh<T>(
    Shown { workspace, state }: &Shown,
    address: &str,
    deposed: Option<&str>,
    job: &Job<T>,
) -> Result<Option<Drafted>, Diagnostics> {
    let instance = parse_resource_instance(address)?;
    let mut keys = state
        .instance(&instance)
        .into_iter()
        .flat_map(|it| it.deposed.keys());
    let address = match keys.find(|key| Some(&*key.to_string()) == deposed) {
        Some(key) => instance.deposed(key.clone()),
        None => instance.current(),
    };
    let (loaded, context) = workspace.load(job).map_err(|errors| {
        let mut all = Diagnostics::from(
            Diagnostic::error("The configuration cannot be loaded")
                .detail("Reading an object takes its provider's configuration.")
                .help("`planwalk state` takes -var and -var-file, as `plan` does."),
        );
        all.extend(errors);
        all
    })?;
    let mut diagnostics = Diagnostics::new();
    let read = engine::refresh_object(&context, state, &loaded.inputs, &address, &mut diagnostics);
    let Ok((change, object)) = read else {
        return Err(diagnostics);
    };
    if object.as_ref() == state.object(&address) {
        return Ok(None);
    }
    let mut edited = State::clone(state);
    let provider = &state.resources[&instance.resource].provider;
    edited.set_object(&address, provider, object);

    let mut sections = Vec::from_iter(workspace.variables_warning(state));
    if change.provider != *provider {
        let text = format!(
            "It was stored with {provider}, and read with {}.",
            change.provider
        );
        sections.push(Section::warning(text));
    }
    for warning in diagnostics.iter() {
        sections.push(Section::warning(format!("Warning: {}", warning.summary)));
    }
    let mut done = format!("Refreshed {address}");
    let mut shown = None;
    match change.action {
        Action::Delete => {
            done += ", which is gone";
            let text = "The provider says that it no longer exists. Storing that forgets it.";
            sections.push(Section::warning(text));
            edits::dependents(state, &[instance], &mut sections);
        }
        Action::NoOp => {
            let text = "No attribute differs. Only what is kept beside them does, such as the \
                        provider's private data or the version of its schema.";
            sections.push(Section::new(text));
        }
        _ => {
            let text = "It differs from the state. Storing changes no other object, and no output.";
            sections.push(Section::new(text));
            shown = Some(report::plan::change(&change).change);
        }
    }
    Ok(Some(Drafted {
        draft: Draft::new(edited, "refresh", done),
        preview: EditPreview {
            change: shown,
            ..edits::preview(format!("Refresh {address}"), sections)
        },
        subjects: Vec::new(),
        others: Vec::new(),
    }))
}
