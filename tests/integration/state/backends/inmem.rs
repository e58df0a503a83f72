//! The `inmem` backend.

use super::{configure, lock_id};
use crate::support::Sandbox;

#[test]
fn an_apply_warns_that_its_state_is_forgotten() {
    let sandbox = Sandbox::new();
    configure(&sandbox, "inmem", "");
    sandbox.ok("init");
    sandbox.ok("plan -out=tfplan -var=v=1");
    sandbox
        .ok("apply tfplan")
        .stdout_has("The state will not be kept");
    sandbox.fails("state list").stderr_has("No state");
    sandbox.run("plan -detailed-exitcode -var=v=1").exits(2);
}

#[test]
fn lock_id_locks_the_default_workspace_anew_for_each_command() {
    let sandbox = Sandbox::new();
    configure(&sandbox, "inmem", "lock_id = \"held\"");
    sandbox.ok("init");
    sandbox.fails("force-unlock -force other");
    sandbox.ok("force-unlock -force held");
    let refusal = sandbox.fails("plan -var=v=1");
    assert_eq!(lock_id(&refusal).as_deref(), Some("held"));
    sandbox.ok("plan -lock=false -var=v=1");
    sandbox.ok("workspace new other");
    sandbox.ok("plan -var=v=1");
}
