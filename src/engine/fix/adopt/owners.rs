//! An object must have one address. With two, destroying either takes the other's object too.

use crate::Context;
use crate::plan::{Action, Change, Plan};
use planwalk_lang::addr::{self, Mode, ProviderConfig};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::Object;
use planwalk_lang::value::{Value, json};

/// Attributes that name an object among those of every type, account and region.
const GLOBAL_NAMES: [&str; 2] = ["arn", "self_link"];
/// Attributes that tell apart objects with the same id.
const PLACES: [&str; 5] = ["region", "project", "location", "zone", "namespace"];

#[derive(PartialEq)]
enum Likeness {
    Same,
    /// As where the id is the same, but another configuration of the provider may look elsewhere.
    Perhaps,
    Different,
}

struct Stored<'a> {
    address: addr::Object,
    provider: &'a ProviderConfig,
    object: &'a Object,
}

/// Refuses an import of an object that `plan` has at another address too. The result has a note for
/// each address of which that cannot be told.
pub(in crate::fix) fn check_owners(
    context: &Context,
    plan: &Plan,
    import: &Change,
) -> Result<Vec<String>, Diagnostic> {
    let state = &plan.prior_state;
    let Some(object) = state.object(&import.address) else {
        return Ok(Vec::new());
    };
    let imported = Stored {
        address: import.address.clone(),
        provider: &import.provider,
        object,
    };
    let attributes = object.untyped_attributes();
    let mut notes = Vec::new();
    for (instance, stored) in state.instances() {
        let provider = &state.resources[&instance.resource].provider;
        if instance.mode() != Mode::Managed || provider.provider != import.provider.provider {
            continue;
        }
        for (deposed, object) in stored.objects() {
            let address = addr::Object {
                instance: instance.clone(),
                deposed: deposed.cloned(),
            };
            let action = plan.change(&address).map(|change| change.action);
            if address == import.address || action == Some(Action::Forget) {
                continue;
            }
            let other = Stored {
                address,
                provider,
                object,
            };
            match compare(context, &imported, &attributes, &other) {
                Likeness::Same => return Err(two_owners(import, &other.address, action)),
                Likeness::Perhaps => notes.push(format!(
                    "WARNING: {} has the same id or ARN. If it is the same object, destroying \
                     either destroys both.",
                    other.address
                )),
                Likeness::Different => {}
            }
        }
    }
    Ok(notes)
}

fn compare(context: &Context, imported: &Stored, own: &Value, other: &Stored) -> Likeness {
    let is_same_type = imported.address.instance.type_name() == other.address.instance.type_name();
    let global_name = GLOBAL_NAMES.into_iter().find(|name| {
        text(own, name).is_some()
            && is_computed(context, imported, name)
            && is_computed(context, other, name)
    });
    if !is_same_type && global_name.is_none() {
        return Likeness::Different;
    }
    let theirs = other.object.untyped_attributes();
    let agree = |name: &str| Some(text(own, name)? == text(&theirs, name)?);
    match global_name.and_then(agree) {
        Some(true) if agree("id") != Some(false) => return Likeness::Same,
        // An id may have several spellings, but the parts of an object may all have its ARN too.
        Some(true) if is_same_type && agree("name") == Some(true) => return Likeness::Same,
        Some(true) if is_same_type => return Likeness::Perhaps,
        Some(_) => return Likeness::Different,
        None if !is_same_type => return Likeness::Different,
        None => {}
    }
    let identity = |object: &Object| json::decode_implied(object.identity.as_ref()?.as_str()).ok();
    let is_alike = match (identity(imported.object), identity(other.object)) {
        (Some(own), Some(theirs))
            if own
                .children()
                .chain(theirs.children())
                .all(|it| !it.is_null()) =>
        {
            own == theirs
        }
        _ => {
            let is_elsewhere = PLACES.into_iter().any(|name| agree(name) == Some(false));
            !is_elsewhere && agree("id").or(agree("name")).unwrap_or(*own == theirs)
        }
    };
    if !is_alike {
        Likeness::Different
    } else if imported.provider == other.provider {
        Likeness::Same
    } else {
        Likeness::Perhaps
    }
}

fn text<'a>(attributes: &'a Value, name: &str) -> Option<&'a str> {
    attributes.get(name)?.as_str().filter(|it| !it.is_empty())
}

/// An `arn` that is an argument names another object.
fn is_computed(context: &Context, stored: &Stored, name: &str) -> bool {
    let resource = &stored.address.instance.resource.local;
    let schema = context.resource_schema(&stored.provider.provider, resource);
    schema.is_some_and(|it| (it.block.attributes.get(name)).is_some_and(|it| it.is_read_only()))
}

fn two_owners(import: &Change, owner: &addr::Object, action: Option<Action>) -> Diagnostic {
    let address = &import.address;
    let error = Diagnostic::error("The object is managed already").detail(format!(
        "It is {owner}. If it were {address} too, destroying either would destroy both."
    ));
    if action == Some(Action::Delete) && owner.deposed.is_none() {
        return error.help(format!(
            "The plan destroys {owner}. To keep its object as {address}, write a moved block."
        ));
    }
    error
}
