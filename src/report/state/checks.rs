//! The results of conditions, validations and `check` blocks.

use planwalk_ui::address;
use planwalk_ui::document::Json;
use serde_json::{Value, json};

use planwalk_lang::addr::{InstanceKey, ResourceInstance};
use planwalk_lang::state::{CheckKind, CheckResult, CheckedObject};

pub(crate) fn document(results: &[CheckResult]) -> Json {
    if results.is_empty() {
        return Json::default();
    }
    let mut results: Vec<_> = results.iter().collect();
    results.sort_by_key(|result| &result.config_addr);
    Json::of(&results.into_iter().map(declaration).collect::<Vec<_>>())
}

fn declaration(result: &CheckResult) -> Value {
    let (mut described, local) = address_fields(&result.config_addr);
    let names: Vec<_> = local.rsplit('.').collect();
    described["name"] = names[0].into();
    described["kind"] = match &result.object_kind {
        CheckKind::Resource => "resource",
        CheckKind::Output => "output_value",
        CheckKind::Check => "check",
        CheckKind::Var => "var",
        CheckKind::Other(kind) => kind,
    }
    .into();
    if result.object_kind == CheckKind::Resource {
        described["type"] = names.get(1).copied().into();
        described["mode"] = names.get(2).copied().unwrap_or("managed").into();
    }
    let mut entry = json!({ "address": described, "status": result.status });
    let mut objects: Vec<_> = result.objects.iter().flatten().collect();
    objects.sort_by_key(|object| &object.object_addr);
    if !objects.is_empty() {
        entry["instances"] = objects.into_iter().map(instance).collect();
    }
    entry
}

fn instance(object: &CheckedObject) -> Value {
    let (mut described, _) = address_fields(&object.object_addr);
    match object
        .object_addr
        .parse::<ResourceInstance>()
        .map(|instance| instance.key)
    {
        Ok(InstanceKey::Int(index)) => described["instance_key"] = index.into(),
        Ok(InstanceKey::Str(key)) => described["instance_key"] = (*key).into(),
        _ => {}
    }
    let mut entry = json!({ "address": described, "status": object.status });
    if !object.failure_messages.is_empty() {
        let problems = object.failure_messages.iter();
        entry["problems"] = problems
            .map(|message| json!({ "message": message }))
            .collect();
    }
    entry
}

/// The fields that every address has, and its part after the module.
fn address_fields(full: &str) -> (Value, &str) {
    let local = address::split_modules(full).1;
    let mut described = json!({ "to_display": full });
    if let Some(module) = full[..full.len() - local.len()].strip_suffix('.') {
        described["module"] = module.into();
    }
    (described, local)
}
