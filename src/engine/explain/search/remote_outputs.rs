//! Following a `terraform_remote_state` to the outputs that another root's plan changes.

use super::{Findings, Focus, Found, Search, Step};
use crate::explain::other_roots::output_key;
use crate::plan::Action;
use planwalk_lang::addr::{Name, ResourceInstance};
use planwalk_lang::value::Value;

impl Search<'_> {
    /// Does nothing and gives `false`, unless the instance reads a root that is planned with this one.
    pub(crate) fn planned_outputs(
        &mut self,
        instance: &ResourceInstance,
        value: &Value,
        focus: &Focus,
        out: &mut Findings,
    ) -> bool {
        let other = self.facts.other_roots.and_then(|it| it.get(instance));
        let outputs = value.get("outputs").and_then(Value::entries);
        let (attribute, in_outputs) = focus.split();
        let reads_outputs = attribute == Step::Any || attribute == Step::At("outputs".into());
        let (Some(other), Some(outputs), true) = (other, outputs, reads_outputs) else {
            return false;
        };
        let (wanted, in_output) = in_outputs.split();
        let mut names: Vec<&Name> = outputs.keys().collect();
        names.retain(|name| wanted == Step::Any || wanted == Step::At(Name::clone(name)));
        if names.is_empty() {
            return false;
        }
        for name in names {
            let changing = other.outputs.get(name).filter(|output| {
                output.action != Action::NoOp && in_output.differs(&output.before, &output.after)
            });
            let mut keys = vec![output_key(name, None)];
            if let (Step::At(element), _) = in_output.split() {
                keys.insert(0, output_key(name, Some(&element)));
            }
            keys.retain(|key| changing.is_some() && other.causes.explained.contains_key(key));
            if let Some(key) = keys.into_iter().next() {
                out.add_found(Found::Change(instance.clone(), Some(key.into())));
                continue;
            }
            let focus = in_output.within(Step::At(name.clone()));
            let focus = focus.within(Step::At("outputs".into()));
            if changing.is_some_and(|output| !output.after.is_wholly_known()) {
                out.add_found(Found::Change(instance.clone(), Some("outputs".into())));
            } else {
                self.data(instance, value, &focus, out);
            }
        }
        true
    }
}
