//! A state as plain text.

use std::collections::BTreeMap;

use super::page::Page;
use crate::document::Output;
use crate::review::diff;
use crate::role::Role;

// People paste a state's blocks into files, so both layouts give them in the language's syntax.
pub use super::terraform::state::text;

/// `name = value` for each output, with the sensitive ones hidden.
pub fn outputs(outputs: &BTreeMap<String, Output>) -> String {
    let mut page = Page::new(false);
    for (name, output) in outputs {
        let value = diff::inline(&output.value.clone().unwrap_or_default(), output.sensitive);
        page.say(0, Role::Text, format!("{name} = {value}"));
    }
    page.text
}
