//! The state as the apply changes it. Every change also goes to the recorder.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::plan::{Action, Change, Plan};
use crate::planning::store_output;
use crate::{objects, record};
use planwalk_lang::addr::{self, DeposedKey, ProviderConfig, ResourceInstance};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::{ExpectedCalls, Object, Operation, Recorder, State};
use planwalk_lang::value::Value;

pub(super) struct StateWriter<'a> {
    state: Mutex<State>,
    recorder: &'a dyn Recorder,
}

/// False for a change that only this process carries out, which can never be in doubt.
pub(super) fn has_outside_effect(change: &Change) -> bool {
    !objects::is_in_process(&change.provider, &change.address.instance.resource.local)
}

impl<'a> StateWriter<'a> {
    pub(crate) fn begin(
        plan: &Plan,
        recorder: &'a dyn Recorder,
        who: Option<&str>,
    ) -> Result<Self, Diagnostic> {
        let mut state = State::clone(&plan.prior_state);
        state.record = who.and_then(|who| record::at_start(plan, who));
        state.outputs.retain(|name, _| {
            plan.outputs
                .get(name.as_str())
                .is_none_or(|output| output.action != Action::Delete)
        });
        recorder.begin(&state)?;
        Ok(Self {
            state: Mutex::new(state),
            recorder,
        })
    }

    pub(crate) fn expect(&self, calls: &dyn Fn() -> ExpectedCalls) {
        self.recorder.expect(calls);
    }

    /// See [`Recorder::intent`].
    pub(crate) fn intend(
        &self,
        change: &Change,
        address: &addr::Object,
        operation: Operation,
    ) -> Result<(), Diagnostic> {
        if !has_outside_effect(change) {
            return Ok(());
        }
        self.recorder.intent(address, operation)
    }

    pub(crate) fn record(
        &self,
        address: &addr::Object,
        provider: &ProviderConfig,
        object: Option<Arc<Object>>,
    ) {
        self.state
            .lock()
            .set_object(address, provider, object.clone());
        self.recorder.record(address, provider, object);
    }

    pub(crate) fn depose(&self, address: &ResourceInstance) -> DeposedKey {
        let mut state = self.state.lock();
        let is_free = |key: &DeposedKey| {
            state
                .instance(address)
                .is_none_or(|instance| !instance.deposed.contains_key(key))
        };
        let mut key = DeposedKey::random();
        while !is_free(&key) {
            key = DeposedKey::random();
        }
        self.recorder.depose(address, &key);
        state.depose(address, &key);
        key
    }

    pub(crate) fn set_output(&self, name: &str, value: &Value, sensitive: bool) {
        store_output(
            &mut self.state.lock(),
            name,
            value.unmark_deep().0.unknown_as_null(),
            sensitive,
        );
    }

    pub(crate) fn sync(&self) -> Result<(), Diagnostic> {
        self.recorder.sync()
    }

    pub(crate) fn sync_to_store(&self) -> Result<(), Diagnostic> {
        self.recorder.sync_to_store()
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.recorder.is_lost()
    }

    /// Takes the state out, for its last edits before [`Self::finish`].
    pub(crate) fn take_state(&self) -> State {
        std::mem::take(&mut *self.state.lock())
    }

    pub(crate) fn finish(&self, state: &State) -> Result<(), Diagnostic> {
        self.recorder.finish(state)
    }
}
