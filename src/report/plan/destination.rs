//! Where a plan applies, as the public document has it.

use std::collections::BTreeSet;
use std::sync::Arc;

use planwalk_engine::plan::{self, Action, Change, Notes, Origin};
use planwalk_lang::config::Config;
use planwalk_ui::document::{Destination, ProviderScope};

pub(crate) fn destination(
    origin: &Origin,
    notes: &Notes,
    changes: &[Arc<Change>],
    config: &Config,
) -> Destination {
    let backend = config.root().backend.as_ref();
    // The checksum of a URL's query tells states apart, but says nothing to a person.
    let location = origin.location.split("?<").next().unwrap_or_default();
    let changing: BTreeSet<_> = (changes.iter())
        .filter(|change| !matches!(change.action, Action::NoOp | Action::Read))
        .map(|change| &change.provider)
        .collect();
    let changing: Vec<_> = changing
        .into_iter()
        .map(plan::ProviderScope::name_of)
        .collect();
    let providers = notes.providers.iter().map(|scope| ProviderScope {
        name: scope.name.clone(),
        arguments: scope.arguments.clone(),
        has_changes: changing.contains(&scope.name),
    });
    Destination {
        backend: backend.map_or("local".to_owned(), |block| block.kind.to_string()),
        location: location.to_owned(),
        workspace: origin.workspace.clone(),
        automatic_files: notes.automatic_files.clone(),
        variable_files: notes.variable_files.clone(),
        last_variable_files: notes.last_variable_files.clone(),
        providers: providers.collect(),
    }
}
