//! The lines that tell of a run's calls in the Terraform layout. Each ends with a line feed.

use std::time::Duration;

use crate::address::Address;
use crate::progress::{Activity, Change, Id, ProvisionerStage, Verb, Work};
use crate::text::{escape, escape_keeping_lines};

pub const ACQUIRING_LOCK: &str = "Acquiring state lock. This may take a few moments...\n";

pub(crate) fn started(work: &Work, id: Option<&Id>) -> Option<String> {
    let doing = match work.verb {
        Verb::Forget => return None,
        Verb::Refresh => "Refreshing state",
        Verb::Import => "Preparing import",
        verb => verb.doing(),
    };
    Some(format!("{}: {doing}...{}\n", object(work), suffix(id)))
}

/// For a call that has succeeded. One that failed has its error to tell of it.
pub(crate) fn completed(work: &Work, id: Option<&Id>, took: Duration) -> Option<String> {
    let id = match work.verb {
        Verb::Forget | Verb::Refresh | Verb::Import => return None,
        Verb::Destroy => None,
        _ => id,
    };
    let (noun, took) = (work.verb.noun(), whole_seconds(took));
    // Terraform names a deposed object's key only when the call starts.
    let address = &work.address;
    Some(format!(
        "{address}: {noun} complete after {took}{}\n",
        suffix(id)
    ))
}

pub(crate) fn still_running(call: &Activity, took: Duration) -> Option<String> {
    let Activity { work, id, .. } = call;
    if matches!(work.verb, Verb::Forget | Verb::Refresh | Verb::Import) {
        return None;
    }
    let doing = work.verb.doing().to_lowercase();
    let id = match id {
        Some(id) => format!("{}={}, ", escape(&id.key), escape(&id.value)),
        None => String::new(),
    };
    let (minutes, seconds) = (took.as_secs() / 60, took.as_secs() % 60);
    Some(format!(
        "{}: Still {doing}... [{id}{minutes:02}m{seconds:02}s elapsed]\n",
        work.address
    ))
}

pub(crate) fn provisioner(
    address: &Address,
    name: &str,
    stage: &ProvisionerStage,
) -> Option<String> {
    let name = escape(name);
    match stage {
        ProvisionerStage::Started => Some(format!("{address}: Provisioning with '{name}'...\n")),
        ProvisionerStage::Output(output) => {
            let lines = output.lines().map(str::trim_end);
            let lines = lines.filter(|line| !line.is_empty());
            let line = |line| format!("{address} ({name}): {}\n", escape_keeping_lines(line));
            Some(lines.map(line).collect())
        }
        ProvisionerStage::Done | ProvisionerStage::Failed => None,
    }
}

/// An apply makes no call for an import: the object is in the state that it starts from.
pub(crate) fn imported(change: &Change) -> Option<String> {
    let id = match &change.importing.as_ref()?.id {
        Some(id) => format!(" [id={}]", escape(id)),
        None => String::new(),
    };
    let address = &change.address;
    Some(format!(
        "{address}: Importing...{id}\n{address}: Import complete{id}\n"
    ))
}

/// The `import` command has words of its own for its call.
pub(crate) fn import_command_started(work: &Work, id: Option<&Id>) -> String {
    let id = id.map_or("", |id| &id.value);
    format!("{}: Importing from ID {id:?}...\n", work.address)
}

pub(crate) fn import_command_prepared(work: &Work) -> String {
    let address = &work.address;
    let type_name = address.parts().type_name;
    format!("{address}: Import prepared!\n  Prepared {type_name} for import\n")
}

fn object(work: &Work) -> String {
    match &work.deposed {
        Some(key) => format!("{} (deposed object {})", work.address, escape(key)),
        None => work.address.to_string(),
    }
}

fn suffix(id: Option<&Id>) -> String {
    id.map(|id| format!(" {id}")).unwrap_or_default()
}

/// `0s`, `1m4s`, `2h0m5s`.
fn whole_seconds(duration: Duration) -> String {
    let total = duration.as_secs_f64().round() as u64;
    match (total / 3600, total / 60 % 60, total % 60) {
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, seconds) => format!("{minutes}m{seconds}s"),
        (hours, minutes, seconds) => format!("{hours}h{minutes}m{seconds}s"),
    }
}
