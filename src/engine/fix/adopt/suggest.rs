//! Looking for the object of a planned create, by the ids that it probably has.

use super::{adopt, doubt_about, refusal};
use crate::fix::secret_texts::SecretTexts;
use crate::fix::{Fix, Planned};
use crate::plan::Change;
use planwalk_lang::diag::{Code, Diagnostics};
use planwalk_lang::value::Value;

/// Each try is a plan.
const MOST_TRIES: usize = 4;

/// Nothing is offered unless the provider finds it, it has the planned name, and it would be kept.
pub(super) fn find(planned: Planned, create: &Change) -> Result<Fix, Diagnostics> {
    if let Some(id) = doubt_about(planned, create).and_then(|doubt| doubt.id.as_ref()) {
        let mut fix = adopt(planned, create, id)?;
        (fix.notes).push("The id is that of the object which the apply in doubt made.".to_owned());
        return Ok(fix);
    }
    let error = refusal(&create.address.instance)
        .help("Give its id, as the provider's manual describes it for an import.");
    // A copy of a secret has no mark, and the error below names each id that was tried.
    let secrets = SecretTexts::of(planned, None);
    let Some(name) = name_of(create, &create.after).filter(|it| !secrets.is_in(it)) else {
        let detail = "It has no planned name to look for, or one that holds a secret.";
        return Err(error.detail(detail).into());
    };
    let mut ids = probable_ids(planned, create, &name);
    ids.retain(|id| !secrets.is_in(id));
    let mut tried = String::new();
    for id in &ids {
        match adopt(planned, create, id) {
            Ok(mut fix) if is_found(&fix, create, &name) => {
                fix.notes
                    .push("The object was found by its name.".to_owned());
                return Ok(fix);
            }
            Err(errors) if errors.has_code(Code::Interrupted) => return Err(errors),
            Ok(_) => tried += &format!("\n  {id}: it has another name, or would be replaced."),
            Err(errors) => {
                let reason = errors.iter().find(|it| it.is_error());
                let reason = reason.map_or("", |error| &error.summary);
                tried += &format!("\n  {id}: {reason}");
            }
        }
    }
    let detail = format!("No object that fits was found under these ids:{tried}");
    Err(error.detail(detail).into())
}

fn is_found(fix: &Fix, create: &Change, name: &str) -> bool {
    let change = fix
        .plan
        .as_ref()
        .and_then(|plan| plan.change(&create.address));
    change.is_some_and(|change| {
        !change.action.is_replace() && name_of(create, &change.before).as_deref() == Some(name)
    })
}

/// A name that is known and no secret, with its namespace if it is one of Kubernetes.
fn name_of(change: &Change, object: &Value) -> Option<String> {
    let text = |object: &Value, name: &str| {
        let value = object
            .get(name)
            .filter(|it| !it.is_marked() && !object.is_marked())?;
        value
            .as_str()
            .filter(|it| !it.is_empty())
            .map(str::to_owned)
    };
    if let Some(metadata) = object.get("metadata").filter(|it| !it.is_marked())
        && let Some([metadata]) = metadata.elements()
    {
        let name = text(metadata, "name")?;
        return Some(match text(metadata, "namespace") {
            Some(namespace) => format!("{namespace}/{name}"),
            None => name,
        });
    }
    // As in `bucket` of `aws_s3_bucket`, and `function_name` of `aws_lambda_function`.
    let noun = change.address.instance.type_name().rsplit('_').next()?;
    let names = ["name", noun, &format!("{noun}_name"), "identifier"];
    names.into_iter().find_map(|name| text(object, name))
}

/// The name itself, after any id that ends in it as those of other objects of the type end in theirs.
fn probable_ids(planned: Planned, create: &Change, name: &str) -> Vec<String> {
    let mut ids = Vec::new();
    for other in &planned.plan.changes {
        if other.provider == create.provider
            && other.address.instance.type_name() == create.address.instance.type_name()
            && let Some(id) = other.before.get("id").filter(|id| !id.is_marked())
            && let Some(other_name) = name_of(other, &other.before)
            && let Some(prefix) = id.as_str().and_then(|id| id.strip_suffix(&other_name))
            && !prefix.is_empty()
            && !ids.contains(&format!("{prefix}{name}"))
            && ids.len() + 1 < MOST_TRIES
        {
            ids.push(format!("{prefix}{name}"));
        }
    }
    ids.push(name.to_owned());
    ids
}
