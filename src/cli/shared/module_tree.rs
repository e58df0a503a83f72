//! Draws the small trees of `providers` and `modules`.

use std::collections::BTreeMap;

use planwalk_lang::addr::ModulePath;
use planwalk_lang::config::{Config, ModuleNode};
use planwalk_ui::text::escape;

pub(crate) struct Branch {
    pub label: String,
    pub children: Vec<Branch>,
}

/// The root's branches: for each module its `leaves`, then the modules that it calls.
pub(crate) fn of_modules(
    config: &Config,
    label: impl Fn(&ModuleNode) -> String,
    leaves: impl Fn(&ModuleNode) -> Vec<String>,
) -> Vec<Branch> {
    let mut calls: BTreeMap<ModulePath, Vec<Branch>> = BTreeMap::new();
    // In reverse, a module comes after all that it calls.
    for (path, node) in config.modules.iter().rev() {
        let leaves = leaves(node).into_iter().map(|label| Branch {
            label,
            children: Vec::new(),
        });
        let children = leaves
            .chain(calls.remove(path).into_iter().flatten().rev())
            .collect();
        match path.parent() {
            Some(parent) => calls.entry(parent).or_default().push(Branch {
                label: label(node),
                children,
            }),
            None => return children,
        }
    }
    Vec::new()
}

pub(crate) fn draw(branches: &[Branch]) -> String {
    let mut text = ".\n".to_owned();
    draw_level(branches, "", &mut text);
    text
}

fn draw_level(branches: &[Branch], indent: &str, text: &mut String) {
    for (index, branch) in branches.iter().enumerate() {
        let (joint, below) = if index + 1 == branches.len() {
            ("└── ", "    ")
        } else {
            ("├── ", "│   ")
        };
        *text += &format!("{indent}{joint}{}\n", escape(&branch.label));
        draw_level(&branch.children, &format!("{indent}{below}"), text);
    }
}
