//! A state in the language's syntax.

use super::values::{self, Place};
use crate::document::{Mode, Module, Resource, State};
use crate::parallel::in_parallel;
use crate::render::page::Page;
use crate::review::{Styled, typed};
use crate::role::Role;

const TOP: Place = Place {
    column: 0,
    shows_unchanged: true,
};

pub fn text(state: &State, colour: bool) -> String {
    let Some(stored) = &state.values else {
        return "The state file is empty. No resources are represented.\n".to_owned();
    };
    let mut page = Page::new(colour);
    let mut modules = vec![&stored.root_module];
    while let Some(module) = modules.pop() {
        modules.extend(module.child_modules.iter().rev());
        if module.resources.is_empty() {
            continue;
        }
        if !page.text.is_empty() {
            page.blank();
            page.blank();
        }
        write_module(&mut page, state, module, colour);
    }
    let outputs = typed::stored_outputs(state);
    if !outputs.is_empty() {
        page.blank();
        page.blank();
        page.say(0, Role::Strong, "Outputs:");
        page.blank();
    }
    for (name, node) in &outputs {
        page.put(Role::Text, &format!("{name} = "));
        values::value(&mut page, node, TOP, false);
        page.blank();
    }
    page.text
}

fn write_module(page: &mut Page, state: &State, module: &Module, colour: bool) {
    let objects = in_parallel(module.resources.len(), |at| {
        let mut page = Page::new(colour);
        write_object(&mut page, state, &module.resources[at]);
        page.text
    });
    page.text.push_str(&objects.join("\n"));
}

fn write_object(page: &mut Page, state: &State, resource: &Resource) {
    let mut heading = Styled::new(Role::Strong, format!("# {}:", resource.address));
    if let Some(key) = &resource.deposed_key {
        heading.push(Role::Warning, format!(" (deposed object {key})"));
    } else if resource.tainted {
        heading.push(Role::Warning, " (tainted)");
    }
    page.line(0, &heading);
    let opening = block_opening(resource.mode, &resource.type_name, &resource.name);
    page.put(Role::Text, &opening);
    values::block(page, &typed::stored_object(state, resource), TOP);
}

/// `resource "type" "name" `, up to the brace.
pub(super) fn block_opening(mode: Mode, type_name: &str, name: &str) -> String {
    let keyword = match mode {
        Mode::Managed => "resource",
        Mode::Data => "data",
        Mode::Ephemeral => "ephemeral",
    };
    format!(
        "{keyword} {} {} ",
        typed::quote(type_name),
        typed::quote(name)
    )
}
