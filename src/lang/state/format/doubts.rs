//! The doubts as a key of the state. Terraform and OpenTofu ignore it, and drop it when they write.

use serde::{Deserialize, Serialize};

use crate::addr::{self, DeposedKey};
use crate::diag::Diagnostic;
use crate::state::doubts::Accounted;
use crate::state::{Doubt, Doubts, Evidence, Operation, State, UnfinishedApply};

pub(super) const KEY: &str = "planwalk_doubts";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct DoubtsDocument {
    version: u64,
    #[serde(default)]
    calls: Vec<DoubtDocument>,
    #[serde(default)]
    accounted: Vec<Accounted>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unfinished: Option<UnfinishedDocument>,
}

#[derive(Serialize, Deserialize)]
struct UnfinishedDocument {
    apply: String,
    /// The state's own serial, unless a tool that keeps unknown keys has written it since.
    serial: u64,
    entries: u64,
    stored_journal: bool,
    open_calls: Vec<DoubtDocument>,
    next_calls: Vec<DoubtDocument>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct DoubtDocument {
    address: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    deposed: Option<DeposedKey>,
    operation: Operation,
    evidence: Evidence,
    apply: String,
    entry: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    beside: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    refreshed: bool,
}

impl DoubtDocument {
    pub(crate) fn list<'a>(doubts: impl IntoIterator<Item = &'a Doubt>) -> Vec<Self> {
        let document = |doubt: &Doubt| DoubtDocument {
            address: doubt.address.instance.to_string(),
            deposed: doubt.address.deposed.clone(),
            operation: doubt.operation,
            evidence: doubt.evidence,
            apply: doubt.apply.clone(),
            entry: doubt.entry,
            beside: doubt.beside.clone(),
            id: doubt.id.clone(),
            refreshed: doubt.is_refreshed,
        };
        doubts.into_iter().map(document).collect()
    }

    pub(crate) fn read_list(documents: Vec<Self>) -> Result<Vec<Doubt>, String> {
        let mut doubts = Vec::new();
        for document in documents {
            let instance = document.address.parse::<addr::ResourceInstance>();
            doubts.push(Doubt {
                address: addr::Object {
                    instance: instance.map_err(|error| error.to_string())?,
                    deposed: document.deposed,
                },
                operation: document.operation,
                evidence: document.evidence,
                apply: document.apply,
                entry: document.entry,
                beside: document.beside,
                id: document.id,
                is_refreshed: document.refreshed,
            });
        }
        Ok(doubts)
    }
}

/// `None` if there is nothing to say, which leaves the state as Terraform would write it.
pub(super) fn document(state: &State) -> Option<DoubtsDocument> {
    let doubts = &state.doubts;
    if *doubts == Doubts::default() {
        return None;
    }
    Some(DoubtsDocument {
        version: VERSION,
        calls: DoubtDocument::list(doubts.iter()),
        accounted: doubts.accounted.clone(),
        unfinished: doubts.unfinished.as_ref().map(|apply| UnfinishedDocument {
            apply: apply.id.clone(),
            serial: state.serial,
            entries: apply.entries,
            stored_journal: apply.has_stored_journal,
            open_calls: DoubtDocument::list(apply.open_calls.values()),
            next_calls: DoubtDocument::list(&apply.next_calls),
        }),
    })
}

/// Moves the key from the unknown fields of a state that was just read to its doubts.
pub(super) fn read(state: &mut State) -> Result<(), Diagnostic> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let Some(index) = state.unknown.iter().position(|(name, _)| name == KEY) else {
        return Ok(());
    };
    let (_, json) = state.unknown.remove(index);
    if let Ok(Versioned { version }) = serde_json::from_str(json.as_str())
        && version > VERSION
    {
        return Err(
            Diagnostic::error(format!("The state's doubts have format version {version}"))
                .detail(format!("This planwalk reads version {VERSION} of {KEY:?}."))
                .help("A later planwalk wrote them. Use that one."),
        );
    }
    serde_json::from_str(json.as_str())
        .map_err(|error| error.to_string())
        .and_then(|document| fill(state, document))
        .map_err(|reason| super::read::damaged(format!("{KEY}: {reason}")))
}

fn fill(state: &mut State, document: DoubtsDocument) -> Result<(), String> {
    for doubt in DoubtDocument::read_list(document.calls)? {
        state.doubts.insert(doubt);
    }
    state.doubts.accounted = document.accounted;
    let Some(apply) = document.unfinished else {
        return Ok(());
    };
    let open_calls = DoubtDocument::read_list(apply.open_calls)?.into_iter();
    state.doubts.unfinished = Some(UnfinishedApply {
        id: apply.apply,
        entries: apply.entries,
        has_stored_journal: apply.stored_journal,
        open_calls: open_calls
            .map(|call| (call.address.clone(), call))
            .collect(),
        next_calls: DoubtDocument::read_list(apply.next_calls)?,
    });
    if apply.serial != state.serial {
        state.end_unfinished_apply();
    }
    Ok(())
}
