//! Data sources whose answer the apply of another root may change.

use super::instance::InstanceJob;
use super::options::UpstreamChanges;
use planwalk_lang::addr::Name;
use planwalk_lang::value::Value;

impl InstanceJob<'_> {
    /// Whether a data source asks something new, to which another root's apply may give the answer.
    pub(super) fn awaits_other_roots(
        &self,
        config: &Value,
        last_read: impl Fn() -> Option<Value>,
    ) -> bool {
        let mut dependencies = self.configured.resource.dependencies.iter();
        let is_downstream = match self.planning.options.upstream {
            UpstreamChanges::None => false,
            UpstreamChanges::InRemoteStates => dependencies.any(|it| it.local.is_remote_state()),
            UpstreamChanges::Anywhere => true,
        };
        if !is_downstream || self.bound_provider.address.provider.is_builtin() {
            return false;
        }
        last_read()
            .is_none_or(|last| !holds_arguments(&last.unmark_deep().0, &config.unmark_deep().0))
    }
}

/// Whether a data source's result has every argument that is set, and so answers the same question.
fn holds_arguments(result: &Value, arguments: &Value) -> bool {
    if let Some(entries) = arguments.entries() {
        let is_held = |(name, argument): (&Name, &Value)| {
            result
                .get(name)
                .is_some_and(|it| holds_arguments(it, argument))
        };
        return entries.iter().all(is_held);
    }
    if let (Some(wanted), Some(held)) = (arguments.elements(), result.elements()) {
        // A provider may fill in the elements of a set, which changes their order.
        let is_held = |argument| held.iter().any(|it| holds_arguments(it, argument));
        return wanted.iter().all(is_held);
    }
    arguments.is_null() || result == arguments
}
