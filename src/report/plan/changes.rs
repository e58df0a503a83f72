//! Planned changes as the document spells them.

use std::sync::{Arc, LazyLock};

use planwalk_ui::document::{self, Json};
use planwalk_ui::parallel::in_parallel;

use crate::report::state::{mode, values};
use planwalk_engine::plan::{Action, Change, Import, OutputChange};
use planwalk_lang::value::Value;

static EMPTY_MASK: LazyLock<Json> = LazyLock::new(|| Json::of(&serde_json::Map::new()));

pub(crate) fn action(action: Action) -> document::Action {
    match action {
        Action::NoOp => document::Action::NoOp,
        Action::Create => document::Action::Create,
        Action::Read => document::Action::Read,
        Action::Update => document::Action::Update,
        Action::DeleteThenCreate => document::Action::DeleteThenCreate,
        Action::CreateThenDelete => document::Action::CreateThenDelete,
        Action::Delete => document::Action::Delete,
        Action::Forget => document::Action::Forget,
    }
}

pub(crate) fn change(change: &Change) -> document::ResourceChange {
    document::ResourceChange {
        change: contents(change),
        ..heading(change)
    }
}

/// Every change, with the values of those that `wanted` picks.
pub(super) fn all(
    changes: &[Arc<Change>],
    wanted: fn(&Change) -> bool,
) -> Vec<document::ResourceChange> {
    in_parallel(changes.len(), |at| {
        if wanted(&changes[at]) {
            change(&changes[at])
        } else {
            heading(&changes[at])
        }
    })
}

/// A change without its action and values.
pub(super) fn heading(change: &Change) -> document::ResourceChange {
    let instance = &change.address.instance;
    let local = &instance.resource.local;
    document::ResourceChange {
        address: instance.to_string(),
        previous_address: change.previous_address.as_ref().map(ToString::to_string),
        module_address: if instance.module().is_root() {
            Arc::default()
        } else {
            instance.module().to_string().into()
        },
        mode: mode(local.mode),
        type_name: local.type_name.clone(),
        name: local.name.clone(),
        index: values::key(&instance.key),
        provider_name: change.provider.provider.to_string().into(),
        deposed: change.address.deposed.as_ref().map(ToString::to_string),
        change: document::Change::default(),
        action_reason: change.reason.map(|reason| reason.as_str().to_owned()),
    }
}

fn contents(change: &Change) -> document::Change {
    let identity = |value: &Option<Value>| value.as_ref().map(values::known).unwrap_or_default();
    let mut replace_paths: Vec<_> = change.replace_paths.iter().collect();
    replace_paths.sort_by_cached_key(ToString::to_string);
    let replace_paths: Vec<_> = replace_paths.into_iter().map(values::path).collect();
    let importing = change.import.as_ref().map(|import| match import {
        Import::Id(id) => document::Importing {
            id: Some(id.clone()),
            ..Default::default()
        },
        Import::Identity(value) => document::Importing {
            id: None,
            identity: values::known(value),
        },
    });
    document::Change {
        action: action(change.action),
        before: values::known(&change.before),
        after: values::known(&change.after),
        after_unknown: if change.after.is_wholly_known() {
            EMPTY_MASK.clone()
        } else {
            values::unknown_mask(&change.after)
        },
        before_sensitive: values::sensitive_mask(&change.before),
        after_sensitive: values::sensitive_mask(&change.after),
        replace_paths: if replace_paths.is_empty() {
            Json::default()
        } else {
            Json::of(&replace_paths)
        },
        importing: importing.map(Box::new),
        importing_sensitive: change.import_is_sensitive,
        generated_config: (change.generated_config.as_deref())
            .map(|text| text.trim_end().to_owned()),
        before_identity: identity(&change.before_identity),
        // For a replacement the format repeats the old identity, since the new one is not known yet.
        after_identity: if change.action.is_replace() {
            identity(&change.before_identity)
        } else {
            identity(&change.after_identity)
        },
    }
}

pub(super) fn output(change: &OutputChange) -> document::Change {
    let sensitive = Json::of(&(change.before_sensitive || change.after_sensitive));
    document::Change {
        action: action(change.action),
        before: values::known(&change.before),
        after: values::known(&change.after),
        after_unknown: if change.after.is_wholly_known() {
            Json::of(&false)
        } else {
            values::unknown_mask(&change.after)
        },
        before_sensitive: sensitive.clone(),
        after_sensitive: sensitive,
        ..Default::default()
    }
}
