//! Which of the attributes that a provider names really force a replacement.

use planwalk_lang::schema::Block;
use planwalk_lang::value::{Path, Value, ValueError};

/// The paths at which the value changes or may change, without repeats. A write-only attribute
/// always counts, since only the provider can tell. A path found in neither value is an error.
pub(crate) fn replace_paths(
    schema: &Block,
    prior: &Value,
    planned: &Value,
    named: &[Path],
) -> Result<Vec<Path>, Vec<ValueError>> {
    if prior.is_null() {
        return Ok(Vec::new());
    }
    let mut forcing = Vec::new();
    let mut problems = Vec::new();
    for path in named.iter().collect::<indexmap::IndexSet<_>>() {
        let changes = match (find(prior, path), find(planned, path)) {
            (Some(before), Some(after)) => before.known_equality(after) != Some(true),
            (Some(only), None) | (None, Some(only)) => !only.is_null(),
            (None, None) => {
                let message = "is said to force a replacement, but does not exist".into();
                problems.push(ValueError {
                    path: path.clone(),
                    message,
                });
                false
            }
        };
        if changes
            || schema
                .attribute_at(path.steps())
                .is_some_and(|attribute| attribute.write_only)
        {
            forcing.push(path.clone());
        }
    }
    if problems.is_empty() {
        Ok(forcing)
    } else {
        Err(problems)
    }
}

/// The value at the path, or the unknown that holds it.
fn find<'a>(value: &'a Value, path: &Path) -> Option<&'a Value> {
    path.steps().iter().try_fold(value, |value, step| {
        if value.is_unknown() {
            Some(value)
        } else {
            value.get_step(step)
        }
    })
}
