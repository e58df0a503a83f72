//! The flags that make a command work on many root modules.

#[derive(clap::Args, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
pub(crate) struct EstateFlags {
    /// Work on every root module below this directory
    #[arg(long)]
    pub all: bool,
    /// Keep to the roots that match, such as `apps/*` or `*@prod`; repeatable, and implies -all
    #[arg(long, value_name = "PATTERN")]
    pub root: Vec<String>,
    /// Keep to the roots whose files or modules differ from this Git commit; implies -all
    #[arg(long, value_name = "GIT_REF")]
    pub changed_since: Option<String>,
    /// Add the roots that are downstream of those that -root or -changed-since select
    #[arg(long)]
    pub downstream: bool,
}

impl EstateFlags {
    pub(crate) fn is_given(&self) -> bool {
        self.all || !self.root.is_empty() || self.changed_since.is_some() || self.downstream
    }
}
