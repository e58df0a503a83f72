//! An object must have one address. With two, destroying either takes the other's object too.

use std::cell::OnceCell;

use crate::Context;
use crate::plan::{Action, Change, Plan};
use planwalk_lang::addr::{self, Mode, ProviderConfig};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::schema::Attribute;
use planwalk_lang::state::Object;
use planwalk_lang::value::{Value, json};

/// Attributes that name an object among those of every type, account and region.
const GLOBAL_NAMES: [&str; 2] = ["arn", "self_link"];
/// Attributes that tell apart objects with the same id.
const PLACES: [&str; 5] = ["region", "project", "location", "zone", "namespace"];

#[derive(Debug, PartialEq)]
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
    attributes: OnceCell<Value>,
}

impl Stored<'_> {
    fn attributes(&self) -> &Value {
        (self.attributes).get_or_init(|| self.object.untyped_attributes())
    }
}

/// The objects that a plan goes on managing. Each is decoded once, however many imports there are.
pub(in crate::fix) struct Owners<'a> {
    context: &'a Context,
    plan: &'a Plan,
    objects: Vec<Stored<'a>>,
}

impl<'a> Owners<'a> {
    pub(in crate::fix) fn new(context: &'a Context, plan: &'a Plan) -> Self {
        let state = &plan.prior_state;
        let mut objects = Vec::new();
        for (instance, stored) in state.instances() {
            for (deposed, object) in stored.objects() {
                let address = addr::Object {
                    instance: instance.clone(),
                    deposed: deposed.cloned(),
                };
                let action = plan.change(&address).map(|change| change.action);
                if instance.mode() == Mode::Managed && action != Some(Action::Forget) {
                    objects.push(Stored {
                        address,
                        provider: &state.resources[&instance.resource].provider,
                        object,
                        attributes: OnceCell::new(),
                    });
                }
            }
        }
        Self {
            context,
            plan,
            objects,
        }
    }

    /// Refuses an import of an object that the plan has at another address too. The result has a
    /// note for each address of which that cannot be told.
    pub(in crate::fix) fn check(&self, import: &Change) -> Result<Vec<String>, Diagnostic> {
        let mut notes = Vec::new();
        let Some(imported) = self.objects.iter().find(|it| it.address == import.address) else {
            return Ok(notes);
        };
        for other in &self.objects {
            if other.address == import.address
                || other.provider.provider != import.provider.provider
            {
                continue;
            }
            match compare(self.context, imported, other) {
                Likeness::Same => {
                    let action = self.plan.change(&other.address).map(|it| it.action);
                    return Err(two_owners(import, &other.address, action));
                }
                Likeness::Perhaps => notes.push(format!(
                    "WARNING: {} has the same id or ARN. If it is the same object, destroying \
                     either destroys both.",
                    other.address
                )),
                Likeness::Different => {}
            }
        }
        Ok(notes)
    }
}

fn compare(context: &Context, imported: &Stored, other: &Stored) -> Likeness {
    let own = imported.attributes();
    let is_same_type = imported.address.instance.type_name() == other.address.instance.type_name();
    // An `arn` that is an argument names another object.
    let global_name = GLOBAL_NAMES.into_iter().find(|name| {
        text(own, name).is_some()
            && attribute_is(context, imported, name, Attribute::is_read_only)
            && attribute_is(context, other, name, Attribute::is_read_only)
    });
    if !is_same_type && global_name.is_none() {
        return Likeness::Different;
    }
    let theirs = other.attributes();
    let agree = |name: &str| Some(text(own, name)? == text(theirs, name)?);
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
    let identities = identity(imported.object).zip(identity(other.object));
    let likeness = match identities.and_then(|(own, theirs)| by_identity(&own, &theirs)) {
        Some(likeness) => likeness,
        None => by_attributes(own, theirs, |name| {
            attribute_is(context, imported, name, |it| it.required)
        }),
    };
    if likeness == Likeness::Same && imported.provider != other.provider {
        return Likeness::Perhaps;
    }
    likeness
}

/// It is absent if the identities differ in nothing, but lack a part.
fn by_identity(own: &Value, theirs: &Value) -> Option<Likeness> {
    let mut is_complete = true;
    for (name, own) in own.entries()? {
        match theirs
            .get(name)
            .filter(|it| !it.is_null() && !own.is_null())
        {
            Some(theirs) if theirs != own => return Some(Likeness::Different),
            Some(_) => {}
            None => is_complete = false,
        }
    }
    is_complete.then_some(Likeness::Same)
}

fn by_attributes(own: &Value, theirs: &Value, is_required: impl Fn(&str) -> bool) -> Likeness {
    let agree = |name: &str| Some(text(own, name)? == text(theirs, name)?);
    let is_elsewhere = PLACES.into_iter().any(|name| agree(name) == Some(false));
    if is_elsewhere || !agree("id").or(agree("name")).unwrap_or(own == theirs) {
        return Likeness::Different;
    }
    // An id may be unique only within a parent, which a required argument then names.
    let mut names = own.entries().into_iter().flat_map(|it| it.keys());
    if names.any(|name| agree(name) == Some(false) && is_required(name)) {
        return Likeness::Perhaps;
    }
    Likeness::Same
}

fn text<'a>(attributes: &'a Value, name: &str) -> Option<&'a str> {
    attributes.get(name)?.as_str().filter(|it| !it.is_empty())
}

fn attribute_is(
    context: &Context,
    stored: &Stored,
    name: &str,
    test: fn(&Attribute) -> bool,
) -> bool {
    let resource = &stored.address.instance.resource.local;
    let schema = context.resource_schema(&stored.provider.provider, resource);
    schema.is_some_and(|it| it.block.attributes.get(name).is_some_and(test))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn permission(function: &str) -> Value {
        let text = format!(r#"{{"id": "Allow", "function": "{function}", "qualifier": null}}"#);
        json::decode_implied(&text).unwrap()
    }

    #[test]
    fn one_id_under_two_parents_is_not_one_object() {
        let (a, b) = (permission("a"), permission("b"));
        assert_eq!(by_identity(&a, &b), Some(Likeness::Different));
        assert_eq!(by_identity(&a, &a), None);
        let is_required = |name: &str| name == "function";
        assert_eq!(by_attributes(&a, &b, is_required), Likeness::Perhaps);
        assert_eq!(by_attributes(&a, &a, is_required), Likeness::Same);
        assert_eq!(by_attributes(&a, &b, |_| false), Likeness::Same);
    }
}
