//! The part of the refreshed state that a review needs, to tell a wildcard that was added outside
//! from one that another resource manages.

use planwalk_ui::document;
use planwalk_ui::review::may_hold_wildcard;

use planwalk_engine::plan::Plan;
use planwalk_lang::addr::Mode;
use planwalk_lang::state::Attributes;

/// The objects are as stored and in one list, since no provider is at hand and none is shown.
pub(super) fn state(plan: &Plan) -> Option<document::State> {
    if plan.drift.is_empty() {
        return None;
    }
    let mut values = document::Values::default();
    for (address, instance) in plan.prior_state.instances() {
        if address.mode() == Mode::Managed
            && let Some(object) = &instance.current
            && let Attributes::Json(json) = &object.attributes
            && may_hold_wildcard(json.as_str())
        {
            values.root_module.resources.push(document::Resource {
                address: address.to_string(),
                type_name: address.type_name().clone(),
                values: serde_json::from_str(json.as_str()).unwrap_or_default(),
                // Without a schema, any part may be a secret.
                sensitive_values: document::Json::of(&true),
                ..Default::default()
            });
        }
    }
    Some(document::State {
        values: Some(values),
        ..Default::default()
    })
}
