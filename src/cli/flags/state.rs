//! The flags that choose a state file and say how to lock it.

use std::path::PathBuf;
use std::time::Duration;

use clap::ArgAction;

#[derive(clap::Args, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
pub(crate) struct StateFlags {
    /// Use this state file in place of the local backend's
    #[arg(long, value_name = "PATH")]
    pub state: Option<PathBuf>,
    /// Write the new state to this file, and leave the one that was read
    #[arg(long, value_name = "PATH")]
    pub state_out: Option<PathBuf>,
    /// Keep the previous state in this file; `-` keeps none
    #[arg(long, value_name = "PATH")]
    pub backup: Option<PathBuf>,
    #[command(flatten)]
    pub locking: LockFlags,
    /// Accepted for Terraform's sake: it concerns only the `remote` backend
    #[arg(long, hide = true)]
    pub ignore_remote_version: bool,
}

impl StateFlags {
    /// For commands whose only state flag is `-state`.
    pub(crate) fn file(state: Option<PathBuf>) -> Self {
        StateFlags {
            state,
            ..StateFlags::default()
        }
    }
}

impl From<LockFlags> for StateFlags {
    fn from(locking: LockFlags) -> Self {
        StateFlags {
            locking,
            ..StateFlags::default()
        }
    }
}

#[derive(clap::Args, Clone, Copy, Debug, PartialEq)]
#[command(about = None, long_about = None)]
pub(crate) struct LockFlags {
    /// Lock the state; without the lock, two runs can overwrite each other
    #[arg(long, default_value_t = true, action = ArgAction::Set, value_name = "BOOL")]
    pub lock: bool,
    /// Wait this long for a busy lock, such as 30s or 5m
    #[arg(long, default_value = "0s", value_parser = parse_duration, value_name = "DURATION")]
    pub lock_timeout: Duration,
}

impl Default for LockFlags {
    fn default() -> Self {
        LockFlags {
            lock: true,
            lock_timeout: Duration::ZERO,
        }
    }
}

/// Which instances a command lists.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct InstanceFilter {
    /// List only what lies in these modules, resources or instances
    pub addresses: Vec<String>,
    /// List only instances whose `id` attribute is this
    #[arg(long)]
    pub id: Option<String>,
    /// Read this state file
    #[arg(long, value_name = "PATH")]
    pub state: Option<PathBuf>,
}

fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    planwalk_lang::system::parse_duration(text)
        .ok_or("expected a duration with its unit, such as 30s or 1m30s")
}
