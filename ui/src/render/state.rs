//! A state as plain text.

use std::collections::BTreeMap;

use super::page::Page;
use crate::document::{Output, Resource, State};
use crate::parallel::in_parallel;
use crate::review::Styled;
use crate::review::diff::{self, Detail};
use crate::role::Role;

pub fn text(state: &State, colour: bool) -> String {
    let Some(values) = &state.values else {
        return "The state is empty.\n".to_owned();
    };
    let resources = values.root_module.all_resources();
    let mut text = in_parallel(resources.len(), |at| resource(resources[at], colour)).join("\n");
    if !values.outputs.is_empty() {
        let gap = if text.is_empty() { "" } else { "\n" };
        text += &format!("{gap}Outputs:\n\n{}", outputs(&values.outputs));
    }
    text
}

fn resource(resource: &Resource, colour: bool) -> String {
    let mut page = Page::new(colour);
    let mut heading = Styled::new(Role::Strong, format!("# {}:", resource.address));
    if let Some(key) = &resource.deposed_key {
        heading.push(Role::Warning, format!(" (deposed {key})"));
    }
    if resource.tainted {
        heading.push(Role::Warning, " (tainted)");
    }
    page.line(0, &heading);
    let options = diff::Options {
        detail: Detail::Full,
        reveal: None,
    };
    let mut rows = diff::of_stored(&resource.values, &resource.sensitive_values, options);
    for row in &mut rows {
        assign(row);
    }
    page.rows(0, &rows);
    page.text
}

/// Spells `name  value` as `name = value`, which is what people search for.
fn assign(row: &mut diff::Row) {
    if !row.label.is_empty() && !row.value.is_empty() {
        row.value =
            Styled::plain(format!("{} = ", std::mem::take(&mut row.label))).then(&row.value);
    }
    for child in &mut row.children {
        assign(child);
    }
}

/// `name = value` for each output, with the sensitive ones hidden.
pub fn outputs(outputs: &BTreeMap<String, Output>) -> String {
    let mut page = Page::new(false);
    for (name, output) in outputs {
        let value = diff::inline(&output.value.clone().unwrap_or_default(), output.sensitive);
        page.say(0, Role::Text, format!("{name} = {value}"));
    }
    page.text
}
