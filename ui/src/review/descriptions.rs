//! What each change is called, so that screen, text and Markdown agree.

use super::{EntryId, Review, Styled, ports};
use crate::address;
use crate::document::Action;
use crate::effect::Effect;
use crate::role::Role;

const MIXED: &str = "objects";

/// The most types that are named for one fold.
const MAX_TYPES: usize = 3;

impl Review {
    pub fn symbol(&self, id: EntryId) -> &'static str {
        let entry = &self.entries[id];
        entry.effect.symbol_after(entry.besides, self.action(id))
    }

    /// `update`, or `import and update`.
    pub(crate) fn verb(&self, id: EntryId) -> String {
        let entry = &self.entries[id];
        match (entry.besides, entry.effect) {
            (Some(first), effect) => format!("{} and {}", first.verb(), effect.verb()),
            // A provider's own values change too, as when another resource attaches something.
            (None, Effect::Drift) if entry.outside_wildcards.is_empty() => "refreshed".to_owned(),
            (None, effect) => effect.verb().to_owned(),
        }
    }

    /// The address, with the key of a deposed object.
    pub(crate) fn name(&self, id: EntryId) -> String {
        match self.deposed(id) {
            Some(key) => format!("{} (deposed {key})", self.address(id)),
            None => self.address(id).to_owned(),
        }
    }

    /// `REPLACE: destroyed first, then created`
    pub(crate) fn headline(&self, id: EntryId) -> Styled {
        let effect = self.entries[id].effect;
        let word = Styled::new(effect.role(), self.verb(id).to_uppercase());
        match self.circumstances(id) {
            words if words.is_empty() => word,
            words => word.and(Role::Text, ": ").and(Role::Text, words),
        }
    }

    /// How and why the change is made, in a few words. It may be empty.
    pub(crate) fn circumstances(&self, id: EntryId) -> String {
        let resource = self.resource(id);
        let deleted_outside = self
            .drift(id)
            .is_some_and(|drift| drift.action == Action::Delete);
        let manner = match (resource.change.action, self.entries[id].effect) {
            (Action::DeleteThenCreate, _) => "destroyed first, then created",
            (Action::CreateThenDelete, _) => "created first, then the old one destroyed",
            (Action::CreateThenForget, _) => "the old one is forgotten, not destroyed",
            (Action::Forget, _) => "it leaves the state and is not destroyed",
            (Action::Update, _) => "in place",
            (Action::Read, _) => "during apply",
            _ if deleted_outside => "it was deleted outside",
            (_, Effect::Drift) => "it differs from the state, and is left as it is",
            _ => "",
        };
        let mut parts = vec![manner.to_owned()];
        parts.extend(self.reason(id));
        if let Some(previous) = &resource.previous_address {
            parts.push(format!("moved from {previous}"));
        }
        if self.is_imported(id) {
            parts.push(match self.public_import_id(id) {
                Some(import_id) => format!("imported from {import_id:?}"),
                None => "imported".to_owned(),
            });
        }
        if let Some((first, _)) = self.entries[id].outside_wildcards.first() {
            let wildcard = self.outside_wildcard_remark(id);
            parts.push(format!(
                "{} has gained a wildcard outside ({wildcard})",
                first.attribute
            ));
        }
        if self.last_read(id).is_some() {
            parts.push("inputs compared with the last read".to_owned());
        }
        parts.retain(|part| !part.is_empty());
        parts.join("; ")
    }

    /// The reason that the plan gives for the action.
    pub(crate) fn reason(&self, id: EntryId) -> Option<String> {
        let resource = self.resource(id);
        if resource.deposed.is_some() {
            return Some("left over from an unfinished replacement".to_owned());
        }
        let key = address::split_key(&resource.address).1;
        let words = match resource.action_reason.as_deref()? {
            "replace_because_tainted" => "it is tainted",
            "replace_by_request" => "asked for with -replace",
            "replace_by_triggers" => "replace_triggered_by fired",
            "delete_because_no_resource_config" => "its block is gone from the configuration",
            "delete_because_no_module" => {
                let module = &resource.module_address;
                return Some(format!("the configuration no longer gives {module}"));
            }
            "delete_because_wrong_repetition" => "count or for_each was added or taken away",
            "delete_because_count_index" => {
                return Some(format!("index {key} is past the end of count"));
            }
            "delete_because_each_key" => {
                return Some(format!("key {key} is no longer in for_each"));
            }
            "delete_because_no_move_target" => "it was moved to a block that does not exist",
            "read_because_config_unknown" => "its arguments are not known yet",
            "read_because_dependency_pending" => "it depends on a pending change",
            "read_because_check_nested" => "it belongs to a check block",
            _ => return None,
        };
        Some(words.to_owned())
    }

    /// The one thing to know about a change, for the end of its row.
    pub(crate) fn remark(&self, id: EntryId) -> Styled {
        let entry = &self.entries[id];
        match entry.effect {
            _ if entry.is_denied => return Styled::new(Role::Destroy, "DENIED"),
            _ if entry.still_used.is_some() => return super::still_used_mark(),
            _ if self.deposed(id).is_some() => return Styled::new(Role::Warning, "deposed"),
            _ if self.unreviewable(id).next().is_some() => {
                return Styled::new(Role::Warning, "unknown until apply");
            }
            _ if !entry.outside_wildcards.is_empty() => {
                return Styled::new(Role::Warning, self.outside_wildcard_remark(id));
            }
            _ if entry.reverts_drift() => return Styled::new(Role::Drift, "reverts drift"),
            _ if entry.shifted_from.is_some() && entry.cause.parent.is_none() => {
                return Styled::new(Role::Warning, "index shift");
            }
            _ if entry.besides.is_some() => return Styled::new(Role::Move, self.verb(id)),
            Effect::Update | Effect::Replace | Effect::Drift => {}
            _ => return Styled::default(),
        }
        let mut attributes = entry.notable();
        let first = attributes.next().map_or("", |attribute| &attribute.path);
        match attributes.count() {
            0 => Styled::new(Role::Dim, first),
            more => Styled::new(Role::Dim, format!("{first}, {more} more")),
        }
    }

    /// `0.0.0.0/0, port 3389`
    fn outside_wildcard_remark(&self, id: EntryId) -> String {
        let found = &self.entries[id].outside_wildcards;
        let text = &found[0].0.text;
        let alike = found.iter().filter(|(it, _)| it.text == *text);
        match ports::phrase(alike.flat_map(|(it, _)| &it.ports)) {
            Some(ports) => format!("{text}, {ports}"),
            None => text.clone(),
        }
    }

    /// What the members of a fold have in common, or else where they are declared.
    pub fn common_description(&self, members: &[EntryId]) -> String {
        (self.common_change(members)).unwrap_or_else(|| self.declared_as(members))
    }

    /// What happens to all the members of a fold: `only tags.Name`.
    pub(crate) fn common_change(&self, members: &[EntryId]) -> Option<String> {
        let (first, last) = (members[0], members[members.len() - 1]);
        let entry = &self.entries[first];
        let paths: Vec<_> = entry
            .notable()
            .map(|attribute| attribute.path.as_str())
            .collect();
        Some(match entry.effect {
            Effect::Destroy | Effect::Forget => match (self.reason(first), self.reason(last)) {
                (Some(one), Some(other)) if one == other => one,
                (Some(one), _) if one.starts_with("index") => "past the end of count".to_owned(),
                (Some(one), _) if one.starts_with("key") => "no longer in for_each".to_owned(),
                _ => return None,
            },
            Effect::Update | Effect::Drift if !paths.is_empty() => {
                format!("only {}", paths.join(", "))
            }
            _ => return None,
        })
    }

    /// What the members are: their one block, or else their first few types.
    pub(crate) fn kinds(&self, members: &[EntryId]) -> String {
        let declared_as = self.declared_as(members);
        if declared_as != MIXED {
            return declared_as;
        }
        let mut types = Vec::new();
        for name in members.iter().map(|id| self.type_name(*id)) {
            if types.contains(&name) {
                continue;
            }
            if types.len() == MAX_TYPES {
                types.push("…");
                break;
            }
            types.push(name);
        }
        types.join(", ")
    }

    /// `2 × aws_eip, aws_subnet`, for where the members are not listed beside it.
    pub(crate) fn counted_kinds(&self, members: &[EntryId]) -> String {
        format!("{} × {}", members.len(), self.kinds(members))
    }

    /// `3 × aws_subnet.private`, or `28 objects`.
    pub(crate) fn counted(&self, members: &[EntryId]) -> String {
        match self.declared_as(members) {
            name if name == MIXED => format!("{} {MIXED}", members.len()),
            name => format!("{} × {name}", members.len()),
        }
    }

    /// The block that all of `members` come from, or else their common type, or else "objects".
    fn declared_as(&self, members: &[EntryId]) -> String {
        let first = members[0];
        if members.iter().all(|id| self.same_resource(*id, first)) {
            let block = self.declarations.get(self.entries[first].declaration);
            address::short(address::local(&block.address))
        } else if members
            .iter()
            .all(|id| self.type_name(*id) == self.type_name(first))
        {
            self.type_name(first).to_owned()
        } else {
            MIXED.to_owned()
        }
    }
}
