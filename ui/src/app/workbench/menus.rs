//! What can be chosen for the row under the cursor: an edit, a link, a value or a workspace.

use super::host::Edit;
use super::outline::{Kind, resource_of};
use super::picker::Picker;
use super::screen::StateBrowser;
use super::search;
use crate::address::split_key;
use crate::review::{Leaf, Styled};
use crate::role::Role;
use crate::text::{head, width};

/// More than any dialog is wide.
const LONGEST_VALUE: usize = 100;

pub(super) enum Choice {
    Nothing,
    /// Go to the resource that starts with this item.
    Jump(usize),
    Copy(String),
    AskBeforeCopying(Leaf),
    Workspace(String),
    AskWhereToMove(String),
    Edit(Edit),
}

/// The error says why there is nothing to choose from.
type Menu = Result<Picker<Choice>, &'static str>;

impl StateBrowser {
    pub(super) fn edit_menu(&self) -> Menu {
        const NO_OBJECT: &str = "Put the cursor on an object, a resource or a module.";
        let node = self.listing().selected().ok_or(NO_OBJECT)?;
        let mut entries = Vec::new();
        let address = node.address.as_str();
        match node.kind {
            Kind::Item(at) if self.state().items[at].is_output => return Err(NO_OBJECT),
            Kind::Heading => return Err(NO_OBJECT),
            Kind::Doubt => return Err("`planwalk state dismiss` drops a doubt that was checked."),
            Kind::Declaration => {
                return Err("These lie in several instances of a module. List them by module.");
            }
            // No address names a deposed object alone, and a taint would mark the current one.
            Kind::Item(at) if self.state().items[at].deposed_key().is_some() => {
                entries.extend(move_and_remove(
                    address,
                    "the current and deposed objects of ",
                ));
            }
            Kind::Item(_) | Kind::Group => self.add_edits(address, "", &mut entries),
        }
        if let Ok(refresh) = self.refresh_of_selection() {
            let text = entry("Refresh", "", address, "read it with its provider");
            entries.push((text, Choice::Edit(refresh)));
        }
        if let (whole, key) = split_key(address)
            && !key.is_empty()
        {
            self.add_edits(whole, "all of ", &mut entries);
        }
        let note = "These change the state, and no real object. Each is previewed first.";
        Ok(Picker::new(format!("Edit {address}"), entries).note(note))
    }

    fn add_edits(&self, address: &str, lead: &str, entries: &mut Vec<(Styled, Choice)>) {
        entries.extend(move_and_remove(address, lead));
        let mut add = |verb, meaning, choice| {
            entries.push((entry(verb, lead, address, meaning), choice));
        };
        let owned = || address.to_owned();
        let has = |is_tainted: bool| {
            self.state().items.iter().any(|item| {
                let rest = item.address.as_str().strip_prefix(address);
                rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
                    && item.is_managed()
                    && item.deposed_key().is_none()
                    && item.is_tainted() == is_tainted
            })
        };
        if has(false) {
            add(
                "Taint",
                "have it replaced",
                Choice::Edit(Edit::Taint(owned())),
            );
        }
        if has(true) {
            add("Untaint", "keep it", Choice::Edit(Edit::Untaint(owned())));
        }
    }

    pub(super) fn refresh_of_selection(&self) -> Result<Edit, &'static str> {
        let item = self.selected_item().map(|at| &self.state().items[at]);
        let item = item.filter(|item| item.is_managed());
        let item = item.ok_or("Put the cursor on one object of a managed resource.")?;
        Ok(Edit::Refresh {
            address: item.address.to_string(),
            deposed: item.deposed_key().map(str::to_owned),
        })
    }

    pub(super) fn link_menu(&self) -> Menu {
        let at = self.selected_resource();
        let at = at.ok_or("Put the cursor on an object or a resource.")?;
        let state = self.state();
        let mut entries = Vec::new();
        for (relation, resources) in [
            ("depends on  ", self.links.dependencies(state, at).0),
            ("needed by   ", self.links.dependents(state, at)),
        ] {
            for other in resources {
                let text = Styled::new(Role::Dim, relation);
                let text = text.and(Role::Text, resource_of(state, other));
                entries.push((text, Choice::Jump(other)));
            }
        }
        if entries.is_empty() {
            return Err("The state links this to no other object.");
        }
        Ok(Picker::new(
            format!("Links of {}", resource_of(state, at)),
            entries,
        ))
    }

    pub(super) fn value_menu(&self) -> Menu {
        let at = self.selected_item();
        let at = at.ok_or("Put the cursor on an object or an output.")?;
        let leaves = self.state().leaves(at);
        if leaves.is_empty() {
            return Err("This has no value to copy.");
        }
        let found = search::matching_leaves(self.state(), at, &self.filter.words());
        let first = found.first().map_or("id", |leaf| &leaf.path);
        let start = leaves.iter().position(|leaf| leaf.path == first);
        let widest = leaves.iter().map(|leaf| width(&leaf.path)).max();
        let column = widest.unwrap_or(0).min(32);
        let entries = leaves.into_iter().map(|leaf| {
            let path = Styled::new(Role::Dim, format!("{:column$}  ", leaf.path));
            if leaf.is_secret {
                let text = path.and(Role::Sensitive, "(sensitive)");
                return (text, Choice::AskBeforeCopying(leaf));
            }
            let text = path.and(Role::Text, head(&leaf.text, LONGEST_VALUE));
            (text, Choice::Copy(leaf.text))
        });
        let title = format!("Copy a value of {}", self.state().items[at].address);
        Ok(Picker::new(title, entries.collect()).starting_at(start))
    }

    pub(super) fn workspace_menu(&self, names: Vec<String>) -> Picker<Choice> {
        let selected = &self.snapshot.selected_workspace;
        let start = names.iter().position(|name| name == self.workspace());
        let entries = names.into_iter().map(|name| {
            let remark = if name == *selected { "  selected" } else { "" };
            let text = Styled::plain(&name).and(Role::Dim, remark);
            (text, Choice::Workspace(name))
        });
        let note = format!(
            "Only this screen switches, and edits here go to the workspace that it shows. Other \
             commands keep using {selected}."
        );
        let picker = Picker::new("Look at a workspace", entries.collect());
        picker.note(note).starting_at(start)
    }
}

pub(super) fn secret_menu(leaf: Leaf) -> Picker<Choice> {
    let entries = vec![
        (Styled::plain("Leave it"), Choice::Nothing),
        (Styled::plain("Copy the secret"), Choice::Copy(leaf.text)),
    ];
    Picker::new(format!("{} is sensitive", leaf.path), entries)
        .note("Other programs can read the clipboard, and some keep its history.")
}

fn move_and_remove(address: &str, lead: &str) -> [(Styled, Choice); 2] {
    let to_move = entry("Move", lead, address, "give it another address");
    let to_remove = entry("Remove", lead, address, "forget it");
    [
        (to_move, Choice::AskWhereToMove(address.to_owned())),
        (to_remove, Choice::Edit(Edit::Remove(address.to_owned()))),
    ]
}

fn entry(verb: &str, lead: &str, address: &str, meaning: &str) -> Styled {
    let verb = Styled::new(Role::Strong, format!("{verb:9}"));
    if lead.is_empty() {
        return verb.and(Role::Dim, meaning);
    }
    verb.and(Role::Text, lead).and(Role::Text, address)
}
