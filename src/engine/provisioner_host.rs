//! What the engine needs of whoever runs provisioners.

use std::sync::atomic::AtomicBool;

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::schema::Block;
use planwalk_lang::value::Value;

/// Knows and runs the provisioners. The engine itself starts no command and opens no connection.
pub trait ProvisionerHost: Send + Sync {
    /// `None` if there is no provisioner of that kind.
    fn schema(&self, kind: &str) -> Option<&Block>;

    fn connection_schema(&self) -> &Block;

    /// Makes the checks that a schema cannot express. Unknown values pass.
    fn validate(&self, call: ProvisionerCall<'_>) -> Result<(), Diagnostic>;

    /// Runs a provisioner to its end, or until `cancelled` is set.
    fn run(
        &self,
        call: ProvisionerCall<'_>,
        output: &(dyn Fn(&str) + Sync),
        cancelled: &AtomicBool,
    ) -> Result<(), Diagnostic>;
}

/// One provisioner block, evaluated. The values keep their marks.
#[derive(Clone, Copy)]
pub struct ProvisionerCall<'a> {
    pub kind: &'a str,
    pub config: &'a Value,
    /// Null if there is no `connection` block.
    pub connection: &'a Value,
}
