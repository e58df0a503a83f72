//! The flags that say what to load.

use std::path::PathBuf;

use planwalk_engine::testing::Suite;

use super::VariableFlags;

/// The flags of a command that loads the configuration together with the modules of its tests.
#[derive(clap::Args, Clone)]
#[command(about = None, long_about = None)]
pub(crate) struct LoadFlags {
    /// Where the test files are
    #[arg(long, value_name = "DIR", default_value = Suite::DEFAULT_DIRECTORY)]
    pub test_directory: PathBuf,
    #[command(flatten)]
    pub variables: VariableFlags,
}

impl Default for LoadFlags {
    fn default() -> Self {
        Self {
            test_directory: Suite::DEFAULT_DIRECTORY.into(),
            variables: VariableFlags::default(),
        }
    }
}
